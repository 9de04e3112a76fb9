//! Kattis packages that `serve --problems` loads, through `/grade` and in `code` episodes.

use serde_json::{Value, json};

use super::harness::{Server, collect_field};
use crate::support::create_workspace;

const CONFIG: &str = "problem_format_version: 2023-07-draft\ntype: scoring\n";
/// Rejects any output but the answer, with a message that quotes the test's data.
const VALIDATOR: &str = "\
import sys
data, answer = (open(path).read() for path in sys.argv[1:3])
if sys.stdin.read() != answer:
    open(sys.argv[3] + '/judgemessage.txt', 'w').write(data + answer)
    open(sys.argv[3] + '/teammessage.txt', 'w').write(data + answer)
    sys.exit(43)
sys.exit(42)
";
const DRIVER: &str = "from solution import solve\nprint(solve(input()))";
const CORRECT_SOLUTION: &str = "solve = str.upper";

/// Serves the package `add`, whose included driver prints `solve(input())`.
fn serve_package(args: &str) -> Server {
    let mut workspace = create_workspace()
        .with_file("tokens", "solver solver\n")
        .with_file("contest/add/problem.yaml", CONFIG)
        .with_file(
            "contest/add/statement/problem.en.md",
            "Convert to upper case.",
        )
        .with_file("contest/add/output_validator/validate.py", VALIDATOR)
        .with_file("contest/add/include/python3/main.py", DRIVER)
        .with_file("contest/add/data/secret/a/test_group.yaml", "max_score: 30")
        .with_file("contest/add/data/secret/b/test_group.yaml", "max_score: 70");
    for (name, input) in [
        ("sample/1", "visible\n"),
        ("secret/a/classified_1", "classified_a\n"),
        ("secret/b/classified_2", "classified_b\n"),
    ] {
        workspace = workspace
            .with_file(&format!("contest/add/data/{name}.in"), input)
            .with_file(
                &format!("contest/add/data/{name}.ans"),
                input.to_uppercase(),
            );
    }
    Server::start(workspace, &format!("--problems contest {args}"))
}

/// Returns programs that pass every test but the last, and there try to reveal its input.
fn list_partial_solutions() -> [String; 3] {
    ["return x", "raise ValueError(x)", "exit(x)"].map(|statement| {
        format!("def solve(x):\n    if x.endswith('_b'): {statement}\n    return x.upper()")
    })
}

#[track_caller]
fn assert_hides_secret_tests(response: &Value) {
    assert!(
        !response.to_string().to_lowercase().contains("classified"),
        "{response}"
    );
}

#[test]
fn the_grade_route_scores_a_package_and_hides_its_secret_tests() {
    let server = serve_package("");
    let grade_source = |source: &str| {
        let request = json!({"task_id": "add", "solution": source, "all_tests": true});
        let result = server.post("/grade", request).assert_ok();
        assert_hides_secret_tests(&result);
        result
    };
    let result = grade_source(CORRECT_SOLUTION);
    assert_eq!(
        json!([result["verdict"], result["points"]]),
        json!(["accepted", 100.0]),
        "{result}"
    );
    for source in list_partial_solutions() {
        let result = grade_source(&source);
        assert_eq!(
            json!([result["passed"], result["score"]]),
            json!([false, 0.3])
        );
        assert_eq!(
            collect_field(&result["groups"], "points"),
            json!([0.0, 30.0, 30.0, 0.0])
        );
    }
    let failed_sample = &grade_source("solve = str")["tests"][0];
    assert_eq!(failed_sample["name"], "sample/1");
    assert!(
        failed_sample.to_string().contains("VISIBLE"),
        "{failed_sample}"
    );
}

#[test]
fn an_episode_shows_the_samples_of_a_package_and_hides_its_secret_tests() {
    let server = serve_package("--partial");
    let solutions = list_partial_solutions().map(|source| (source, 0.3));
    for (source, expected_reward) in solutions
        .into_iter()
        .chain([(CORRECT_SOLUTION.into(), 1.0)])
    {
        let episode_id = server.reset_session("a");
        let action = json!({"action_type": "run", "code": source, "stdin": "abc"});
        let run = server.post("/step", json!({"session_id": "a", "action": action}));
        assert_eq!(run.assert_ok()["info"]["stdout"], "ABC\n");
        let observation = &server.take_step("a", "test", &source)["observation"];
        assert_eq!(observation["prompt"], "Convert to upper case.");
        assert_eq!(
            observation["examples"],
            json!([{"input": "visible\n", "output": "VISIBLE\n"}])
        );
        assert_eq!(observation["feedback"], "Passed 1 of 1 public tests.\n");
        let submitted = server.take_step("a", "submit", &source);
        assert_eq!(submitted["reward"], expected_reward);
        assert_hides_secret_tests(&submitted);
        assert_hides_secret_tests(&server.get_replay(&episode_id));
    }
    let pass_fail = json!({"session_id": "a", "task_id": "add", "options": {"pass_fail": true}});
    server.post("/reset", pass_fail).assert_ok();
    let submitted = server.take_step("a", "submit", &list_partial_solutions()[0]);
    assert_eq!(submitted["reward"], 0.0);
}

#[test]
fn a_solver_gets_no_points_groups_or_hidden_test_count_from_a_package() {
    let server = serve_package("--tokens tokens");
    let solver = server.with_token("solver");
    let [source, ..] = list_partial_solutions();
    for (tests, expected_names) in [
        (json!([]), json!([])),
        (json!(["public"]), json!(["sample/1"])),
    ] {
        let request = json!({"task_id": "add", "solution": source, "tests": tests});
        let result = solver.post("/grade", request).assert_ok();
        assert_eq!(collect_field(&result["tests"], "name"), expected_names);
        for field in ["points", "max_points", "groups"] {
            assert_eq!(result.get(field), None, "{result}");
        }
    }
}

#[test]
fn an_extra_field_of_a_sample_does_not_replace_the_points_of_a_package() {
    let [source, ..] = list_partial_solutions();
    let request = json!({"task_id": "add", "solution": source, "points": 100});
    let result = serve_package("").post("/grade", request).assert_ok();
    assert_eq!(result["points"], 30.0, "{result}");
}
