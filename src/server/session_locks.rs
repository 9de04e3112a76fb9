//! Per-session mutexes, which serialise the changes to each session.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use tokio::sync::OwnedMutexGuard;

use crate::store::RecordKey;
use crate::sync::lock;

/// Exclusive write access to a session. Move it into the blocking call that writes, because that
/// call outlives the request if the client disconnects.
pub type SessionGuard = OwnedMutexGuard<()>;

/// The mutex of each session that is in use.
#[derive(Default)]
pub struct SessionLocks(Mutex<HashMap<RecordKey, Weak<tokio::sync::Mutex<()>>>>);

impl SessionLocks {
    /// Locks the session `key`. Waiters acquire the lock in FIFO order.
    pub async fn lock_session(&self, key: &RecordKey) -> SessionGuard {
        self.get_or_create_mutex(key).lock_owned().await
    }

    fn get_or_create_mutex(&self, key: &RecordKey) -> Arc<tokio::sync::Mutex<()>> {
        let mut locks = lock(&self.0);
        if let Some(lock) = locks.get(key).and_then(Weak::upgrade) {
            return lock;
        }
        // Unused mutexes are removed whenever the table would grow, which is amortised O(1).
        if locks.len() == locks.capacity() {
            locks.retain(|_, lock| lock.strong_count() > 0);
            let live_count = locks.len();
            locks.reserve(live_count);
        }
        let lock = Arc::default();
        locks.insert(key.clone(), Arc::downgrade(&lock));
        lock
    }
}
