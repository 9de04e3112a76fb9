//! `/interpreters`: durability, ownership and limits.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};

use super::harness::{Client, INFINITE_LOOP, Server, get_string, start_server};
use crate::support::create_workspace;

/// Takes long enough, in virtual time, to make the server write a state file.
const SLOW_CELL: &str = "import time; time.sleep(1)";

/// Returns the path of the interpreter that `POST path` creates.
fn create_interpreter(client: &Client, path: &str, body: Value) -> String {
    let id = get_string(&client.post(path, body).assert_ok()["interpreter_id"]);
    format!("/interpreters/{id}")
}

fn run_cell(client: &Client, path: &str, source: &str) -> Value {
    client
        .post(&format!("{path}/run"), json!({"source": source}))
        .assert_ok()
}

fn get_stored_path(server: &Server, path: &str, extension: &str) -> std::path::PathBuf {
    server
        .workspace
        .get_path(&format!(".gradebox{path}.{extension}"))
}

#[test]
fn cells_files_forks_and_deletion_work() {
    let server = start_server("");
    let path = create_interpreter(
        &server,
        "/interpreters",
        json!({"files": {"in/a.txt": "20"}, "time_limit": "100ms"}),
    );
    server
        .send("PUT", &format!("{path}/files/in/b%20c.txt"), "22")
        .assert_ok();
    let result = run_cell(
        &server,
        &path,
        "x = sum(int(open(f'in/{n}.txt').read()) for n in ['a', 'b c'])\nprint('hi')\nx",
    );
    assert_eq!(
        [&result["stdout"], &result["value"], &result["images"]],
        [&json!("hi\n"), &json!("42"), &json!([])]
    );
    assert_eq!(
        run_cell(&server, &path, &format!("x = 0\n{INFINITE_LOOP}"))["rolled_back"],
        true
    );

    let fork = create_interpreter(&server, &format!("{path}/fork"), json!({}));
    run_cell(
        &server,
        &fork,
        "x += 1\nwith open('/tmp/x', 'w') as file: file.write(str(x))",
    );
    assert_eq!(run_cell(&server, &path, "x")["value"], "42");
    let file = server.get(&format!("{fork}/files/%2Ftmp/x"));
    assert_eq!(
        (&*file.text, file.headers["content-type"].to_str().unwrap()),
        ("43", "application/octet-stream")
    );
    let listing = server
        .get(&format!("{fork}/files?pattern=**/a.*"))
        .assert_ok();
    assert_eq!(listing, json!({"files": [{"path": "in/a.txt", "size": 2}]}));
    assert_eq!(server.get(&path).assert_ok()["cell_count"], 2);

    assert_eq!(server.delete(&path).assert_ok()["deleted"], true);
    server.get(&path).assert_error(404, "Interpreter not found");
    let listing = server.get("/interpreters").assert_ok();
    assert_eq!(listing["total"], 1);
    assert!(fork.ends_with(&get_string(&listing["interpreter_ids"][0])));
}

#[test]
fn after_a_crash_every_acknowledged_cell_gives_the_same_results() {
    let mut server = start_server("");
    let next_cell = "items.append(os.urandom(2))\nitems, id([]), time.time(), open('a').read()";
    let mut expected_by_path = Vec::new();
    for state_file in ["none", "valid", "damaged"] {
        let path = create_interpreter(&server, "/interpreters", json!({"seed": 7}));
        run_cell(&server, &path, "import os, time\nitems = [os.urandom(2)]");
        run_cell(
            &server,
            &path,
            if state_file == "none" { "" } else { SLOW_CELL },
        );
        server
            .send("PUT", &format!("{path}/files/a"), "text")
            .assert_ok();
        run_cell(&server, &path, "items.append(1)\n1 / 0");
        run_cell(&server, &path, "items.clear()\nos.abort()");
        let [live, stored] =
            [(); 2].map(|()| create_interpreter(&server, &format!("{path}/fork"), json!({})));
        let state_path = get_stored_path(&server, &path, "state");
        assert_eq!(state_path.exists(), state_file != "none");
        if state_file == "damaged" {
            fs::write(state_path, "damaged").unwrap();
        }
        let log = fs::OpenOptions::new()
            .append(true)
            .open(get_stored_path(&server, &path, "jsonl"));
        log.unwrap().write_all(br#"{"crc32":"0000"#).unwrap();
        let expected = [(); 2].map(|()| run_cell(&server, &live, next_cell));
        assert_eq!(expected[0]["exit_code"], 0);
        expected_by_path.extend([path, stored].map(|path| (path, expected.clone())));
    }
    for round in 0..2 {
        server.crash_and_restart("");
        for (path, expected) in &expected_by_path {
            assert_eq!(
                run_cell(&server, path, next_cell),
                expected[round],
                "{path}"
            );
        }
    }
}

#[test]
fn concurrent_cells_on_evicted_interpreters_are_all_applied() {
    let server = start_server("--interpreter-memory 1");
    let paths = [(); 2].map(|()| create_interpreter(&server, "/interpreters", json!({})));
    paths
        .iter()
        .for_each(|path| drop(run_cell(&server, path, "x = 0")));
    std::thread::scope(|scope| {
        for path in paths.iter().cycle().take(10) {
            scope.spawn(|| run_cell(&server, path, "x += 1"));
        }
    });
    for path in &paths {
        assert_eq!(run_cell(&server, path, "x")["value"], "5");
    }
}

#[test]
fn a_damaged_log_is_reported_and_can_be_deleted() {
    let mut server = start_server("");
    let path = create_interpreter(&server, "/interpreters", json!({}));
    run_cell(&server, &path, "x = 1");
    let log_path = get_stored_path(&server, &path, "jsonl");
    fs::write(
        &log_path,
        fs::read_to_string(&log_path)
            .unwrap()
            .replace("x = 1", "x = 2"),
    )
    .unwrap();
    server.crash_and_restart("");
    server.get(&path).assert_error(500, "is damaged");
    assert_eq!(server.delete(&path).assert_ok()["deleted"], true);
}

#[test]
fn an_interpreter_belongs_to_its_token_and_counts_toward_its_quota() {
    let workspace = create_workspace().with_file("tokens", "a a\nb b");
    let flags = "--tokens tokens --storage-quota 64KiB";
    let mut server = Server::start(workspace, flags);
    let path = create_interpreter(&server.with_token("a"), "/interpreters", json!({}));
    let (other, file_path) = (server.with_token("b"), format!("{path}/files/a"));
    for response in [
        other.get(&path),
        other.post(&format!("{path}/run"), json!({"source": ""})),
        other.post(&format!("{path}/fork"), json!({})),
        other.send("PUT", &file_path, ""),
    ] {
        response.assert_error(404, "Interpreter not found");
    }
    assert_eq!(other.delete(&path).assert_ok()["deleted"], false);
    assert_eq!(other.get("/interpreters").assert_ok()["total"], 0);

    server
        .with_token("a")
        .send("PUT", &file_path, &"1".repeat(30_000))
        .assert_ok();
    server.crash_and_restart(flags);
    let owner = server.with_token("a");
    owner
        .send("PUT", &file_path, &"2".repeat(30_000))
        .assert_error(507, "--storage-quota");
    assert!(owner.get(&file_path).text.starts_with('1'));
    owner.delete(&path).assert_ok();
    create_interpreter(
        &owner,
        "/interpreters",
        json!({"files": {"a": "3".repeat(40_000)}}),
    );
}

#[test]
fn a_bad_request_is_named_and_changes_nothing() {
    let server = start_server("--max-interpreter-size 1MiB");
    for (body, expected) in [
        (json!({"language": "cpp"}), "has no persistent interpreter"),
        (
            json!({"files": {"../a": ""}}),
            "leaves the working directory",
        ),
        (json!({"time_limit": "2h"}), "--max-time-limit"),
        (json!({"trace": true}), "unknown field `trace`"),
    ] {
        server
            .post("/interpreters", body)
            .assert_error(422, expected);
    }
    let path = create_interpreter(&server, "/interpreters", json!({}));
    run_cell(&server, &path, "x = 1");
    let post_cell = |body| server.post(&format!("{path}/run"), body);
    post_cell(json!({"source": "x = b'a' * (2 << 20)"}))
        .assert_error(413, "--max-interpreter-size");
    post_cell(json!({"source": "x = 2", "time_limit": "2h"})).assert_error(422, "--max-time-limit");
    let put_file =
        |name: &str, text: &str| server.send("PUT", &format!("{path}/files/{name}"), text);
    put_file("a", &"a".repeat(2 << 20)).assert_error(413, "--max-interpreter-size");
    put_file("..%2Fa", "").assert_error(422, r#"invalid path "../a""#);
    server
        .get(&format!("{path}/files/a"))
        .assert_error(404, r#"there is no file "a""#);
    assert_eq!(run_cell(&server, &path, "x")["value"], "1");
    assert_eq!(server.get("/interpreters").assert_ok()["total"], 1);
}
