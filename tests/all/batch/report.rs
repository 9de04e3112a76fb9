//! `gradebox report`: summaries of files, merging, and comparing two runs.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use super::*;

fn create_graded_workspace() -> BatchWorkspace {
    let workspace = BatchWorkspace::with_default_rows();
    workspace.run_grade("--out out").assert_exit_code(0);
    workspace
}

#[test]
fn merged_shards_are_the_whole_run() {
    let workspace = BatchWorkspace::with_default_rows();
    let mut whole = workspace
        .run_grade("--out whole --json")
        .assert_exit_code(0)
        .parse_json();
    for index in 0..4 {
        workspace
            .run_grade(&format!("--shard {index}/4 --out part{index}"))
            .assert_exit_code(0);
    }
    let tasks = Vec::from_iter(
        workspace
            .read_rows("part1")
            .iter()
            .map(|row| row["task_id"].clone()),
    );
    assert_eq!(tasks, ["b"; 3]);

    let merged = workspace
        .run_command("report part3 part1 part0 part2 --out merged --json")
        .assert_exit_code(0);
    assert_eq!(workspace.read_file("merged"), workspace.read_file("whole"));
    assert_eq!(
        workspace.read_file("merged.run"),
        workspace.read_file("whole.run")
    );
    let fields = whole.as_object_mut().unwrap();
    fields.retain(|name, _| name != "duplicates" && name != "resumed");
    assert_eq!(merged.parse_json(), whole);

    workspace
        .run_command("report part0 part1 --out merged")
        .assert_exit_code(2)
        .assert_stderr_contains("--overwrite");
    let partial = workspace.run_command("report part0 part1 --out merged --overwrite");
    partial
        .assert_exit_code(0)
        .assert_stdout_contains("6 of the run's 9 samples");
    assert_eq!(
        workspace.run_grade("--out merged --json").parse_json()["resumed"],
        6
    );
    assert_eq!(workspace.read_file("merged"), workspace.read_file("whole"));
}

#[test]
fn different_settings_are_mixed_only_on_request() {
    let workspace = create_graded_workspace();
    workspace
        .run_grade("--out strict --time-limit 1")
        .assert_exit_code(0);
    workspace
        .run_command("report out strict")
        .assert_exit_code(2)
        .assert_stderr_contains("time_limit 1.0, not unset");
    let pooled = workspace
        .run_command("report out strict --mixed --json")
        .assert_exit_code(0);
    assert_eq!(
        pooled.assert_stdout_contains("mixed results").parse_json()["samples"],
        18
    );
    workspace
        .run_command("report out strict --mixed --out both")
        .assert_exit_code(2);
    workspace
        .run_command("report out --against strict")
        .assert_exit_code(0)
        .assert_stdout_contains("different settings");
}

#[test]
fn a_sample_given_twice_counts_once() {
    let output = create_graded_workspace()
        .run_command("report out out --json")
        .assert_exit_code(0);
    assert_eq!(
        output
            .assert_stdout_contains("repeats 9 results")
            .parse_json()["samples"],
        9
    );
}

#[test]
fn the_intact_lines_of_a_truncated_or_damaged_file_are_reported() {
    let workspace = create_graded_workspace();
    let whole = workspace.read_file("out");
    workspace.write_file("out", whole[..whole.len() - 30].replacen("\n{", "\n?", 1));
    let output = workspace
        .run_command("report out --json --html page.html")
        .assert_exit_code(0);
    assert_eq!(output.parse_json()["samples"], 7);
    output
        .assert_stdout_contains("out is truncated")
        .assert_stdout_contains("the first being line 2")
        .assert_stdout_contains("7 of the run's 9");
    assert!(
        workspace
            .read_file("page.html")
            .contains("out is truncated")
    );
}

#[test]
fn bom_crlf_blank_lines_and_gzip_do_not_change_the_summary() {
    let workspace = create_graded_workspace();
    let expected = workspace.run_command("report out --json").parse_json();
    let resaved = format!(
        "\u{feff}{}",
        workspace.read_file("out").replace('\n', "\r\n\r\n")
    );
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(resaved.trim_end().as_bytes()).unwrap();
    workspace.write_file("out.gz", encoder.finish().unwrap());
    assert_eq!(
        workspace
            .run_command("report out.gz --json")
            .assert_exit_code(0)
            .parse_json(),
        expected
    );
}

#[test]
fn results_without_a_manifest_are_reported_and_other_files_are_rejected() {
    let workspace = create_graded_workspace();
    workspace.write_file("copy", workspace.read_file("out"));
    workspace
        .run_command("report copy")
        .assert_exit_code(0)
        .assert_stdout_contains("33.3%")
        .assert_stdout_contains("settings of copy are unknown");
    workspace
        .run_command("report samples")
        .assert_exit_code(2)
        .assert_stderr_contains("samples:1: not a result");
    workspace
        .run_command("report nothing")
        .assert_exit_code(2)
        .assert_stderr_contains("nothing");
}

#[test]
fn a_comparison_lists_tasks_gained_and_lost_and_tests_the_difference() {
    let ids = Vec::from_iter((0..12).map(|number| format!("t{number}")));
    let workspace = BatchWorkspace::new(
        &Vec::from_iter(ids.iter().map(|id| create_problem(id))),
        &[],
    );
    for (out, solved) in [("old", 0..3), ("close", 1..5), ("new", 1..12)] {
        let solution = |number| {
            if solved.contains(&number) {
                CORRECT
            } else {
                INCORRECT
            }
        };
        let samples = (0..12).map(|number| create_sample(&ids[number], solution(number)));
        workspace.write_rows("samples", &Vec::from_iter(samples));
        workspace
            .run_grade(&format!("--out {out}"))
            .assert_exit_code(0);
    }
    let against = &workspace
        .run_command("report new --against old --json")
        .assert_exit_code(0)
        .parse_json()["against"];
    assert_eq!(against["gained"].as_array().unwrap().len(), 9);
    assert_eq!(against["lost"][0]["task_id"], "t0");
    assert_near(&against["pass_at_k"]["1"]["difference"], 8.0 / 12.0);
    assert_near(&against["pass_at_k"]["1"]["p_value"], 22.0 / 1024.0);
    workspace
        .run_command("report new --against old")
        .assert_stdout_contains("better: more than noise");
    workspace
        .run_command("report old --against new")
        .assert_stdout_contains("worse: more than noise");
    workspace
        .run_command("report close --against old")
        .assert_stdout_contains("within noise");
}
