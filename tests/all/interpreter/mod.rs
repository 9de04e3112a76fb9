//! Persistent interpreters and host functions, through the Rust API.

mod cells;
mod files;
mod host_functions;
mod repl;
mod state;

use gradebox::interpreter::{CellResult, Interpreter, InterpreterConfig};
use gradebox::model::Limits;

use crate::support::get_grader;

fn create_limited_interpreter(limits: Limits) -> Interpreter {
    let config = InterpreterConfig {
        limits,
        ..Default::default()
    };
    Interpreter::new(get_grader(), config).unwrap()
}

fn create_interpreter() -> Interpreter {
    create_limited_interpreter(Limits::default())
}

fn run_cell(interpreter: &mut Interpreter, source: &str) -> CellResult {
    interpreter.run(source).wait().unwrap()
}

fn get_stderr(result: &CellResult) -> &str {
    str::from_utf8(&result.run.stderr).unwrap()
}

/// Runs `source`, which must succeed, and returns its value or an empty string.
#[track_caller]
fn evaluate_cell(interpreter: &mut Interpreter, source: &str) -> String {
    let result = run_cell(interpreter, source);
    let (message, stderr) = (&result.run.message, get_stderr(&result));
    assert!(
        result.run.succeeded() && !result.rolled_back,
        "{source}: {message:?} {stderr}"
    );
    result.value.unwrap_or_default()
}
