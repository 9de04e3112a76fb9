//! Every option of a request is applied or refused, and an outcome records those that applied.

use serde_json::{Value, json};

use super::harness::{Server, collect_field, get_string, merge_fields, start_server};
use crate::support::create_workspace;

/// Builds a request whose solution sleeps for 3 s and prints in lower case on each of two tests.
fn build_request(options: Value) -> Value {
    let test = json!({"input": "", "output": "a"});
    let solution = "import time; time.sleep(3); print('a')";
    merge_fields(
        json!({"problem": {"tests": [test, test]}, "solution": solution}),
        options,
    )
}

#[test]
fn options_apply_at_the_top_level_of_a_request() {
    let server = start_server("");
    let grade = |options| server.post("/grade", build_request(options)).assert_ok();
    let result = grade(json!({"time_limit": 1, "keep_going": true, "isolation": "separate"}));
    assert_eq!(
        collect_field(&result["tests"], "verdict"),
        json!(["time_limit", "time_limit"])
    );
    assert_eq!(result["graded_with"]["isolation"], "separate");
    assert_eq!(grade(json!({"solution": "print('A')"}))["passed"], false);
    assert_eq!(
        grade(json!({"solution": "print('A')", "ignore_case": true}))["passed"],
        true
    );

    let sample = build_request(json!({"limits": {"memory_limit": "64MiB"}}));
    let batch = server.post("/grade", json!({"time_limit": "1s", "samples": [sample]}));
    assert_eq!(batch.assert_ok()["results"][0]["verdict"], "time_limit");
}

#[test]
fn a_misspelt_misplaced_or_contradictory_option_is_refused() {
    let server = start_server("");
    for (options, message) in [
        (json!({"time_limt": 1}), "did you mean time_limit?"),
        (json!({"timeout": 1}), "did you mean time_limit?"),
        (
            json!({"checker": "exit(42)"}),
            "checker is set by the problem",
        ),
        (json!({"time_limit": "soon"}), "time_limit"),
        (json!({"time_limit": "20x"}), "specify a duration"),
        (json!({"seed": "one"}), "seed: invalid type"),
        (
            json!({"packages": "/etc"}),
            "packages is set by the problem",
        ),
        (
            json!({"time_limit": 1, "limits": {"time_limit": 2}}),
            "differ",
        ),
        (
            json!({"ignore_case": true, "case_sensitive": true}),
            "contradicts",
        ),
        (json!({"completion": "print(1)"}), "not both"),
        (json!({"samples": []}), "a batch has no solution"),
    ] {
        server
            .post("/grade", build_request(options))
            .assert_error(422, message);
    }
    for (path, body, message) in [
        ("/grade", json!({"samples": [], "model": "m"}), "model"),
        (
            "/run",
            json!({"source": "", "compare": "exact"}),
            "unknown field \"compare\"",
        ),
        (
            "/run",
            json!({"source": "", "time_limit": "24h"}),
            "--max-time-limit",
        ),
        (
            "/grade",
            json!({"task_id": "add", "solution": "", "isolation": "shared"}),
            "isolation",
        ),
        (
            "/reset",
            json!({"options": {"time_limit": 1}}),
            "time_limit",
        ),
        (
            "/run_code",
            json!({"code": "", "language": "python", "time_limit": 1}),
            "time_limit",
        ),
    ] {
        server.post(path, body).assert_error(422, message);
    }
    server.get("/state?session=a").assert_error(422, "session");
}

#[test]
fn an_outcome_records_the_test_groups_and_the_limits_that_applied() {
    let tests = json!([{"input": "", "output": "1", "public": true}, {"input": "", "output": "2"}]);
    let problem = json!({"task_id": "t", "time_limit": 1, "tests": tests});
    let workspace = create_workspace().with_file("problems.jsonl", problem.to_string());
    let server = Server::start(workspace, "--problems problems.jsonl");
    let request =
        json!({"task_id": "t", "solution": "print(1)", "tests": ["public"], "time_limit": 60});
    let id = get_string(&server.post("/grade", request).assert_ok()["outcome_id"]);
    let settings = &server.get(&format!("/outcomes/{id}")).assert_ok()["result"]["graded_with"];
    assert_eq!(settings["tests"], json!(["public"]));
    assert_eq!(settings["time_limit"], 60.0);
}

#[test]
fn an_action_in_a_language_that_is_not_installed_is_rejected() {
    let cache = tempfile::tempdir().unwrap();
    let command = create_workspace().with_env("GRADEBOX_CACHE", cache.path());
    let server = Server::start(command.with_env("GRADEBOX_DATA", cache.path()), "");
    server.reset_session("a");
    for action_type in ["run", "test", "submit"] {
        let action =
            json!({"action_type": action_type, "code": "int main() {}", "language": "cpp"});
        let response = server
            .post("/step", json!({"session_id": "a", "action": action}))
            .assert_ok();
        assert!(
            get_string(&response["info"]["error"]).contains("languages install cpp"),
            "{response}"
        );
    }
}
