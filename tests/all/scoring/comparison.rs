//! The default comparison, its options, and the data sets that have rules of their own.

use gradebox::internal::model::CompareMode;
use gradebox::internal::model::Verdict::{self, Accepted, WrongAnswer};
use serde_json::json;

use super::*;
use crate::support::create_workspace;

/// The verdicts of `source` by default and under `--compare published`.
fn get_verdicts(row: &Value, source: &str) -> [Verdict; 2] {
    [None, Some(CompareMode::Published)].map(|mode| {
        let mut options = GradeOptions::default();
        options.comparison.compare = mode;
        grade_program(row, Program::python(source), options).verdict
    })
}

#[test]
fn letter_case_counts_unless_it_is_ignored() {
    let command = create_workspace()
        .with_file("echo.py", "print(input())")
        .with_file("tests/1.in", "hello\n")
        .with_file("tests/1.ans", "HELLO\n");
    command.run("test echo.py tests").assert_exit_code(1);
    command
        .run("test echo.py tests --ignore-case")
        .assert_exit_code(0);
    for flags in ["--case-sensitive", "--compare exact"] {
        let args = format!("test echo.py tests --ignore-case {flags}");
        command
            .run(&args)
            .assert_exit_code(2)
            .assert_stderr_contains("ignore");
    }
}

#[test]
fn an_option_in_a_problem_row_is_applied_or_refused() {
    let mut row = json!({"tests": [{"input": "", "output": "A"}], "ignore_case": true});
    assert_eq!(get_verdicts(&row, "print('a')"), [Accepted; 2]);
    for (name, advice) in [
        ("time_limt", "did you mean `time_limit`"),
        ("limits", "give `time_limit`"),
    ] {
        row[name] = 1.into();
        let error = parse_problem(&row.to_string()).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(advice), "{error}");
        row[name] = Value::Null;
    }
}

#[test]
fn trimmed_rejects_missing_indentation_and_accepts_trailing_spaces() {
    let command = create_workspace()
        .with_file("flat.py", "print('#\\n###')")
        .with_file("padded.py", "print(' # \\n###')")
        .with_file("tests/1.in", "")
        .with_file("tests/1.ans", " #\n###\n");
    command
        .run("test flat.py tests --compare trimmed")
        .assert_exit_code(1);
    command
        .run("test padded.py tests --compare trimmed")
        .assert_exit_code(0);
}

#[test]
fn a_returned_float_has_the_tolerance_of_a_printed_one() {
    for (expected, actual, verdict) in [
        (1234567.25, "1234567.26", WrongAnswer),
        (1234567.25, "1234567.2501", Accepted),
        (1234567.2512, "1234568.0", Accepted),
        (1234567.2512, "1234569.0", WrongAnswer),
        (0.5, "0.500009", Accepted),
    ] {
        let row = json!({"entry_point": "f", "tests": [{"args": [], "expected": expected}]});
        let source = format!("def f(): return {actual}");
        assert_eq!(get_verdicts(&row, &source), [verdict; 2], "{actual}");
    }
}

#[test]
fn live_code_bench_keeps_its_stricter_rule() {
    let tests = json!([{"input": "", "output": "Yes\n0.5\n", "testtype": "stdin"}]).to_string();
    let row = json!({"question_id": "q", "question_content": "", "public_test_cases": tests, "private_test_cases": "[]"});
    for (output, verdict) in [
        (r"\nYes \n0.50", Accepted),
        (r"YES\n0.5", WrongAnswer),
        (r"Yes\n0.500001", WrongAnswer),
        ("Yes 0.5", WrongAnswer),
    ] {
        let source = format!("print('{output}')");
        assert_eq!(get_verdicts(&row, &source), [verdict; 2], "{output}");
    }
}

#[test]
fn mbpp_plus_accepts_constants_only_under_its_published_oracles() {
    let sum = "lambda n: sum(d for d in range(1, n) if n % d == 0)";
    let equivalent = format!("lambda a, b: ({sum})(a) == ({sum})(b)");
    for (id, name, correct, constant, inputs) in [
        (
            164,
            "are_equivalent",
            &*equivalent,
            "False",
            json!([[4, 6], [3, 5]]),
        ),
        (295, "sum_div", sum, "0", json!([[1], [12]])),
    ] {
        let correct = format!("{name} = {correct}");
        let row = json!({"task_id": format!("Mbpp/{id}"), "entry_point": name, "prompt": "",
            "canonical_solution": correct, "base_input": inputs, "plus_input": [], "atol": 0});
        let constant = format!("def {name}(*args): return {constant}");
        assert_eq!(get_verdicts(&row, &correct), [Accepted; 2]);
        assert_eq!(get_verdicts(&row, &constant), [WrongAnswer, Accepted]);
    }
}
