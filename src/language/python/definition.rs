//! Python's implementations of [`Language`] and [`Executable`].

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;

use super::cells::CELL_RUNNER;
use super::interpreter::{EMBEDDED_GUEST, FUEL_RATE, NUMPY_FEATURE};
use super::script::Script;
use super::syntax::Python;
use crate::language::cell_runner::CellRunner;
use crate::language::definition::{EmbeddedGuest, Language, LanguageMetadata, OptionalFeature};
use crate::language::executable::{CompileResult, ExceptionKind, Executable};
use crate::language::function_server::FunctionServer;
use crate::language::test_runner::TestRunner;
use crate::model::{Fault, LanguageId, Limits, Program};
use crate::sandbox::{GuestSpec, Worker};

impl LanguageId {
    /// CPython 3.13.
    pub const PYTHON: Self = Self::new("python", 0);
}

const METADATA: LanguageMetadata = LanguageMetadata {
    id: LanguageId::PYTHON,
    title: "Python",
    aliases: &["py", "python3", "python 3"],
    extensions: &["py"],
    version: "CPython 3.13.5",
    fuel_rate: FUEL_RATE,
    self_test_source: "import fractions\nprint(fractions.Fraction(126, 3), end='')",
};

/// Errors that Python 3 reports for a program in Python 2.
const PYTHON_2_ERRORS: [&str; 3] = [
    "Missing parentheses in call to 'print'",
    "name 'raw_input' is not defined",
    "name 'xrange' is not defined",
];
const MALFORMED_INPUT_EXCEPTIONS: &str = "AssertionError EOFError IndexError KeyError \
    StopIteration SyntaxError UnicodeDecodeError ValueError decimal.InvalidOperation \
    json.decoder.JSONDecodeError";
const PROGRAM_DEFECT_EXCEPTIONS: &str =
    "FileNotFoundError ImportError ModuleNotFoundError NameError";

impl Program {
    /// Returns a Python program of one file, `solution.py`, that contains `source`.
    pub fn python(source: impl Into<String>) -> Self {
        Self {
            language: LanguageId::PYTHON,
            name: "solution.py".into(),
            source: source.into().into(),
            files: Vec::new(),
        }
    }
}

impl Language for Python {
    fn get_metadata(&self) -> &LanguageMetadata {
        &METADATA
    }

    fn compile(
        &self,
        worker: &Worker<'_>,
        program: &Program,
        preamble: &str,
    ) -> Result<CompileResult, Fault> {
        Ok(Script::compile(worker, program, preamble)?.map(|script| Arc::new(script) as _))
    }

    fn get_embedded_guest(&self) -> Option<EmbeddedGuest> {
        Some(EMBEDDED_GUEST)
    }

    fn list_optional_features(&self) -> &'static [OptionalFeature] {
        &[NUMPY_FEATURE]
    }

    fn get_cell_runner(&self) -> Option<&'static CellRunner> {
        Some(&CELL_RUNNER)
    }

    fn format_host_function_preamble(&self, names: &[&str]) -> Option<String> {
        Some(format!(
            "__import__('_gradebox').host_functions.bind_functions({names:?})"
        ))
    }

    fn is_interpreted(&self) -> bool {
        true
    }

    fn claims_extension(&self, extension: &str) -> bool {
        extension == "py3"
    }

    fn is_generated_directory(&self, name: &str) -> bool {
        name == "__pycache__"
    }

    fn list_main_file_names(&self) -> &'static [&'static str] {
        &["__main__.py", "main.py"]
    }

    /// Selects the top-level file with a conventional name, or else the only one that no other
    /// file imports.
    fn select_main_file(
        &self,
        files: &[(String, Bytes)],
        mut indices: Vec<usize>,
    ) -> Option<usize> {
        indices.retain(|index| !files[*index].0.contains('/'));
        for name in self.list_main_file_names() {
            let has_name = |index: &&usize| files[**index].0.eq_ignore_ascii_case(name);
            if let Some(index) = indices.iter().find(has_name) {
                return Some(*index);
            }
        }
        let decode_source = |index: &usize| String::from_utf8_lossy(&files[*index].1);
        let sources = Vec::from_iter(indices.iter().map(decode_source));
        let imported_modules: HashSet<&str> = (sources.iter().flat_map(|source| source.lines()))
            .map(str::trim_start)
            .filter_map(|line| line.strip_prefix("import ").or(line.strip_prefix("from ")))
            .flat_map(|modules| modules.split(','))
            .filter_map(|module| module.split_whitespace().next())
            .chain(["__init__"])
            .collect();
        let get_stem = |index: usize| files[index].0.rsplit_once('.').map_or("", |it| it.0);
        indices.retain(|index| !imported_modules.contains(get_stem(*index)));
        (indices.len() == 1).then(|| indices[0])
    }

    fn detect_unsupported_dialect(
        &self,
        source: &[u8],
        failure_message: Option<&str>,
    ) -> Option<&'static str> {
        let first_line = String::from_utf8_lossy(source.split(|byte| *byte == b'\n').next()?);
        let is_python_2 = match failure_message {
            None => first_line.starts_with("#!") && first_line.contains("python2"),
            Some(message) => {
                !first_line.trim_ascii_end().ends_with("python3")
                    && PYTHON_2_ERRORS.iter().any(|error| message.contains(error))
            }
        };
        is_python_2.then_some("Python 2")
    }

    /// Returns the line of the traceback's innermost frame in `solution.py`.
    fn find_error_line(&self, stderr: &str) -> Option<u32> {
        stderr.lines().rev().find_map(|line| {
            let (_, frame) = line.split_once("File \"")?;
            let (_, rest) = frame.split_once("solution.py\", line ")?;
            rest.split(|it: char| !it.is_ascii_digit())
                .next()?
                .parse()
                .ok()
        })
    }
}

impl Executable for Script {
    fn create_command(&self, args: &[String], limits: Limits) -> GuestSpec {
        self.create_harness_command("run", args, limits)
    }

    fn create_trace_command(&self, args: &[String], limits: Limits) -> Option<GuestSpec> {
        Some(self.create_harness_command("trace", args, limits))
    }

    fn get_function_server(&self) -> Option<&dyn FunctionServer> {
        Some(self)
    }

    fn get_test_runner(&self) -> Option<&dyn TestRunner> {
        Some(self)
    }

    fn get_size_bytes(&self) -> usize {
        self.program.get_size_bytes() + self.bytecode.len()
    }

    fn has_uncaught_exception(&self, stderr: &[u8]) -> bool {
        memchr::memmem::find(stderr, b"Traceback (most recent call last):").is_some()
    }

    fn classify_exception(&self, stderr: &[u8]) -> Option<ExceptionKind> {
        let stderr = String::from_utf8_lossy(stderr);
        let exception = stderr.trim_end().lines().next_back()?.split(':').next()?;
        let is_one_of = |names: &str| names.split(' ').any(|name| name == exception);
        match is_one_of(PROGRAM_DEFECT_EXCEPTIONS) {
            true => Some(ExceptionKind::ProgramDefect),
            false => is_one_of(MALFORMED_INPUT_EXCEPTIONS).then_some(ExceptionKind::MalformedInput),
        }
    }
}
