//! One token can neither starve another, observe it, nor extract hidden tests.

use std::collections::HashSet;
use std::io::Read;
use std::net::TcpStream;

use serde_json::{Value, json};

use super::harness::{
    ADD_SOLUTION, Client, INFINITE_LOOP, Server, create_step_request, get_string, merge_fields,
    wait_until,
};
use super::websocket::WebSocket;
use crate::support::{Workspace, create_workspace};

/// Starts a server with the tokens `a`, `b`, `grader` and `operator`.
fn serve_tenants(workspace: Workspace, args: &str) -> Server {
    let workspace = workspace.with_file("tokens", "a a\nb b\ntrainer grader GRADER\n");
    Server::start(
        workspace.with_env("GRADEBOX_TOKEN", "operator"),
        &format!("--tokens tokens {args}"),
    )
}

/// Creates a workspace whose problems `add` and `other` have one public test and two hidden ones.
fn create_problem_directory() -> Workspace {
    let tests = json!([
        {"input": "1", "output": "1", "public": true},
        {"input": "2", "output": "2"},
        {"input": "3", "output": "3"},
    ]);
    let problems = ["add", "other"].map(|id| json!({"task_id": id, "tests": tests}).to_string());
    create_workspace().with_file("problems.jsonl", problems.join("\n"))
}

/// Returns everything that `client` can read about a submission of `source`, without ids.
fn observe_submission(client: &Client, source: &str) -> Value {
    let sample = json!({"task_id": "add", "solution": source, "all_tests": true});
    let mut result = client.post("/grade", sample).assert_ok();
    let outcome_id = get_string(&result["outcome_id"].take());
    let outcome = client.get(&format!("/outcomes/{outcome_id}")).assert_ok();
    let reset = json!({"session_id": "s", "task_id": "add", "options": {"pass_fail": false}});
    let episode = get_string(&client.post("/reset", reset).assert_ok()["episode_id"]);
    let response = client.take_step("s", "submit", source);
    let replayed = &client.get_replay(&episode)["steps"][0];
    json!([
        result,
        outcome["result"],
        response,
        replayed["info"],
        replayed["observation"]
    ])
}

#[test]
fn a_named_token_gets_one_bit_from_hidden_tests() {
    let args = "--problems problems.jsonl --partial --time-limit 1s --memory-limit 32MiB";
    let server = serve_tenants(create_problem_directory(), args);
    let failures = [
        ("2", "print(0)"),
        ("3", "print(0)"),
        ("23", "raise ValueError"),
        ("3", "bytearray(1 << 30)"),
        ("2", "import time; time.sleep(9)"),
        ("2", "import subprocess; subprocess.run('x')"),
    ];
    let sources = failures
        .map(|(inputs, failure)| format!("x = input()\nif x in '{inputs}': {failure}\nprint(x)"));
    let count_observations = |token: &str| {
        let observe = |source: &String| observe_submission(&server.with_token(token), source);
        sources.iter().map(observe).collect::<HashSet<_>>().len()
    };
    assert_eq!(["a", "grader"].map(count_observations), [1, failures.len()]);

    let client = server.with_token("a");
    let accepted = observe_submission(&client, "print(input())");
    assert_eq!(
        json!([accepted[0]["verdict"], accepted[0]["tests"]]),
        json!(["accepted", []])
    );
    assert_eq!(accepted[2]["reward"], 1.0);
    assert!(
        observe_submission(&client, "(")[0]
            .to_string()
            .contains("SyntaxError")
    );
    let public = json!({"task_id": "add", "solution": "print(7)", "tests": ["public"]});
    assert_eq!(
        client.post("/grade", public).assert_ok()["tests"][0]["expected"],
        "1"
    );
    let episode = client.reset_session("verified");
    assert_eq!(
        client.take_step("verified", "submit", &sources[1])["reward"],
        0.0
    );
    server
        .workspace
        .run(&format!("replay {episode} --verify"))
        .assert_exit_code(0);
}

#[test]
fn attempts_at_hidden_tests_are_limited_by_token_and_task_on_every_route() {
    let args = "--problems problems.jsonl --attempts-per-hour 3";
    let server = serve_tenants(create_problem_directory(), args);
    let client = server.with_token("a");
    let sample = json!({"task_id": "add", "solution": ""});
    let batch = json!({"samples": vec![&sample; 4]});
    client
        .post("/grade", batch.clone())
        .assert_error(429, "--attempts-per-hour");

    client.post("/grade", sample.clone()).assert_ok();
    client.reset_session("s");
    let idempotent_step = merge_fields(
        create_step_request("s", "submit", ""),
        json!({"round_number": 0}),
    );
    assert_eq!(
        client.post("/step", idempotent_step.clone()).assert_ok(),
        client.post("/step", idempotent_step).assert_ok()
    );
    let mut socket = WebSocket::connect(&client);
    let mut submit_over_websocket = || {
        socket.exchange_message(&json!({"type": "reset", "data": {"task_id": "add"}}));
        socket.exchange_message(
            &json!({"type": "step", "data": {"action_type": "submit", "code": ""}}),
        )
    };
    assert_eq!(submit_over_websocket()["data"]["done"], true);

    assert_eq!(submit_over_websocket()["data"]["code"], "CAPACITY_REACHED");
    let response = client.post("/grade", sample.clone());
    response.assert_error(429, "3 an hour");
    assert!(response.headers.contains_key("retry-after"));
    client.reset_session("s");
    let post_action = |action_type| {
        let action = json!({"session_id": "s", "action": {"action_type": action_type, "code": ""}});
        client.post("/step", action)
    };
    post_action(json!("submit")).assert_error(429, "--attempts-per-hour");
    // serde would read this object as the variant `submit`.
    let step = post_action(json!({"submit": null})).assert_ok();
    assert_eq!(
        step["info"]["error"],
        "Invalid action: action_type must be a string"
    );

    client.take_step("s", "test", "");
    client
        .post(
            "/grade",
            merge_fields(sample.clone(), json!({"tests": ["public"]})),
        )
        .assert_ok();
    client
        .post(
            "/grade",
            merge_fields(sample.clone(), json!({"task_id": "other"})),
        )
        .assert_ok();
    server.with_token("b").post("/grade", sample).assert_ok();
    server
        .with_token("grader")
        .post("/grade", batch)
        .assert_ok();
}

#[test]
fn one_token_cannot_fill_the_queue_and_its_sessions_are_scheduled_as_one_owner() {
    let server = serve_tenants(create_workspace(), "--jobs 1 --queue 7 --time-limit 1h");
    let [flooder, other, operator] = ["a", "b", "operator"].map(|token| server.with_token(token));
    let mut steps = Vec::from_iter((0..4).map(|index| {
        let session = format!("s{index}");
        flooder.reset_session(&session);
        let stream =
            flooder.start_request("/step", create_step_request(&session, "run", INFINITE_LOOP));
        operator.wait_for_metric("jobs_running 1");
        operator.wait_for_metric(&format!("jobs_queued {index}"));
        stream
    }));
    flooder
        .post("/run", json!({"source": ""}))
        .assert_error(503, "--queue");
    let mut queued_request = other.start_request(
        "/run_code",
        json!({"code": "print(42)", "language": "python"}),
    );
    operator.wait_for_metric("jobs_queued 4");
    // Each of the flooder's other jobs would run for an hour.
    drop(steps.remove(0));
    let mut response = String::new();
    queued_request.read_to_string(&mut response).unwrap();
    assert!(response.contains(r#""stdout":"42\n""#), "{response}");
}

#[test]
fn one_token_cannot_take_all_request_memory() {
    let server = serve_tenants(create_workspace(), "--request-memory 8MiB");
    let [flooder, other] = ["a", "b"].map(|token| server.with_token(token));
    let _unfinished = [(); 3].map(|()| flooder.send_unfinished_body(3 << 20));
    flooder.wait_for_metric(r#"requests_total{route="/run",status="503"} 2"#);
    let run = json!({"source": "print(len(input()))", "stdin": "x".repeat(300_000)});
    assert_eq!(other.post("/run", run).assert_ok()["stdout"], "300000\n");
}

#[test]
fn neither_idle_connections_nor_one_tokens_websockets_lock_clients_out() {
    let server = serve_tenants(create_workspace(), "--max-connections 8");
    let flooder = server.with_token("a");
    let mut sockets = [(); 4].map(|()| WebSocket::connect(&flooder));
    flooder
        .get("/sessions")
        .assert_error(503, "--max-connections");
    let mut idle = [(); 40].map(|()| TcpStream::connect(&server.address).unwrap());
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0);
    let mut request = server
        .with_token("b")
        .start_request("/run", json!({"source": ""}));
    let mut response = String::new();
    request.read_to_string(&mut response).unwrap();
    assert!(response.starts_with("HTTP/1.1 200"), "{response}");
    assert_eq!(
        sockets[0].exchange_message(&json!({"type": "state"}))["type"],
        "state"
    );
}

#[test]
fn a_named_token_has_a_storage_quota_that_deleting_frees() {
    let server = serve_tenants(create_workspace(), "--storage-quota 64KiB");
    let client = server.with_token("a");
    let source = "#".repeat(40_000);
    client.reset_session("s");
    client.take_step("s", "run", &source);
    client
        .post("/step", create_step_request("s", "run", &source))
        .assert_error(507, "--storage-quota");
    let sample = json!({"task_id": "add", "solution": source});
    client
        .post("/grade", sample.clone())
        .assert_error(507, "--storage-quota");
    server
        .with_token("b")
        .post("/grade", sample.clone())
        .assert_ok();
    client.delete("/sessions/s").assert_ok();
    client.post("/grade", sample).assert_ok();
}

#[test]
fn a_named_tokens_metrics_and_outcome_ids_do_not_depend_on_other_tokens() {
    let server = serve_tenants(create_workspace(), "--time-limit 1h");
    let [active, observer, operator] =
        ["a", "grader", "operator"].map(|token| server.with_token(token));
    let read_metrics = || {
        let metrics = observer.get("/metrics").text;
        Vec::from_iter(
            metrics
                .lines()
                .filter(|line| !line.contains("/metrics"))
                .map(str::to_owned),
        )
    };
    // A metric family is listed only once it has a sample, which the first scrape provides.
    read_metrics();
    let before = read_metrics();
    active.reset_session("s");
    active.take_step("s", "run", ADD_SOLUTION);
    let sample = json!({"task_id": "add", "solution": ADD_SOLUTION});
    let first_id = get_string(&active.post("/grade", sample.clone()).assert_ok()["outcome_id"]);
    let _running = active.start_request("/run", json!({"source": INFINITE_LOOP}));
    operator.wait_for_metric("jobs_running 1");
    assert_eq!(read_metrics(), before);
    for metric in ["steps_total 1", "samples_total 1", "sessions 1"] {
        active.wait_for_metric(metric);
        operator.wait_for_metric(metric);
    }
    let second_id = get_string(&observer.post("/grade", sample).assert_ok()["outcome_id"]);
    let [first_position, second_position] = [&first_id, &second_id].map(|id| id.split('_').next());
    assert_eq!(first_position, second_position);
}

#[test]
fn the_log_of_a_grading_error_quotes_no_hidden_test() {
    let checker = "import sys\nraise ValueError(open(sys.argv[1]).read())";
    let tests = json!([{"input": "secret_input", "output": "secret_output"}]);
    let broken_checker = json!({"task_id": "add", "tests": tests, "checker": checker});
    let broken_reference = json!({"task_id": "reference", "entry_point": "f",
        "tests": [{"args": ["secret_input"]}], "solution": "def f(x): raise ValueError(x)"});
    let workspace = create_workspace().with_file(
        "problems.jsonl",
        format!("{broken_checker}\n{broken_reference}"),
    );
    let server = serve_tenants(workspace, "--problems problems.jsonl");
    let client = server.with_token("a");
    for task_id in ["add", "reference"] {
        client
            .post("/reset", json!({"session_id": "s", "task_id": task_id}))
            .assert_ok();
        client
            .post(
                "/step",
                create_step_request("s", "submit", "def f(x): pass"),
            )
            .assert_error(500, "log");
        let result = client.post(
            "/grade",
            json!({"task_id": task_id, "solution": "def f(x): pass"}),
        );
        assert!(
            result.assert_ok()["verdict"] == "error" && !result.text.contains("secret"),
            "{result:?}"
        );
    }
    wait_until("logged", || {
        server.read_log().matches("details omitted").count() == 4
    });
    assert!(
        !server.read_log().contains("secret"),
        "{}",
        server.read_log()
    );
}
