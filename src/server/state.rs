//! The state that all requests share.

use tokio::sync::watch;

use super::{
    Config, account::Accounts, interpreter_cache::InterpreterCache, metrics::Metrics,
    recent_entries::RecentEntries, session_locks::SessionLocks,
};

/// The server's configuration and its mutable state.
pub struct AppState {
    pub config: Config,
    pub session_locks: SessionLocks,
    pub recent_entries: RecentEntries,
    pub interpreters: InterpreterCache,
    pub accounts: Accounts,
    /// The totals over all accounts and all unauthenticated requests.
    pub metrics: Metrics,
    /// Becomes `true` at shutdown, which waits for every receiver to be dropped.
    pub shutdown: watch::Sender<bool>,
}

impl AppState {
    pub fn new(config: Config) -> Self {
        Self {
            accounts: Accounts::new(&config),
            interpreters: InterpreterCache::new(config.limits.interpreter_memory),
            config,
            session_locks: Default::default(),
            recent_entries: Default::default(),
            metrics: Default::default(),
            shutdown: watch::Sender::new(false),
        }
    }
}
