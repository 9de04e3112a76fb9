//! The state of a guest between two calls.

use serde::{Deserialize, Serialize};

use super::memory::HeapDelta;
use crate::model::ByteSize;
use crate::sandbox::wasi::{HostCheckpoint, SavedFiles};

pub const WASM_PAGE_BYTES: usize = 64 << 10;

/// Everything that one call of a guest leaves to the next: its changed pages, and its files,
/// descriptors, clock and random generator. Its only mutable global is the stack pointer, which is
/// then at its initial value.
#[derive(Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) host: HostCheckpoint,
    /// The checksum of the snapshot that `heap` applies to. `None` before the first call.
    pub(super) snapshot_checksum: Option<u32>,
    pub(super) heap_bytes: usize,
    #[serde(skip)]
    pub(super) heap: HeapDelta,
}

impl Checkpoint {
    /// The maximum total size of a guest's files.
    pub const MAX_FILES_SIZE: ByteSize = SavedFiles::MAX_SIZE;

    /// Returns the state of a guest that has not been called yet.
    pub fn new(working_directory: &str, seed: u64) -> Self {
        Self {
            host: HostCheckpoint::new(working_directory, seed),
            snapshot_checksum: None,
            heap_bytes: 0,
            heap: HeapDelta::default(),
        }
    }

    /// Returns the guest's memory and descriptors to their initial state.
    pub fn restart(&mut self) {
        self.host.reset_descriptors();
        (self.snapshot_checksum, self.heap_bytes, self.heap) = Default::default();
    }

    pub fn get_files(&self) -> &SavedFiles {
        &self.host.files
    }

    pub fn get_files_mut(&mut self) -> &mut SavedFiles {
        &mut self.host.files
    }

    /// Returns the host memory that it keeps allocated, including what it shares with its clones.
    pub fn get_size_bytes(&self) -> usize {
        self.heap.get_size_bytes() + self.host.get_size_bytes()
    }
}
