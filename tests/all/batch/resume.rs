//! The results file: what survives an interruption, and what is never overwritten.

use std::{
    process::{Child, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};

use super::*;

const ENDLESS_COMMAND: &str = "grade problems samples --out out --jobs 2 --time-limit 1h";

/// A run whose first sample never ends.
struct EndlessRun(Option<Child>);

impl EndlessRun {
    /// Starts the run, and waits until `out` holds `result_count` results.
    fn start(workspace: &BatchWorkspace, result_count: usize) -> Self {
        let mut command = workspace.0.build_command(ENDLESS_COMMAND);
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let run = Self(Some(child.spawn().unwrap()));
        let started = Instant::now();
        while !workspace.has_file("out")
            || workspace.read_file("out").matches('\n').count() < result_count
        {
            assert!(
                started.elapsed() < Duration::from_secs(300),
                "too few results"
            );
            sleep(Duration::from_millis(20));
        }
        run
    }

    fn stop_with_signal(mut self, signal: Signal) -> CommandOutput {
        let child = self.0.take().unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        child.wait_with_output().unwrap().into()
    }
}

impl Drop for EndlessRun {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            child.kill().unwrap();
            child.wait().unwrap();
        }
    }
}

fn create_endless_workspace(quick_sample_count: usize) -> BatchWorkspace {
    let quick =
        (0..quick_sample_count).map(|number| create_sample("a", &format!("print({number})")));
    let samples = [create_sample("a", "while True: pass")]
        .into_iter()
        .chain(quick);
    BatchWorkspace::new(&[create_problem("a")], &Vec::from_iter(samples))
}

#[test]
fn a_slow_sample_blocks_no_other_and_sigint_keeps_their_results() {
    let workspace = create_endless_workspace(600);
    let output = EndlessRun::start(&workspace, 600).stop_with_signal(Signal::INT);
    output
        .assert_exit_code(130)
        .assert_stderr_contains("600 of 601");
    let numbers = Vec::from_iter(
        workspace
            .read_rows("out")
            .iter()
            .map(|row| row["sample"].clone()),
    );
    assert_eq!(numbers, Vec::from_iter(1..=600));
}

#[test]
fn a_second_writer_is_refused_until_the_first_is_killed() {
    let workspace = create_endless_workspace(3);
    let first = EndlessRun::start(&workspace, 3);
    let second = workspace.run_command(&format!("{ENDLESS_COMMAND} --overwrite"));
    second
        .assert_exit_code(2)
        .assert_stderr_contains("being written by another");
    first.stop_with_signal(Signal::KILL);

    let whole = workspace.read_file("out");
    workspace.write_file("out", &whole[..whole.len() - 9]);
    EndlessRun::start(&workspace, 3)
        .stop_with_signal(Signal::TERM)
        .assert_exit_code(143);
    assert_eq!(workspace.read_file("out"), whole);
}

#[test]
fn a_file_truncated_anywhere_is_completed_to_the_same_bytes() {
    let workspace = BatchWorkspace::with_default_rows();
    let mut expected = workspace
        .run_grade("--out out --json")
        .assert_exit_code(0)
        .parse_json();
    let whole = workspace.read_file("out");
    let first = whole.find('\n').unwrap();
    for (length, resumed) in [
        (7, 0),
        (first, 0),
        (first + 1, 1),
        (whole.len() - 2, 8),
        (whole.len(), 9),
    ] {
        workspace.write_file("out", &whole[..length]);
        let summary = workspace
            .run_grade("--out out --json")
            .assert_exit_code(0)
            .parse_json();
        assert_eq!(workspace.read_file("out"), whole);
        expected["resumed"] = resumed.into();
        expected["duplicates"] = summary["duplicates"].clone();
        assert_eq!(summary, expected);
    }
}

#[test]
fn errors_and_zeroed_lines_are_graded_again_and_other_results_are_not() {
    let workspace = BatchWorkspace::with_default_rows();
    workspace.run_grade("--out out").assert_exit_code(0);
    let mut rows = workspace.read_rows("out");
    rows[5]["mark"] = "kept".into();
    let mut lines = Vec::from_iter(rows.iter().map(|row| format!("{row}\n")));
    lines[0] = lines[0].replacen("accepted", "error", 1);
    lines[2] = "\0\0\0\0\n".to_owned();
    lines.reverse();
    workspace.write_file("out", lines.concat());
    assert_eq!(
        workspace
            .run_grade("--out out --json")
            .assert_exit_code(0)
            .parse_json()["resumed"],
        7
    );
    assert_eq!(workspace.read_rows("out"), rows);
}

#[test]
fn results_of_another_run_are_replaced_only_with_overwrite() {
    let workspace = BatchWorkspace::with_default_rows();
    workspace.run_grade("--out out").assert_exit_code(0);
    let (results, record) = (workspace.read_file("out"), workspace.read_file("out.run"));
    let assert_rejected = |flags: &str, message: &str| {
        let output = workspace.run_grade(&format!("--out out {flags}"));
        output
            .assert_exit_code(2)
            .assert_stderr_contains(message)
            .assert_stderr_contains("--overwrite");
        assert_eq!(workspace.read_file("out"), results);
    };
    assert_rejected("--time-limit 3", "time_limit unset, not 3.0");
    assert_rejected("--all-tests", "stop at_failure");
    assert_rejected("--shard 0/2", "shard 0/1, not 0/2");
    for (from, to, message) in [
        (gradebox::Grader::engine_id(), "older", "engine older"),
        ("\"format\":1", "\"format\":99", "has format 99"),
        ("{", "", "is damaged"),
    ] {
        workspace.write_file("out.run", record.replace(from, to));
        assert_rejected("", message);
    }
    workspace.write_file("out.run", &record);
    workspace.write_rows("samples", &[create_sample("a", CORRECT)]);
    assert_rejected("", "other samples");
    workspace.write_rows("problems", &[create_problem("a")]);
    assert_rejected("", "other problems");

    workspace
        .run_grade("--out out --overwrite")
        .assert_exit_code(0);
    assert_eq!(workspace.read_rows("out").len(), 1);
}

#[test]
fn a_file_with_other_content_is_not_modified() {
    let workspace = BatchWorkspace::with_default_rows();
    workspace.write_file("notes", "precious");
    workspace
        .run_grade("--out notes")
        .assert_exit_code(2)
        .assert_stderr_contains("--overwrite");
    assert_eq!(workspace.read_file("notes"), "precious");
    assert!(!workspace.has_file("notes.run"));

    workspace.run_grade("--out out").assert_exit_code(0);
    for other in ["{\"my\": \"data\"}\n", "my notes\n"] {
        workspace.write_file("out", other);
        workspace
            .run_grade("--out out")
            .assert_exit_code(2)
            .assert_stderr_contains("line 1");
        assert_eq!(workspace.read_file("out"), other);
    }
}

#[test]
fn an_output_never_replaces_an_input_or_another_output() {
    let workspace = BatchWorkspace::with_default_rows();
    let samples = workspace.read_file("samples");
    for flags in [
        "--out ./samples --overwrite",
        "--report samples",
        "--out x --report x",
    ] {
        workspace
            .run_grade(flags)
            .assert_exit_code(2)
            .assert_stderr_contains("is also");
    }
    assert_eq!(workspace.read_file("samples"), samples);
}

#[test]
fn an_unwritable_output_is_refused_before_any_work() {
    let workspace = create_endless_workspace(0);
    for flags in [
        "--out missing/out",
        "--out .",
        "--out /dev/null",
        "--report missing/page.html",
    ] {
        workspace
            .run_grade(&format!("--time-limit 1h {flags}"))
            .assert_exit_code(2);
    }
}

#[test]
fn a_write_that_fails_leaves_whole_lines_to_resume_from() {
    let solution = |number| format!("{CORRECT}\n#{number}{}", "-".repeat(1 << 20));
    let samples = Vec::from_iter((0..4).map(|number| create_sample("a", &solution(number))));
    let workspace = BatchWorkspace::new(&[create_problem("a")], &samples);
    workspace.run_grade("--out whole").assert_exit_code(0);
    // Files stop growing at 1.5 or 3 MiB, depending on the shell's block size.
    let limited = ["-c", r#"trap '' XFSZ; ulimit -f 3072; exec "$0" "$@""#];
    let command = workspace.wrap_command("sh", &limited, "grade problems samples --out out");
    CommandOutput::from_command(command)
        .assert_exit_code(3)
        .assert_stderr_contains("the same command resumes");
    let result_count = workspace.read_rows("out").len();
    assert!((1..4).contains(&result_count), "{result_count}");
    assert_eq!(
        workspace.run_grade("--out out --json").parse_json()["resumed"],
        result_count
    );
    assert!(workspace.read_file("out") == workspace.read_file("whole"));
}
