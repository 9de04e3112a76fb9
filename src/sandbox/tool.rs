//! Loads an installed, trusted command, such as a compiler.

use std::sync::Arc;

use bytes::Bytes;

use super::fuel_costs::FuelRate;
use super::module::{Guest, LinkedModule};
use super::wasi::Archive;
use super::worker::Worker;
use crate::model::Fault;

impl Worker<'_> {
    /// Returns the command that is cached on disk under `key`, with `archive` as its read-only
    /// files. `read_wasm` is called, and `description` reported, only on a cache miss.
    pub(crate) fn load_tool(
        &self,
        key: &str,
        description: &str,
        read_wasm: impl FnOnce() -> Result<Bytes, Fault>,
        archive: Archive,
        fuel_rate: FuelRate,
    ) -> Result<Guest, Fault> {
        let sandbox = self.sandbox;
        let to_fault = |error| Fault::from_host_error(&format!("compile {key}"), error);
        let build = || sandbox.compile_in_process(&read_wasm()?)?.map_err(to_fault);
        let module =
            sandbox
                .storage
                .cache
                .get_or_compile(&sandbox.engine, key, description, build)?;
        Ok(Guest(Arc::new(LinkedModule {
            instance: sandbox.linker.instantiate_pre(&module).map_err(to_fault)?,
            entry_points: &["_start"],
            has_start: false,
            idle_memory_bytes: 0,
            linear_stack_size: 0,
            private_bytes: 0,
            fuel_rate,
            archive: Some(Arc::new(archive)),
            working_directory: "",
        })))
    }
}
