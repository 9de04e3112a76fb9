//! Counts a linear memory by the pages that the guest has touched, as Linux does.
//!
//! The count is of resident pages. It depends only on the guest, because the range is emptied before
//! its first use and has no huge pages. It falls only when the guest releases pages.

use std::ops::Range;

use crate::native;

/// How much larger than the memory limit such a memory can be.
pub const MAX_UNTOUCHED_BYTES: u64 = 1 << 30;
/// This much memory after the initialised data counts in full, so a small run makes no system call.
const EAGER_BYTES: u64 = 4 << 20;
pub const WASM_PAGE_BYTES: u64 = 64 << 10;
const MAX_MEMORY_BYTES: u64 = 1 << 32;

/// The part of a pooled guest's memory that counts only where it is touched.
pub struct LazyMemory {
    start_offset: u64,
    /// The size in bytes of the whole memory.
    size: u64,
    /// The address of the whole memory, once it is instantiated.
    base_address: Option<usize>,
    is_emptied: bool,
}

impl LazyMemory {
    /// Tracks a memory that is initially zero from the offset `data_end` on.
    pub fn new(data_end: u64) -> Self {
        Self {
            start_offset: data_end.next_multiple_of(WASM_PAGE_BYTES) + EAGER_BYTES,
            size: 0,
            base_address: None,
            is_emptied: false,
        }
    }

    /// Returns the size of the lazy part, in bytes, after some memory of the guest has grown from
    /// `current` to `desired` bytes. The heap of exceptions starts empty and differs in size.
    pub fn get_size_after_growth(&self, current: u64, desired: u64) -> u64 {
        let size = if current == self.size {
            desired
        } else {
            self.size
        };
        size.saturating_sub(self.start_offset)
    }

    /// Records a growth from `current` to `desired` bytes that is about to happen.
    pub fn record_growth(&mut self, current: u64, desired: u64) {
        if current == self.size {
            self.size = desired;
            self.empty_on_first_use();
        }
    }

    /// Records the `address` of the memory, before the guest runs.
    pub fn locate_memory(&mut self, address: usize) {
        self.base_address = Some(address);
        self.empty_on_first_use();
    }

    pub fn get_size(&self) -> u64 {
        self.size.saturating_sub(self.start_offset)
    }

    /// Returns the addresses from the start of the lazy part to the offset `end_offset`.
    fn get_addresses(&self, end_offset: u64) -> Option<Range<usize>> {
        let base_address = self.base_address.filter(|_| self.get_size() > 0)?;
        Some(base_address + self.start_offset as usize..base_address + end_offset as usize)
    }

    /// A slot keeps pages of earlier guests resident.
    fn empty_on_first_use(&mut self) {
        if let Some(range) = self
            .get_addresses(MAX_MEMORY_BYTES)
            .filter(|_| !self.is_emptied)
        {
            self.is_emptied = true;
            native::advise_huge_pages(range.clone(), false);
            native::discard_zero_pages(range);
        }
    }

    pub fn count_touched_bytes(&self) -> u64 {
        (self.get_addresses(self.size)).map_or(0, native::count_resident_bytes) as u64
    }
}
