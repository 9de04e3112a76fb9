//! `madvise` calls on the linear memory of a pooled guest. They affect only speed.

use std::cell::Cell;
use std::ops::Range;

use crate::native;

/// The memory that always uses small pages. A slot keeps this much resident for the next guest.
const SMALL_PAGE_REGION_BYTES: u64 = 8 << 20;
/// The maximum size of a 32-bit memory, all of which a slot has reserved.
const MAX_MEMORY_BYTES: u64 = 1 << 32;

/// Huge pages reduce a large guest's page faults and TLB misses. For a small guest, zeroing them
/// would cost more than that saves.
#[derive(Default)]
pub struct HugePages {
    /// The addresses that are eligible for huge pages. Empty outside the pool.
    range: Range<usize>,
    is_enabled: bool,
}

impl HugePages {
    /// Covers the slot at `base`, whose first `idle_bytes` belong to the runtime.
    pub fn for_slot(base: *mut u8, idle_bytes: u64) -> Self {
        let to_address = |offset| base.addr() + offset as usize;
        Self {
            range: to_address(idle_bytes + SMALL_PAGE_REGION_BYTES)..to_address(MAX_MEMORY_BYTES),
            is_enabled: false,
        }
    }

    /// Enables huge pages if the guest's `memory_bytes` exceed the region of small pages.
    pub fn enable_if_large(&mut self, memory_bytes: u64) {
        if !self.is_enabled && memory_bytes > SMALL_PAGE_REGION_BYTES && !self.range.is_empty() {
            self.is_enabled = true;
            native::advise_huge_pages(self.range.clone(), true);
        }
    }

    /// Restores small pages for the slot's next guest.
    pub fn disable(&self) {
        if self.is_enabled {
            native::advise_huge_pages(self.range.clone(), false);
        }
    }
}

/// Discards the pages of a terminated guest's `memory` once in every few runs of this thread.
///
/// wasmtime restores every page that any guest in a slot has ever written. That set only grows, so
/// a small test would pay for the pages of all its predecessors.
pub fn discard_pages_periodically(memory: &mut [u8]) {
    /// Odd, so that discarding alternates between the two guests of a pair.
    const RUNS_PER_DISCARD: u32 = 61;
    thread_local!(static RUN_COUNT: Cell<u32> = const { Cell::new(0) });
    RUN_COUNT.set((RUN_COUNT.get() + 1) % RUNS_PER_DISCARD);
    if RUN_COUNT.get() == 0 {
        native::discard_pages(memory);
    }
}
