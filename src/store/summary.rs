//! The index's row for a session.

use serde::Serialize;

use super::{EpisodeSeries, OrderBy, RecordKey, StoredSession, index::Row};
use crate::episode::{Id, Owner, Progress, Time, Usage};

/// A session's fields in a listing, including the progress from its log.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct SessionSummary {
    /// The session's id.
    pub session_id: Id,
    /// The session's owner.
    #[serde(skip)]
    pub owner: Owner,
    /// The name that the user chose.
    pub name: String,
    /// The assistant that the session belongs to.
    pub assistant_id: Option<Id>,
    /// The token counts of all episodes.
    #[serde(flatten)]
    pub usage: Usage,
    /// The time of creation.
    pub create_time: Time,
    /// The time of the last reset or step.
    pub update_time: Time,
    /// The number of episodes.
    pub episode_count: u32,
    /// The id of the current episode.
    pub episode_id: Option<String>,
    /// The scenario of the current episode.
    pub scenario: Option<String>,
    /// The progress of the current episode.
    #[serde(flatten)]
    pub progress: Progress,
    /// The token counts of the episodes before the current one.
    #[serde(skip)]
    previous_episodes_usage: Usage,
}

impl SessionSummary {
    pub(super) fn new(key: &RecordKey, session: &StoredSession) -> Self {
        let episodes = session.episodes.as_ref();
        let usage = Usage {
            input_tokens: session.input_tokens,
            output_tokens: session.output_tokens,
        };
        Self {
            session_id: key.id.clone(),
            owner: key.owner.clone(),
            name: session.name.clone(),
            assistant_id: session.assistant_id.clone(),
            usage,
            create_time: session.create_time,
            update_time: session.update_time,
            episode_count: episodes.map_or(0, |episodes| episodes.count),
            episode_id: episodes.map(EpisodeSeries::format_current_id),
            scenario: episodes.map(|episodes| episodes.scenario.clone()),
            progress: Progress::default(),
            previous_episodes_usage: usage,
        }
    }

    pub(super) fn update_from_log(&mut self, time: Time, progress: Progress, usage: Usage) {
        self.update_time = time;
        self.progress = progress;
        self.usage = self.previous_episodes_usage.saturating_add(usage);
    }
}

impl Row for SessionSummary {
    fn id(&self) -> &Id {
        &self.session_id
    }

    fn owner(&self) -> &Owner {
        &self.owner
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn assistant_id(&self) -> Option<&Id> {
        self.assistant_id.as_ref()
    }

    fn get_time(&self, order_by: OrderBy) -> Time {
        match order_by {
            OrderBy::CreateTime => self.create_time,
            OrderBy::UpdateTime => self.update_time,
        }
    }
}
