//! Busy workers, disconnecting clients, and shutdown.

use std::io::Read;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::harness::{ADD_SOLUTION, INFINITE_LOOP, create_step_request, start_server};

#[test]
fn an_infinite_loop_blocks_no_other_session_and_is_cancelled_on_disconnect() {
    let server = start_server("--jobs 2 --time-limit 1h");
    let (episode, _) = (server.reset_session("stuck"), server.reset_session("other"));
    let connection =
        server.start_request("/step", create_step_request("stuck", "run", INFINITE_LOOP));
    server.wait_for_metric("jobs_running 1");
    assert_eq!(
        server.take_step("other", "submit", ADD_SOLUTION)["reward"],
        1.0
    );
    drop(connection);
    server.wait_for_metric("jobs_running 0");
    assert_eq!(server.get_replay(&episode)["steps"], json!([]));
    assert_eq!(
        server.take_step("stuck", "submit", ADD_SOLUTION)["reward"],
        1.0
    );
}

#[test]
fn health_responds_with_all_workers_busy_and_a_full_queue_is_503() {
    let server = start_server("--jobs 1 --queue 1 --time-limit 1h");
    server.reset_session("a");
    let clients = ["jobs_running 1", "jobs_queued 1"].map(|metric| {
        let client = server.start_request("/run", json!({"source": INFINITE_LOOP}));
        server.wait_for_metric(metric);
        client
    });
    assert_eq!(server.get("/health").assert_ok()["status"], "healthy");
    assert_eq!(server.get("/sessions").assert_ok()["total"], 1);
    for (path, body) in [
        ("/step", create_step_request("a", "submit", ADD_SOLUTION)),
        (
            "/grade",
            json!({"task_id": "add", "solution": ADD_SOLUTION}),
        ),
    ] {
        let response = server.post(path, body);
        response.assert_error(503, "busy");
        assert_eq!(response.headers["retry-after"], "1");
    }
    drop(clients);
    server.wait_for_metric("jobs_queued 0");
    assert_eq!(server.take_step("a", "submit", ADD_SOLUTION)["reward"], 1.0);
}

#[test]
fn a_shutdown_finishes_the_requests_in_flight_and_logs_json() {
    let mut server = start_server("");
    let mut client = server.start_request(
        "/run",
        json!({"source": INFINITE_LOOP, "limits": {"wall_limit": 1}}),
    );
    server.wait_for_metric("jobs_running 1");
    assert!(server.stop(Signal::TERM).success());
    let mut response = String::new();
    client.read_to_string(&mut response).unwrap();
    assert!(
        response.starts_with("HTTP/1.1 200") && response.contains("time_limit"),
        "{response}"
    );
    let lines: Vec<Value> = server
        .read_log()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect();
    assert!(
        lines
            .iter()
            .any(|line| line["route"] == "/run" && line["status"] == 200),
        "{lines:?}"
    );
}

#[test]
fn duplicates_that_are_graded_again_stay_within_the_queue() {
    let server = start_server("--jobs 1 --queue 1");
    let request = json!({
        "problem": {"tests": [{"input": "", "output": ""}]},
        "wall_limit": "50ms",
        "samples": vec![json!({"solution": INFINITE_LOOP}); 8],
    });
    let response = server.post("/grade", request).assert_ok();
    for index in 0..8 {
        assert_eq!(response["results"][index]["verdict"], "time_limit");
    }
}
