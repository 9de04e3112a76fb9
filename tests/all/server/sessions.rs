//! Stored sessions and assistants.

use std::{fs, thread};

use serde_json::json;

use super::harness::{collect_field, create_step_request, get_string, merge_fields, start_server};

#[test]
fn a_session_keeps_its_labels_messages_tokens_times_and_episodes_across_a_restart() {
    let mut server = start_server("");
    let assistant = server
        .post("/assistants", json!({"name": "policy"}))
        .assert_ok();
    let labels = json!({"session_id": "a", "name": "first try", "assistant_id": assistant["id"]});
    server.post("/reset", labels).assert_ok();
    let usage = json!({"usage": {"input_tokens": 5, "output_tokens": 7}});
    let body = merge_fields(create_step_request("a", "run", "print(1)"), usage);
    server.post("/step", body.clone()).assert_ok();
    server.reset_session("a");
    server.post("/step", body.clone()).assert_ok();
    let (session, page) = (
        server.get("/sessions/a").assert_ok(),
        server.get("/sessions").assert_ok(),
    );
    let fields = [
        "session_id",
        "name",
        "assistant_id",
        "input_tokens",
        "output_tokens",
    ];
    assert_eq!(
        json!(fields.map(|name| &session[name])),
        json!(["a", "first try", assistant["id"], 10, 14])
    );
    assert_eq!(
        collect_field(&session["messages"], "role"),
        json!(["user", "assistant", "user"])
    );
    assert_eq!(session["messages"][1]["content"], body["action"]);
    assert_eq!(session["episodes"].as_array().unwrap().len(), 2);
    assert!(session["create_time"].as_f64() < session["update_time"].as_f64());
    server.crash_and_restart("");
    assert_eq!(
        (
            server.get("/sessions/a").assert_ok(),
            server.get("/sessions").assert_ok()
        ),
        (session, page)
    );
    assert_eq!(
        server.get("/assistants").assert_ok(),
        json!({"assistants": [assistant], "total": 1})
    );
}

#[test]
fn concurrent_deletes_succeed_once_and_remove_the_episodes() {
    let server = start_server("");
    let episode = server.reset_session("a");
    let delete = || server.delete("/sessions/a").assert_ok()["deleted"] == true;
    let deleted = thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(delete))
            .map(|handle| handle.join().unwrap())
    });
    assert_eq!(deleted.iter().filter(|deleted| **deleted).count(), 1);
    assert_eq!(
        server.delete("/sessions/a").assert_ok(),
        json!({"deleted": false})
    );
    server
        .get(&format!("/replay/{episode}"))
        .assert_error(404, "Episode not found");
    assert_eq!(
        fs::read_dir(server.workspace.get_path(".gradebox/episodes"))
            .unwrap()
            .count(),
        0
    );
    fs::create_dir(server.workspace.get_path(".gradebox/sessions/locked.json")).unwrap();
    server
        .delete("/sessions/locked")
        .assert_error(500, "could not delete session locked");
}

#[test]
fn ids_that_differ_in_case_are_two_sessions() {
    let server = start_server("");
    assert_ne!(server.reset_session("Run"), server.reset_session("run"));
    server.delete("/sessions/run").assert_ok();
    assert_eq!(
        collect_field(
            &server.get("/sessions").assert_ok()["sessions"],
            "session_id"
        ),
        json!(["Run"])
    );
}

#[test]
fn an_assistant_has_its_own_sessions_until_it_is_deleted() {
    let server = start_server("");
    let id = get_string(
        &server
            .post("/assistants", json!({"name": "policy"}))
            .assert_ok()["id"],
    );
    let (assistant, sessions) = (
        format!("/assistants/{id}"),
        format!("/assistants/{id}/sessions"),
    );
    server.reset_session("other");
    let session = server.post(&sessions, json!({"name": "chat"})).assert_ok();
    assert!(session["assistant_id"] == id && session["messages"] == json!([]));
    let session = get_string(&session["session_id"]);
    server
        .post("/step", create_step_request(&session, "run", ""))
        .assert_error(409, "reset it first");
    server.reset_session(&session);
    assert_eq!(
        collect_field(&server.get(&sessions).assert_ok()["sessions"], "name"),
        json!(["chat"])
    );
    assert_eq!(
        [(); 2].map(|()| server.delete(&assistant).assert_ok()["deleted"] == true),
        [true, false]
    );
    server
        .get(&sessions)
        .assert_error(404, "You don't own the assistant");
    server
        .post(&sessions, json!({"name": "x"}))
        .assert_error(404, "You don't own the assistant");
    server
        .post("/reset", json!({"assistant_id": id}))
        .assert_error(404, "You don't own the assistant");
    assert_eq!(server.get("/sessions").assert_ok()["total"], 2);
}
