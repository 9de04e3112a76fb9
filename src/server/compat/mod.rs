//! Adapters for other projects' protocols, on top of the functions in `routes`.

pub mod mcp;
pub mod openenv;
pub mod sandbox_fusion;
mod session_tools;
