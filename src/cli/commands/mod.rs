//! The subcommands. Each module has its `Args` and an `execute` function, which returns the exit
//! status.

pub mod cache;
pub mod check;
pub mod doctor;
pub mod grade;
pub mod languages;
#[cfg(feature = "server")]
pub mod mcp;
pub mod repl;
pub mod replay;
pub mod report;
pub mod run;
#[cfg(feature = "server")]
pub mod serve;
pub mod sessions;
pub mod test;
pub mod verify;
