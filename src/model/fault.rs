//! Failures that are not the program's.

/// The reason a job has no result. It implies nothing about the program.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The caller cancelled the job.
    #[error("the work was cancelled")]
    Cancelled,
    /// The queue is full. The same call may succeed later.
    #[error("the queue is full")]
    Busy,
    /// The request or its problem is invalid, so a retry fails too.
    #[error("{0}")]
    Invalid(String),
    /// The host failed: the system refused memory or a thread, or gradebox has a bug.
    #[error("{0}")]
    Host(String),
}

impl Fault {
    /// Returns a [`Fault::Host`] for the failed `operation`, with the whole error chain of `cause`.
    pub(crate) fn from_host_error(operation: &str, cause: impl std::fmt::Display) -> Self {
        Self::Host(format!("could not {operation}: {cause:#}"))
    }

    /// Returns a [`Fault::Invalid`] with the message of `error`.
    pub(crate) fn from_invalid(error: impl std::error::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}
