//! The HTTP server, which translates requests into calls on the grader, the environments and the
//! store.
//!
//! A request passes through `connection` and `middleware` to a handler in `routes`, or in `compat`
//! for another project's protocol. `router` lists the routes.

mod account;
mod budget;
mod compat;
mod config;
mod connection;
mod context;
mod error;
mod extract;
mod front;
mod interpreter_cache;
mod limits;
mod memory_estimates;
mod metrics;
mod middleware;
mod openapi;
mod rate_limit;
mod recent_entries;
mod records;
mod router;
mod routes;
mod session_locks;
mod startup;
mod state;
mod stored_interpreter;
mod tokens;

#[cfg(feature = "cli")]
pub(crate) use compat::mcp::serve_stdio;
pub use config::Config;
pub(crate) use limits::ServerLimits;
#[cfg(feature = "cli")]
pub(crate) use limits::parse_capacity;
pub use startup::serve;
pub(crate) use tokens::{Role, Tokens};

use context::RequestContext;
use error::ApiError;
use state::AppState;
