//! `gradebox sessions` and `gradebox replay`, on a store that a server wrote.

use std::{fs, process::Command};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::harness::{ADD_SOLUTION, Server, collect_field, get_string, start_server};
use crate::support::{CommandOutput, create_workspace, get_repository_path};

#[test]
fn sessions_are_readable_while_a_server_runs_and_deletable_after_it_stops() {
    let mut server = start_server("");
    let episode = server.reset_session("a");
    server
        .post("/reset", json!({"session_id": "b", "name": "\u{1b}[2J"}))
        .assert_ok();
    let list_session_ids = |server: &Server| {
        collect_field(
            &server.workspace.run("sessions list --json").parse_json()["sessions"],
            "session_id",
        )
    };
    assert_eq!(list_session_ids(&server), json!(["b", "a"]));
    assert!(
        server
            .workspace
            .run("sessions list")
            .assert_exit_code(0)
            .stdout
            .contains(r"\u{1b}[2J")
    );
    assert!(
        server
            .workspace
            .run("sessions show a")
            .assert_exit_code(0)
            .stdout
            .contains(&episode)
    );
    assert_eq!(
        server.workspace.run("sessions show a --json").parse_json(),
        server.get("/sessions/a").assert_ok()
    );
    server
        .workspace
        .run("sessions show ghost")
        .assert_exit_code(2)
        .assert_stderr_contains("Session not found: ghost");
    server
        .workspace
        .run("sessions delete a")
        .assert_exit_code(2)
        .assert_stderr_contains("in use");
    server.stop(Signal::TERM);
    let delete_sessions = |args| {
        server
            .workspace
            .run(&format!("sessions delete --json {args}"))
            .assert_exit_code(0)
            .parse_json()["sessions"]
            .clone()
    };
    assert_eq!(
        ["--older-than 1h", "a", "a", "--older-than 0s"].map(delete_sessions),
        [json!([]), json!(["a"]), json!([]), json!(["b"])]
    );
    assert_eq!(list_session_ids(&server), json!([]));
}

#[test]
fn a_missing_store_lists_as_empty_and_is_not_created() {
    let workspace = create_workspace();
    assert_eq!(
        workspace
            .run("sessions list --json")
            .assert_exit_code(0)
            .parse_json(),
        json!({"sessions": [], "total": 0})
    );
    assert!(!workspace.get_path(".gradebox").exists());
}

#[test]
fn verify_accepts_an_identical_replay_and_detects_a_changed_reward_or_engine() {
    let server = start_server("--partial --max-rounds 4");
    let episode = server.reset_session("a");
    server.take_step("a", "dance", "");
    server.take_step("a", "run", "import random; print(random.random())");
    server.take_step("a", "submit", ADD_SOLUTION);
    let replay = |flags: &str| server.workspace.run(&format!("replay {episode} {flags}"));
    assert_eq!(replay("--json").parse_json(), server.get_replay(&episode));
    assert!(
        replay("")
            .assert_exit_code(0)
            .stdout
            .contains("step 3: reward 1")
    );
    assert_eq!(
        replay("--verify --json").assert_exit_code(0).parse_json(),
        json!({"result": "identical", "steps": 3})
    );
    let file = server
        .workspace
        .get_path(&format!(".gradebox/episodes/{episode}.jsonl"));
    let log = fs::read_to_string(&file).unwrap();
    fs::write(&file, log.replace(r#""reward":1.0"#, r#""reward":0.5"#)).unwrap();
    replay("--verify")
        .assert_exit_code(2)
        .assert_stderr_contains("checksum");
    // Without their first field, the checksum, the records can be edited.
    let remove_checksum = |line: &str| format!("{{{}\n", line.split_once(',').unwrap().1);
    let log = String::from_iter(log.lines().map(remove_checksum));
    for (from, to, expected_message) in [
        (r#""reward":1.0"#, r#""reward":0.5"#, "step 3 differs"),
        (
            gradebox::Grader::engine_id(),
            "another",
            "the engine id differs",
        ),
    ] {
        fs::write(&file, log.replace(from, to)).unwrap();
        assert!(
            replay("--verify")
                .assert_exit_code(1)
                .stdout
                .contains(expected_message)
        );
    }
    server
        .workspace
        .run("replay ghost")
        .assert_exit_code(2)
        .assert_stderr_contains("Episode not found");
}

#[test]
fn the_documented_script_is_served_and_its_episodes_verify() {
    let page = fs::read_to_string(get_repository_path("docs/environments.md")).unwrap();
    let script = page
        .split("```python\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let server = Server::start(
        create_workspace().with_file("guess.py", script),
        "--environment guess.py",
    );
    assert_eq!(run_curl_examples(&server, &page).len(), 2);
    let reset = server
        .post(
            "/reset",
            json!({"session_id": "a", "scenario": "guess", "seed": 3}),
        )
        .assert_ok();
    let guess = |number| {
        server
            .post(
                "/step",
                json!({"session_id": "a", "action": {"number": number}}),
            )
            .assert_ok()
    };
    assert!(guess(json!("five"))["info"]["error"].is_string());
    let (mut low, mut high) = (1, 10);
    let reward = loop {
        let middle = (low + high) / 2;
        let response = guess(json!(middle));
        match get_string(&response["observation"]["hint"]).as_str() {
            _ if response["done"] == true => break response["reward"].clone(),
            "higher" => low = middle + 1,
            _ => high = middle - 1,
        }
    };
    assert_eq!(reward, 1.0);
    let verify = format!("replay {} --verify", get_string(&reset["episode_id"]));
    server.workspace.run(&verify).assert_exit_code(0);
    fs::write(
        server.workspace.get_path("guess.py"),
        script.replace("float(won)", "0.5"),
    )
    .unwrap();
    server.workspace.run(&verify).assert_exit_code(1);
}

#[test]
fn startup_fails_with_an_invalid_script_or_problem_file() {
    let workspace = create_workspace()
        .with_file("invalid.py", "def reset(:")
        .with_file("empty.py", "")
        .with_file("invalid.jsonl", "{");
    workspace
        .run("serve --port 0 --environment invalid.py")
        .assert_exit_code(2)
        .assert_stderr_contains("SyntaxError");
    workspace
        .run("serve --port 0 --environment empty.py")
        .assert_exit_code(2)
        .assert_stderr_contains("must define reset");
    workspace
        .run("serve --port 0 --problems invalid.jsonl")
        .assert_exit_code(2)
        .assert_stderr_contains("invalid.jsonl");
    assert!(!workspace.get_path(".gradebox").exists());
}

/// Runs the `curl` commands of the documentation `page` against `server`, and returns the
/// responses.
fn run_curl_examples(server: &Server, page: &str) -> Vec<Value> {
    let run = |example: &str| {
        let arguments = example.split("\n```").next().unwrap();
        let path = arguments.strip_prefix("localhost:8000").unwrap();
        let line = format!("curl -sS --fail --noproxy '*' {}{path}", server.address);
        let mut shell = Command::new("sh");
        shell.args(["-c", &line]);
        CommandOutput::from_command(shell)
            .assert_exit_code(0)
            .parse_json()
    };
    page.split("\ncurl ").skip(1).map(run).collect()
}

#[test]
fn the_documented_requests_work() {
    let page = fs::read_to_string(get_repository_path("docs/server.md")).unwrap();
    let responses = run_curl_examples(&start_server(""), &page);
    assert!(responses[1]["reward"] == 1.0 && responses[2]["passed"] == true);
    assert_eq!(
        collect_field(&responses[3]["results"], "sample"),
        json!([0, 1])
    );
}
