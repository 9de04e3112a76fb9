//! The store in `tests/stores/1` was written by version 0.1.0. Every later version must read all of
//! it.
//!
//! `replies.json` contains that version's response to each owner on each route. Neither may be
//! edited or regenerated: a new format gets a new directory.

use std::{fs, process::Command};

use serde_json::{Value, json};

use super::harness::{ADD_SOLUTION, Server, create_step_request, get_string, merge_fields};
use crate::support::{create_workspace, get_repository_path};

fn serve_fixture_copy() -> Server {
    let workspace = create_workspace()
        .with_file("tokens", "team team")
        .with_env("GRADEBOX_TOKEN", "default");
    let mut copy = Command::new("cp");
    copy.arg("-R")
        .arg(get_repository_path("tests/stores/1/store"));
    assert!(
        copy.arg(workspace.get_path(".gradebox"))
            .status()
            .unwrap()
            .success()
    );
    Server::start(workspace, "--tokens tokens")
}

/// Returns whether `actual` contains everything in `recorded`. A later version may add fields.
fn is_superset(actual: &Value, recorded: &Value) -> bool {
    match (actual, recorded) {
        (Value::Object(actual), Value::Object(recorded)) => {
            recorded.iter().all(|(name, recorded)| {
                actual
                    .get(name)
                    .is_some_and(|actual| is_superset(actual, recorded))
            })
        }
        (Value::Array(actual), Value::Array(recorded)) => {
            actual.len() == recorded.len()
                && actual
                    .iter()
                    .zip(recorded)
                    .all(|(actual, recorded)| is_superset(actual, recorded))
        }
        _ => actual == recorded,
    }
}

#[test]
fn every_record_matches_its_recorded_response() {
    let server = serve_fixture_copy();
    assert!(
        !server.read_log().contains("warning"),
        "{}",
        server.read_log()
    );
    let responses = fs::read(get_repository_path("tests/stores/1/replies.json")).unwrap();
    let responses: Vec<(String, String, Value)> = serde_json::from_slice(&responses).unwrap();
    assert!(responses.len() > 10);
    for (token, path, recorded) in responses {
        let actual = server.with_token(&token).get(&path).assert_ok();
        assert!(
            is_superset(&actual, &recorded),
            "{path}: {actual} was {recorded}"
        );
    }
}

#[test]
fn open_episodes_can_be_continued() {
    let server = serve_fixture_copy();
    let client = server.with_token("default");
    let submit = merge_fields(
        create_step_request("Torn", "submit", ADD_SOLUTION),
        json!({"round_number": 1}),
    );
    assert_eq!(client.post("/step", submit).assert_ok()["reward"], 1.0);
    let accept = json!({"session_id": "lab", "action": {"action_type": "accept"}});
    assert!(client.post("/step", accept).assert_ok()["reward"].as_f64() > Some(0.0));
    assert!(client.reset_session("solved").ends_with("-3"));
}

#[test]
fn old_and_new_records_are_read_together_after_a_restart() {
    let mut server = serve_fixture_copy();
    let response = server.with_token("team").post(
        "/grade",
        json!({"task_id": "add", "solution": ADD_SOLUTION}),
    );
    let new_outcome = format!(
        "/outcomes/{}",
        get_string(&response.assert_ok()["outcome_id"])
    );
    server
        .with_token("default")
        .post("/step", create_step_request("Torn", "submit", ADD_SOLUTION))
        .assert_ok();
    server.crash_and_restart("--tokens tokens");
    assert!(
        !server.read_log().contains("warning"),
        "{}",
        server.read_log()
    );
    assert_eq!(
        server
            .with_token("default")
            .get("/sessions/Torn")
            .assert_ok()["round_number"],
        2
    );
    for path in [new_outcome.as_str(), "/outcomes/2027-01-05-2043"] {
        server.with_token("team").get(path).assert_ok();
        server
            .with_token("default")
            .get(path)
            .assert_error(404, "Outcome not found");
    }
}
