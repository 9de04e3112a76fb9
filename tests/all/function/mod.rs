//! Function tests: test code and calls, under both isolation modes.

mod calls;
mod cheats;
mod collected;
mod ipc;
mod published;
mod shared_cheats;

use gradebox::dataset::parse_problem;
use gradebox::model::{Grade, GradeOptions, Program, Verdict};
use serde_json::{Value, json};

use crate::support::{get_grader, get_repository_path};

fn grade_with_options(row: &Value, solution: &str, options: GradeOptions) -> Grade {
    let problem = parse_problem(&row.to_string()).unwrap();
    let job = get_grader().grade(problem.into(), Program::python(solution), options);
    let job = job.wait();
    job.unwrap_or_else(|fault| Grade::error(fault.to_string()))
}

fn grade_solution(row: &Value, solution: &str) -> Grade {
    grade_with_options(row, solution, GradeOptions::default())
}

/// Returns the heading and the body of each case in the file `name` of tests/functions.
pub fn read_cases(name: &str) -> Vec<(String, String)> {
    let text = std::fs::read_to_string(get_repository_path("tests/functions").join(name)).unwrap();
    let cases = text.split("\n=== ").skip(1);
    let cases = cases.map(|case| case.split_once('\n').unwrap());
    Vec::from_iter(cases.map(|(heading, body)| (heading.to_owned(), format!("{body}\n"))))
}

#[test]
fn test_code_gives_the_verdict_and_evidence_that_each_case_specifies() {
    let mut failures = Vec::new();
    for (heading, body) in read_cases("behaviour.txt") {
        let (_, expectation) = heading.split_once(" => ").unwrap();
        let (verdict, expected_text) = expectation.split_once(": ").unwrap_or((expectation, ""));
        let (problem, solution) = body.split_once("--- solution\n").unwrap();
        let (prompt, test) = problem.split_once("--- test\n").unwrap_or(("", problem));
        let row = json!({"entry_point": "f", "prompt": prompt, "test": test});
        let grade = grade_solution(&row, solution);
        let grade_json = json!(grade).to_string();
        if grade.verdict.to_string() != verdict || !grade_json.contains(expected_text) {
            failures.push(format!("{heading}\n{grade_json}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_trace_ends_with_the_failing_call_and_changes_nothing_else() {
    let solution = "import time\ndef f(n):\n    half = 12 // n\n    time.sleep(n // 9 * 99)\n    return half\n";
    let code = |last| format!("for _ in range(200): assert f(1) == 12\nassert f({last}) == 0");
    let call = |last| json!({"args": [last], "expected": 0});
    for (last, verdict, last_line_text) in [
        (5, Verdict::WrongAnswer, "<- f returns 2"),
        (0, Verdict::RuntimeError, "!! ZeroDivisionError"),
        (9, Verdict::TimeLimit, "the program ran until"),
    ] {
        for test in [json!(code(last)), call(last)] {
            let row = json!({"entry_point": "f", "tests": [test]});
            let options = GradeOptions {
                trace: true,
                ..GradeOptions::default()
            };
            let mut traced = grade_with_options(&row, solution, options);
            let trace = traced.tests[0].evidence.trace.take().unwrap();
            assert!(trace.starts_with("   1 import time\n"), "{trace}");
            assert!(trace.contains(&format!("-> f(n={last})")), "{trace}");
            assert!(
                trace.lines().last().unwrap().contains(last_line_text),
                "{trace}"
            );
            assert_eq!(traced.verdict, verdict);
            assert_eq!(json!(traced), json!(grade_solution(&row, solution)));
        }
    }
}
