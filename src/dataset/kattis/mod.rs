//! Problem packages in the Kattis format.

mod config;
mod constants;
mod data;
mod error;
mod glob;
mod groups;
mod jury;
mod package;
mod programs;
mod settings;
mod statement;
mod yaml;

pub use package::{hash_package, is_package, read_package};
