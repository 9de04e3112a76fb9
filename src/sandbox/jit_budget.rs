//! Limits the compilation that one run can request. The guest's memory is untrusted, so the host
//! enforces this. The budget depends only on fuel and sizes, and so is deterministic.

use std::time::Duration;

use super::halt::Halt;
use super::jit_mode::JitMode;
use super::memory_budget::MemoryAccount;

/// The maximum number of compilations that one run may request.
pub const MAX_JIT_REQUESTS: u32 = 160;
const MAX_MODULE_BYTES: usize = 256 << 10;
/// The execution time that a run needs for each request, whether or not it is granted.
const TIME_PER_REQUEST: Duration = Duration::from_micros(500);
/// The execution time that a run needs for each byte of WebAssembly that is compiled for it.
/// Cranelift takes less CPU time than that execution did, which bounds the slowdown.
const TIME_PER_BYTE: Duration = Duration::from_nanos(1500);
/// The number of bytes whose compilation takes as long as that of an empty module.
const MODULE_OVERHEAD_BYTES: u32 = 1500;
/// The host memory for each byte of WebAssembly: while Cranelift compiles it, and afterwards.
const COMPILER_BYTES_PER_BYTE: u64 = 400;
const MACHINE_CODE_BYTES_PER_BYTE: u64 = 16;

/// What one run has requested and compiled so far.
#[derive(Default)]
pub struct JitBudget {
    request_count: u32,
    compiled_bytes: u32,
    /// The peak host memory that has been charged for compilation.
    peak_host_bytes: u64,
}

impl JitBudget {
    /// Counts a request from a run that has executed for `time`. Returns whether it is allowed.
    pub fn try_count_request(&mut self, mode: JitMode, time: Duration) -> bool {
        let is_allowed = self.request_count < MAX_JIT_REQUESTS
            && match mode {
                JitMode::Off => false,
                JitMode::On => TIME_PER_REQUEST * self.request_count < time,
                JitMode::Eager | JitMode::Count => true,
            };
        self.request_count += u32::from(is_allowed);
        is_allowed
    }

    /// Counts a module of `size_bytes` for a run that has executed for `time`. Returns whether it
    /// may be compiled.
    pub fn try_count_module(&mut self, mode: JitMode, time: Duration, size_bytes: usize) -> bool {
        if size_bytes > MAX_MODULE_BYTES {
            return false;
        }
        let total_bytes = self.compiled_bytes + size_bytes as u32 + MODULE_OVERHEAD_BYTES;
        let is_allowed = mode != JitMode::On || TIME_PER_BYTE * total_bytes <= time;
        if is_allowed {
            self.compiled_bytes = total_bytes;
        }
        is_allowed
    }

    /// Charges `memory` for the modules that the run has counted, and for compiling one of
    /// `size_bytes`.
    ///
    /// # Errors
    ///
    /// As [`MemoryAccount::charge`].
    pub fn charge_memory(&mut self, memory: &MemoryAccount, size_bytes: usize) -> Result<(), Halt> {
        let bytes = COMPILER_BYTES_PER_BYTE * size_bytes as u64
            + MACHINE_CODE_BYTES_PER_BYTE * u64::from(self.compiled_bytes);
        memory.raise_peak(&mut self.peak_host_bytes, bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_are_limited_by_time_and_by_count() {
        let count_allowed = |mode, time| {
            let mut budget = JitBudget::default();
            let allowed = (0..1000).filter(|_| budget.try_count_request(mode, time));
            allowed.count() as u32
        };
        let hour = Duration::from_secs(3600);
        assert_eq!(count_allowed(JitMode::Off, hour), 0);
        assert_eq!(count_allowed(JitMode::On, 3 * TIME_PER_REQUEST), 3);
        assert_eq!(count_allowed(JitMode::On, hour), MAX_JIT_REQUESTS);
        assert_eq!(
            count_allowed(JitMode::Eager, Duration::ZERO),
            MAX_JIT_REQUESTS
        );
    }

    #[test]
    fn compiled_bytes_are_limited_by_time() {
        let (mut budget, time) = (
            JitBudget::default(),
            (1000 + MODULE_OVERHEAD_BYTES) * TIME_PER_BYTE,
        );
        assert!(!budget.try_count_module(JitMode::On, time, 1001));
        assert!(budget.try_count_module(JitMode::On, time, 600));
        assert!(!budget.try_count_module(JitMode::On, time, 600));
        assert!(budget.try_count_module(JitMode::On, 2 * time, 600));
        assert!(!budget.try_count_module(JitMode::Eager, time, MAX_MODULE_BYTES + 1));
    }
}
