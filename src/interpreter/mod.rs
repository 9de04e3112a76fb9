//! Persistent interpreters, whose variables and files survive between cells, and host functions.

mod call_bridge;
mod call_request;
mod cell;
mod encoding;
mod error;
mod host_functions;
mod pending;
mod run;
mod state;

pub use crate::sandbox::FileError;
pub use cell::{Cell, CellResult, Image};
pub use error::InterpreterError;
pub use host_functions::HostFunctions;
pub use pending::PendingRun;
pub use state::{FileInfo, Interpreter, InterpreterConfig};
