//! One small case for each kind of grader defect that users have reported.

use super::*;
use crate::support::get_shared_path;

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_every_field_case_gets_an_expected_verdict() {
    // One problem has no tests, which is an error.
    assert_expected_verdicts("field-cases", 3);
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_every_python_regression_gets_an_expected_verdict() {
    assert_expected_verdicts("regressions/python", 0);
}

/// Grades the shared data in `directory`, whose samples list the correct verdicts in `expect`.
fn assert_expected_verdicts(directory: &str, exit_code: i32) {
    let read = |name| fs::read(get_shared_path(&format!("{directory}/{name}.jsonl")));
    let workspace = BatchWorkspace(
        create_workspace()
            .with_file("problems", read("problems").unwrap())
            .with_file("samples", read("samples").unwrap()),
    );
    workspace
        .run_grade("--out results")
        .assert_exit_code(exit_code);

    let (samples, results) = (
        workspace.read_rows("samples"),
        workspace.read_rows("results"),
    );
    assert!(!samples.is_empty());
    assert_eq!(results.len(), samples.len());
    let unexpected = samples.iter().zip(&results).filter(|(sample, result)| {
        let expected = sample["expect"].as_array().unwrap();
        !expected.contains(&result["verdict"])
    });
    let unexpected = Vec::from_iter(unexpected.map(|(_, result)| result.to_string()));
    assert!(unexpected.is_empty(), "{unexpected:#?}");
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_bigcodebench_references_are_accepted_or_unsupported() {
    let rows = fs::read(get_shared_path("benchmarks/bigcodebench.jsonl.gz")).unwrap();
    let workspace = BatchWorkspace(create_workspace().with_file("problems", rows));
    workspace
        .0
        .run("grade problems --time-limit 2 --out results")
        .assert_exit_code(0);

    // A reference that imports a missing package does not exercise the test runner.
    let mut results = workspace.read_rows("results");
    results.retain(|result| !result["message"].to_string().contains("needs the package"));
    let is_expected = |result: &&Value| {
        ["accepted", "unsupported"].contains(&result["verdict"].as_str().unwrap())
    };
    let (expected_results, others): (Vec<_>, Vec<_>) = results.iter().partition(is_expected);
    assert!(
        expected_results.len() > 100 && expected_results.len() * 100 >= results.len() * 97,
        "{others:#?}"
    );
}
