//! Authentication, isolation between owners, and cross-origin requests.

use serde_json::json;

use super::harness::{ADD_SOLUTION, Server, create_step_request, get_string, start_server};
use crate::support::create_workspace;

#[test]
fn one_token_never_sees_anothers_records() {
    let workspace = create_workspace().with_file(
        "tokens",
        "\u{feff}# team\r\nAda first\r\n\r\nbo\tsecond\r\n",
    );
    let mut server = Server::start(workspace, "--tokens tokens");
    let ada = server.with_token("first");
    let episode = ada.reset_session("same");
    let assistant = get_string(
        &ada.post("/assistants", json!({"name": "policy"}))
            .assert_ok()["id"],
    );
    let result = ada
        .post(
            "/grade",
            json!({"task_id": "add", "solution": ADD_SOLUTION}),
        )
        .assert_ok();
    server.crash_and_restart("--tokens tokens");
    let (ada, bo) = (server.with_token("first"), server.with_token("second"));
    let records = [
        "sessions/same".into(),
        "state?session_id=same".into(),
        format!("replay/{episode}"),
        format!("outcomes/{}", get_string(&result["outcome_id"])),
    ];
    for path in records.map(|path| format!("/{path}")) {
        ada.get(&path).assert_ok();
        bo.get(&path).assert_error(404, "not found");
    }
    bo.get(&format!("/assistants/{assistant}/sessions"))
        .assert_error(404, "You don't own the assistant");
    bo.post("/step", create_step_request("same", "run", ""))
        .assert_error(404, "Session not found");
    assert!(
        bo.get("/sessions").assert_ok()["total"] == 0
            && bo.get("/assistants").assert_ok()["total"] == 0
    );
    assert_eq!(bo.delete("/sessions/same").assert_ok()["deleted"], false);
    assert_eq!(
        bo.delete(&format!("/assistants/{assistant}")).assert_ok()["deleted"],
        false
    );
    bo.reset_session("same");
    bo.take_step("same", "submit", ADD_SOLUTION);
    assert_eq!(ada.get("/sessions/same").assert_ok()["done"], false);
}

#[test]
fn every_non_public_route_requires_the_token() {
    let server = Server::start(create_workspace().with_env("GRADEBOX_TOKEN", "secret"), "");
    let api = server.get("/openapi.json").assert_ok();
    for (path, methods) in api["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let (method, path) = (method.to_uppercase(), path.replace(['{', '}'], ""));
            if operation["security"] == json!([{}]) {
                server.send(&method, &path, "").assert_ok();
                continue;
            }
            server.send(&method, &path, "").assert_error(401, "token");
            server
                .with_token("invalid")
                .send(&method, &path, "")
                .assert_error(401, "token");
            let response = server.with_token("secret").send(&method, &path, "");
            assert!(
                ![401, 405].contains(&response.status)
                    && !response.text.contains("lists the routes"),
                "{path}"
            );
        }
    }
    assert_eq!(
        server.get("/health").assert_ok(),
        json!({"status": "healthy"})
    );
    assert!(!server.read_log().contains("secret"));
}

#[test]
fn cross_origin_requests_are_rejected() {
    let server = start_server("");
    for origin in ["http://page.example", "null", "http://127.0.0.1:1"] {
        server
            .with_header("origin", origin)
            .post("/reset", json!({}))
            .assert_error(403, "origin");
        server
            .with_header("origin", origin)
            .get("/ws")
            .assert_error(403, "origin");
    }
    let rebinding_client = server
        .with_header("host", "page.example")
        .with_header("origin", "http://page.example");
    rebinding_client.get("/sessions").assert_error(403, "Host");
    assert_eq!(server.get("/sessions").assert_ok()["total"], 0);
    server
        .with_header("origin", &format!("http://{}", server.address))
        .reset_session("own");
}

#[test]
fn startup_fails_with_invalid_tokens_or_a_public_address_without_a_token() {
    create_workspace()
        .run("serve --host 0.0.0.0 --port 0")
        .assert_exit_code(2)
        .assert_stderr_contains("needs a token");
    create_workspace()
        .with_env("GRADEBOX_TOKEN", "")
        .run("serve --port 0")
        .assert_exit_code(2)
        .assert_stderr_contains("empty");
    for (file, cause) in [
        ("", "no token"),
        ("a b\nlonely", "line 2"),
        ("a b\nc b", "twice"),
        ("a/ b", "name"),
        ("a b admin", "NAME TOKEN grader"),
        ("a b grader\na c", "same role"),
    ] {
        create_workspace()
            .with_file("tokens", file)
            .run("serve --port 0 --tokens tokens")
            .assert_exit_code(2)
            .assert_stderr_contains(cause);
    }
}
