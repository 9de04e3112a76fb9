//! Exit statuses, and the errors that end a command.

use std::fmt::Display;

use crate::dataset;
use crate::episode::EpisodeError;
use crate::model::{Fault, OptionError, Verdict};
use crate::store::StoreError;

/// The description of the exit statuses in `--help`.
pub const EXIT_STATUS_HELP: &str = "Exit status:
  0  success (for run and test, the program also passed)
  1  the program failed
  2  invalid usage or input
  3  an error of gradebox or the host, or an `error` verdict";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Success = 0,
    ProgramFailed = 1,
    BadInput = 2,
    Fault = 3,
    Interrupted = 130,
    Terminated = 143,
}

impl From<Verdict> for ExitStatus {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Accepted => Self::Success,
            Verdict::Error => Self::Fault,
            _ => Self::ProgramFailed,
        }
    }
}

/// An error that ends a command, with the exit status that it causes.
#[derive(Debug)]
pub struct CliError {
    pub exit_status: ExitStatus,
    pub message: String,
}

/// The result of a command, or of one of its steps.
pub type CliResult<T = ExitStatus> = Result<T, CliError>;

impl CliError {
    /// Creates an error in the user's arguments or input files.
    pub fn invalid_input(message: impl Display) -> Self {
        Self {
            exit_status: ExitStatus::BadInput,
            message: message.to_string(),
        }
    }

    /// Creates an input error about `source`, which is a path, a flag or an environment variable.
    pub fn from_source(source: impl Display, reason: impl Display) -> Self {
        Self::invalid_input(format_args!("{source}: {reason}"))
    }

    /// Creates an error of gradebox or of the host.
    pub fn internal(message: impl Display) -> Self {
        Self {
            exit_status: ExitStatus::Fault,
            message: message.to_string(),
        }
    }
}

impl From<Fault> for CliError {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Invalid(_) => Self::invalid_input(fault),
            _ => Self::internal(fault),
        }
    }
}

impl From<dataset::Error> for CliError {
    fn from(error: dataset::Error) -> Self {
        if error.is_host_error() {
            Self::internal(error)
        } else {
            Self::invalid_input(error)
        }
    }
}

impl From<OptionError> for CliError {
    fn from(error: OptionError) -> Self {
        let flag = error.name.replace('_', "-");
        Self::invalid_input(format_args!("--{flag}: {}", error.get_reason()))
    }
}

impl From<EpisodeError> for CliError {
    fn from(error: EpisodeError) -> Self {
        match error {
            EpisodeError::Rejected(reason) => Self::invalid_input(reason),
            EpisodeError::Fault(fault) => fault.into(),
        }
    }
}

impl From<StoreError> for CliError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Io { .. } | StoreError::SessionDelete { .. } => Self::internal(error),
            _ => Self::invalid_input(error),
        }
    }
}
