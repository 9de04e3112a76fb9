#![doc = include_str!("../docs/rust.md")]
// Many crate-private items are used only by the command line or the server.
#![cfg_attr(
    not(all(feature = "cli", feature = "server")),
    allow(dead_code, unused_imports)
)]

pub mod batch;
mod cache;
#[cfg(feature = "cli")]
mod cli;
mod compare;
pub mod dataset;
pub mod episode;
mod grade;
#[doc(hidden)]
pub mod internal;
pub mod interpreter;
mod language;
mod lazy_memory;
pub mod model;
mod native;
mod pool;
pub mod report;
#[cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]
mod results;
mod sandbox;
#[cfg(feature = "server")]
pub mod server;
pub mod store;
mod sync;

pub use cap_std;
pub use grade::{Config, Grader};
pub use interpreter::Interpreter;
pub use pool::Job;
pub use sandbox::CancellationToken;
