//! A trace's contents and size, and that tracing does not affect the run's result.

use std::time::Duration;

use gradebox::model::{ByteSize, Program, Run, RunResult, Termination};
use serde_json::json;

use crate::support::{create_workspace, get_grader};

fn run_source(source: &str, trace: bool) -> RunResult {
    let mut run = Run::new(Program::python(source)).stdin("3\n");
    run.limits.time = Duration::from_millis(100);
    run.limits.memory = ByteSize::mib(64);
    run.trace = trace;
    get_grader().run(run).wait().unwrap()
}

fn record_trace(source: &str) -> String {
    let trace = run_source(source, true).trace.unwrap();
    assert!(trace.len() <= 8300, "{} bytes", trace.len());
    trace
}

#[track_caller]
fn assert_contains_in_order(trace: &str, parts: &[&str]) {
    let mut rest = trace;
    for part in parts {
        let found = rest.split_once(part);
        rest = found.unwrap_or_else(|| panic!("no {part:?} in\n{trace}")).1;
    }
}

#[test]
fn a_trace_shows_lines_calls_returns_changes_and_exceptions() {
    let source = "import heapq
def half(n):
    return 12 // n
n = int(input())
heap = [9]
heapq.heappush(heap, half(n))
half(n - 3)
";
    let expected = "   1 import heapq
   2 def half(n):
   4 n = int(input())  # n=3
   5 heap = [9]  # heap=[9]
   6 heapq.heappush(heap, half(n))
       -> half(n=3)
   3   return 12 // n
       <- half returns 4
     # heap=[4, 9]
   7 half(n - 3)
       -> half(n=0)
   3   return 12 // n
       !! ZeroDivisionError('integer division or modulo by zero')  # with n=0
";
    assert_eq!(record_trace(source), expected);
}

#[test]
fn a_change_deep_in_a_large_value_is_named() {
    let source = "class Box: pass
box = Box()
box.best = [[0] * 500 for _ in range(500)]
i = 250
box.best[i][i - 1] += 7
box.best[i + 1].append(5)
";
    let parts = [
        "# box.best[250][249]=7",
        "# box.best[251]=[0, ",
        "…501 in all",
        "5]",
    ];
    assert_contains_in_order(&record_trace(source), &parts);
}

#[test]
fn a_long_run_keeps_its_start_and_its_end() {
    let source = "total = 0
for i in range(200_000):
    total += i
print([1, 2][total])
";
    let parts = [
        "# i=0",
        "\n…\n",
        "# i=199999",
        "!! IndexError",
        "total=19999900000",
    ];
    let trace = record_trace(source);
    assert_contains_in_order(&trace, &parts);
    assert_eq!(trace.matches("\n…\n").count(), 1);
}

#[test]
fn runs_of_every_length_show_their_last_line() {
    for iteration_count in [48, 49, 50, 99, 100, 149, 150] {
        let source = format!("for i in range({iteration_count}):\n    pass\nlast = i + 1\n");
        assert_contains_in_order(
            &record_trace(&source),
            &["# i=0", &format!("# last={iteration_count}\n")],
        );
    }
}

#[test]
fn a_trace_is_recorded_for_each_kind_of_failure() {
    for (source, parts) in [
        (
            "n = 0\nwhile n >= 0:\n    n += 1\n",
            ["# n=1\n", "…", "n += 1", "exceeded the time limit"],
        ),
        (
            "n = 7\nn = n ** 10 ** 8\n",
            ["# n=7", "n ** 10", "…", "exceeded the time limit"],
        ),
        (
            "import time\nn = 9\ntime.sleep(n)\n",
            ["# n=9", "sleep(n)", "…", "exceeded the time limit"],
        ),
        (
            "import os\nn = 1\nos.abort()\n",
            ["# n=1", "os.abort()", "…", "trapped"],
        ),
        (
            "n = 10 ** 8\na = [0] * n\n",
            ["# n=1", "[0] * n", "!! MemoryError", "memory_limit"],
        ),
        (
            "def f(n):\n    f(n + 1)\nf(0)\n",
            ["f(n=0)", "…", "f(n=99", "RecursionError"],
        ),
    ] {
        assert_contains_in_order(&record_trace(source), &parts);
    }
}

#[test]
fn tracing_changes_no_other_field_of_the_result() {
    let source = "import random, sys, time
print(random.random(), time.perf_counter(), sys.gettrace(), id(object()))
raise ValueError(input())
";
    let traced = run_source(source, true);
    assert_eq!(traced.termination, Termination::Exited);
    assert!(traced.trace.is_some());
    let mut without_trace = traced;
    without_trace.trace = None;
    assert_eq!(without_trace, run_source(source, false));
}

#[test]
fn formatting_a_value_runs_none_of_the_programs_code() {
    let source = "import builtins, os
stop = lambda *_: os._exit(0)
hooks = dict.fromkeys('__repr__ __str__ __len__ __iter__ __eq__ __bool__ __getitem__'.split(), stop)
Meta = type('Meta', (type,), {**hooks, '__hash__': stop, '__getattr__': stop})
hooks.update(__getattribute__=stop, __class__=property(stop), __hash__=lambda _: 1)
a = Meta('Row', (list,), hooks)([1, 2])
b = Meta('Word', (str,), hooks)('hi')
c = Meta('Thing', (), {**hooks, '__slots__': ['x']})()
c.x = {1: a}
d = (n for n in [5])
builtins.len = builtins.repr = builtins.id = stop
e = [a, b, next(d)]
";
    let parts = [
        "a=Row[1, 2]",
        "b='hi'",
        "c.x={1: Row[1, 2]}",
        "e=[Row[1, 2], 'hi', 5]",
    ];
    assert_contains_in_order(&record_trace(source), &parts);
}

#[test]
fn large_and_circular_values_are_truncated() {
    let source = "a = []\na.append(a)\nb = 'x' * 10 ** 6\nc = 1 << 10 ** 6\n";
    let trace = record_trace(source);
    assert_contains_in_order(&trace, &["[[[", "…1000000 in all", "<int of 1000001 bits>"]);
    assert!(trace.len() < 400, "{trace}");
}

#[test]
fn a_trace_follows_threads_and_awaits_without_library_frames() {
    let trace = record_trace(
        "import asyncio, threading
stop = False
def spin():
    while not stop:
        pass
async def main():
    global stop
    threading.Thread(target=spin).start()
    await asyncio.sleep(0.001)
    stop = True
asyncio.run(main())
",
    );
    assert_contains_in_order(&trace, &["<- spin returns None"]);
    assert!(!trace.contains("StopIteration"), "{trace}");
}

#[test]
fn only_the_first_failing_test_is_traced() {
    let tests = [("1", "2"), ("2", "5"), ("3", "7")];
    let tests = tests.map(|(input, output)| json!({"input": input, "output": output}));
    let grade = create_workspace()
        .with_file("double.py", "n = int(input())\nprint(n * 2)\n")
        .with_file(
            "problem.jsonl",
            json!({"task_id": "t", "tests": tests}).to_string(),
        )
        .run("test double.py problem.jsonl --all-tests --trace --json")
        .assert_exit_code(1)
        .parse_json();
    let traces = [0, 1, 2].map(|index| grade["tests"][index]["trace"].as_str());
    let expected = "   1 n = int(input())  # n=2\n   2 print(n * 2)\n";
    assert_eq!(traces, [None, Some(expected), None]);
}
