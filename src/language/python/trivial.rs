//! Generates Python programs that solve nothing, which a problem's tests must reject.

use std::collections::HashSet;

use super::scanner::{self, Module};
use crate::language::syntax::TrivialProgram;
use crate::model::{Problem, TestKind};

/// The constants that are tried for test code, whose expected values are not data.
const COMMON_CONSTANTS: [&str; 7] = ["None", "True", "False", "0", "1", "''", "[]"];

/// Returns programs that give a constant or repeat their input. A constant can pass every test
/// only if it passes the first, so it is that test's expected value.
pub fn list_trivial_programs(
    problem: &Problem,
    tested_names: HashSet<String>,
) -> Vec<TrivialProgram> {
    let mut constants = match problem.tests.first().map(|test| &test.kind) {
        None => return Vec::new(),
        Some(TestKind::Stdin { output, .. }) => {
            let output = quote_string(&String::from_utf8_lossy(output));
            let echo = "import sys\nsys.stdout.buffer.write(sys.stdin.buffer.read())\n";
            return vec![
                TrivialProgram::Constant(format!("print({output}, end='')\n")),
                TrivialProgram::Echo(echo.to_owned()),
            ];
        }
        Some(TestKind::Call { expected, .. }) => Vec::from_iter(
            (expected.iter()).map(|it| format!("__import__('json').loads({})", quote_string(it))),
        ),
        Some(TestKind::Code { code }) => Vec::from_iter(find_expected_expression(code)),
    };
    constants.extend(COMMON_CONSTANTS.map(str::to_owned));
    let names = list_function_names(problem, tested_names);
    let define_functions = |result: &str| {
        let definitions = (names.iter())
            .map(|name| format!("def {name}(*args, **kwargs):\n    return {result}\n"));
        String::from_iter(definitions)
    };
    let constants = constants.iter().map(|it| define_functions(it));
    let echo = TrivialProgram::Echo(define_functions("[*args, *kwargs.values()][0]"));
    (constants.map(TrivialProgram::Constant).chain([echo])).collect()
}

/// Returns the names of the functions that the tests of `problem` call.
fn list_function_names(problem: &Problem, tested_names: HashSet<String>) -> Vec<String> {
    if let Some(entry_point) = &problem.entry_point {
        return vec![entry_point.clone()];
    }
    let mut names = Vec::from_iter(tested_names);
    names.retain(|name| !scanner::is_builtin(name));
    names.sort_unstable();
    names
}

/// Returns the right side of the first `assert ... == ...` in `test_code`.
fn find_expected_expression(test_code: &str) -> Option<String> {
    let module = Module::new(test_code);
    let mut statements = module.iter_statements();
    let assertion = statements.find(|it| it.code.trim_start().starts_with("assert "))?;
    let start = assertion.offset + assertion.code.find("==")? + "==".len();
    let expression = test_code.get(start..assertion.offset + assertion.code.len())?;
    // The tuple separates the expression from the assertion's message.
    Some(format!("({expression},)[0]"))
}

/// Returns a string literal. Python accepts every escape that serde_json writes.
fn quote_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
