//! Runs untrusted WebAssembly guests in wasmtime, deterministically and under limits.

mod cancellation;
mod cause;
mod checkpoint;
mod compiler;
mod cpu_account;
mod engine;
mod environment;
mod fuel_costs;
mod guest_spec;
mod halt;
mod instance;
mod jit;
mod jit_budget;
mod jit_mode;
mod lazy_memory;
mod limiter;
mod memory_budget;
mod module;
mod pages;
mod runtime;
mod scheduler;
mod shared_clock;
mod snapshot;
mod stack;
mod state;
mod ticker;
mod tool;
mod wasi;
mod worker;

pub use cancellation::CancellationToken;
pub(crate) use checkpoint::{CellOutput, Checkpoint, read_json_section, write_json_section};
pub(crate) use environment::read_variable;
pub(crate) use fuel_costs::{
    FuelRate, INSTRUCTION_FUEL, SURCHARGE_FUEL, format_fingerprint as format_fuel_cost_fingerprint,
};
pub(crate) use guest_spec::{GuestOutput, GuestSpec};
pub(crate) use jit::JitModule;
pub(crate) use jit_mode::JitMode;
pub(crate) use module::Guest;
pub(crate) use runtime::Sandbox;
pub(crate) use shared_clock::SharedClock;
pub(crate) use snapshot::InterpreterSpec;
pub(crate) use ticker::EPOCH_INTERVAL;
pub use wasi::FileError;
pub(crate) use wasi::{
    Archive, CallHandler, Capture, DISPLAY_DEVICE, FileSelector, PipeReader, Stream, create_pipe,
};
pub(crate) use worker::{IdleWorkerSource, Worker};
