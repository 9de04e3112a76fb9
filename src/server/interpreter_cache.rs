//! The stored interpreters that the server keeps in memory.

use std::time::Duration;

use bytesize::ByteSize;

use super::session_locks::SessionLocks;
use crate::cache::MemoryCache;
use crate::interpreter::Interpreter;
use crate::store::{LogPosition, RecordKey};

/// The result of a whole log.
#[derive(Clone)]
pub struct LoadedInterpreter {
    pub interpreter: Interpreter,
    pub log_end: LogPosition,
    /// An estimate of the time that replaying the events after the state file would take.
    pub replay_time: Duration,
}

/// An entry is read and written only under the lock of its key, so it never lags behind its log.
pub struct InterpreterCache {
    pub locks: SessionLocks,
    pub entries: MemoryCache<RecordKey, LoadedInterpreter>,
}

impl InterpreterCache {
    pub fn new(capacity: ByteSize) -> Self {
        Self {
            locks: SessionLocks::default(),
            entries: MemoryCache::new(capacity.0 as usize),
        }
    }
}
