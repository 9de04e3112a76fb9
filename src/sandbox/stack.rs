//! Measures a guest's two stacks: the native one, and the one at the start of its linear memory.
//!
//! Neither grows through a call that the host could deny. As on Linux, a stack uses the pages that
//! it has touched, and those stay resident until the run ends, so a late measurement finds the
//! peak.

use std::ops::Range;
use std::time::Instant;

use crate::native;

/// The part of each stack that is not counted. It exceeds Linux's default stack size, and the pages
/// that a pool slot keeps resident from earlier runs.
const UNCOUNTED_BYTES: usize = 16 << 20;
/// Frames that check fuel and epochs are up to this many times as large as a C compiler's.
const NATIVE_FRAME_FACTOR: u64 = 4;
/// No kernel provides zeroed pages faster than this.
const MAX_GROWTH_BYTES_PER_NANOSECOND: u128 = 32;

/// The size of a guest's stacks beyond [`UNCOUNTED_BYTES`] each.
#[derive(Clone, Copy, Default)]
pub struct StackUsage {
    native_bytes: u64,
    linear_bytes: u64,
}

impl StackUsage {
    /// Returns the bytes that count toward the memory budget.
    pub fn get_resident_bytes(self) -> u64 {
        self.native_bytes + self.linear_bytes
    }

    /// Returns the bytes that count toward the memory limit. Each stack is a lower bound on the one
    /// stack that the program would have on Linux, and their sum would not.
    pub fn get_counted_bytes(self) -> u64 {
        (self.native_bytes / NATIVE_FRAME_FACTOR).max(self.linear_bytes)
    }
}

/// The location of one guest's stacks.
pub struct Stacks {
    started_at: Instant,
    native_top: Option<usize>,
    native_size: usize,
    /// Empty while the address is not known.
    linear_range: Range<usize>,
    /// The size in bytes beyond which the linear memory is relocated.
    max_size_in_place: usize,
}

impl Stacks {
    /// Tracks a guest whose native stack can grow to `native_size` bytes.
    pub fn new(native_size: usize) -> Self {
        Self {
            started_at: Instant::now(),
            native_top: None,
            native_size,
            linear_range: 0..0,
            max_size_in_place: usize::MAX,
        }
    }

    /// Records a stack of `size` bytes at `address`, the start of a linear memory that stays there
    /// until it outgrows `max_size_in_place`.
    pub fn locate_linear_stack(&mut self, address: usize, size: u64, max_size_in_place: usize) {
        self.linear_range = address..address + size as usize;
        self.max_size_in_place = max_size_in_place;
    }

    /// Returns the bytes of stack that growing the memory to `new_size` copies. The copy touches
    /// every page, so that stack is not measured any more.
    pub fn on_memory_growth(&mut self, new_size: usize) -> u64 {
        match new_size > self.max_size_in_place {
            true => std::mem::take(&mut self.linear_range).len() as u64,
            false => 0,
        }
    }

    /// Records the caller's frame as the top of the native stack, and returns whether this is the
    /// first call. Only that call has an effect, and it must come from the guest's outermost frame.
    pub fn locate_native_stack(&mut self) -> bool {
        let is_first_call = self.native_top.is_none();
        let frame_address = std::ptr::from_ref(&is_first_call).addr();
        (self.native_top).get_or_insert(frame_address & !(rustix::param::page_size() - 1));
        is_first_call
    }

    /// Whether the guest has run long enough for its stacks to count as more than `bytes`. This
    /// makes no system call.
    pub fn may_exceed(&self, bytes: u64) -> bool {
        let max_growth = self.started_at.elapsed().as_nanos() * MAX_GROWTH_BYTES_PER_NANOSECOND;
        max_growth > u128::from(bytes) + UNCOUNTED_BYTES as u128
    }

    /// Counts the resident pages of both stacks.
    pub fn measure_usage(&self) -> StackUsage {
        let linear_bytes = native::count_resident_bytes(self.linear_range.clone());
        let native_bytes = self.native_top.map_or(0, |top| {
            // Every frame touches each of its pages, so the stack ends at the first untouched
            // chunk.
            (UNCOUNTED_BYTES..self.native_size)
                .step_by(UNCOUNTED_BYTES)
                .map(|depth| top - (depth + UNCOUNTED_BYTES).min(self.native_size)..top - depth)
                .map(native::count_resident_bytes)
                .take_while(|bytes| *bytes > 0)
                .sum()
        });
        StackUsage {
            native_bytes: native_bytes as u64,
            linear_bytes: linear_bytes.saturating_sub(UNCOUNTED_BYTES) as u64,
        }
    }
}
