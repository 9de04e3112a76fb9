//! No request, response or stored record makes the server exceed `--request-memory`.

use std::io::{Read, Write};
use std::net::TcpStream;

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write::ZlibEncoder};
use serde_json::{Value, json};

use super::harness::{
    ADD_SOLUTION, INFINITE_LOOP, Server, create_step_request, get_string, start_server, wait_until,
};
use super::websocket::WebSocket;

const MIB: usize = 1 << 20;
const REQUEST_MEMORY_MIB: u64 = 32;
/// The allowance for one guest of these tests, its output, and the allocator's overhead.
const JOB_MEMORY_MIB: u64 = 32;

/// Runs `scenario` against a server with `args`, and checks that its memory stayed within the
/// limits, that every reservation is released, and that it still grades.
fn assert_bounded_memory(args: &str, scenario: impl FnOnce(&Server)) {
    let server = start_server(&format!(
        "--jobs 1 --request-memory {REQUEST_MEMORY_MIB}MiB {args}"
    ));
    let sample = json!({"task_id": "add", "solution": ADD_SOLUTION});
    server.post("/grade", sample.clone()).assert_ok();
    std::fs::write(format!("/proc/{}/clear_refs", server.child.id()), "5").unwrap();
    let idle_kib = server.read_proc_statistic("status", "VmRSS");
    scenario(&server);
    let growth_mib = server
        .read_proc_statistic("status", "VmHWM")
        .saturating_sub(idle_kib)
        >> 10;
    assert!(
        growth_mib < REQUEST_MEMORY_MIB + JOB_MEMORY_MIB,
        "grew by {growth_mib} MiB"
    );
    server.wait_for_metric("request_memory_bytes 0");
    assert_eq!(server.post("/grade", sample).assert_ok()["passed"], true);
}

fn read_status(stream: &mut TcpStream) -> u16 {
    let mut status_line = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut status_line).unwrap();
    str::from_utf8(&status_line[9..]).unwrap().parse().unwrap()
}

#[test]
fn a_file_that_is_fetched_under_many_names_is_not_multiplied() {
    assert_bounded_memory("", |server| {
        let fetch_files = |names: Vec<String>| {
            let code = "open('a', 'wb').write(bytes(3 << 20))";
            server.post(
                "/run_code",
                json!({"code": code, "language": "python", "fetch_files": names}),
            )
        };
        let response = fetch_files(vec!["a".into(); 100]).assert_ok();
        assert_eq!(get_string(&response["files"]["a"]).len(), 4 * MIB);
        let aliases = (0..100).map(|count| "./".repeat(count) + "a");
        fetch_files(aliases.collect()).assert_error(413, "--request-memory");
    });
}

#[test]
fn unread_replies_count_against_the_request_memory() {
    assert_bounded_memory("", |server| {
        // Each response takes 12 MiB, since JSON encodes a zero byte as six bytes.
        let run = json!({"source": "import os; os.write(1, bytes(2 << 20))"});
        let start_run = |_| {
            let mut stream = server.start_request("/run", run.clone());
            (read_status(&mut stream), stream)
        };
        let (statuses, _streams): (Vec<_>, Vec<_>) = (0..8).map(start_run).unzip();
        assert_eq!(statuses, [200, 200, 503, 503, 503, 503, 503, 503]);
        server
            .post("/run", run)
            .assert_error(503, "--request-memory");
    });
}

#[test]
fn a_reply_that_cannot_fit_is_refused_on_every_route_that_runs_a_program() {
    assert_bounded_memory("", |server| {
        let source = "import os; os.write(1, bytes(6 << 20))";
        server
            .post("/run", json!({"source": source}))
            .assert_error(413, "--request-memory");
        let run_code = json!({"code": source, "language": "python"});
        server
            .post("/run_code", run_code)
            .assert_error(413, "--request-memory");
        let call = json!({"id": 1, "method": "tools/call", "params": {"name": "run", "arguments": {"source": source}}});
        assert!(
            server
                .post("/mcp", call.clone())
                .text
                .contains("--request-memory")
        );
        let mut socket = WebSocket::connect(server);
        let response = socket.exchange_message(&json!({"type": "mcp", "data": call}));
        assert!(
            response.to_string().contains("--request-memory"),
            "{response}"
        );
    });
}

#[test]
fn a_reply_that_is_read_slowly_is_dropped_at_the_client_timeout() {
    assert_bounded_memory("--client-timeout 1s", |server| {
        let mut stream = server.start_request("/run", json!({"source": "print('x' * (12 << 20))"}));
        assert_eq!(read_status(&mut stream), 200);
        // At this rate the whole response would take 12 s, and the socket never stalls.
        let (mut buffer, mut byte_count) = (vec![0; 100 << 10], 0);
        while let Ok(count @ 1..) = stream.read(&mut buffer) {
            byte_count += count;
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        assert!(byte_count < 12 * MIB, "{byte_count}");
    });
}

#[test]
fn unfinished_bodies_count_against_the_request_memory() {
    assert_bounded_memory("", |server| {
        let mut streams = [(); 24].map(|()| server.send_unfinished_body(5 * MIB));
        assert_eq!(server.get_metric("request_memory_bytes") / MIB, 30);
        assert_eq!(read_status(&mut streams[23]), 503);
    });
}

#[test]
fn unfinished_websocket_messages_are_bounded_and_time_out() {
    assert_bounded_memory("--client-timeout 3s", |server| {
        let (mut sockets, payload) = (
            [(); 24].map(|()| WebSocket::connect(server)),
            vec![b' '; 4 * MIB],
        );
        sockets[0].send_frame(0x81, 5 * MIB, &payload).unwrap();
        wait_until("reserved", || {
            server.get_metric("request_memory_bytes") >= 8 * MIB
        });
        for socket in &mut sockets[1..] {
            // The server closes the connection during the write once its memory is in use.
            let _ = socket.send_frame(0x81, 5 * MIB, &payload);
        }
        assert!(sockets[0].read_close_reason().contains("--client-timeout"));
        server.wait_for_metric("request_memory_bytes 0");
    });
}

#[test]
fn pings_neither_extend_an_unfinished_message_nor_time_out_an_idle_websocket() {
    assert_bounded_memory("--client-timeout 1s", |server| {
        let [mut idle, mut unfinished] = [(); 2].map(|()| WebSocket::connect(server));
        idle.send_frame(0x89, 2, b"hi").unwrap();
        unfinished.send_frame(0x01, 1, b"{").unwrap();
        unfinished.send_frame(0x89, 2, b"hi").unwrap();
        assert!(unfinished.read_close_reason().contains("--client-timeout"));
        assert_eq!(
            idle.exchange_message(&json!({"type": "state"}))["data"]["step_count"],
            0
        );
    });
}

#[test]
fn a_batch_cannot_multiply_its_prompt_or_its_test_names() {
    assert_bounded_memory("", |server| {
        let prompt = format!("#{}\ndef f():\n", "x".repeat(MIB));
        let long_prompt =
            json!({"entry_point": "f", "prompt": prompt, "tests": ["assert f() == 1"]});
        let long_name = json!({"tests": [{"input": "", "output": "", "name": "x".repeat(MIB)}]});
        for problem in [long_prompt, long_name] {
            let samples = vec![json!({"completion": ""}); 1000];
            let batch = json!({"problem": problem, "samples": samples});
            server
                .post("/grade", batch)
                .assert_error(413, "--request-memory");
        }
    });
}

#[test]
fn a_problem_cannot_expand_past_the_request_memory() {
    let mut pickle = ZlibEncoder::new(Vec::new(), Compression::fast());
    pickle.write_all(b"X").unwrap();
    pickle.write_all(&(128 * MIB as u32).to_le_bytes()).unwrap();
    let spaces = vec![b' '; MIB];
    (0..128).for_each(|_| pickle.write_all(&spaces).unwrap());
    let packed = BASE64_STANDARD.encode(pickle.finish().unwrap());
    assert_bounded_memory("", |server| {
        let compressed = json!({"public_test_cases": "[]", "private_test_cases": packed});
        let embedded = json!({"tests": format!("[{}\"\"]", "\"\",".repeat(500_000))});
        let reply = format!("```python\nx = 1{}```", "\r\n".repeat(500_000));
        let many_lines = json!({"tests": ["assert True"], "solution": reply});
        let long_name =
            json!({"entry_point": "f".repeat(MIB), "tests": vec!["def check(f): pass"; 1000]});
        let request = json!({"problem": long_name, "solution": ""});
        server
            .post("/grade", request)
            .assert_error(422, "256 bytes");
        for problem in [compressed, embedded, many_lines] {
            let request = json!({"problem": problem, "solution": ""});
            server
                .post("/grade", request)
                .assert_error(413, "--request-memory");
        }
        let items = format!("[[{}0]]", "[0],".repeat(500_000));
        for field in [
            format!(r#""task_id": {items}"#),
            format!(r#""limits": {{"time": {items}}}"#),
        ] {
            server
                .send("POST", "/grade", &format!("{{{field}}}"))
                .assert_error(422, "4096 bytes");
        }
    });
}

#[test]
fn a_stored_episode_is_charged_before_it_is_read() {
    assert_bounded_memory("", |server| {
        let episode = server.reset_session("a");
        let action = json!({"session_id": "a", "action": {"x": vec![[0]; 5000]}});
        for _ in 0..5 {
            (0..8).for_each(|_| drop(server.post("/step", action.clone()).assert_ok()));
            // Ten rejected actions in a row would end the episode.
            server.take_step("a", "run", "");
        }
        for path in [format!("/replay/{episode}"), "/sessions/a".into()] {
            server.get(&path).assert_error(413, "--request-memory");
        }
        assert_eq!(
            server.take_step("a", "submit", ADD_SOLUTION)["reward"],
            Value::from(1.0)
        );
    });
}

#[test]
fn the_queued_job_of_a_disconnected_client_is_freed_at_once() {
    assert_bounded_memory("--time-limit 1h", |server| {
        server.reset_session("a");
        let _running = server.start_request("/run", json!({"source": INFINITE_LOOP}));
        server.wait_for_metric("jobs_running 1");
        let source = "#".repeat(2 * MIB);
        for (path, body) in [
            ("/run", json!({"source": source})),
            ("/run_code", json!({"code": source, "language": "python"})),
            ("/grade", json!({"task_id": "add", "solution": source})),
            ("/step", create_step_request("a", "run", &source)),
        ] {
            let queued = server.start_request(path, body);
            server.wait_for_metric("jobs_queued 1");
            drop(queued);
            server.wait_for_metric("jobs_queued 0");
        }
    });
}
