//! The server, over real HTTP on loopback.

mod access;
#[cfg(target_os = "linux")]
mod clients;
mod commands;
mod episodes;
mod faults;
mod fixture;
mod forks;
mod grading;
mod harness;
#[cfg(target_os = "linux")]
mod host_memory;
mod interfaces;
mod interpreters;
mod limits;
mod load;
mod mcp;
#[cfg(target_os = "linux")]
mod memory;
mod monitoring;
mod options;
mod package;
mod pagination;
#[cfg(target_os = "linux")]
mod scale;
mod sessions;
mod tenants;
mod validation;
mod websocket;
