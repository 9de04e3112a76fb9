//! Creates, loads, lists and deletes sessions and their episodes.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    EpisodeSeries, Id, ListQuery, Page, RecordKey, SessionSummary, Store, StoreError,
    StoredSession, accounts::round_to_blocks, log::LogFile, record::encode_record,
    session_directory::unlink_session,
};
use crate::episode::{EpisodeLog, LogEntry};

/// The user-defined metadata of a session. A field that is `None` keeps its stored value.
#[derive(Clone, Debug, Default)]
pub struct SessionLabels {
    /// The session's name.
    pub name: Option<String>,
    /// The session's assistant, which must have the same owner.
    pub assistant_id: Option<Id>,
}

/// A complete session, including the current episode from its log.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Session {
    /// The fields that a listing shows.
    #[serde(flatten)]
    pub summary: SessionSummary,
    /// The current episode's observations (`user`) and actions (`assistant`), as `{role, content}`.
    pub messages: Vec<Value>,
    /// The episode ids, oldest first.
    pub episodes: Vec<String>,
}

impl Store {
    /// Creates the session `key` with no episode, or updates its `labels` if it exists.
    ///
    /// # Errors
    ///
    /// [`StoreError::AssistantNotOwned`], [`StoreError::Damaged`], [`StoreError::ReadOnly`],
    /// [`StoreError::QuotaExceeded`] or [`StoreError::Io`].
    pub fn save_session(&self, key: &RecordKey, labels: SessionLabels) -> Result<(), StoreError> {
        let session = self.load_with_labels(key, labels)?;
        self.write_session(key, &session, None)
    }

    /// Starts an episode whose first log entry is `reset`, and returns its id. Creates the session
    /// `key` if it does not exist, and applies `labels` to it.
    ///
    /// # Errors
    ///
    /// Those of [`Store::save_session`], or [`StoreError::TooLarge`].
    pub fn start_episode(
        &self,
        key: &RecordKey,
        labels: SessionLabels,
        reset: &LogEntry,
    ) -> Result<String, StoreError> {
        self.import_episode(key, labels, reset, &[])
    }

    /// As [`Store::start_episode`], for an episode that already has `steps`. It is atomic.
    pub(crate) fn import_episode(
        &self,
        key: &RecordKey,
        labels: SessionLabels,
        reset: &LogEntry,
        steps: &[LogEntry],
    ) -> Result<String, StoreError> {
        let mut session = self.load_with_labels(key, labels)?;
        let (series, count) = match session.episodes.take() {
            Some(episodes) => (episodes.series, episodes.count),
            None => (Id::random(), 0),
        };
        if count >= EpisodeSeries::MAX_COUNT {
            let message = format!(
                "the session has the maximum of {} episodes: start another session",
                EpisodeSeries::MAX_COUNT
            );
            return Err(StoreError::TooLarge(message));
        }
        if let Some(summary) = self.session_index.get(key) {
            session.input_tokens = summary.usage.input_tokens;
            session.output_tokens = summary.usage.output_tokens;
        } else {
            session.create_time = reset.time;
        }
        let scenario = reset
            .start
            .as_ref()
            .map(|start| start.setup.scenario.clone());
        let episodes = session.episodes.insert(EpisodeSeries {
            series,
            count: count + 1,
            scenario: scenario.unwrap_or_default(),
        });
        let id = episodes.format_current_id();
        session.update_time = reset.time;
        let _start_guard = self.episode_start_lock.read();
        let mut lines = reset.encode_line()?;
        for step in steps {
            lines.extend(step.encode_line()?);
        }
        let new_log = (self.get_log(&id), lines);
        self.write_session(key, &session, Some(new_log))
            .map(|()| id)
    }

    /// Appends `step` to the log of the current episode of the session `key`.
    ///
    /// # Errors
    ///
    /// [`StoreError::SessionNotFound`], [`StoreError::NoEpisode`], [`StoreError::ReadOnly`],
    /// [`StoreError::TooLarge`], [`StoreError::QuotaExceeded`] or [`StoreError::Io`].
    pub fn append_step(&self, key: &RecordKey, step: &LogEntry) -> Result<(), StoreError> {
        self.check_writable()?;
        let mut summary = self.get_session_summary(key)?;
        let reserve = |old_bytes, new_bytes| self.reserve_bytes(&key.owner, old_bytes, new_bytes);
        self.get_current_log(&summary)?
            .append_entry(step, reserve)?;
        summary.update_from_log(step.time, step.progress, step.usage);
        self.update_summary(summary);
        Ok(())
    }

    /// Reads only the last log entry of the current episode of the session that `summary`
    /// describes.
    ///
    /// # Errors
    ///
    /// [`StoreError::NoEpisode`], [`StoreError::Damaged`] or [`StoreError::Io`].
    pub fn read_last_entry(&self, summary: &SessionSummary) -> Result<LogEntry, StoreError> {
        self.get_current_log(summary)?.read_last_entry()
    }

    /// As [`Store::get_session_summary`], but never reads a file.
    pub(crate) fn find_session_summary(&self, key: &RecordKey) -> Option<SessionSummary> {
        self.session_index.get(key)
    }

    /// Returns the summary of the session `key` from the index.
    ///
    /// # Errors
    ///
    /// [`StoreError::SessionNotFound`], or the error that kept the session out of the index.
    pub fn get_session_summary(&self, key: &RecordKey) -> Result<SessionSummary, StoreError> {
        self.session_index.get(key).ok_or_else(|| {
            let not_found = StoreError::SessionNotFound(key.id.clone());
            self.read_session(key).err().unwrap_or(not_found)
        })
    }

    /// Reads the session `key` and its current episode from disk.
    ///
    /// # Errors
    ///
    /// [`StoreError::SessionNotFound`], [`StoreError::Damaged`] or [`StoreError::Io`].
    pub fn load_session(&self, key: &RecordKey) -> Result<Session, StoreError> {
        let not_found = || StoreError::SessionNotFound(key.id.clone());
        let mut session = self.read_session(key)?.ok_or_else(not_found)?;
        let mut summary = SessionSummary::new(key, &session);
        if let Some(id) = &summary.episode_id {
            let file = self.get_log(id);
            let Some(log) = file.read_entries()? else {
                self.read_session(key)?.ok_or_else(not_found)?;
                return Err(file.to_damage_error("the file is missing"));
            };
            let last_entry = log.last_entry();
            summary.update_from_log(last_entry.time, last_entry.progress, last_entry.usage);
            let create_message =
                |role: &str, content: Value| json!({"role": role, "content": content});
            session
                .messages
                .push(create_message("user", log.reset.reply.observation));
            for step in log.steps {
                session
                    .messages
                    .push(create_message("assistant", step.action));
                session
                    .messages
                    .push(create_message("user", step.reply.observation));
            }
        }
        let episodes = session
            .episodes
            .iter()
            .flat_map(EpisodeSeries::list_ids)
            .collect();
        Ok(Session {
            summary,
            messages: session.messages,
            episodes,
        })
    }

    /// Returns the page of sessions that `query` selects.
    pub fn list_sessions(&self, query: &ListQuery) -> Page<SessionSummary> {
        self.session_index.list_page(query)
    }

    /// Returns the number of sessions of all owners.
    pub fn session_count(&self) -> usize {
        self.session_index.len()
    }

    /// Deletes the session `key` and then its episodes, and returns whether it existed.
    ///
    /// # Errors
    ///
    /// [`StoreError::ReadOnly`] or [`StoreError::SessionDelete`].
    pub fn delete_session(&self, key: &RecordKey) -> Result<bool, StoreError> {
        self.check_writable()?;
        let session = self.read_session(key).ok().flatten();
        let mut freed_bytes = round_to_blocks(self.sessions.get_size(&key.format_file_name()));
        let was_deleted = unlink_session(&self.sessions, &key.id, &key.format_file_name())?;
        self.session_index.remove(key);
        let episodes = session.and_then(|session| session.episodes);
        for id in episodes.iter().flat_map(EpisodeSeries::list_ids) {
            // The session is already deleted, and `delete_orphan_logs` removes any log that
            // remains.
            let log = self.get_log(&id);
            freed_bytes += round_to_blocks(log.get_size());
            let _ = log.unlink_file();
        }
        self.accounts.release_bytes(&key.owner, freed_bytes);
        Ok(was_deleted)
    }

    /// Reads the log of the episode `id`, whatever its owner.
    ///
    /// # Errors
    ///
    /// [`StoreError::EpisodeNotFound`], [`StoreError::Damaged`] or [`StoreError::Io`].
    pub fn load_episode(&self, id: &Id) -> Result<EpisodeLog, StoreError> {
        let log = self.get_log(id.as_str()).read_entries()?;
        log.filter(|log| !self.is_orphan(id.as_str(), log))
            .ok_or_else(|| StoreError::EpisodeNotFound(id.to_string()))
    }

    /// Deletes the logs that a crash left without a session, and returns their number.
    ///
    /// # Errors
    ///
    /// [`StoreError::ReadOnly`] or [`StoreError::Io`].
    pub fn delete_orphan_logs(&self) -> Result<usize, StoreError> {
        self.check_writable()?;
        let series = |id: &str| Some(EpisodeSeries::split_id(id)?.0.to_owned());
        let live_series: HashSet<_> = self
            .session_index
            .filter_map_rows(|row| series(row.episode_id.as_ref()?));
        let mut deleted_count = 0;
        for name in self.episodes.list_files()? {
            let Some(id) = name.strip_suffix(LogFile::EXTENSION) else {
                continue;
            };
            if EpisodeSeries::split_id(id).is_some_and(|(series, _)| !live_series.contains(series))
                && let Ok(Some(log)) = self.get_log(id).read_entries()
                && let _start_guard = self.episode_start_lock.write()
                && self.is_orphan(id, &log)
            {
                deleted_count += usize::from(self.get_log(id).unlink_file()?);
            }
        }
        Ok(deleted_count)
    }

    /// The log of a session whose file is damaged is not an orphan: it may be the only remaining
    /// data.
    fn is_orphan(&self, id: &str, log: &EpisodeLog) -> bool {
        let key = log.start.owner.to_key(log.start.session_id.clone());
        self.read_session(&key).is_ok_and(|session| {
            let episodes = session.and_then(|session| session.episodes);
            !episodes.is_some_and(|episodes| episodes.contains(id))
        })
    }

    fn get_log(&self, episode_id: &str) -> LogFile<'_> {
        LogFile::new(&self.episodes, episode_id)
    }

    fn get_current_log(&self, summary: &SessionSummary) -> Result<LogFile<'_>, StoreError> {
        let no_episode = || StoreError::NoEpisode(summary.session_id.clone());
        Ok(self.get_log(summary.episode_id.as_ref().ok_or_else(no_episode)?))
    }

    fn read_session(&self, key: &RecordKey) -> Result<Option<StoredSession>, StoreError> {
        self.sessions.read_record(&key.format_file_name())
    }

    fn load_with_labels(
        &self,
        key: &RecordKey,
        labels: SessionLabels,
    ) -> Result<StoredSession, StoreError> {
        self.check_writable()?;
        if let Some(id) = &labels.assistant_id {
            self.get_assistant(&key.owner.to_key(id.clone()))?;
        }
        let stored = self.read_session(key)?;
        let mut session = stored.unwrap_or_else(|| StoredSession::new(key.id.clone()));
        session.name = labels.name.unwrap_or(session.name);
        session.assistant_id = labels.assistant_id.or(session.assistant_id);
        Ok(session)
    }

    /// Writes the session's file, after `new_log` with its first lines. The quota admits both or
    /// neither.
    fn write_session(
        &self,
        key: &RecordKey,
        session: &StoredSession,
        new_log: Option<(LogFile<'_>, Vec<u8>)>,
    ) -> Result<(), StoreError> {
        let (file_name, record) = (
            key.format_file_name(),
            encode_record(session, &session.messages)?,
        );
        let log_size = new_log.as_ref().map_or(0, |(_, lines)| lines.len());
        let reservation = self.reserve_bytes(
            &key.owner,
            round_to_blocks(self.sessions.get_size(&file_name)),
            round_to_blocks(record.len() as u64) + round_to_blocks(log_size as u64),
        )?;
        // The log comes first: until the session's file names it, it is an orphan.
        if let Some((log, lines)) = new_log {
            log.create(&lines)?;
        }
        let written = self.sessions.replace_file(&file_name, &record);
        let written = written.map(|()| reservation.commit());
        // A write can fail after its rename, so the index follows the files and not the result.
        let indexed = self.index_session(key);
        written.and(indexed)
    }
}
