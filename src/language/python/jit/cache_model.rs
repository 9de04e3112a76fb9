//! Charges for the cache misses of a program with a large heap.
//!
//! Native CPython spends most of such a program's time waiting for memory, which no count of
//! instructions reflects. Compiled code therefore simulates a direct-mapped cache of pages for the
//! items that it accesses. Addresses are deterministic, and so the charge is too.

use super::assembler::Frequency;
use super::compiler::Compiler;
use super::cpython::{POINTER_BYTES, POOL_BITS};
use super::expression::{Operators, Term};
use super::prices::Price;

/// `CACHED_PAGES` in jit_runtime.c.
const CACHED_PAGES: u32 = 2048;
/// Pages are hashed, because those of two arrays whose size is a power of two would always collide.
const FIBONACCI_MULTIPLIER: u32 = 0x9e37_79b1;

impl Compiler<'_> {
    /// Charges for an access to `address` unless its page is cached. Emits nothing if the guest's
    /// heap is smaller than the cache.
    pub fn charge_access(&mut self, address: Term) {
        let cached_pages = self.layout.cached_pages;
        if cached_pages == 0 {
            return;
        }
        let page = self.assembler.evaluate(address.shift_right(POOL_BITS));
        let hash = page.times(FIBONACCI_MULTIPLIER);
        let index = hash.shift_right(u32::BITS - CACHED_PAGES.ilog2());
        let entry = index.and(CACHED_PAGES - 1).times(POINTER_BYTES);
        let entry = self.assembler.evaluate(entry);
        let is_miss = entry.load(cached_pages).differs_from(page);
        self.assembler.open_if(is_miss, Frequency::Sometimes);
        self.assembler.store(entry, cached_pages, page);
        self.charge_price(Price::CacheMiss);
        self.assembler.close();
    }
}
