//! An invalid request gets a 4xx that names the cause, and changes nothing.

use std::fs;
use std::io::{Read, Write};

use serde_json::json;

use super::harness::start_server;

#[test]
fn an_invalid_request_names_its_cause_and_changes_nothing() {
    let server = start_server("");
    server.reset_session("a");
    let before = (
        server.get("/sessions").assert_ok(),
        server.get("/sessions/a").assert_ok(),
    );
    let create_nested_body = |depth: usize| {
        format!(
            r#"{{"session_id": "a", "action": {{"x": {}{}}}}}"#,
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    let create_wide_body = |field: &str| format!(r#"{{"{field}": [{}0]}}"#, "0,".repeat(1_000_000));
    let deep_problem = format!(
        r#"{{"solution": "", "problem": {}}}"#,
        create_nested_body(1_000_000)
    );
    let create_batch_body = |samples, tests| {
        let tests = vec![json!({"input": "", "output": ""}); tests];
        let samples = vec![json!({"solution": ""}); samples];
        json!({"problem": {"tests": tests}, "samples": samples}).to_string()
    };
    for (path, body, status, cause) in [
        ("/reset", "{", 400, "JSON"),
        ("/reset", "[]", 400, "JSON object"),
        ("/reset", "{} {}", 400, "trailing"),
        ("/reset", r#"{"seed": -1}"#, 422, "seed"),
        ("/reset", r#"{"sede": 1}"#, 422, "sede"),
        ("/reset", r#"{"session_id": "../a"}"#, 422, "session_id"),
        (
            "/reset",
            r#"{"session_id": "a", "scenario": "chess"}"#,
            422,
            "unknown scenario",
        ),
        (
            "/reset",
            r#"{"session_id": "a", "difficulty": "cruel"}"#,
            422,
            "easy, medium, hard",
        ),
        (
            "/reset",
            r#"{"session_id": "a", "task_id": "none"}"#,
            422,
            "task_id",
        ),
        (
            "/reset",
            &json!({"name": "x".repeat(257)}).to_string(),
            422,
            "name",
        ),
        ("/step", r#"{"session_id": "a"}"#, 422, "action"),
        (
            "/step",
            r#"{"session_id": "a", "action": "run"}"#,
            422,
            "action",
        ),
        (
            "/step",
            r#"{"session_id": "a", "action": {}, "usage": {"input_tokens": -1}}"#,
            422,
            "usage.input_tokens",
        ),
        ("/step", &create_nested_body(100), 422, "nested"),
        ("/step", &create_nested_body(50_000), 400, "recursion"),
        ("/step", &create_nested_body(1_000_000), 413, "100000 items"),
        ("/reset", &create_wide_body("options"), 413, "100000 items"),
        ("/grade", &create_wide_body("samples"), 413, "100000 items"),
        ("/grade", &deep_problem, 422, "nesting"),
        (
            "/grade",
            &create_batch_body(10_001, 1),
            422,
            "at most 10000",
        ),
        (
            "/grade",
            &create_batch_body(1001, 1000),
            422,
            "1000000 tests",
        ),
        ("/run", "{}", 422, "source"),
        (
            "/run",
            r#"{"source": "", "language": "cobol"}"#,
            422,
            "language",
        ),
        (
            "/run",
            r#"{"source": "", "limits": {"time_limit": 0}}"#,
            422,
            "time_limit",
        ),
        ("/grade", r#"{"task_id": "add"}"#, 422, "solution"),
        ("/grade", r#"{"solution": ""}"#, 422, "task_id"),
        (
            "/grade",
            r#"{"problem": {"tests": 1}, "solution": ""}"#,
            422,
            "problem",
        ),
        (
            "/grade",
            r#"{"task_id": "add", "solution": "", "tolerance": 9}"#,
            422,
            "tolerance",
        ),
        (
            "/grade",
            r#"{"task_id": "add", "samples": [{"solution": ""}, {}]}"#,
            422,
            "samples[1]",
        ),
        ("/assistants", r#"{"name": " "}"#, 422, "name"),
        ("/nowhere", "", 404, "Not found"),
        ("/sessions", "", 405, "Method"),
    ] {
        server.send("POST", path, body).assert_error(status, cause);
    }
    for id in ["..%2Fa", "a.json", "%00", "%FF", &"a".repeat(129)] {
        assert_eq!(
            server.delete(&format!("/sessions/{id}")).status,
            422,
            "{id}"
        );
        assert_eq!(server.get(&format!("/replay/{id}")).status, 422, "{id}");
    }
    assert_eq!(
        (
            server.get("/sessions").assert_ok(),
            server.get("/sessions/a").assert_ok()
        ),
        before
    );
    let count_files = |directory| {
        fs::read_dir(server.workspace.get_path(".gradebox").join(directory))
            .unwrap()
            .count()
    };
    assert_eq!(
        ["sessions", "episodes", "assistants", "outcomes"].map(count_files),
        [1, 1, 0, 0]
    );
}

#[test]
fn an_oversized_body_is_refused_before_it_is_sent() {
    let server = start_server("");
    let mut stream = server.send_raw(&format!("Content-Length: {}", (64 << 20) + 1), "");
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    assert!(
        response.starts_with("HTTP/1.1 413") && response.contains("larger than 64"),
        "{response}"
    );
}

#[test]
fn a_chunked_body_is_refused_once_it_exceeds_the_size_limit() {
    let server = start_server("");
    let mut stream = server.send_raw("Transfer-Encoding: chunked\r\nConnection: close", "");
    let chunk = format!("100000\r\n{}\r\n", " ".repeat(1 << 20));
    (0..65).for_each(|_| stream.write_all(chunk.as_bytes()).unwrap());
    let mut status = [0; 12];
    stream.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");
}

#[test]
fn text_and_a_problems_values_do_not_count_as_items() {
    let server = start_server("");
    let stdin = r#"[,"\"#.repeat(200_000);
    let run = json!({"source": "print(len(input()))", "stdin": stdin});
    assert_eq!(server.post("/run", run).assert_ok()["stdout"], "800000\n");
    let problem = json!({"tests": [{"input": "", "output": "1"}], "note": vec![0; 200_000]});
    let response = server.post(
        "/grade",
        json!({"problem": problem, "solution": "print(1)"}),
    );
    assert_eq!(response.assert_ok()["verdict"], "accepted");
}
