//! Reads stored records after reserving the memory that they take when parsed.
//!
//! A client controls the size of its records, and a small request can read any of them. These
//! functions block, and fail with the errors of the store and of [`RequestContext::reserve`].

use std::io;

use super::{
    ApiError, RequestContext,
    context::TemporaryMemory,
    extract::MAX_ITEMS,
    memory_estimates::{ITEM_BYTES, JsonCounter},
};
use crate::episode::{EpisodeLog, Id, LogEntry};
use crate::store::{Outcome, RecordKey, Session, SessionSummary, StoreError};

/// The memory of one id in a session's list of episodes.
const EPISODE_ID_BYTES: usize = 80;

/// Reads the last log entry of the current episode of `session`, with the reservation that covers
/// it.
pub fn read_last_entry(
    context: &RequestContext,
    session: &SessionSummary,
) -> Result<(LogEntry, TemporaryMemory), ApiError> {
    /// The store reads up to four times the line, and the parser copies a string twice.
    const LINE_COPIES: usize = 6;
    let store = &context.app.config.store;
    let length = store.measure_last_entry(session);
    let max_item_count = (length / 2).min(MAX_ITEMS);
    let memory = context.reserve_temporarily(LINE_COPIES * length + ITEM_BYTES * max_item_count)?;
    Ok((store.read_last_entry(session)?, memory))
}

/// Reserves `copy_count` parsed copies of the log of `episode_id`, and returns the reservation of
/// its text.
fn reserve_log(
    context: &RequestContext,
    episode_id: &str,
    copy_count: usize,
) -> Result<TemporaryMemory, ApiError> {
    let mut counter = JsonCounter::new(usize::MAX);
    // If the log is unreadable, the store's own read reports the error.
    if let Ok(mut log) = context.app.config.store.open_episode_log(episode_id) {
        let _ = io::copy(&mut log, &mut counter);
    }
    context.reserve(copy_count * (counter.byte_count + ITEM_BYTES * counter.item_count))?;
    context.reserve_temporarily(2 * counter.byte_count)
}

/// Reads the episode `id`, which must belong to the caller.
pub fn read_episode(context: &RequestContext, id: &Id) -> Result<EpisodeLog, ApiError> {
    let _text_memory = reserve_log(context, id.as_str(), 1)?;
    match context.app.config.store.load_episode(id)? {
        log if log.start.owner == context.account.owner => Ok(log),
        _ => Err(StoreError::EpisodeNotFound(id.to_string()).into()),
    }
}

/// Reads the session `key`, with the messages of its current episode.
pub fn load_session(context: &RequestContext, key: &RecordKey) -> Result<Session, ApiError> {
    let store = &context.app.config.store;
    let summary = store.get_session_summary(key)?;
    context.reserve(EPISODE_ID_BYTES * summary.episode_count as usize)?;
    // The messages are copies of the log's values.
    let text_memory = summary.episode_id.map(|id| reserve_log(context, &id, 2));
    let _text_memory = text_memory.transpose()?;
    Ok(store.load_session(key)?)
}

/// Reads the outcome `key`.
pub fn read_outcome(context: &RequestContext, key: &RecordKey) -> Result<Outcome, ApiError> {
    let store = &context.app.config.store;
    let length = store.measure_outcome(key);
    context.reserve(length)?;
    let _text_memory = context.reserve_temporarily(2 * length)?;
    Ok(store.load_outcome(key)?)
}
