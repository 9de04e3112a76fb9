//! The verdict of a test, a group or a sample.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{RunResult, Termination};

/// The outcome of a test, a group of tests or a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The candidate passed.
    Accepted,
    /// The candidate finished with an incorrect answer.
    WrongAnswer,
    /// The candidate crashed or exited with a non-zero status.
    RuntimeError,
    /// The candidate exceeded the time limit.
    TimeLimit,
    /// The candidate exceeded the memory limit.
    MemoryLimit,
    /// The candidate exceeded the output limit.
    OutputLimit,
    /// The candidate did not compile.
    CompileError,
    /// The test was not run.
    Skipped,
    /// The candidate needs a feature of native execution that the sandbox does not provide.
    Unsupported,
    /// The host, the checker or the problem failed. This implies nothing about the candidate.
    Error,
}

impl Verdict {
    /// Every verdict, in declaration order.
    pub const ALL: [Self; 10] = [
        Self::Accepted,
        Self::WrongAnswer,
        Self::RuntimeError,
        Self::TimeLimit,
        Self::MemoryLimit,
        Self::OutputLimit,
        Self::CompileError,
        Self::Skipped,
        Self::Unsupported,
        Self::Error,
    ];

    /// Returns the verdict for the termination of `run`, or `None` if `run` succeeded.
    pub fn from_failed_run(run: &RunResult) -> Option<Self> {
        Some(match run.termination {
            _ if run.succeeded() => return None,
            _ if run.unsupported.is_some() => Self::Unsupported,
            Termination::Exited | Termination::Trapped => Self::RuntimeError,
            Termination::TimeLimit => Self::TimeLimit,
            Termination::MemoryLimit => Self::MemoryLimit,
            Termination::OutputLimit => Self::OutputLimit,
            Termination::CompileError => Self::CompileError,
        })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
