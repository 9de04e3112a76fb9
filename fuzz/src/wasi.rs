//! Checks that no sequence of WASI calls causes a host fault, and that each is deterministic.

#[path = "../../tests/all/wasi/script.rs"]
mod script;

use std::sync::{Arc, LazyLock};

use gradebox::Grader;
use gradebox::model::{LanguageId, Program, Run, Termination};

static GRADER: LazyLock<Grader> = LazyLock::new(Grader::default);

/// The marker for an argument whose value is the next byte.
const LITERAL_MARKER: u8 = 0;

pub fn check_input(bytes: &[u8]) {
    let functions: Vec<_> = script::list_functions().collect();
    let mut bytes = bytes.iter().copied();
    let mut calls = Vec::new();
    while let Some(choice) = bytes.next() {
        let (name, params) = functions[usize::from(choice) % functions.len()];
        let argument = |_| match bytes.next().unwrap_or_default() {
            LITERAL_MARKER => bytes.next().unwrap_or_default().into(),
            choice => script::select_argument(choice),
        };
        calls.push((name, params.chars().map(argument).collect()));
    }
    let granted = crate::create_directory([("b", &b"granted"[..])]);
    let mut run =
        Run::new(Program::new(LanguageId::WASM, script::build_module(&calls))).stdin("input");
    run.dirs
        .push(("a".into(), Arc::new(granted.try_clone().unwrap())));

    let [first, second] = [run.clone(), run].map(|run| GRADER.run(run).wait().unwrap());
    assert_eq!(first, second);
    assert_ne!(first.termination, Termination::CompileError);
    assert_eq!(granted.read("b").unwrap(), b"granted");
    assert_eq!(granted.entries().unwrap().count(), 1);
}
