//! The Model Context Protocol, over HTTP and over stdio.

pub mod http;
mod protocol;
#[cfg(feature = "cli")]
mod stdio;
mod tools;

pub use protocol::{create_object, handle_request};
#[cfg(feature = "cli")]
pub use stdio::serve_stdio;
