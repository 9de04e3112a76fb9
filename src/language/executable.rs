//! The [`Executable`] trait, and its implementation for a WASI command module.

use std::sync::Arc;

use super::function_server::FunctionServer;
use super::test_linker::TestLinker;
use super::test_runner::TestRunner;
use crate::model::{Fault, Limits, RunResult, Termination};
use crate::sandbox::{FuelRate, Guest, GuestSpec, Worker};

/// A compiled program, which can be run any number of times.
pub trait Executable: Send + Sync {
    /// Returns a run of the whole program with `args`, under `limits` and with no input.
    fn create_command(&self, args: &[String], limits: Limits) -> GuestSpec;

    /// As [`Executable::create_command`], for a run that writes to the devices of
    /// [`trace`](super::trace). Returns `None` if the language cannot be traced.
    fn create_trace_command(&self, _args: &[String], _limits: Limits) -> Option<GuestSpec> {
        None
    }

    /// Returns what runs args/expected tests on it, or `None` if the language has none.
    fn get_function_server(&self) -> Option<&dyn FunctionServer> {
        None
    }

    /// Returns what runs test code on it, or `None` if the language has none.
    fn get_test_runner(&self) -> Option<&dyn TestRunner> {
        None
    }

    /// Returns what compiles test code with it, if the language has that instead of a test runner.
    fn get_test_linker(&self) -> Option<&dyn TestLinker> {
        None
    }

    /// Returns the host memory that it occupies, in bytes, which is its weight in the cache.
    fn get_size_bytes(&self) -> usize;

    /// Whether `stderr` shows that an uncaught exception ended the program.
    fn has_uncaught_exception(&self, _stderr: &[u8]) -> bool {
        false
    }

    /// Returns the kind of the exception that ends `stderr`, if its type implies one.
    fn classify_exception(&self, _stderr: &[u8]) -> Option<ExceptionKind> {
        None
    }
}

/// The usual cause of an exception type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExceptionKind {
    /// The program could not parse its input.
    MalformedInput,
    /// The program refers to a name, a module or a file that does not exist.
    ProgramDefect,
}

/// An executable, or the result that a program gets when it does not compile.
pub type CompileResult = Result<Arc<dyn Executable>, Box<RunResult>>;

/// Returns the result of a program that the compiler rejected with `diagnostics`.
pub fn create_compile_error(diagnostics: impl Into<Vec<u8>>) -> Box<RunResult> {
    Box::new(RunResult {
        stderr: diagnostics.into(),
        ..RunResult::from_termination(Termination::CompileError)
    })
}

/// A WASI preview-1 command module in machine code.
pub struct WasiCommand {
    guest: Guest,
    /// The module's first argument.
    name: String,
}

impl WasiCommand {
    /// The fuel rate of code that is compiled to WebAssembly ahead of time.
    pub const FUEL_RATE: FuelRate = FuelRate {
        fuel_per_microsecond: 45_000,
    };

    /// Compiles the untrusted `module`, in the binary or the text format, to machine code.
    ///
    /// # Errors
    ///
    /// A [`Fault`] if the host fails. An invalid module is the inner `Err`.
    pub fn compile(worker: &Worker<'_>, name: &str, module: &[u8]) -> Result<CompileResult, Fault> {
        let compiled = worker.compile_command(name, module, Self::FUEL_RATE, 0)?;
        let name = name.to_owned();
        Ok(compiled.map(|guest| Arc::new(Self { guest, name }) as _))
    }
}

impl Executable for WasiCommand {
    fn create_command(&self, args: &[String], limits: Limits) -> GuestSpec {
        let args = [&self.name].into_iter().chain(args).cloned().collect();
        GuestSpec::new(self.guest.clone(), args, limits)
    }

    fn get_size_bytes(&self) -> usize {
        self.guest.get_private_bytes()
    }
}
