//! The last log entries of recently active sessions, which save their next steps a read of the log.

use std::sync::Arc;

use quick_cache::sync::Cache;

use crate::episode::LogEntry;
use crate::store::SessionSummary;

const MAX_ENTRY_COUNT: usize = 1024;
/// The maximum estimated memory of a cached entry.
const MAX_ENTRY_BYTES: usize = 64 << 10;

/// Entries that are on disk, by episode id. Callers hold the lock of the episode's session.
pub struct RecentEntries(Cache<String, Arc<LogEntry>>);

impl Default for RecentEntries {
    fn default() -> Self {
        Self(Cache::new(MAX_ENTRY_COUNT))
    }
}

impl RecentEntries {
    /// Caches `entry`, which has just been stored and takes `size_bytes`, unless it is large or the
    /// episode has ended.
    pub fn insert_entry(&self, episode_id: String, entry: LogEntry, size_bytes: usize) {
        if size_bytes <= MAX_ENTRY_BYTES && !entry.progress.done {
            self.0.insert(episode_id, Arc::new(entry));
        }
    }

    /// Removes and returns the last entry of the current episode of `session`. After a step that
    /// fails, only the log can tell which entry is the last.
    pub fn take_entry(&self, session: &SessionSummary) -> Option<LogEntry> {
        let (_, entry) = self.0.remove(session.episode_id.as_ref()?)?;
        (entry.progress == session.progress).then(|| Arc::unwrap_or_clone(entry))
    }
}
