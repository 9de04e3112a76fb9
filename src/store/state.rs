//! The state of an open store.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    sync::{Arc, Mutex, RwLock},
};

use super::{
    Assistant, RecordKey, SessionSummary, StoreError, accounts::Accounts, directory::Directory,
    group_commit::GroupCommit, index::Index,
};
use crate::episode::Owner;

/// Each writer submits its lines, and receives the day and offset at which they were written.
type OutcomeWriters = GroupCommit<Vec<u8>, (String, u64)>;

/// An open store. Calls that change the same session must not overlap; all others may.
pub struct Store {
    pub(super) root: Directory,
    pub(super) sessions: Directory,
    pub(super) episodes: Directory,
    pub(super) assistants: Directory,
    pub(super) outcomes: Directory,
    pub(super) interpreters: Directory,
    pub(super) outcome_writers: Mutex<HashMap<Owner, Arc<OutcomeWriters>>>,
    pub(super) session_index: Index<SessionSummary>,
    /// The sessions that have changed since the index was last cached.
    pub(super) uncached_sessions: Mutex<HashSet<RecordKey>>,
    pub(super) assistant_index: Index<Assistant>,
    pub(super) accounts: Accounts,
    pub(super) load_errors: Vec<StoreError>,
    /// Read-locked while an episode starts, so that its log is not deleted as an orphan.
    pub(super) episode_start_lock: RwLock<()>,
    /// The locked file that excludes other writers. `None` in a read-only store.
    pub(super) lock_file: Option<File>,
}

impl Store {
    /// Returns the errors of the files that could not be read when the store was opened. Those
    /// files are left unchanged.
    pub fn load_errors(&self) -> &[StoreError] {
        &self.load_errors
    }

    pub(super) fn check_writable(&self) -> Result<(), StoreError> {
        self.lock_file
            .as_ref()
            .map(drop)
            .ok_or(StoreError::ReadOnly)
    }
}
