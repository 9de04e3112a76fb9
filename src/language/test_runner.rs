//! The [`TestRunner`] trait, through which a problem's test code is run against a program.

use std::sync::Arc;

use bytes::Bytes;
use serde::Deserialize;

use crate::model::{Fault, Isolation, LanguageId, Limits, Problem, RunResult, Test};
use crate::sandbox::{GuestSpec, Worker};

/// Runs test code on an executable. The guest that runs the test code sends its outcomes through
/// the host function `gradebox.report`, as the records of `grade::function::report`.
pub trait TestRunner {
    /// Returns the language of the test code that it runs.
    fn get_test_language(&self) -> LanguageId;

    /// Compiles the `code` of a `test` of `problem`, and selects its isolation mode unless `isolation`
    /// forces one. The plan must not depend on the program, and should be cached.
    ///
    /// # Errors
    ///
    /// A [`Fault`] if the host fails. Test code that cannot grade any program is the inner `Err`.
    fn get_plan(
        &self,
        worker: &Worker<'_>,
        problem: &Problem,
        test: &Test,
        code: &str,
        isolation: Option<Isolation>,
    ) -> Result<Arc<Result<TestPlan, PlanError>>, Fault>;

    /// Returns the guest that runs the program, and under separate isolation the guest that runs
    /// the test code. The caller connects them, and sets their seeds and the runner's limits.
    ///
    /// # Errors
    ///
    /// A [`Fault`] if a guest cannot be loaded.
    fn create_guests(
        &self,
        worker: &Worker<'_>,
        problem: &Problem,
        plan: &TestPlan,
        settings: RunnerSettings,
    ) -> Result<(GuestSpec, Option<GuestSpec>), Fault>;
}

/// A compiled test, which all samples of a problem share.
#[derive(Deserialize)]
pub struct TestPlan {
    pub isolation: Isolation,
    /// Whether a test framework collects tests from it. Each then has its own result and limit.
    #[serde(default)]
    pub is_collected: bool,
    /// Whether the test code needs the guest that has the language's optional feature.
    #[serde(default)]
    pub needs_optional_feature: bool,
    /// A module that the test imports, and that can only be the candidate.
    pub inferred_module: Option<String>,
    /// If `separate` is forced: the reason that mode cannot run the test.
    pub shared_state: Option<String>,
    /// If `separate` is forced: the reason a correct candidate may fail the test.
    pub object_use: Option<String>,
    /// The compiled test, which only the runner's guest reads.
    #[serde(skip)]
    pub contents: Bytes,
}

/// The reason test code has no plan.
pub enum PlanError {
    /// The compiler rejected the test code, with this message.
    Rejected(String),
    /// The compiler itself failed on the test code.
    Crashed(Box<RunResult>),
}

/// The settings of one run of a test plan.
#[derive(Clone, Copy)]
pub struct RunnerSettings {
    /// The candidate's limits.
    pub limits: Limits,
    /// The index of the first collected test to run.
    pub first_index: usize,
    /// Whether to report the details of the first failure.
    pub includes_details: bool,
    pub stops_at_failure: bool,
    /// Whether to trace the candidate. It is true only if the executable has a trace command.
    pub is_traced: bool,
}
