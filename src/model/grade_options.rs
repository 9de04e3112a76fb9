//! The options with which a sample is graded.

use serde::{Deserialize, Serialize};

use super::{
    CheckerConfig, CompareOverrides, Isolation, LimitOverrides, RelativeTime, Test, TestGroup,
};

/// When a sample's remaining tests are skipped. Tests that affect a Kattis package's score always
/// run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopPolicy {
    /// After the first test that fails.
    #[default]
    AtFailure,
    /// After the first test that times out.
    AtTimeout,
    /// Only when the sample's total time limit is exhausted.
    Never,
}

/// The options of one grading. A value that is set here overrides the problem's own.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct GradeOptions {
    /// The limits of each test.
    pub limits: LimitOverrides,
    /// A time limit relative to the reference solution's time. `limits.time_limit` then caps it.
    pub relative_time: Option<RelativeTime>,
    /// Whether `Problem::stated_limits` applies.
    pub stated_limits: bool,
    /// How outputs are compared.
    pub comparison: CompareOverrides,
    /// Checkers or an interactor that replace the problem's own.
    #[serde(skip_deserializing, skip_serializing_if = "CheckerConfig::is_empty")]
    pub checking: CheckerConfig,
    /// When the remaining tests are skipped.
    pub stop: StopPolicy,
    /// The groups of tests to run. Empty means all.
    pub tests: Vec<TestGroup>,
    /// The seed of the candidate's random bytes.
    pub seed: u64,
    /// Whether the first failing test is traced.
    pub trace: bool,
    /// The isolation mode of test code, which replaces the one that the problem selects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
}

impl GradeOptions {
    /// Returns whether `test` is in one of the selected groups.
    pub(crate) fn is_selected(&self, test: &Test) -> bool {
        self.tests.is_empty() || self.tests.contains(&test.group)
    }
}
