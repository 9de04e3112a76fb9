//! The stored record of a session.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::episode::{FormatVersion, Id, Time};

/// The contents of a session's file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredSession {
    /// The version of the record format.
    #[serde(default)]
    pub version: FormatVersion,
    /// The session's id.
    pub session_id: Id,
    /// The name that the user chose.
    #[serde(default)]
    pub name: String,
    /// The assistant that the session belongs to.
    pub assistant_id: Option<Id>,
    /// The messages of the conversation.
    #[serde(default)]
    pub messages: Vec<Value>,
    /// The number of tokens that the model has read.
    #[serde(default)]
    pub input_tokens: u64,
    /// The number of tokens that the model has written.
    #[serde(default)]
    pub output_tokens: u64,
    /// The time of creation.
    #[serde(default)]
    pub create_time: Time,
    /// The time of the last change.
    #[serde(default)]
    pub update_time: Time,
    /// The session's episodes. `None` before the first reset.
    pub episodes: Option<EpisodeSeries>,
}

impl StoredSession {
    /// Creates an empty session with the current time.
    pub fn new(session_id: Id) -> Self {
        let now = Time::now();
        Self {
            version: FormatVersion,
            session_id,
            name: String::new(),
            assistant_id: None,
            messages: Vec::new(),
            input_tokens: 0,
            output_tokens: 0,
            create_time: now,
            update_time: now,
            episodes: None,
        }
    }
}

/// A session's episodes, `SERIES-1` to `SERIES-COUNT`. Numbering them keeps the size of the
/// session's file, and so the cost of a reset, constant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EpisodeSeries {
    /// The prefix of the episode ids. It is unique, even among deleted sessions with the same id.
    pub series: Id,
    /// The number of episodes.
    pub count: u32,
    /// The scenario of the last episode.
    pub scenario: String,
}

impl EpisodeSeries {
    /// The maximum number of episodes in one session.
    pub const MAX_COUNT: u32 = 1_000_000;

    /// Returns the episode ids, oldest first.
    pub fn list_ids(&self) -> impl Iterator<Item = String> {
        (1..=self.count.min(Self::MAX_COUNT)).map(|number| format!("{}-{number}", self.series))
    }

    /// Returns the id of the last episode, to which steps are appended.
    pub fn format_current_id(&self) -> String {
        format!("{}-{}", self.series, self.count)
    }

    /// Splits the episode id `id` into its series and number.
    pub(super) fn split_id(id: &str) -> Option<(&str, u32)> {
        let (series, number) = id.rsplit_once('-')?;
        Some((series, number.parse().ok()?))
    }

    pub(super) fn contains(&self, id: &str) -> bool {
        Self::split_id(id)
            .is_some_and(|(series, number)| series == self.series.as_str() && number <= self.count)
    }
}
