//! The [`TestLinker`] trait, for a language whose test code is compiled together with the program.

use crate::model::{Fault, LanguageId, Limits, Problem, RunResult};
use crate::sandbox::{GuestSpec, Worker};

/// Builds one guest from a program and test code, so its tests have shared isolation.
pub trait TestLinker {
    /// Returns the language of the test code that it links.
    fn get_test_language(&self) -> LanguageId;

    /// Returns a run of the test `code` of `problem`. The guest's entry point must return only if
    /// the test has passed; a guest that exits in any other way fails.
    ///
    /// # Errors
    ///
    /// A [`Fault`] if the host fails. The inner `Err` is the result of a failed compilation.
    fn create_test_command(
        &self,
        worker: &Worker<'_>,
        problem: &Problem,
        code: &str,
        limits: Limits,
    ) -> Result<Result<GuestSpec, Box<RunResult>>, Fault>;

    /// Returns the message of the test's failed check, if that is what ended a run with `stderr`.
    fn find_failed_check(&self, stderr: &[u8]) -> Option<String>;
}
