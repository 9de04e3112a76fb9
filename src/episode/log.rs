//! The log of an episode, from which it can be resumed or replayed. Field names are part of the
//! stored format.

use std::{
    fmt,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Id, Owner, Progress, Setup, StepResult, Usage};

/// The metadata of an episode, which is stored in the first entry of its log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EpisodeStart {
    /// The id of the episode's session.
    pub session_id: Id,
    /// The owner of that session.
    pub owner: Owner,
    /// The parameters of the reset.
    pub setup: Setup,
    /// The id of the engine that ran the episode.
    pub engine: String,
    /// The settings that the host program needs to recreate the environment.
    pub settings: Value,
}

/// One line of a log. It contains everything that is needed to resume the episode.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LogEntry {
    /// The version of the format.
    pub version: FormatVersion,
    /// The time at which the entry was created.
    pub time: Time,
    /// The episode's metadata. Only the first entry has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<EpisodeStart>,
    /// The action, which is null in the first entry.
    pub action: Value,
    /// The environment's response.
    pub reply: StepResult,
    /// The environment's state after the action. It may contain data that the agent must not see.
    pub state: Value,
    /// The episode's counters after the action.
    pub progress: Progress,
    /// The episode's cumulative token counts.
    pub usage: Usage,
    /// The number of consecutive rejected actions that end with this one.
    #[serde(default, skip_serializing_if = "num_traits::Zero::is_zero")]
    pub rejection_count: u32,
}

/// The whole log of an episode.
#[derive(Clone, Debug, PartialEq)]
pub struct EpisodeLog {
    /// The episode's metadata.
    pub start: EpisodeStart,
    /// The entry of the reset.
    pub reset: LogEntry,
    /// One entry for each action.
    pub steps: Vec<LogEntry>,
}

impl EpisodeLog {
    /// Returns the latest entry.
    pub fn last_entry(&self) -> &LogEntry {
        self.steps.last().unwrap_or(&self.reset)
    }
}

/// The maximum nesting depth of a stored value. With its record, it stays within serde_json's 128.
pub const MAX_JSON_DEPTH: usize = 64;

/// The version of the stored format. Only the version that this build writes can be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub struct FormatVersion;

impl From<FormatVersion> for u32 {
    fn from(_: FormatVersion) -> Self {
        1
    }
}

impl TryFrom<u32> for FormatVersion {
    type Error = String;

    fn try_from(actual: u32) -> Result<Self, String> {
        match u32::from(Self) {
            expected if expected == actual => Ok(Self),
            expected => Err(format!(
                "the record has format version {actual}, and this gradebox reads {expected}"
            )),
        }
    }
}

/// A timestamp in seconds since the Unix epoch, with microsecond precision.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Time(pub f64);

impl Time {
    /// Returns the current time.
    pub fn now() -> Self {
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH);
        Self(since_epoch.unwrap_or_default().as_micros() as f64 / 1e6)
    }
}

/// Formats the time as RFC 3339, in UTC.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const END_OF_9999: u64 = 253_402_300_799;
        let since_epoch = Duration::from_secs((self.0 as u64).min(END_OF_9999));
        humantime::format_rfc3339_seconds(UNIX_EPOCH + since_epoch).fmt(f)
    }
}

/// Returns whether `value` is nested deeper than [`MAX_JSON_DEPTH`].
pub fn exceeds_max_depth(value: &Value) -> bool {
    fn exceeds_depth(value: &Value, max_depth: usize) -> bool {
        let exceeds_child_depth = |value| exceeds_depth(value, max_depth - 1);
        match value {
            Value::Array(items) => max_depth == 0 || items.iter().any(exceeds_child_depth),
            Value::Object(fields) => max_depth == 0 || fields.values().any(exceeds_child_depth),
            _ => false,
        }
    }
    exceeds_depth(value, MAX_JSON_DEPTH)
}
