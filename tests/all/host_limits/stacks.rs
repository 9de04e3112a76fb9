//! Stacks count toward the memory limit.

use gradebox::model::{ByteSize, LanguageId, Program, Run, RunResult, StoppedBy, Termination};

use super::run_within;
use crate::support::{create_workspace, get_grader};

fn run_with_memory_limit(program: Program, limit_mib: u64) -> RunResult {
    let mut run = Run::new(program);
    run.limits.memory = ByteSize::mib(limit_mib);
    get_grader().run(run).wait().unwrap()
}

/// Checks that `program` passes under `sufficient_mib` and exceeds `insufficient_mib`.
#[track_caller]
fn assert_stack_counts(program: Program, insufficient_mib: u64, sufficient_mib: u64) {
    let passed = run_with_memory_limit(program.clone(), sufficient_mib);
    assert!(passed.succeeded(), "{passed:?}");
    let failed = run_with_memory_limit(program, insufficient_mib);
    assert_eq!(
        (failed.termination, failed.stopped_by),
        (Termination::MemoryLimit, Some(StoppedBy::NativeStack))
    );
    assert!(failed.memory > insufficient_mib << 20);
    assert!(failed.message.unwrap().contains("--memory-limit"));
}

#[test]
fn endless_recursion_is_stopped_long_before_the_stack_is_full() {
    let module = r#"(module (func $down (export "_start") (call $down)))"#;
    let command = create_workspace().with_file("main.wat", module);
    let result = run_within(&command, "run main.wat --memory-limit 1MiB", 400);
    assert_eq!(result["termination"], "memory_limit");
}

#[test]
fn a_native_stack_counts_even_if_it_has_unwound_before_an_epoch_passes() {
    let module = r#"(module
        (func $down (param i32) (if (local.get 0) (then (call $down (i32.sub (local.get 0) (i32.const 1))))))
        (func (export "_start") (call $down (i32.const 1000000))))"#;
    for _ in 0..5 {
        assert_stack_counts(Program::new(LanguageId::WASM, module), 1, 64);
    }
}

#[test]
fn pythons_c_stack_counts() {
    let source = "import functools, sys
sys.setrecursionlimit(10**6)
@functools.cache
def depth(n):
    return n and depth(n - 1) + 1
depth(200_000)";
    assert_stack_counts(Program::python(source), 32, 128);
}
