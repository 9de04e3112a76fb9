//! A problem's `files`, `module` and `isolation`, a test's `weight`, and fields that are refused.

use std::time::Duration;

use gradebox::{
    dataset::parse_problem,
    model::{GradeOptions, Isolation, Program, Verdict},
};
use serde_json::{Value, json};

use crate::support::get_grader;

fn get_error(row: &Value) -> String {
    parse_problem(&row.to_string()).unwrap_err().to_string()
}

#[test]
fn settings_are_read_in_every_layout() {
    for mut row in [
        json!({"tests": ["assert f()"]}),
        json!({"test_list": ["assert f()"]}),
        json!({"inputs": [""], "outputs": [""]}),
        json!({"input_output": {"inputs": [""], "outputs": [""]}}),
    ] {
        row["files"] = json!({"./data//a.txt": "1", "unused": null});
        row["module"] = json!("vectors");
        row["isolation"] = json!("Shared");
        row["time_limit"] = json!(2);
        row["tolerance"] = json!(0.5);
        let problem = parse_problem(&row.to_string()).unwrap();
        assert_eq!(problem.files, [("data/a.txt".to_owned(), "1".into())]);
        assert_eq!(problem.module.as_deref(), Some("vectors"));
        assert_eq!(problem.isolation, Some(Isolation::Shared));
        assert_eq!(problem.limits.time_limit, Some(Duration::from_secs(2)));
        assert_eq!(problem.comparison.tolerance, Some(0.5));
    }
}

#[test]
fn invalid_settings_are_refused_by_name() {
    let too_many = Value::from_iter((0..1001).map(|index| (index.to_string(), "")));
    for (field, value, expected) in [
        ("files", json!({"../a": ""}), "working directory"),
        ("files", json!({"a/../../b": ""}), "working directory"),
        ("files", json!({"/etc/a": ""}), "working directory"),
        ("files", json!({".": ""}), "working directory"),
        ("files", json!({"a": "", "./a": ""}), "given twice"),
        ("files", json!({"a": "", "a-": "", "a/b": ""}), "directory"),
        (
            "files",
            json!({"a": 1}),
            "is a number (1): expected a string",
        ),
        ("files", too_many, "1000 files"),
        (
            "module",
            json!("vectors.py"),
            "expected a Python module name",
        ),
        ("module", json!("class"), "expected a Python module name"),
        ("isolation", json!("none"), "`separate` or `shared`"),
        ("timeout", json!(5), "give `time_limit`"),
        ("hidden_tests", json!(["assert 0"]), "into `tests`"),
    ] {
        let message = get_error(&json!({"tests": ["assert f()"], field: value}));
        assert!(message.starts_with(&format!("`{field}")), "{message}");
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn unsupported_test_fields_are_refused_by_name() {
    for (field, value) in [
        ("files", json!({"a": "1"})),
        ("time_limit", json!(1)),
        ("exit_code", json!(1)),
        ("weight", json!(-1)),
        ("weight", json!(0)),
        ("weight", json!("heavy")),
    ] {
        let message = get_error(&json!({"tests": [{"input": "", "output": "", field: value}]}));
        let prefix = format!("`tests[0].{field}`");
        assert!(message.starts_with(&prefix), "{message}");
    }
}

#[test]
fn weight_defaults_to_points_and_then_to_one() {
    let row = json!({"tests": [
        {"code": "f()", "weight": 2.5, "points": 7}, {"code": "f()", "points": "3"}, "f()"]});
    let problem = parse_problem(&row.to_string()).unwrap();
    let weights = Vec::from_iter(problem.tests.iter().map(|test| test.weight.as_f64()));
    assert_eq!(weights, [2.5, 3.0, 1.0]);
}

#[test]
fn every_stdin_test_gets_a_fresh_copy_of_the_files() {
    let source = "print(open('data/a.txt').read())\nopen('data/a.txt', 'w').write('0')";
    let test = json!({"input": "", "output": "42"});
    for checker in ["", "import sys\nsys.exit(42 if input() == '42' else 43)"] {
        let row = json!({"tests": [test, test], "files": {"data/a.txt": "42"}, "checker": checker});
        let problem = parse_problem(&row.to_string()).unwrap();
        let job = get_grader().grade(
            problem.into(),
            Program::python(source),
            GradeOptions::default(),
        );
        assert_eq!(job.wait().unwrap().verdict, Verdict::Accepted);
    }
}
