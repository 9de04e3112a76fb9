//! The inputs that every kind of test needs.

use std::time::Duration;

use super::checker::CheckerSet;
use crate::language::Executable;
use crate::model::{Comparison, GradeOptions, Limits, Problem, PublishedRules};
use crate::sandbox::Worker;

/// Everything that determines a test's result, except the test itself.
pub struct TestContext<'a> {
    pub worker: &'a Worker<'a>,
    pub problem: &'a Problem,
    pub candidate: &'a dyn Executable,
    pub checkers: &'a CheckerSet<'a>,
    pub options: &'a GradeOptions,
    pub comparison: Comparison,
    /// The data set's upstream rules, if they replace `comparison`.
    pub published: Option<PublishedRules>,
    pub limits: Limits,
    /// The remainder of the sample's total time limit.
    pub remaining_time: Duration,
    /// Whether a failure would be the sample's first, which gets details and a trace.
    pub includes_details: bool,
}
