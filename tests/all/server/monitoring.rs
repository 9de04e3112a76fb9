//! The metrics and the log.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::harness::start_server;
use crate::support::create_workspace;

#[test]
fn metrics_are_openmetrics_text_with_the_documented_names_and_buckets() {
    let server = start_server("");
    server.reset_session("a");
    let response = server.get("/metrics");
    let content_type = response.headers["content-type"].to_str().unwrap();
    assert!(content_type.starts_with("application/openmetrics-text; version=1.0.0"));
    assert!(response.text.ends_with("\n# EOF\n"));
    let samples = response
        .text
        .lines()
        .filter_map(|line| line.strip_prefix("gradebox_"));
    let series = Vec::from_iter(samples.map(|sample| sample.split_once(' ').unwrap().0));
    let names = "episodes_total steps_total samples_total sessions workers request_memory_bytes \
        jobs_running jobs_queued requests_total{route=\"/reset\",status=\"200\"} \
        request_seconds_sum{route=\"/reset\"} request_seconds_count{route=\"/reset\"}";
    let bounds = "0.001 0.005 0.025 0.1 0.5 2.5 10 60 600 +Inf".split(' ');
    let buckets =
        bounds.map(|bound| format!(r#"request_seconds_bucket{{le="{bound}",route="/reset"}}"#));
    assert_eq!(
        series,
        Vec::from_iter(names.split(' ').map(String::from).chain(buckets))
    );
}

#[test]
fn a_blocked_stderr_stalls_no_request_and_queues_a_bounded_log() {
    const MIB: usize = 1 << 20;
    let workspace = create_workspace();
    let mut command = workspace.build_command("serve --port 0");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut line)
        .unwrap();
    let address = line.trim().trim_start_matches("listening on http://");
    // The log quotes the method, so these requests produce 16 MiB of it.
    let request = "M".repeat(16 << 10) + " /health HTTP/1.1\r\nConnection: close\r\n\r\n";
    let send_request = || {
        let (mut stream, mut response) = (TcpStream::connect(address)?, String::new());
        stream.set_read_timeout(Some(Duration::from_secs(60)))?;
        stream.write_all(request.as_bytes())?;
        stream.read_to_string(&mut response).map(|_| response)
    };
    let is_answered = |_: &usize| send_request().is_ok_and(|text| text.starts_with("HTTP/1.1 405"));
    let response_count = (0..1024).take_while(is_answered).count();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(response_count, 1024);
    assert!(output.status.success());
    assert!(
        (MIB..9 * MIB).contains(&output.stderr.len()),
        "{}",
        output.stderr.len()
    );
}
