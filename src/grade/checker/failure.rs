//! The ways in which a checker, an interactor or a grader ends without a verdict.

use crate::grade::failure::describe_failure;
use crate::language::{ExceptionKind, Executable};
use crate::model::{RunResult, Termination};

/// A failed run of one of the problem's own programs. Messages show it after the program's name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RunFailure {
    #[error("failed ({0})")]
    Crashed(String),
    #[error("{0}")]
    ExceededLimit(String),
}

impl RunFailure {
    pub fn from_run(run: &RunResult) -> Self {
        let message = describe_failure(run).message.unwrap_or_default();
        match run.termination {
            Termination::Exited | Termination::Trapped => Self::Crashed(message),
            _ => Self::ExceededLimit(message),
        }
    }
}

/// The reason a checker or an interactor gave no verdict. Messages show it after its name.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CheckerFailure {
    #[error("{0}")]
    Run(RunFailure, FailureKind),
    #[error("gave partial points")]
    PartialPoints,
    #[error("exited with status 0, where Kattis's protocol has 42 and 43")]
    ZeroExitCode,
    #[error("printed no score")]
    MissingPrintedScore,
    #[error("wrote {text:?} in {file}, which is not a number")]
    InvalidScore { text: String, file: &'static str },
    #[error("wrote {text} in {file}, outside {min} to {max}")]
    ScoreOutOfRange {
        text: String,
        file: &'static str,
        min: f64,
        max: f64,
    },
    #[error("wrote no score.txt, which an unbounded group needs")]
    MissingScore,
    #[error("wrote both score.txt and score_multiplier.txt")]
    ConflictingScores,
}

/// The class of a [`CheckerFailure`], which indicates whether the candidate can have caused it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The checker needs a feature that the sandbox does not provide.
    Unsupported,
    /// It violated its protocol, or used a name or a file that does not exist.
    Defect,
    /// It raised an exception that is typical of malformed input.
    Parse,
    /// It exceeded its time limit.
    Timeout,
    /// It crashed in another way.
    Crash,
}

impl CheckerFailure {
    /// Classifies the failed `run` of `checker`.
    pub fn from_run(run: &RunResult, checker: &dyn Executable) -> Self {
        let kind = match run.termination {
            Termination::Exited if run.unsupported.is_some() => FailureKind::Unsupported,
            Termination::TimeLimit => FailureKind::Timeout,
            _ => match checker.classify_exception(&run.stderr) {
                Some(ExceptionKind::ProgramDefect) => FailureKind::Defect,
                Some(ExceptionKind::MalformedInput) => FailureKind::Parse,
                None => FailureKind::Crash,
            },
        };
        Self::Run(RunFailure::from_run(run), kind)
    }

    pub fn get_kind(&self) -> FailureKind {
        match self {
            Self::Run(_, kind) => *kind,
            _ => FailureKind::Defect,
        }
    }
}
