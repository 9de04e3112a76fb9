//! `gradebox grade PACKAGE SAMPLES` with `--out`, resuming, `--report` and `--shard`.

use std::fs;

use serde_json::{Value, json};

use super::{ECHO, create_package, create_sleeping_source, create_source_failing_on, join_field};
use crate::support::{Workspace, create_workspace, get_repository_path};

/// Returns the command that grades the example class, whose points are 100, 40 and 0.
fn format_class_command(flags: &str) -> String {
    let [package, class] =
        ["packages/divisor", "class"].map(|name| get_repository_path("examples").join(name));
    format!("grade {} {} {flags}", package.display(), class.display())
}

fn read_file(workspace: &Workspace, name: &str) -> String {
    fs::read_to_string(workspace.get_path(name)).unwrap()
}

fn read_records(workspace: &Workspace, name: &str) -> Value {
    let text = read_file(workspace, name);
    (text.lines().map(|line| line.parse::<Value>().unwrap())).collect()
}

/// Creates a legacy scoring package `p`, and three samples that get 2, 1 and 2 of its 2 points.
fn create_scoring_workspace() -> Workspace {
    let samples = [ECHO, &create_source_failing_on("2"), ECHO].map(|source| {
        format!(
            "{}\n",
            json!({"task_id": "p", "solution": source, "points": "mine"})
        )
    });
    create_package("type: scoring", &["secret/a/1", "secret/b/2"])
        .with_file(
            "p/data/testdata.yaml",
            "on_reject: continue\ngrader_flags: always_accept",
        )
        .with_file("samples", samples.concat())
}

#[test]
fn a_class_record_has_the_submission_its_points_and_its_groups() {
    let workspace = create_workspace();
    let output = workspace.run(&format_class_command("--out out --json"));
    let submissions = &output.assert_exit_code(0).parse_json()["submissions"];
    let records = read_records(&workspace, "out");
    assert_eq!(
        join_field(&records, "submission"),
        "team-1.py team-2 team-3.py"
    );
    assert_eq!(join_field(&records, "language"), "python python python");
    assert_eq!(join_field(&records, "points"), "100.0 40.0 0.0");
    let groups = &records[1]["groups"];
    assert!(join_field(groups, "name").ends_with("secret/1-small secret/2-large"));
    assert!(join_field(groups, "points").ends_with("40.0 0.0"));
    assert_eq!(records[1]["graded_with"]["time_limit"], 0.25);
    for (name, value) in submissions[1].as_object().unwrap() {
        assert_eq!(&records[1][name], value, "{name}");
    }
}

#[test]
fn a_class_is_resumed_without_grading_its_finished_submissions_again() {
    let workspace = create_workspace();
    let command = format_class_command("--out out --csv marks.csv");
    let expected_table = workspace.run(&command).assert_exit_code(0).stdout;
    let [results, csv] = ["out", "marks.csv"].map(|name| read_file(&workspace, name));
    let annotated = results.replacen(r#""sample":0,"#, r#""sample":0,"note":"kept","#, 1);
    fs::write(
        workspace.get_path("out"),
        &annotated[..annotated.len() - 40],
    )
    .unwrap();
    assert_eq!(
        workspace.run(&command).assert_exit_code(0).stdout,
        expected_table
    );
    assert_eq!(read_file(&workspace, "out"), annotated);
    assert_eq!(read_file(&workspace, "marks.csv"), csv);
}

#[test]
fn a_derived_time_limit_survives_resuming() {
    let workspace = create_package("", &["secret/1"])
        .with_file("p/submissions/accepted/a.py", create_sleeping_source(0.5))
        .with_file("class/fast.py", ECHO)
        .with_file("class/slow.py", create_sleeping_source(2.0));
    for _ in 0..2 {
        let output = workspace.run("grade p class --out out --json");
        let document = output.assert_exit_code(0).parse_json();
        assert_eq!(
            join_field(&document["submissions"], "verdict"),
            "accepted accepted"
        );
        assert_eq!(document["time_limit"], 3.0);
        assert_eq!(
            document["time_limit_basis"]["derived"]["submission"],
            "accepted/a.py"
        );
    }
}

#[test]
fn the_shards_of_a_class_split_its_submissions_and_merge_into_the_whole_run() {
    let workspace = create_workspace();
    for flags in [
        "--out whole",
        "--shard 0/2 --out even",
        "--shard 1/2 --out odd",
    ] {
        workspace
            .run(&format_class_command(flags))
            .assert_exit_code(0);
    }
    assert_eq!(
        join_field(&read_records(&workspace, "odd"), "submission"),
        "team-2"
    );
    workspace
        .run("report odd even --out merged")
        .assert_exit_code(0);
    assert_eq!(
        read_file(&workspace, "merged"),
        read_file(&workspace, "whole")
    );
    let output = workspace.run(&format_class_command("--out merged"));
    assert!(
        output
            .assert_exit_code(0)
            .stdout
            .contains("1 of 3 submissions passed")
    );
}

#[test]
fn the_html_report_has_each_submissions_points() {
    let workspace = create_workspace();
    workspace
        .run(&format_class_command("--report report.html"))
        .assert_exit_code(0);
    let html = read_file(&workspace, "report.html");
    assert!(html.contains("team-1.py, 100 of 100 points"));
    assert!(html.contains("team-2, 40 of 100 points: 9998200081 is not a proper divisor"));
}

#[test]
fn outputs_inside_a_class_are_not_submissions_and_replace_none() {
    let workspace = create_package("", &["secret/1"]).with_file("class/a.py", ECHO);
    for _ in 0..2 {
        let output = workspace.run("grade p class --out class/out --report class/report.html");
        assert!(
            output
                .assert_exit_code(0)
                .stdout
                .contains("1 of 1 submission passed")
        );
    }
    for flags in ["--out class/a.py --overwrite", "--report p/problem.yaml"] {
        let output = workspace.run(&format!("grade p class {flags}"));
        output
            .assert_exit_code(2)
            .assert_stderr_contains("is an input");
    }
    let workspace = workspace.with_file("class/a.py", "print()");
    let output = workspace.run("grade p class --out class/out --report class/report.html");
    output
        .assert_exit_code(2)
        .assert_stderr_contains("other samples");
}

#[test]
fn partial_points_do_not_count_as_a_pass_in_a_samples_file() {
    let workspace = create_scoring_workspace();
    let command = "grade p samples --out out --csv marks.csv --json";
    let graded = workspace.run(command).assert_exit_code(0).parse_json();
    let resumed = workspace.run(command).assert_exit_code(0).parse_json();
    assert_eq!([&graded["duplicates"], &resumed["resumed"]], [1, 3]);
    let reported = workspace.run("report out --json").parse_json();
    for summary in [graded, resumed, reported] {
        assert_eq!(summary["verdicts"], json!({"accepted": 3}));
        assert_eq!(summary["pass_at_k"]["1"], 2.0 / 3.0);
    }
    assert_eq!(
        join_field(&read_records(&workspace, "out"), "points"),
        "2.0 1.0 2.0"
    );
    let csv = read_file(&workspace, "marks.csv");
    let row = csv.lines().nth(2).unwrap();
    assert!(
        row.starts_with("1,python,accepted,0.5,1,2,") && row.ends_with(",1,0"),
        "{csv}"
    );
}

#[test]
fn a_directory_of_packages_is_sharded_by_package() {
    let mut workspace = create_workspace();
    for name in ["first", "second"] {
        workspace = workspace
            .with_file(&format!("all/{name}/problem.yaml"), "")
            .with_file(&format!("all/{name}/data/secret/1.in"), name)
            .with_file(&format!("all/{name}/data/secret/1.ans"), name)
            .with_file(&format!("all/{name}/submissions/accepted/a.py"), ECHO);
    }
    workspace
        .run("grade all --shard 1/2 --out out")
        .assert_exit_code(0);
    let records = read_records(&workspace, "out");
    assert_eq!(join_field(&records, "task_id"), "second");
    assert_eq!(join_field(&records, "verdict"), "accepted");
}
