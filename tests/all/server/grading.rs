//! `/run` and `/grade`, and the secrecy of the server's hidden tests.

use serde_json::json;

use super::harness::{ADD_SOLUTION, Server, collect_field, get_string, start_server};
use crate::support::create_workspace;

#[test]
fn run_returns_the_result_within_the_servers_limits() {
    let server = start_server("--time-limit 10ms");
    let run = server
        .post("/run", json!({"source": ADD_SOLUTION, "stdin": "40 2"}))
        .assert_ok();
    assert_eq!(
        json!([run["termination"], run["exit_code"], run["stdout"]]),
        json!(["exited", 0, "42\n"])
    );
    let request = json!({"source": "import time; time.sleep(1)", "limits": {"time_limit": "1h"}});
    assert_eq!(
        server.post("/run", request).assert_ok()["termination"],
        "time_limit"
    );
}

#[test]
fn grade_accepts_one_sample_or_a_batch_and_stores_each_outcome() {
    let mut server = start_server("");
    let problem = json!({"task_id": "own", "tests": [{"input": "1 2", "output": "3"}]});
    let body = json!({"problem": problem, "solution": "print(4)", "model": {"step": 1}, "verdict": "mine"});
    let single_result = server
        .send("POST", "/grade", &format!("{body:#}"))
        .assert_ok();
    assert_eq!(
        json!([
            single_result["task_id"],
            single_result["verdict"],
            single_result["model"],
            single_result["tests"][0]["expected"]
        ]),
        json!(["own", "wrong_answer", {"step": 1}, "3"])
    );
    let samples = json!([
        {"completion": format!("Here:\n```python\n{ADD_SOLUTION}\n```")},
        {"solution": "def"},
        {"problem": problem.to_string(), "solution": "print(3)"},
    ]);
    let batch = &server
        .post("/grade", json!({"task_id": "add", "samples": samples}))
        .assert_ok()["results"];
    assert_eq!(
        collect_field(batch, "verdict"),
        json!(["accepted", "compile_error", "accepted"])
    );
    assert_eq!(collect_field(batch, "sample"), json!([0, 1, 2]));
    server.crash_and_restart("");
    for mut result in [single_result, batch[1].clone()] {
        let id = result
            .as_object_mut()
            .unwrap()
            .remove("outcome_id")
            .unwrap();
        assert_eq!(
            server
                .get(&format!("/outcomes/{}", get_string(&id)))
                .assert_ok()["result"],
            result
        );
    }
}

#[test]
fn no_route_leaks_a_hidden_stdin_test() {
    let tests = json!([
        {"input": "open", "output": "fine", "public": true},
        {"input": "secret_input", "output": "secret_output", "name": "secret_name"},
    ]);
    let workspace = create_workspace().with_file(
        "problems.jsonl",
        json!({"task_id": "add", "tests": tests}).to_string(),
    );
    let server = Server::start(workspace, "--problems problems.jsonl");
    let mut responses = String::new();
    for leak in [
        "print(x)",
        "raise ValueError(x)",
        "exit(x)",
        "__import__('scipy.' + x)",
        "sum(range(len(x) * 999))",
        "(",
    ] {
        let code = format!("x = input()\nif x == 'open': print('fine')\nelse: {leak}");
        let episode = server.reset_session("a");
        for kind in ["test", "submit"] {
            responses += &server.take_step("a", kind, &code).to_string();
        }
        let result = server
            .post(
                "/grade",
                json!({"task_id": "add", "solution": code, "all_tests": true}),
            )
            .assert_ok();
        assert!(
            result["passed"] == false && result["tests"][1]["fuel"] == 0,
            "{result}"
        );
        responses += &result.to_string();
        let outcome = format!("/outcomes/{}", get_string(&result["outcome_id"]));
        for path in [
            &outcome,
            &format!("/replay/{episode}"),
            "/sessions/a",
            "/sessions",
            "/state?session_id=a",
            "/scenarios",
            "/schema",
        ] {
            responses += &server.get(path).assert_ok().to_string();
        }
    }
    assert!(responses.contains("on a hidden test") && responses.contains("SyntaxError"));
    assert!(!responses.contains("secret"), "{responses}");
}

#[test]
fn no_route_leaks_a_hidden_function_test() {
    let calls = json!({"task_id": "calls", "entry_point": "f", "tests": [
        {"args": ["open"], "expected": "fine", "public": true},
        {"args": ["secret_input"], "expected": "secret_output"},
    ]});
    let code = json!({"task_id": "code", "entry_point": "f", "prompt": "def f(x):\n",
        "canonical_solution": "    return 'secret_solution'\n",
        "test": "def check(candidate):\n    assert candidate('secret_input') == 'secret_output'"});
    let workspace = create_workspace().with_file("problems.jsonl", format!("{calls}\n{code}"));
    let server = Server::start(workspace, "--problems problems.jsonl");
    let mut responses = String::new();
    for task_id in ["calls", "code"] {
        for (body, reward) in [
            ("return x[:7] + 'output'", 1.0),
            ("print(x); return x", 0.0),
            ("raise ValueError(x)", 0.0),
            ("raise SyntaxError(x)", 0.0),
            ("exit(x)", 0.0),
            ("__import__('scipy.' + x)", 0.0),
        ] {
            let source = format!("def f(x):\n    if x == 'open': return 'fine'\n    {body}");
            let reset = json!({"session_id": "a", "task_id": task_id});
            responses += &server.post("/reset", reset).text;
            responses += &server.take_step("a", "test", &source).to_string();
            assert_eq!(server.take_step("a", "submit", &source)["reward"], reward);
            responses += &server.get("/sessions/a").text;
            let sample = json!({"task_id": task_id, "solution": source, "trace": true});
            responses += &server.post("/grade", sample).assert_ok().to_string();
        }
    }
    assert!(
        responses.contains("Passed 1 of 1 public tests") && responses.contains("on a hidden test")
    );
    assert!(!responses.contains("secret"), "{responses}");
}

#[test]
fn problems_may_be_a_directory_of_symlinks_as_in_hugging_faces_cache() {
    let problem = json!({"task_id": "sum", "tests": [{"input": "1 2", "output": "3"}]});
    let workspace = create_workspace()
        .with_file("blobs/1f", problem.to_string())
        .with_file("snapshots/main/README.md", "");
    std::os::unix::fs::symlink(
        "../../blobs/1f",
        workspace.get_path("snapshots/main/a.jsonl"),
    )
    .unwrap();
    let server = Server::start(workspace, "--problems snapshots/main");
    let result = server.post(
        "/grade",
        json!({"task_id": "sum", "solution": ADD_SOLUTION}),
    );
    assert_eq!(result.assert_ok()["verdict"], "accepted");
}

#[test]
fn sample_field_names_the_code_to_grade() {
    let server = start_server("");
    let problem = json!({"tests": [{"input": "1 2", "output": "3"}]});
    let samples = json!([
        {"solution": ADD_SOLUTION, "response": "print(0)"},
        {"solution": ADD_SOLUTION, "completion": "print(0)", "sample_field": "solution"},
    ]);
    let mut body = json!({"problem": problem, "samples": samples, "sample_field": "response"});
    let results = &server.post("/grade", body.clone()).assert_ok()["results"];
    assert_eq!(results[0]["verdict"], "wrong_answer");
    assert_eq!(results[1]["verdict"], "accepted");
    body["sample_field"].take();
    server
        .post("/grade", body)
        .assert_error(422, "`solution` and `response`");
}

#[test]
fn identical_programs_in_a_batch_share_a_result_only_under_the_same_problem_and_options() {
    let create_problem = |output| json!({"tests": [{"input": "", "output": output}]});
    let source = "import time; time.sleep(0.5); print(1)";
    let samples = json!([
        {"solution": source, "label": 0},
        {"solution": source, "label": 1, "time_limit": 0.1},
        {"solution": source, "label": 2, "problem": create_problem("2")},
        {"solution": source, "label": 3},
    ]);
    let request = json!({"problem": create_problem("1"), "samples": samples});
    let results = &start_server("").post("/grade", request).assert_ok()["results"];
    assert_eq!(collect_field(results, "label"), json!([0, 1, 2, 3]));
    assert_eq!(
        collect_field(results, "verdict"),
        json!(["accepted", "time_limit", "wrong_answer", "accepted"])
    );
}
