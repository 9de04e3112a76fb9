//! The failure details that `gradebox test` prints, and the escaping of terminal output.

use super::*;

fn create_test_workspace(expected: &str, program: &str) -> BatchWorkspace {
    let tests = json!([{"input": "the input\n", "output": expected}]);
    let workspace = BatchWorkspace::new(
        &[json!({"task_id": "a", "tests": tests})],
        &[create_sample("a", program)],
    );
    workspace.write_file("program.py", program);
    workspace
}

#[test]
fn the_diff_points_at_a_token_far_into_the_output() {
    let expected = String::from_iter((1..=50_000).map(|number| format!("n {number}\n")));
    let workspace = create_test_workspace(
        &expected,
        "for i in range(1, 50001): print('N', i + (i == 40000))",
    );
    let output = workspace
        .run_command("test program.py problems --ignore-case")
        .assert_exit_code(1)
        .assert_stdout_contains("the input");
    output
        .assert_stdout_contains("  39999 | n 39999\n  40000 | n 40000\n        |   ^^^^^\n")
        .assert_stdout_contains("  39999 | N 39999\n  40000 | N 40001\n        |   ^^^^^\n");
}

#[test]
fn output_that_ends_early_is_shown_to_end() {
    let output =
        create_test_workspace("1 2 3\n", "print(1, 2)").run_command("test program.py problems");
    output
        .assert_exit_code(1)
        .assert_stdout_contains("  1 | 1 2\n    |    ^ nothing more\n");
}

#[test]
fn hostile_output_is_bounded_and_escaped_in_every_view() {
    let prints = r"import os; os.write(1, b'\x1b[2J\xff\xfe</script>' * (4 << 20))";
    let raises = r"raise ValueError('\x1b]0;title\x07\r' * 10**5)";
    for program in [prints, raises] {
        let workspace = create_test_workspace("1\n", program);
        for command in [
            "test program.py problems",
            "grade problems samples --out out --report page.html",
            "report out",
        ] {
            let output = workspace.run_command(command).assert_stdout_contains("_");
            let printed = output.stdout + &output.stderr;
            assert!(printed.len() < 20_000, "{command}: {} bytes", printed.len());
            assert!(
                !printed.contains(['\x1b', '\x07', '\r']),
                "{command}: {printed:?}"
            );
        }
        assert!(workspace.read_file("out").len() < 30_000);
        assert!(workspace.read_file("page.html").len() < 100_000);
    }
}

/// Returns what a terminal receives from `command_line`.
fn run_on_terminal(workspace: &BatchWorkspace, command_line: &str, no_color: &str) -> String {
    let mut command = workspace.wrap_command(
        "python3",
        &["-c", "import pty, sys; pty.spawn(sys.argv[1:])"],
        command_line,
    );
    command.env("TERM", "xterm").env("NO_COLOR", no_color);
    command.env_remove("CLICOLOR").env_remove("CLICOLOR_FORCE");
    CommandOutput::from_command(command)
        .assert_exit_code(0)
        .stdout
}

#[test]
fn a_terminal_gets_a_progress_bar_and_color_unless_no_color_is_set() {
    let workspace = create_test_workspace("1\n", "print(2)");
    let red = "\x1b[31m";
    assert!(run_on_terminal(&workspace, "test program.py problems", "").contains(red));
    assert!(!run_on_terminal(&workspace, "test program.py problems", "1").contains('\x1b'));
    let printed = run_on_terminal(&workspace, "grade problems samples", "");
    assert!(
        printed.contains(red) && printed.contains("0/1"),
        "{printed}"
    );
    let printed = run_on_terminal(&workspace, "grade problems samples", "1");
    assert!(
        !printed.contains(red) && printed.contains("wrong_answer"),
        "{printed}"
    );
}
