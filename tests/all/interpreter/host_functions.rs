//! A guest's calls of the host's functions.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use gradebox::interpreter::{Cell, HostFunctions, Interpreter};
use gradebox::model::{HostException, Program, Run};
use gradebox::{Config, Grader};

use super::{create_interpreter, evaluate_cell, get_stderr, run_cell};
use crate::support::get_grader;

/// Returns the function `count`, which returns how often it has been called, with its counter.
fn create_counter() -> (HostFunctions, Arc<AtomicUsize>) {
    let counter = Arc::new(AtomicUsize::new(0));
    let shared = counter.clone();
    let count = move |_| Ok(shared.fetch_add(1, SeqCst) + 1);
    (HostFunctions::default().with("count", count), counter)
}

#[test]
fn arguments_results_and_exceptions_cross() {
    let functions = HostFunctions::default()
        .with("add", |call| {
            call.args
                .decode()
                .map(|(a, b): (i64, i64)| a + b)
                .map_err(Into::into)
        })
        .with_async("echo", async |call| Ok((call.args, call.kwargs)))
        .with("fail", |call| {
            Err::<(), _>(HostException::new(
                call.args.decode::<[&str; 1]>()?[0],
                "no",
            ))
        });
    let mut interpreter = create_interpreter().with_functions(functions);
    assert_eq!(evaluate_cell(&mut interpreter, "add(2, 3)"), "5");
    let values =
        r"[None, 'é', b'\xff', (1, 2.5), {1: {2}}, {'$type': 1}, 1267650600228229401496703205376]";
    let actual = evaluate_cell(
        &mut interpreter,
        &format!("echo(*{values}, x=float('nan'))"),
    );
    assert_eq!(actual, format!("[{values}, {{'x': nan}}]"));
    for (source, expected) in [
        ("add('a')", "TypeError: invalid type: string"),
        ("fail('LookupError')", "\nLookupError: no\n"),
        ("fail('RateLimit')", "\nRateLimit: no\n"),
        ("fail('UnicodeDecodeError')", "\nUnicodeError: no\n"),
        (
            "echo(object())",
            "TypeError: an argument of echo(): a value of type object is not plain",
        ),
        ("x = []; x.append(x); echo(x)", "nested more than 40 levels"),
        ("echo('a' * (16 << 20))", "the maximum is 16.0 MiB"),
    ] {
        let result = run_cell(&mut interpreter, source);
        assert!(
            get_stderr(&result).contains(expected),
            "{}",
            get_stderr(&result)
        );
    }
}

#[test]
fn a_recording_replays_without_calling_and_must_match() {
    let (functions, counter) = create_counter();
    let mut live = create_interpreter().with_functions(functions.clone());
    let mut replayed = live.fork();
    let expected = run_cell(&mut live, "count('a'), count('b')");
    let recording = serde_json::to_string(&expected.run.calls).unwrap();
    let mut replay = |source: &str| {
        let recording = serde_json::from_str(&recording).unwrap();
        replayed
            .run(Cell {
                recording,
                ..source.into()
            })
            .wait()
    };
    let error = replay("count('a'), count('c')").unwrap_err();
    assert_eq!(
        error.to_string(),
        "call 2 of a host function, count, is not the recorded one"
    );
    assert_eq!(replay("count('a'), count('b')").unwrap(), expected);
    assert_eq!(counter.load(SeqCst), 2);
}

#[test]
fn a_run_calls_each_function_once_although_it_is_traced_or_restarted() {
    let (functions, counter) = create_counter();
    let source = "print(count())\n__import__(''.join(['num', 'py']))\nprint(count())";
    let run = Run {
        trace: true,
        ..Run::new(Program::python(source))
    };
    let start = |recording| get_grader().run_with_functions(run.clone(), &functions, recording);
    let expected = start(None).wait().unwrap();
    assert_eq!(
        (&expected.stdout[..], expected.calls.len()),
        (&b"1\n2\n"[..], 2)
    );
    assert!(expected.trace.as_ref().unwrap().contains("print(count())"));
    assert_eq!(
        start(Some(expected.calls.clone())).wait().unwrap(),
        expected
    );
    assert_eq!(counter.load(SeqCst), 2);
}

#[test]
fn a_function_can_use_the_only_worker_and_its_duration_changes_nothing() {
    let grader = Grader::new(Config {
        jobs: 1,
        ..Config::with_user_cache()
    });
    let inner = Interpreter::new(&grader, Default::default()).unwrap();
    let (mut nesting, mut immediate) = (inner.fork(), inner.fork());
    let nested = move |_| Ok(evaluate_cell(&mut inner.fork(), "6 * 7"));
    nesting = nesting.with_functions(HostFunctions::default().with("f", nested));
    immediate = immediate.with_functions(HostFunctions::default().with("f", |_| Ok("42")));
    let source = "for _ in range(3): print(f())";
    let expected = run_cell(&mut immediate, source);
    assert_eq!(expected.run.stdout, b"42\n42\n42\n");
    assert_eq!(run_cell(&mut nesting, source), expected);
}

#[test]
fn the_number_of_calls_is_limited() {
    let (functions, counter) = create_counter();
    let mut interpreter = create_interpreter().with_functions(functions);
    let result = run_cell(&mut interpreter, "while True: count()");
    assert!(get_stderr(&result).contains("RuntimeError: exceeded the limit of 10000 calls"));
    assert_eq!(counter.load(SeqCst), HostFunctions::MAX_CALL_COUNT);
}

#[test]
fn a_bad_result_or_name_is_named_and_changes_nothing() {
    let functions = HostFunctions::default()
        .with("large", |_| Ok("a".repeat(16 << 20)))
        .with("opaque", |_| Ok(BTreeMap::from([((1, 2), 3)])));
    let mut interpreter = create_interpreter().with_functions(functions.clone());
    evaluate_cell(&mut interpreter, "x = 1");
    for name in ["large", "opaque"] {
        let error = interpreter
            .run(format!("x = 2\n{name}()"))
            .wait()
            .unwrap_err();
        assert!(
            error
                .to_string()
                .starts_with(&format!("the host function {name} ")),
            "{error}"
        );
    }
    assert_eq!(evaluate_cell(&mut interpreter, "x"), "1");
    let mut interpreter = interpreter.with_functions(functions.with("a b", |_| Ok(())));
    let error = interpreter.run("").wait().unwrap_err();
    assert!(
        error.to_string().starts_with(r#""a b" is not the name"#),
        "{error}"
    );
}
