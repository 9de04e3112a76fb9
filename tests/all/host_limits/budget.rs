//! The memory budget covers output and files, and all processes of a user.

use serde_json::json;

use super::{Process, read_memory_mib, run_within, wait_until};
use crate::support::{Workspace, create_workspace, run_python};

/// Returns a command whose budget is about `budget_mib`, and that only this test shares.
fn create_command(budget_mib: u64) -> Workspace {
    let bytes = (budget_mib << 20) + u64::from(std::process::id());
    create_workspace().with_env("GRADEBOX_MEMORY_BUDGET", bytes.to_string())
}

/// Fills 100 MiB, and then runs `epilogue`.
fn create_large_module(epilogue: &str) -> String {
    format!(
        r#"(module (memory 1600) (func (export "_start")
           (memory.fill (i32.const 0) (i32.const 1) (i32.const 104857600)) {epilogue}))"#
    )
}

#[test]
fn a_process_waits_for_memory_that_another_holds_until_that_one_is_killed() {
    let command = create_command(500)
        .with_file("endless.wat", create_large_module("(loop (br 0))"))
        .with_file("large.wat", create_large_module(""))
        .with_file("small.wat", r#"(module (func (export "_start")))"#);
    let holder = Process::spawn(
        &command,
        "run endless.wat --memory-limit 250MiB --time-limit 1h",
    );
    wait_until("it holds its memory", || {
        read_memory_mib(holder.get_id(), "RssAnon") >= 100
    });

    let waited = run_within(
        &command,
        "run large.wat --memory-limit 250MiB --wall-limit 300ms",
        90,
    );
    assert_eq!(
        (&waited["stopped_by"], &waited["fuel"]),
        (&json!("deadline"), &json!(0))
    );
    assert_eq!(run_within(&command, "run small.wat", 90)["exit_code"], 0);
    let fitting = run_within(&command, "run large.wat --memory-limit 110MiB", 200);
    assert_eq!(fitting["exit_code"], 0);

    let waiter = Process::spawn(&command, "run large.wat --memory-limit 250MiB");
    drop(holder);
    waiter.finish_within(200).assert_exit_code(0);
}

#[test]
fn output_and_files_count_toward_the_budget() {
    // Fills the cache, so that the command need not compile the interpreter.
    run_python("");
    for source in [
        "import os\nwhile True: os.write(1, bytes(1 << 20))",
        "ballast = bytes(50 << 20)\nopen('file', 'w').truncate(60 << 20)",
    ] {
        let command = create_command(100).with_file("main.py", source);
        let process = Process::spawn(&command, "run main.py --output-limit 4GiB");
        process
            .finish_within(250)
            .assert_stderr_contains("GRADEBOX_MEMORY_BUDGET");
    }
}

#[test]
fn compiled_reference_solutions_are_evicted_by_their_real_size() {
    run_python("");
    // A source of 100 bytes becomes an image of 1 MiB, which is held twice.
    let (mut problems, mut samples) = (String::new(), String::new());
    for index in 0..400 {
        let solution = format!(
            r#"(module (memory 16) (data (i32.const 0) "{index}") (data (i32.const 1000000) "a")
               (func (export "_start")))"#
        );
        let (task_id, tests) = (index.to_string(), json!([{"input": "", "output": ""}]));
        let problem =
            json!({"task_id": task_id, "language": "wasm", "solution": solution, "tests": tests});
        problems += &format!("{problem}\n");
        samples += &format!("{}\n", json!({"task_id": task_id, "solution": "pass"}));
    }
    let command = (create_workspace().with_file("problems.jsonl", problems))
        .with_file("samples.jsonl", samples);
    let args = "grade problems.jsonl samples.jsonl --time-limit 20x --jobs 1 --out out.jsonl";
    Process::spawn(&command, args)
        .finish_within(300)
        .assert_exit_code(0);
    let results = std::fs::read_to_string(command.get_path("out.jsonl")).unwrap();
    let is_accepted = |line: &&str| line.contains(r#""passed":true"#);
    assert_eq!(results.lines().filter(is_accepted).count(), 400);
}
