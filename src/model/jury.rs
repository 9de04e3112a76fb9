//! Submissions that were read from a directory, and a package's expectations of its jury's.

use super::debug_hash::impl_hash_from_debug;
use super::{Grade, Program, Verdict, is_within};

/// A file or a directory that is submitted as one program.
#[derive(Clone, Debug, PartialEq, Hash)]
#[non_exhaustive]
pub struct Submission {
    /// The path relative to the directory of submissions.
    pub name: String,
    /// The program, or the reason it could not be loaded.
    pub program: Result<Program, SubmissionLoadError>,
}

/// The reason a submission could not be loaded as a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SubmissionLoadError {
    /// `unsupported` for an unknown language, `error` for a file that the host cannot read, and
    /// otherwise `compile_error`.
    pub verdict: Verdict,
    /// The cause.
    pub message: String,
}

/// One of a package's own submissions.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct JurySubmission {
    /// The submission. Its name starts with its directory, as in `accepted/quick.py`.
    pub submission: Submission,
    /// The conditions that its grade must satisfy. Empty for a directory of unknown meaning.
    pub expectations: Vec<Expectation>,
    /// The tests and groups on which its time is a lower bound for the time limit. The empty path
    /// means all tests.
    pub timed_paths: Vec<String>,
}

impl JurySubmission {
    /// Returns the time, in seconds, of the slowest accepted test of `grade` in `timed_paths`.
    pub fn get_required_time(&self, grade: &Grade) -> Option<f64> {
        let is_timed = |name: &String| self.timed_paths.iter().any(|path| is_within(name, path));
        let tests = grade.tests.iter();
        let timed = tests.filter(|test| test.name.as_ref().is_some_and(is_timed));
        let accepted = timed.filter(|test| test.verdict == Verdict::Accepted);
        accepted.map(|test| test.time).reduce(f64::max)
    }

    /// Returns the submission's directory, such as `accepted`.
    pub fn get_directory(&self) -> &str {
        self.submission.name.split('/').next().unwrap_or_default()
    }
}

/// A condition that the grade of a jury's submission must satisfy.
#[derive(Clone, Debug, PartialEq)]
pub enum Expectation {
    /// The overall verdict is one of these.
    Verdict(Vec<Verdict>),
    /// The submission earns some points, but not the maximum.
    Partial,
    /// A condition on individual tests.
    Tests(TestRule),
}

impl_hash_from_debug!(Expectation);

/// A rule of `submissions.yaml`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestRule {
    /// The tests and groups to which the rule applies. The empty path means all tests.
    pub paths: Vec<String>,
    /// Every test must have one of these verdicts.
    pub permitted: Option<Vec<Verdict>>,
    /// At least one test must have one of these verdicts.
    pub required: Option<Vec<Verdict>>,
    /// The inclusive range of each group's points.
    pub points: Option<(f64, f64)>,
    /// Text that the checker's message must contain for at least one test.
    pub message: Option<String>,
}
