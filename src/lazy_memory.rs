//! Fills the segments of a guest's memory when they are first accessed, from a signal handler.
#![allow(unsafe_code)]

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rustix::mm::{MprotectFlags, mprotect};
use wasmtime::unix::StoreExt;
use wasmtime::{Memory, Store};

/// Each run of adjacent filled segments splits a mapping, and a process has only about 65,000.
/// Beyond this many runs, all the remaining segments are filled.
const MAX_RUN_COUNT: usize = 256;

/// Writes the segment with the given index. It runs in a signal handler, so it must not allocate,
/// lock or panic.
pub type FillSegment = Box<dyn Fn(usize, &mut [u8]) + Send + Sync>;

struct Region {
    addresses: Range<usize>,
    segment_bytes: usize,
    is_filled: Box<[AtomicBool]>,
    run_count: AtomicUsize,
    fill_segment: FillSegment,
}

/// Keeps a part of a pooled memory inaccessible until the guest, or a host call that it makes,
/// accesses it. Until this is dropped, no other code may access that part, and the store must live.
pub struct LazyMemory(Arc<Region>);

impl LazyMemory {
    /// Protects the bytes of `memory` from the offset `start` on. `start` and `segment_bytes` must
    /// be multiples of the page size, and the memory must never move.
    pub fn protect<T>(
        store: &mut Store<T>,
        memory: Memory,
        start: usize,
        segment_bytes: usize,
        fill_segment: FillSegment,
    ) -> io::Result<Self> {
        let pointers = memory.data_mut(&mut *store)[start..].as_mut_ptr_range();
        let addresses = pointers.start.expose_provenance()..pointers.end.addr();
        let segment_count = addresses.len().div_ceil(segment_bytes);
        let lazy = Self(Arc::new(Region {
            addresses,
            segment_bytes,
            is_filled: (0..segment_count).map(|_| false.into()).collect(),
            run_count: AtomicUsize::new(0),
            fill_segment,
        }));
        let region = lazy.0.clone();
        let handle_signal = move |signal, info: *const libc::siginfo_t, _| {
            // SAFETY: `info` is the kernel's, and has an address for these two signals.
            [libc::SIGSEGV, libc::SIGBUS].contains(&signal)
                && region.handle_fault(unsafe { (*info).si_addr() }.addr())
        };
        // SAFETY: the handler is async-signal-safe: it uses only atomics, `mprotect` and
        // `fill_segment`. wasmtime calls it for a fault in the guest's code or in a host call.
        unsafe { store.set_signal_handler(handle_signal) };
        set_protection(lazy.0.addresses.clone(), MprotectFlags::empty())?;
        Ok(lazy)
    }

    /// Makes the memory accessible again, and returns the ranges that were filled, as offsets from
    /// the start of the protected part.
    pub fn finish(self) -> Vec<Range<usize>> {
        let region = &self.0;
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for index in (0..region.is_filled.len()).filter(|index| region.has_filled(*index)) {
            let range = region.get_offsets(index);
            match ranges.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => ranges.push(range),
            }
        }
        ranges
    }
}

impl Drop for LazyMemory {
    fn drop(&mut self) {
        (self.0.is_filled.iter()).for_each(|is_filled| is_filled.store(true, Relaxed));
        // wasmtime assumes that the whole slot is accessible, so it must not get it back otherwise.
        if allow_access(self.0.addresses.clone()).is_err() {
            std::process::abort();
        }
    }
}

impl Region {
    fn has_filled(&self, index: usize) -> bool {
        (self.is_filled.get(index)).is_some_and(|is_filled| is_filled.load(Relaxed))
    }

    fn get_offsets(&self, index: usize) -> Range<usize> {
        index * self.segment_bytes..((index + 1) * self.segment_bytes).min(self.addresses.len())
    }

    /// Fills the segment that contains `address`. Returns whether the access can now succeed.
    fn handle_fault(&self, address: usize) -> bool {
        let index = address.wrapping_sub(self.addresses.start) / self.segment_bytes;
        if !self.addresses.contains(&address) || self.has_filled(index) {
            return false;
        }
        let starts_run = !self.has_filled(index.wrapping_sub(1)) && !self.has_filled(index + 1);
        let run_count = self.run_count.fetch_add(starts_run.into(), Relaxed);
        (run_count < MAX_RUN_COUNT && self.fill_segments(index..index + 1))
            || self.fill_segments(0..self.is_filled.len())
    }

    fn fill_segments(&self, indices: Range<usize>) -> bool {
        let base = self.addresses.start;
        let end = self.get_offsets(indices.end - 1).end;
        if allow_access(base + self.get_offsets(indices.start).start..base + end).is_err() {
            return false;
        }
        for index in indices.filter(|index| !self.is_filled[*index].swap(true, Relaxed)) {
            let offsets = self.get_offsets(index);
            let start = std::ptr::with_exposed_provenance_mut(base + offsets.start);
            // SAFETY: the segment is mapped and writable, and nothing has observed its bytes. The
            // store's only thread is in this handler.
            let segment = unsafe { std::slice::from_raw_parts_mut(start, offsets.len()) };
            (self.fill_segment)(index, segment);
        }
        true
    }
}

fn allow_access(addresses: Range<usize>) -> io::Result<()> {
    set_protection(addresses, MprotectFlags::READ | MprotectFlags::WRITE)
}

fn set_protection(addresses: Range<usize>, flags: MprotectFlags) -> io::Result<()> {
    let start = std::ptr::with_exposed_provenance_mut(addresses.start);
    // SAFETY: the addresses are within the accessible part of a live linear memory, so allowing
    // access exposes nothing new, and `Region::handle_fault` resolves each access that is denied.
    Ok(unsafe { mprotect(start, addresses.len(), flags) }?)
}
