//! TCP connections and WebSockets, with their limits and timeouts.

mod listener;
mod meter;
mod registry;
mod stream;
mod websocket;

pub use listener::{accept_connections, wait_for_shutdown};
pub use meter::MessageMeter;
pub use registry::{ActiveConnection, ConnectionState};
pub use websocket::MeteredWebSocket;
