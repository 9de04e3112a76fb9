//! The settings that a Kattis package adds to a problem and to each of its tests.

use bytes::Bytes;
use bytesize::ByteSize;

use super::debug_hash::impl_hash_from_debug;
use super::{DefaultValidator, Group, JurySubmission, LanguageId, Program, TimeLimitPolicy};

/// The settings of a problem that was read from a Kattis package.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct KattisSettings {
    /// The group `data`, which contains `sample` and `secret`.
    pub root: Group,
    /// Whether points are maximised or minimised. `None` in a pass-fail problem.
    pub objective: Option<Objective>,
    /// Whether a submission keeps its points when its verdict is not `accepted`.
    pub scores_failures: bool,
    /// The program that scores the groups with `Aggregation::Custom`.
    pub grader: Option<Program>,
    /// How the time limit is derived from `submissions`, if the package specifies none.
    pub timing: TimeLimitPolicy,
    /// The maximum size of a submission.
    pub code_limit: Option<ByteSize>,
    /// The languages that submissions may use.
    pub languages: Vec<LanguageId>,
    /// For each language, the files that are added to every submission, by relative path.
    pub included: Vec<(LanguageId, Vec<(String, Bytes)>)>,
    /// The jury's submissions.
    pub submissions: Vec<JurySubmission>,
    /// The reader's warnings, which affect no verdict.
    pub warnings: Vec<String>,
}

/// Whether a scoring problem's points are maximised or minimised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objective {
    /// More points are better.
    Max,
    /// Fewer points are better.
    Min,
}

/// The settings of one test of a Kattis package.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct TestSettings {
    /// The candidate's command-line arguments.
    pub args: Vec<String>,
    /// Files in the candidate's working directory, by relative path.
    pub files: Vec<(String, Bytes)>,
    /// Arguments that follow the checker's own.
    pub checker_args: Vec<String>,
    /// The comparison that applies if the problem has no checker.
    pub validator: DefaultValidator,
    /// The points of the test if it is accepted.
    pub points: TestPoints,
    /// The index of an earlier, identical test, whose result this one reuses.
    pub duplicate_of: Option<usize>,
}

/// The points of an accepted test.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TestPoints {
    /// These points, whatever a checker writes.
    Fixed(f64),
    /// The number in the checker's `score.txt`, or else this default. Having neither is a failure of
    /// the checker.
    Reported(Option<f64>),
    /// These points, unless the checker writes fewer in `score.txt` or a factor in
    /// `score_multiplier.txt`.
    UpTo(f64),
}

impl_hash_from_debug!(TestPoints);

impl Default for TestPoints {
    fn default() -> Self {
        Self::Fixed(1.0)
    }
}
