//! Error responses: an HTTP status and the body `{"detail": "..."}`.

use std::{fmt::Display, time::Duration};

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    episode::EpisodeError,
    interpreter::{FileError, InterpreterError},
    model::{Fault, OptionError, text},
    store::StoreError,
};

/// The cause of a rejected or failed request.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ApiError {
    #[serde(skip)]
    pub status: StatusCode,
    /// A description of the cause.
    pub detail: String,
    #[serde(skip)]
    pub retry_after_seconds: Option<u64>,
}

impl ApiError {
    /// Creates an error with `status` and the message `detail`, truncated to a bounded length.
    pub fn new(status: StatusCode, detail: impl Display) -> Self {
        let detail = text::truncate_middle(detail.to_string().as_bytes(), text::MAX_EXCERPT_BYTES);
        let retry_after_seconds = (status == StatusCode::SERVICE_UNAVAILABLE).then_some(1);
        Self {
            status,
            detail,
            retry_after_seconds,
        }
    }

    /// Sets the `Retry-After` header to `delay`, rounded up to whole seconds.
    pub fn with_retry_after(self, delay: Duration) -> Self {
        let retry_after_seconds = Some(delay.as_secs_f64().ceil() as u64);
        Self {
            retry_after_seconds,
            ..self
        }
    }

    /// Prefixes the message with `path`, the request field that caused the error.
    pub fn with_prefix(self, path: impl Display) -> Self {
        let detail = format!("{path}: {}", self.detail);
        Self { detail, ..self }
    }

    /// Creates a 408 for a `subject`, such as a body, that took longer than `timeout` to arrive.
    pub fn client_timeout(subject: &str, timeout: Duration) -> Self {
        let timeout = humantime::format_duration(timeout);
        let detail =
            format!("{subject} did not arrive within {timeout}: --client-timeout raises the limit");
        Self::new(StatusCode::REQUEST_TIMEOUT, detail)
    }

    /// Creates a 422 for an invalid field, id or parameter.
    pub fn invalid(detail: impl Display) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    /// Creates a 409 for a request that conflicts with the session's state.
    pub fn conflict(detail: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }

    /// Creates a 503 for an exhausted resource, which `cause` names.
    pub fn busy(cause: impl Display) -> Self {
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            format!("The server is busy: {cause}. Try again shortly"),
        )
    }

    /// Creates a 500. `cause` is logged and not sent, because it may quote an environment's state.
    /// The cause of a grading error must pass through [`redact_grading_error`] first.
    pub fn internal(cause: impl Display) -> Self {
        tracing::error!(cause = %text::escape_control_chars(&cause.to_string()), "a request failed");
        let detail = "The server or the environment failed, and nothing has changed. The server's \
                      log has the cause.";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, detail)
    }
}

/// Returns the `cause` of a grading error without the part that may quote a test.
///
/// It keeps the leading `could not ...` clauses, which name the host's operations. What follows
/// them may come from a checker, test code or a reference solution.
pub fn redact_grading_error(cause: &str) -> String {
    let mut clauses: Vec<&str> = cause.split(": ").collect();
    clauses.pop();
    let host_clause_count = clauses
        .iter()
        .take_while(|clause| clause.starts_with("could not "))
        .count();
    clauses.truncate(host_clause_count);
    clauses
        .push("details omitted, since they may quote a hidden test; `gradebox grade` shows them");
    clauses.join(": ")
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        let headers = response.headers_mut();
        if let Some(seconds) = self.retry_after_seconds {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl From<Fault> for ApiError {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Busy | Fault::Cancelled => Self::busy(fault),
            Fault::Invalid(reason) => Self::invalid(reason),
            Fault::Host(cause) => Self::internal(cause),
        }
    }
}

impl From<OptionError> for ApiError {
    fn from(error: OptionError) -> Self {
        Self::invalid(error)
    }
}

impl From<EpisodeError> for ApiError {
    fn from(error: EpisodeError) -> Self {
        match error {
            EpisodeError::Rejected(reason) => Self::invalid(reason),
            EpisodeError::Fault(fault) => fault.into(),
        }
    }
}

impl From<InterpreterError> for ApiError {
    fn from(error: InterpreterError) -> Self {
        let status = match error {
            InterpreterError::File(FileError::NotFound(_)) => StatusCode::NOT_FOUND,
            InterpreterError::File(FileError::TooLarge { .. })
            | InterpreterError::StateTooLarge { .. } => StatusCode::PAYLOAD_TOO_LARGE,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self::new(status, error)
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        use StoreError::*;
        let status = match &error {
            SessionNotFound(_)
            | EpisodeNotFound(_)
            | InterpreterNotFound(_)
            | OutcomeNotFound(_)
            | AssistantNotOwned(_) => StatusCode::NOT_FOUND,
            NoEpisode(_) | SessionClash(..) => StatusCode::CONFLICT,
            TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            QuotaExceeded { .. } => return Self::new(StatusCode::INSUFFICIENT_STORAGE, error),
            Io { .. } | Locked | ReadOnly => StatusCode::SERVICE_UNAVAILABLE,
            Damaged { .. } | SessionDelete { .. } => StatusCode::INTERNAL_SERVER_ERROR,
        };
        if status.is_server_error() {
            tracing::error!(cause = %text::escape_control_chars(&error.to_string()), "the store failed");
        }
        match error {
            // The parser's message may quote the file, which contains an environment's state.
            Damaged { file, .. } => Self::new(status, format!("{file} is damaged")),
            other => Self::new(status, other),
        }
    }
}
