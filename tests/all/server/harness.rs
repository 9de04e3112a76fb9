//! A `gradebox serve` process on a free loopback port, and a client for it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::ops::Deref;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use crate::support::{Workspace, create_workspace, run_python};

pub const ADD_SOLUTION: &str = "print(sum(map(int, input().split())))";
pub const INFINITE_LOOP: &str = "while True: pass";

/// A server process, which is killed on drop. It dereferences to its [`Client`].
pub struct Server {
    pub workspace: Workspace,
    pub child: Child,
    client: Client,
}

/// Starts a server with the flags `args` in a new workspace.
pub fn start_server(args: &str) -> Server {
    Server::start(create_workspace(), args)
}

impl Server {
    pub fn start(workspace: Workspace, args: &str) -> Self {
        let command = workspace.build_command(&format!("serve --port 0 {args}"));
        Self::spawn(workspace, command)
    }

    pub fn spawn(workspace: Workspace, command: Command) -> Self {
        let (child, client) = spawn_process(&workspace, command);
        Self {
            workspace,
            child,
            client,
        }
    }

    /// Kills the server with SIGKILL, and starts one with the flags `args` on the same store.
    pub fn crash_and_restart(&mut self, args: &str) {
        self.stop(Signal::KILL);
        let command = self
            .workspace
            .build_command(&format!("serve --port 0 {args}"));
        (self.child, self.client) = spawn_process(&self.workspace, command);
    }

    pub fn send_signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        if self.child.try_wait().unwrap().is_none() {
            self.send_signal(signal);
        }
        self.child.wait().unwrap()
    }

    /// Reads the number `name` from the process's `file` under `/proc`.
    #[cfg(target_os = "linux")]
    pub fn read_proc_statistic(&self, file: &str, name: &str) -> u64 {
        let text = fs::read_to_string(format!("/proc/{}/{file}", self.child.id())).unwrap();
        let value = text.split_once(&format!("{name}:")).unwrap().1;
        value.split_whitespace().next().unwrap().parse().unwrap()
    }

    pub fn read_log(&self) -> String {
        fs::read_to_string(self.workspace.get_path("log")).unwrap()
    }
}

fn spawn_process(workspace: &Workspace, mut command: Command) -> (Child, Client) {
    // Warms the cache once, so that servers that start together do not each compile the guest.
    run_python("");
    let log = File::create(workspace.get_path("log")).unwrap();
    let mut child = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.take().unwrap())
        .read_line(&mut line)
        .unwrap();
    let Some(address) = line.trim().strip_prefix("listening on http://") else {
        child.wait().unwrap();
        panic!(
            "no server: {}",
            fs::read_to_string(workspace.get_path("log")).unwrap()
        );
    };
    let config = ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false);
    let agent = config
        .timeout_global(Some(Duration::from_secs(120)))
        .build()
        .into();
    (
        child,
        Client {
            address: address.to_owned(),
            agent,
            headers: Vec::new(),
        },
    )
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop(Signal::KILL);
    }
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

#[derive(Clone)]
pub struct Client {
    pub address: String,
    agent: ureq::Agent,
    headers: Vec<(&'static str, String)>,
}

impl Client {
    pub fn with_header(&self, header: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((header, value.to_owned()));
        client
    }

    pub fn with_token(&self, token: &str) -> Self {
        self.with_header("authorization", &format!("Bearer {token}"))
    }

    pub fn try_send(&self, method: &str, path: &str, body: &str) -> Result<Response, ureq::Error> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("http://{}{path}", self.address));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let (head, mut body) = self.agent.run(request.body(body).unwrap())?.into_parts();
        let text = body.with_config().read_to_string()?;
        Ok(Response {
            status: head.status.as_u16(),
            headers: head.headers,
            text,
        })
    }

    pub fn send(&self, method: &str, path: &str, body: &str) -> Response {
        self.try_send(method, path, body).unwrap()
    }

    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, "")
    }

    pub fn delete(&self, path: &str) -> Response {
        self.send("DELETE", path, "")
    }

    pub fn post(&self, path: &str, body: Value) -> Response {
        self.send("POST", path, &body.to_string())
    }

    /// Formats this client's headers, each with its line ending.
    pub fn format_headers(&self) -> String {
        let lines = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"));
        lines.collect()
    }

    /// Sends a request and leaves its response unread.
    pub fn start_request(&self, path: &str, body: Value) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let body = body.to_string();
        let head = format!(
            "Host: {}\r\n{}Connection: close\r\nContent-Length: {}",
            self.address,
            self.format_headers(),
            body.len()
        );
        write!(stream, "POST {path} HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
        stream
    }

    /// Sends `POST /run` with `headers`, followed by `body`, which may be incomplete.
    pub fn send_raw(&self, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let head = format!(
            "POST /run HTTP/1.1\r\nHost: localhost\r\n{}{headers}",
            self.format_headers()
        );
        write!(stream, "{head}\r\n\r\n{body}").unwrap();
        stream
    }

    /// Starts an episode of the problem `add` in `session`, and returns the episode's id.
    #[track_caller]
    pub fn reset_session(&self, session: &str) -> String {
        let response = self.post("/reset", json!({"session_id": session, "task_id": "add"}));
        get_string(&response.assert_ok()["episode_id"])
    }

    #[track_caller]
    pub fn take_step(&self, session: &str, action_type: &str, code: &str) -> Value {
        self.post("/step", create_step_request(session, action_type, code))
            .assert_ok()
    }

    #[track_caller]
    pub fn get_replay(&self, episode: &str) -> Value {
        self.get(&format!("/replay/{episode}")).assert_ok()
    }

    /// Returns the value of `series` in `/metrics`, or 0 if it is absent.
    pub fn get_metric(&self, series: &str) -> usize {
        let (metrics, prefix) = (self.get("/metrics").text, format!("gradebox_{series} "));
        let value = metrics.lines().find_map(|line| line.strip_prefix(&prefix));
        value.map_or(0, |value| value.parse().unwrap())
    }

    /// Sends the first `length` bytes of a longer body, and waits until the server has reserved
    /// memory for them or refused the request.
    pub fn send_unfinished_body(&self, length: usize) -> TcpStream {
        let get_usage = || {
            let refusal_series = r#"requests_total{route="/run",status="503"}"#;
            ["request_memory_bytes", refusal_series].map(|series| self.get_metric(series))
        };
        let [previous_bytes, previous_refusals] = get_usage();
        let header = format!("Content-Length: {}", length + 1);
        let stream = self.send_raw(&header, &" ".repeat(length));
        wait_until("read or refused", || {
            let [bytes, refusals] = get_usage();
            bytes >= previous_bytes + length || refusals > previous_refusals
        });
        stream
    }

    /// Waits until `/metrics` has the line `metric`, without its `gradebox_` prefix.
    #[track_caller]
    pub fn wait_for_metric(&self, metric: &str) {
        let line = format!("\ngradebox_{metric}\n");
        wait_until(metric, || self.get("/metrics").text.contains(&line));
    }
}

/// Polls `condition` until it is true. Panics with `description` after 120 s.
#[track_caller]
pub fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let start_time = Instant::now();
    while !condition() {
        assert!(
            start_time.elapsed() < Duration::from_secs(120),
            "timed out waiting for: {description}"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Creates the command `gradebox ARGS` in `workspace`, which `shell` executes after `setup_script`.
pub fn create_shell_command(
    workspace: &Workspace,
    shell: &[&str],
    setup_script: &str,
    args: &str,
) -> Command {
    let mut command = Command::new(shell[0]);
    let script = format!(r#"{setup_script} && exec "$0" {args}"#);
    command
        .args(&shell[1..])
        .args(["-c", &script, env!("CARGO_BIN_EXE_gradebox")]);
    command.current_dir(workspace.get_path(""));
    command
}

/// Starts a server that `shell` executes after `setup_script`.
pub fn start_server_in_shell(
    workspace: Workspace,
    shell: &[&str],
    setup_script: &str,
    args: &str,
) -> Server {
    let command = create_shell_command(
        &workspace,
        shell,
        setup_script,
        &format!("serve --port 0 {args}"),
    );
    Server::spawn(workspace, command)
}

/// A shell in new user and mount namespaces, so that no other process sees its mounts.
pub const PRIVATE_MOUNT_SHELL: &[&str] = &["unshare", "-Urm", "sh"];

pub fn create_step_request(session: &str, action_type: &str, code: &str) -> Value {
    json!({"session_id": session, "action": {"action_type": action_type, "code": code}})
}

/// Returns the object `body` with `extra_fields` added.
pub fn merge_fields(mut body: Value, extra_fields: Value) -> Value {
    body.as_object_mut()
        .unwrap()
        .extend(extra_fields.as_object().unwrap().clone());
    body
}

#[track_caller]
pub fn get_string(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not text"))
        .to_owned()
}

/// Returns the value of `field` in each item of `list`.
pub fn collect_field(list: &Value, field: &str) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Response {
    #[track_caller]
    pub fn assert_ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    #[track_caller]
    pub fn assert_error(&self, status: u16, expected_detail: &str) {
        let body: Value = serde_json::from_str(&self.text).unwrap();
        assert!(
            self.status == status && get_string(&body["detail"]).contains(expected_detail),
            "{self:?}"
        );
    }
}
