//! The command line: `commands` has one file for each subcommand, and `args` the flags that they share.

mod args;
mod commands;
mod destinations;
mod dispatch;
mod error;
mod kattis;
#[cfg(feature = "server")]
mod log;
mod output;
mod paths;
mod progress;

pub use dispatch::main;
