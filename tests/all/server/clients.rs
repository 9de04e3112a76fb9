//! Clients that stall or disconnect block no other request, and leak no resources.

use std::fs;
use std::io::Read;
use std::net::TcpStream;

use serde_json::json;

use super::harness::{
    ADD_SOLUTION, INFINITE_LOOP, Server, create_step_request, start_server, wait_until,
};

fn count_sockets(server: &Server) -> usize {
    let descriptors = fs::read_dir(format!("/proc/{}/fd", server.child.id())).unwrap();
    let targets = descriptors.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    targets
        .filter(|target| target.to_string_lossy().starts_with("socket:"))
        .count()
}

#[test]
fn an_incomplete_body_gets_408() {
    let server = start_server("--client-timeout 1s");
    let mut response = String::new();
    let mut stalled = server.send_raw("Content-Length: 100", "{");
    stalled.read_to_string(&mut response).unwrap();
    assert!(response.starts_with("HTTP/1.1 408"), "{response}");
}

#[test]
fn a_client_that_does_not_read_its_reply_is_dropped() {
    let server = start_server("--client-timeout 1s");
    server.get("/health").assert_ok();
    let idle_socket_count = count_sockets(&server);
    let _stalled = server.start_request("/run", json!({"source": "print('x' * 2**24)"}));
    server.wait_for_metric(r#"requests_total{route="/run",status="200"} 1"#);
    wait_until("dropped", || count_sockets(&server) <= idle_socket_count);
}

#[test]
fn a_run_may_exceed_the_client_timeout() {
    let server = start_server("--client-timeout 1s --max-time-limit 1h");
    let request = json!({"source": INFINITE_LOOP, "limits": {"time_limit": "1h", "wall_limit": 3}});
    assert_eq!(
        server.post("/run", request).assert_ok()["termination"],
        "time_limit"
    );
}

#[test]
fn stalled_clients_block_no_request_and_leak_nothing_when_they_disconnect() {
    let server = start_server("--jobs 2 --time-limit 1h");
    let (episode, _) = (server.reset_session("stuck"), server.reset_session("other"));
    let idle_socket_count = count_sockets(&server);
    let open_stalled_connections = |_| {
        [
            TcpStream::connect(&server.address).unwrap(),
            server.send_raw("Content-Length: 60000000", "{"),
            server.start_request("/step", create_step_request("stuck", "run", INFINITE_LOOP)),
        ]
    };
    let stalled = Vec::from_iter((0..100).map(open_stalled_connections));
    server.wait_for_metric("jobs_running 1");
    assert_eq!(
        server.take_step("other", "submit", ADD_SOLUTION)["reward"],
        1.0
    );
    drop(stalled);
    wait_until("closed", || count_sockets(&server) <= idle_socket_count);
    server.wait_for_metric("jobs_running 0");
    assert_eq!(server.get_replay(&episode)["steps"], json!([]));
}
