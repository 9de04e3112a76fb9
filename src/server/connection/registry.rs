//! Tracks the open connections, and evicts an idle one when their number reaches the limit.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
    time::Instant,
};

use tokio::sync::Notify;

use super::MessageMeter;
use crate::{
    server::{ApiError, account::Account, budget::Reservation},
    sync::lock,
};

/// The state that a connection's socket shares with the handlers of its requests.
pub struct ConnectionState {
    activity: Mutex<Activity>,
    /// Notified when the connection must close.
    pub eviction: Notify,
    /// Set when the connection becomes a WebSocket.
    pub message_meter: OnceLock<Arc<MessageMeter>>,
}

struct Activity {
    /// A pipelined request can start before the previous response is sent, so this can exceed 1.
    request_count: usize,
    idle_since: Instant,
}

impl ConnectionState {
    /// Counts this connection against the share of `account`, and protects it from eviction.
    ///
    /// # Errors
    ///
    /// 503 if the account's share of connections is in use.
    pub fn mark_active(self: &Arc<Self>, account: &Account) -> Result<ActiveConnection, ApiError> {
        let reservation = account.connections.reserve(1)?;
        lock(&self.activity).request_count += 1;
        Ok(ActiveConnection {
            state: self.clone(),
            _reservation: reservation,
        })
    }
}

/// Marks a connection as active until it is dropped.
pub struct ActiveConnection {
    pub state: Arc<ConnectionState>,
    _reservation: Reservation,
}

impl Drop for ActiveConnection {
    fn drop(&mut self) {
        let mut activity = lock(&self.state.activity);
        activity.request_count -= 1;
        activity.idle_since = Instant::now();
    }
}

/// The open connections, by id.
pub type Registry = Arc<Mutex<HashMap<u64, Arc<ConnectionState>>>>;

/// A connection's entry in the [`Registry`], which is removed on drop.
pub struct Registration {
    pub connection: Arc<ConnectionState>,
    registry: Registry,
    id: u64,
}

impl Registration {
    /// Adds the connection `id` to `registry`. At `max_connections` it evicts the connection that
    /// has been idle longest, so that idle connections cannot lock clients out. Returns `None` if
    /// all connections are active.
    pub fn register_connection(
        registry: &Registry,
        id: u64,
        max_connections: usize,
    ) -> Option<Self> {
        let mut connections = lock(registry);
        if connections.len() >= max_connections {
            let idle_connections = connections.iter().filter_map(|(id, connection)| {
                let activity = lock(&connection.activity);
                (activity.request_count == 0).then_some((activity.idle_since, *id))
            });
            let (_, evicted_id) = idle_connections.min()?;
            connections.remove(&evicted_id)?.eviction.notify_one();
        }
        let connection = Arc::new(ConnectionState {
            activity: Mutex::new(Activity {
                request_count: 0,
                idle_since: Instant::now(),
            }),
            eviction: Notify::new(),
            message_meter: OnceLock::new(),
        });
        connections.insert(id, connection.clone());
        Some(Self {
            connection,
            registry: registry.clone(),
            id,
        })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock(&self.registry).remove(&self.id);
    }
}
