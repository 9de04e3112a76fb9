//! The engine and the other state that all jobs of a pool share.

use std::any::Any;
use std::sync::Arc;

use wasmtime::{Engine, Linker, Module};

use super::compiler::{CompileLimits, CompilerPool};
use super::jit_mode::JitMode;
use super::memory_budget::{MemoryBudget, Reservation};
use super::state::GuestState;
use super::ticker::Ticker;
use super::{engine, wasi};
use crate::cache::{MemoryCache, Storage};
use crate::model::{ContentHash, Fault, Packages};

/// The maximum number of guests that one job runs concurrently.
pub(super) const MAX_GUESTS_PER_JOB: usize = 2;
const MAX_SHARED_VALUE_BYTES: usize = 256 << 20;

/// One wasmtime engine, with the state that its guests share.
pub struct Sandbox {
    pub(super) engine: Engine,
    pub(super) linker: Linker<GuestState>,
    pub(super) storage: Storage,
    /// Values that jobs share, such as interpreters, compiled tests and reference outputs.
    pub(super) shared_values: MemoryCache<ContentHash, Arc<dyn Any + Send + Sync>>,
    pub(super) packages: Packages,
    worker_count: usize,
    pub(super) compile_limits: CompileLimits,
    pub(super) jit_mode: JitMode,
    pub(super) compilers: CompilerPool,
    pub(super) budget: &'static MemoryBudget,
    _baseline: Reservation,
    pub(super) ticker: Ticker,
}

impl Sandbox {
    /// Creates a sandbox for `worker_count` threads.
    pub fn new(worker_count: usize, storage: Storage, packages: Packages) -> Result<Self, Fault> {
        let (budget, compile_limits) = (
            MemoryBudget::get_for_process()?,
            CompileLimits::from_environment()?,
        );
        let jit_mode = JitMode::from_environment()?;
        let start = || -> wasmtime::Result<Self> {
            let engine = engine::create_engine(worker_count * MAX_GUESTS_PER_JOB)?;
            Ok(Self {
                linker: wasi::create_linker(&engine)?,
                ticker: Ticker::start(engine.clone())?,
                engine,
                storage,
                shared_values: MemoryCache::new(MAX_SHARED_VALUE_BYTES),
                packages,
                worker_count,
                compile_limits,
                jit_mode,
                compilers: CompilerPool::default(),
                budget,
                _baseline: budget.claim_baseline(worker_count),
            })
        };
        start().map_err(|error| Fault::from_host_error("start the engine", error))
    }

    /// Increments the epoch so that running guests check for cancellation immediately.
    pub fn interrupt_guests(&self) {
        self.engine.increment_epoch();
    }

    /// Compiles the trusted module `wasm`. The inner error means that the module is invalid.
    pub(super) fn compile_in_process(
        &self,
        wasm: &[u8],
    ) -> Result<wasmtime::Result<Module>, Fault> {
        let core_count =
            std::thread::available_parallelism().map_or(self.worker_count, usize::from);
        let pool = engine::start_compiler_threads(core_count)?;
        Ok(pool.install(|| Module::from_binary(&self.engine, wasm)))
    }
}
