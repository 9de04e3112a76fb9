//! Corrupted and truncated results files, and the results file of version 0.1.0.

use super::*;
use crate::support::get_repository_path;

fn create_graded_workspace() -> BatchWorkspace {
    let workspace = BatchWorkspace::new(
        &[create_problem("a")],
        &[create_sample("a", CORRECT), create_sample("a", INCORRECT)],
    );
    workspace.run_grade("--out out").assert_exit_code(0);
    workspace
}

#[test]
fn a_corrupted_result_is_reported_and_graded_again() {
    let workspace = create_graded_workspace();
    let original = workspace.read_file("out");
    workspace.write_file(
        "out",
        original.replacen(r#""score":1.0"#, r#""score":0.0"#, 1),
    );
    workspace
        .run_command("report out")
        .assert_stdout_contains("1 damaged line");
    workspace
        .run_grade("--out out")
        .assert_exit_code(0)
        .assert_stdout_contains("1 damaged line");
    assert_eq!(workspace.read_file("out"), original);
}

#[test]
fn a_results_file_that_is_graded_as_samples_gets_one_new_checksum() {
    let workspace = create_graded_workspace();
    workspace
        .run_command("grade problems out --out again")
        .assert_exit_code(0);
    assert_eq!(workspace.read_file("again"), workspace.read_file("out"));
}

/// `tests/results/1` was written by version 0.1.0, and must not be edited or generated again.
#[test]
fn results_of_version_0_1_0_are_reported_merged_and_resumed() {
    let workspace = BatchWorkspace(create_workspace());
    for name in ["problems", "samples", "out", "out.run", "summary.json"] {
        workspace.write_file(
            name,
            fs::read(get_repository_path("tests/results/1").join(name)).unwrap(),
        );
    }
    let original = workspace.read_file("out");
    let expected: Value = serde_json::from_str(&workspace.read_file("summary.json")).unwrap();
    let actual = workspace
        .run_command("report out --out merged --json")
        .assert_exit_code(0)
        .parse_json();
    for field in ["samples", "tasks", "verdicts", "pass_at_k", "engine"] {
        assert!(
            !expected[field].is_null() && actual[field] == expected[field],
            "{field}"
        );
    }
    assert_eq!(workspace.read_file("merged"), original);

    // Only the engine that a manifest names may resume it, so the manifest is written again.
    workspace
        .run_grade("--out out --overwrite")
        .assert_exit_code(0);
    let first_lines = String::from_iter(original.split_inclusive('\n').take(4));
    workspace.write_file("out", &first_lines);
    let resumed = workspace
        .run_grade("--out out --json")
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(
        (&resumed["resumed"], &resumed["verdicts"]),
        (&json!(4), &expected["verdicts"])
    );
    assert!(workspace.read_file("out").starts_with(&first_lines));
}
