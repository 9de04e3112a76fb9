//! Compiles untrusted modules to machine code.
//!
//! No size limit predicts Cranelift's memory or time, and it cannot be interrupted. So it runs in a
//! child process, whose memory is capped and charged to the budget, and which can be killed.

mod child;
mod command;
mod limits;
mod module_limits;
mod process;
mod protocol;

pub(super) use limits::CompileLimits;
pub(super) use process::CompilerPool;
