//! The compiler process for untrusted modules.

use std::collections::HashSet;
use std::time::Duration;

use gradebox::model::{Fault, LanguageId, Program, Run};
use gradebox::{Config, Grader};
use serde_json::json;

use super::{Process, list_children, read_memory_mib, run_within, wait_until};
use crate::support::create_workspace;

/// Returns a module that takes Cranelift memory quadratic in `block_count`: 4 GiB for 1,000.
fn create_memory_bomb(block_count: usize) -> String {
    let types = " i32".repeat(1000);
    let [push, drop] = ["i32.const 0 ", "drop "].map(|operator| operator.repeat(1000));
    let blocks = "(block (type $t))".repeat(block_count);
    format!(
        r#"(module (type $t (func (param{types}) (result{types})))
           (func (export "_start") {push} {blocks} {drop}))"#
    )
}

/// Returns a module that takes Cranelift minutes, in many functions that each need little memory.
fn create_slow_module() -> String {
    let types = " i32".repeat(1000);
    let [push, drop] = ["i32.const 0 ", "drop "].map(|operator| operator.repeat(1000));
    let function = format!(
        "(func call $push {} call $drop)",
        "(block (type $t))".repeat(50)
    );
    format!(
        r#"(module (type $t (func (param{types}) (result{types}))) (func (export "_start"))
           (func $push (result{types}) {push}) (func $drop (param{types}) {push} {drop}) {})"#,
        function.repeat(5000)
    )
}

#[test]
fn exceeding_the_compile_memory_limit_is_a_reproducible_compile_error() {
    let command = (create_workspace().with_file("main.wat", create_memory_bomb(1000)))
        .with_env("GRADEBOX_COMPILE_MEMORY_LIMIT", "96MiB");
    let [first, second] = [(); 2].map(|()| run_within(&command, "run main.wat", 160));
    assert_eq!(first["termination"], "compile_error");
    let stderr = first["stderr"].as_str().unwrap();
    assert!(
        stderr.contains("96.0 MiB (GRADEBOX_COMPILE_MEMORY_LIMIT)"),
        "{first}"
    );
    assert!(first["stopped_by"].is_null());
    assert_eq!(first, second);
}

#[test]
fn a_module_that_outgrows_the_first_attempt_still_compiles() {
    let command = create_workspace().with_file("main.wat", create_memory_bomb(200));
    assert_eq!(run_within(&command, "run main.wat", 1100)["exit_code"], 0);
}

#[test]
fn exceeding_the_compile_time_limit_sets_stopped_by() {
    let command = (create_workspace().with_file("main.wat", create_slow_module()))
        .with_env("GRADEBOX_COMPILE_TIME_LIMIT", "100ms");
    let result = run_within(&command, "run main.wat", 400);
    assert_eq!(result["termination"], "compile_error");
    assert_eq!(result["stopped_by"], "deadline");
    let stderr = result["stderr"].as_str().unwrap();
    assert!(
        stderr.contains("100ms (GRADEBOX_COMPILE_TIME_LIMIT)"),
        "{result}"
    );
}

#[test]
fn a_budget_below_the_compile_memory_limit_is_a_host_fault() {
    let command = (create_workspace().with_file("main.wat", create_memory_bomb(1000)))
        .with_env("GRADEBOX_MEMORY_BUDGET", "80MiB");
    let finished = Process::spawn(&command, "run main.wat").finish_within(160);
    finished.assert_stderr_contains("could not get memory for the compiler");
}

#[test]
fn an_invalid_limit_is_refused_by_name() {
    for variable in [
        "GRADEBOX_MEMORY_BUDGET",
        "GRADEBOX_COMPILE_MEMORY_LIMIT",
        "GRADEBOX_COMPILE_TIME_LIMIT",
    ] {
        let command = create_workspace()
            .with_file("main.py", "")
            .with_env(variable, "lots");
        command
            .run("run main.py")
            .assert_stderr_contains(&format!(r#"{variable}: "lots""#));
    }
}

#[test]
fn distant_data_segments_do_not_become_one_image() {
    let module = r#"(module (memory 16000) (data (i32.const 0) "a") (data (i32.const 1000000000) "b")
        (func (export "_start") (br_if 0 (i32.load8_u (i32.const 1000000000))) unreachable))"#;
    let command = create_workspace().with_file("main.wat", module);
    assert_eq!(run_within(&command, "run main.wat", 100)["exit_code"], 0);
}

#[test]
fn cancelling_a_job_stops_its_compiler() {
    let config = Config {
        jobs: 1,
        ..Config::default()
    };
    let grader = Grader::new(config);
    let mut job = grader.run(Run::new(Program::new(
        LanguageId::WASM,
        create_slow_module(),
    )));
    assert!(job.wait_timeout(Duration::from_millis(200)).is_none());
    job.canceller().cancel();
    let outcome = job.wait_timeout(Duration::from_secs(10));
    assert_eq!(outcome, Some(Err(Fault::Cancelled)));
}

#[test]
fn the_compiler_exits_when_its_parent_is_killed() {
    let command = (create_workspace().with_file("main.wat", create_slow_module()))
        .with_env("GRADEBOX_COMPILE_TIME_LIMIT", "10m");
    let parent = Process::spawn(&command, "run main.wat");
    let mut child_id = None;
    wait_until("the compiler has allocated memory", || {
        child_id = list_children(parent.get_id()).pop();
        child_id.is_some_and(|id| read_memory_mib(id, "RssAnon") > 16)
    });
    drop(parent);
    wait_until("the compiler exits", || {
        read_memory_mib(child_id.unwrap(), "VmRSS") == 0
    });
}

#[test]
fn small_modules_share_a_compiler_process_until_one_exceeds_a_limit() {
    let create_module = |index: usize| format!(r#"(module (func (export "_start"))) ;; {index}"#);
    let mut sources = Vec::from_iter((0..600).map(create_module));
    sources[300] = create_memory_bomb(1000);
    sources[100] = "(module".into();
    let create_row =
        |source| json!({"task_id": "0", "language": "wasm", "solution": source}).to_string();
    let problem = json!({"task_id": "0", "tests": [{"input": "", "output": ""}]});
    let command = (create_workspace().with_file("problems", problem.to_string()))
        .with_file(
            "samples",
            Vec::from_iter(sources.iter().map(create_row)).join("\n"),
        )
        .with_env("GRADEBOX_COMPILE_MEMORY_LIMIT", "96MiB");
    let mut process = Process::spawn(&command, "grade problems samples --jobs 1 --json");
    let mut child_ids = HashSet::new();
    wait_until("the command exits", || {
        child_ids.extend(list_children(process.get_id()));
        process.0.as_mut().unwrap().try_wait().unwrap().is_some()
    });
    let verdicts = &process.finish_within(160).parse_json()["verdicts"];
    assert_eq!(
        [&verdicts["accepted"], &verdicts["compile_error"]],
        [598, 2]
    );
    // One before the bomb, two retries of the bomb, and one after it.
    assert!((1..=4).contains(&child_ids.len()), "{child_ids:?}");
}
