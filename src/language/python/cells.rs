//! Python's [`CellRunner`]: the guest's module `_gradebox.cell`.

use super::interpreter::get_interpreter;
use crate::language::cell_runner::{CellRunner, NamedGuest};
use crate::model::Fault;
use crate::sandbox::Worker;

const NUMPY_GUEST: &str = "python-numpy";

/// As in CPython's console, a blank line ends a block. A cell may also have several statements.
const CONTINUATION_QUERY: &str = r#"
import codeop
for mode in "single", "exec":
    try:
        is_open = codeop.compile_command(source, symbol=mode) is None
    except SyntaxError:
        continue
    if is_open or (mode == "exec" and source.rpartition("\n")[2][:1].isspace()):
        print("more")
    break
"#;

pub static CELL_RUNNER: CellRunner = CellRunner {
    working_directory: "work",
    load_guest,
    // A JSON string is also a Python string literal.
    format_continuation_query: |source| {
        format!("source = {}{CONTINUATION_QUERY}", serde_json::json!(source))
    },
};

fn load_guest(worker: &Worker<'_>, name: Option<&str>) -> Result<NamedGuest, Fault> {
    match name {
        None | Some(NUMPY_GUEST) => Ok((NUMPY_GUEST, get_interpreter(worker, true)?)),
        Some(name) => Err(Fault::Invalid(format!("there is no guest called {name:?}"))),
    }
}
