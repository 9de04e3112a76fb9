//! Builds the index of sessions from their files.
//!
//! That reads two files a session, so the file `index` caches the result. A cached row counts only
//! while both files keep their stamps. The cache therefore never has to be invalidated or up to date.

use std::{collections::HashSet, mem, num::NonZero, thread};

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use super::{
    EpisodeSeries, RecordKey, SessionSummary, Store, StoreError, StoredSession,
    checksum::decode_record,
    directory::FileStamp,
    log::{EntrySummary, LogFile},
    record::encode_record,
};
use crate::{episode::Id, episode::Owner, sync::lock};

const CACHE_FILE: &str = "index";
const MAX_CACHE_SIZE: ByteSize = ByteSize::gib(4);
/// The cache is rewritten once it lacks this many sessions, and a tenth of all.
const MIN_UNCACHED_COUNT: usize = 1000;

/// What a session's summary is computed from, and one line of the cache.
#[derive(Serialize, Deserialize)]
struct IndexRow {
    id: Id,
    owner: Owner,
    /// The stamps of the session's file and of its current log, from before they were read.
    stamps: [Option<FileStamp>; 2],
    session: StoredSession,
    last_entry: Option<EntrySummary>,
}

impl IndexRow {
    fn get_key(&self) -> RecordKey {
        self.owner.to_key(self.id.clone())
    }

    fn to_summary(&self) -> SessionSummary {
        let mut summary = SessionSummary::new(&self.get_key(), &self.session);
        if let Some(entry) = &self.last_entry {
            summary.update_from_log(entry.time, entry.progress, entry.usage);
        }
        summary
    }
}

fn should_rewrite_cache(uncached_count: usize, session_count: usize) -> bool {
    uncached_count >= MIN_UNCACHED_COUNT.max(session_count / 10)
}

/// Returns the result of `convert` for each of `items`, in order.
fn map_in_parallel<T: Sync, R: Send>(items: &[T], convert: impl Fn(&T) -> R + Sync) -> Vec<R> {
    // More threads than cores, since with a cold page cache they mostly wait for the disk.
    let thread_count = (4 * thread::available_parallelism().map_or(1, NonZero::get)).min(16);
    let convert_chunk = |chunk: &[T]| Vec::from_iter(chunk.iter().map(&convert));
    thread::scope(|scope| {
        let chunks = items.chunks(items.len().div_ceil(thread_count).max(1024));
        let threads = Vec::from_iter(chunks.map(|chunk| scope.spawn(|| convert_chunk(chunk))));
        let join = |thread: thread::ScopedJoinHandle<'_, _>| {
            (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        threads.into_iter().flat_map(join).collect()
    })
}

impl Store {
    /// Reads the session `key` into the index. A session whose log is damaged is still listed, so
    /// that it can be reset or deleted.
    pub(super) fn index_session(&self, key: &RecordKey) -> Result<(), StoreError> {
        let (row, result) = self.read_row(key);
        row.inspect(|row| self.update_summary(row.to_summary()));
        result
    }

    /// Replaces a session's row in the index, after its files have changed.
    pub(super) fn update_summary(&self, summary: SessionSummary) {
        lock(&self.uncached_sessions).insert(summary.owner.to_key(summary.session_id.clone()));
        self.session_index.insert(summary);
    }

    /// Builds the index of sessions, and returns the errors of the files that could not be read.
    pub(super) fn index_sessions(&self) -> Result<Vec<StoreError>, StoreError> {
        self.scan_sessions(|row| self.session_index.insert(row.to_summary()))
    }

    /// Rewrites the cache if enough sessions have changed to slow the next start.
    pub(crate) fn refresh_index_cache(&self) -> Result<(), StoreError> {
        let mut uncached_sessions = lock(&self.uncached_sessions);
        if !should_rewrite_cache(uncached_sessions.len(), self.session_count()) {
            return Ok(());
        }
        drop((mem::take(&mut *uncached_sessions), uncached_sessions));
        self.scan_sessions(|_| ()).map(drop)
    }

    /// Calls `visit_row` for each session, and rewrites the cache if it lacks many. Returns the errors
    /// of the files that could not be read.
    fn scan_sessions(
        &self,
        visit_row: impl Fn(&IndexRow) + Sync,
    ) -> Result<Vec<StoreError>, StoreError> {
        let cache = self.root.read_file(CACHE_FILE, MAX_CACHE_SIZE.0);
        let cache = cache.ok().flatten().unwrap_or_default();
        let lines = Vec::from_iter(cache.split_inclusive(|byte| *byte == b'\n'));
        let cached_names = map_in_parallel(&lines, |line| {
            let row = decode_record::<IndexRow>(line).ok()?;
            let file_name = row.get_key().format_file_name();
            let stamps = [
                self.sessions.get_stamp(&file_name),
                self.get_log_stamp(&row.session),
            ];
            (stamps[0].is_some() && stamps == row.stamps).then(|| visit_row(&row))?;
            Some(file_name)
        });
        let is_cached: HashSet<&String> = cached_names.iter().flatten().collect();
        let mut file_names = self.sessions.list_files()?;
        let session_count = file_names.len();
        file_names.retain(|name| !is_cached.contains(name));
        let keys = Vec::from_iter(
            file_names
                .iter()
                .flat_map(|it| RecordKey::from_file_name(it)),
        );
        let rewrites_cache =
            self.lock_file.is_some() && should_rewrite_cache(keys.len(), session_count);
        let results = map_in_parallel(&keys, |key| {
            let (row, result) = self.read_row(key);
            row.iter().for_each(&visit_row);
            result?;
            // The stamp of a symbolic link would not follow its target.
            let is_cacheable = |row: &IndexRow| row.stamps[1].is_some() == row.last_entry.is_some();
            let row = row.filter(|row| rewrites_cache && is_cacheable(row));
            Ok(row.and_then(|row| encode_record(&row, []).ok()))
        });
        if rewrites_cache {
            let valid_lines = (lines.iter().zip(&cached_names)).filter(|(_, name)| name.is_some());
            let new_lines = results.iter().flatten().flatten().map(Vec::as_slice);
            let all_lines = Vec::from_iter(valid_lines.map(|(line, _)| *line).chain(new_lines));
            if let Err(error) = self.root.replace_file(CACHE_FILE, &all_lines.concat()) {
                tracing::warn!(%error, "could not cache the index of sessions");
            }
        }
        Ok(results.into_iter().filter_map(Result::err).collect())
    }

    fn get_current_log_file(&self, session: &StoredSession) -> Option<LogFile<'_>> {
        let episode_id = session
            .episodes
            .as_ref()
            .map(EpisodeSeries::format_current_id);
        episode_id.map(|id| LogFile::new(&self.episodes, &id))
    }

    fn get_log_stamp(&self, session: &StoredSession) -> Option<FileStamp> {
        self.get_current_log_file(session)?.get_stamp()
    }

    /// Returns the row of the session `key` if its file is readable, and the error of either file.
    fn read_row(&self, key: &RecordKey) -> (Option<IndexRow>, Result<(), StoreError>) {
        let file_name = key.format_file_name();
        let session_stamp = self.sessions.get_stamp(&file_name);
        let mut session: StoredSession = match self.sessions.read_record(&file_name) {
            Ok(Some(session)) => session,
            result => return (None, result.map(drop)),
        };
        session.messages.clear();
        let stamps = [session_stamp, self.get_log_stamp(&session)];
        let log = self.get_current_log_file(&session);
        let (last_entry, result) = match log.map(|log| log.read_last_entry()).transpose() {
            Ok(entry) => (entry, Ok(())),
            Err(error) => (None, Err(error)),
        };
        let RecordKey { id, owner } = key.clone();
        let row = IndexRow {
            id,
            owner,
            stamps,
            session,
            last_entry,
        };
        (Some(row), result)
    }
}
