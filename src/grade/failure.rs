//! Describes a failed run.

use crate::model::{FailureDetails, RunResult, text};

/// The maximum length of a line of guest output that becomes a message.
pub const MAX_MESSAGE_BYTES: usize = 200;

/// Returns the message and the stderr excerpt of the failed `run`.
pub fn describe_failure(run: &RunResult) -> FailureDetails {
    let stderr = text::truncate_middle(&run.stderr, 2 * text::MAX_EXCERPT_BYTES);
    let last_line = stderr.lines().rfind(|line| !line.trim().is_empty());
    let message = match (&run.unsupported, &run.message, run.exit_code) {
        (Some(feature), ..) => Some(format!("needs {feature}")),
        (_, Some(message), _) => Some(message.clone()),
        (.., Some(0)) => None,
        (.., status) => last_line
            .map(|line| text::truncate_end(line.as_bytes(), MAX_MESSAGE_BYTES))
            .or(status.map(|status| format!("exited with status {status}"))),
    };
    FailureDetails {
        message,
        stderr: (!stderr.is_empty()).then_some(stderr),
        ..FailureDetails::default()
    }
}
