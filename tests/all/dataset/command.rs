//! `gradebox grade` on files as users save them.

use std::{io::Write, os::unix::fs::symlink};

use gradebox::model::{ByteSize, LimitOverrides};

use super::{ADD_ROW, NUMERIC_ID_ROW, compress_gzip};
use crate::support::{CommandOutput, create_workspace};

const SAMPLES: &str = r#"{"task_id": "add", "solution": "print(3)"}
{"task_id": "7", "completion": "```python\nprint(8)\n```"}
"#;

#[test]
fn files_saved_in_other_ways_give_the_same_results() {
    let problems = format!("{ADD_ROW}\n{NUMERIC_ID_ROW}\n");
    let to_windows_text = |text: &str| format!("\u{feff}\r\n{}", text.replace('\n', "\r\n\r\n"));
    let get_results = |problems: Vec<u8>, samples: String| {
        let command = create_workspace()
            .with_file("p", problems)
            .with_file("s", samples);
        command
            .run("grade p s --jobs 1 --out r")
            .assert_exit_code(0);
        std::fs::read_to_string(command.get_path("r")).unwrap()
    };
    let clean = get_results(problems.clone().into(), SAMPLES.into());
    assert!(clean.contains("accepted") && clean.contains("wrong_answer"));
    assert_eq!(
        get_results(
            to_windows_text(&problems).into(),
            to_windows_text(&SAMPLES.replace("\"7\"", "7"))
        ),
        clean
    );
    assert_eq!(
        get_results(
            compress_gzip(format!("[{ADD_ROW},{NUMERIC_ID_ROW}]")),
            SAMPLES.into()
        ),
        clean
    );
}

#[test]
fn a_directory_of_links_is_read_and_samples_may_come_from_a_pipe() {
    let command = create_workspace()
        .with_file("blobs/1f", ADD_ROW)
        .with_file("snapshots/main/b.jsonl", NUMERIC_ID_ROW);
    symlink("../../blobs/1f", command.get_path("snapshots/main/a.jsonl")).unwrap();
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(SAMPLES.as_bytes()).unwrap();
    drop(writer);
    let mut piped = command.build_command("grade snapshots/main /dev/stdin --jobs 1 --json");
    piped.stdin(reader);
    assert_eq!(
        CommandOutput::from_command(piped)
            .assert_exit_code(0)
            .parse_json()["samples"],
        2
    );
}

#[test]
fn an_unknown_layout_is_bad_input() {
    let finished = create_workspace()
        .with_file("p", r#"{"question": "?"}"#)
        .run("grade p");
    finished
        .assert_exit_code(2)
        .assert_stderr_contains("p:1: the fields match no known layout. Found: question.");
}

#[test]
fn sample_field_selects_the_code_and_the_results_stay_valid_samples() {
    let sample = r#"{"task_id": "add", "solution": "print(3)", "completion": "print(0)"}"#;
    let command = create_workspace()
        .with_file("p", ADD_ROW)
        .with_file("s", sample);
    command
        .run("grade p s")
        .assert_exit_code(2)
        .assert_stderr_contains("--sample-field");
    for (field, verdict) in [("solution", "accepted"), ("completion", "wrong_answer")] {
        let first_run = format!("s --sample-field {field} --out first");
        for (arguments, results_file) in [(&*first_run, "first"), ("first --out second", "second")]
        {
            command
                .run(&format!("grade p {arguments} --jobs 1 --overwrite"))
                .assert_exit_code(0);
            let line = std::fs::read(command.get_path(results_file)).unwrap();
            let result: serde_json::Value = serde_json::from_slice(&line).unwrap();
            assert_eq!(result["verdict"], verdict);
        }
    }
}

#[test]
fn a_small_memory_limit_needs_a_unit() {
    let limited = ADD_ROW.replacen('{', r#"{"memory_limit": 256.0, "#, 1);
    let command = create_workspace()
        .with_file("p", limited)
        .with_file("a.py", "print(3)");
    command
        .run("test a.py p")
        .assert_exit_code(2)
        .assert_stderr_contains("write 256MiB");
    command
        .run("run a.py --memory-limit 256")
        .assert_exit_code(2)
        .assert_stderr_contains("write 256MiB");
    let limits: LimitOverrides = serde_json::from_str(r#"{"memory_limit": "256B"}"#).unwrap();
    assert_eq!(limits.memory_limit, Some(ByteSize(256)));
    let json = serde_json::to_string(&limits).unwrap();
    assert_eq!(
        serde_json::from_str::<LimitOverrides>(&json).unwrap(),
        limits
    );
}

#[test]
fn a_link_out_of_a_test_directory_reaches_neither_the_program_nor_the_terminal() {
    for target in ["../secret", "../../secret"] {
        let command = create_workspace()
            .with_file("secret", "SECRET")
            .with_file("a/secret", "SECRET")
            .with_file("a/tests/1.ans", "x")
            .with_file("echo.py", "print(input())");
        symlink(target, command.get_path("a/tests/1.in")).unwrap();
        let finished = command.run("test echo.py a/tests").assert_exit_code(2);
        assert_eq!(
            finished
                .assert_stderr_contains("tests/1.in: the symbolic link")
                .stdout,
            ""
        );
    }
}
