//! The data of a guest's wasmtime store.

use wasmtime::Memory;

use super::jit_budget::JitBudget;
use super::limiter::Limiter;
use super::scheduler::DeadlockFlag;
use super::wasi::Host;

/// The host-side state of one instance.
pub struct GuestState {
    pub host: Host,
    /// The exported linear memory, once it has been looked up.
    pub memory: Option<Memory>,
    pub deadlock: DeadlockFlag,
    pub limiter: Limiter,
    pub jit_budget: JitBudget,
}
