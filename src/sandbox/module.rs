//! A compiled module, ready to be instantiated any number of times.

use std::sync::Arc;

use bytes::Bytes;
use wasmtime::InstancePre;

use super::fuel_costs::FuelRate;
use super::state::GuestState;
use super::wasi::Archive;

/// A compiled and linked module, with the settings that all its instances share.
#[derive(Clone)]
pub struct Guest(pub(super) Arc<LinkedModule>);

#[derive(Clone)]
pub(super) struct LinkedModule {
    pub instance: InstancePre<GuestState>,
    /// The exports that a run calls, in order.
    pub entry_points: &'static [&'static str],
    /// Whether it has a start function, so that instantiation must consume fuel.
    pub has_start: bool,
    /// The initial memory that belongs to the runtime, and does not count toward the memory limit.
    pub idle_memory_bytes: u64,
    /// The size in bytes of the stack at the start of the linear memory.
    pub linear_stack_size: u64,
    /// The host memory that its code and data occupy, or 0 if all jobs share the module.
    pub private_bytes: u64,
    pub fuel_rate: FuelRate,
    /// The read-only files of every instance.
    pub archive: Option<Arc<Archive>>,
    /// The initial working directory, without the leading slash.
    pub working_directory: &'static str,
}

impl Guest {
    pub(super) fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Returns the host memory that is freed when the last clone of this is dropped.
    pub fn get_private_bytes(&self) -> usize {
        self.0.private_bytes as usize
    }

    pub fn get_fuel_rate(&self) -> FuelRate {
        self.0.fuel_rate
    }

    /// Whether it contains an interpreter or a language's runtime, which report the cause of a
    /// failure. Only a user's own module has neither an archive nor a known stack size.
    pub(super) fn has_runtime(&self) -> bool {
        self.0.archive.is_some() || self.0.linear_stack_size > 0
    }

    /// Returns the same module with `files` added to its read-only archive.
    pub fn with_files(&self, files: impl IntoIterator<Item = (String, Bytes)>) -> Self {
        let archive = self.0.archive.as_ref();
        Self(Arc::new(LinkedModule {
            archive: archive.map(|archive| Arc::new(archive.with_files(files))),
            ..LinkedModule::clone(&self.0)
        }))
    }

    /// Returns the initial working directory, without the leading slash.
    pub fn get_working_directory(&self) -> &'static str {
        self.0.working_directory
    }

    /// Returns the path from the root of `name`, which is relative to the working directory.
    pub fn resolve_in_working_directory(&self, name: &str) -> String {
        format!("{}/{name}", self.0.working_directory)
    }
}
