//! Enforces the limits that fuel does not cover: memory, and the deadlines that epochs check.

use std::sync::Arc;
use std::time::{Duration, Instant};

use wasmtime::ResourceLimiter;

use super::cancellation::CancellationToken;
use super::cpu_account::{BACKSTOP_FACTOR, CpuAccount, ExcessCpuTime};
use super::engine;
use super::halt::Halt;
use super::lazy_memory::{LazyMemory, MAX_UNTOUCHED_BYTES};
use super::memory_budget::MemoryAccount;
use super::pages::HugePages;
use super::stack::Stacks;
use crate::model::{Fault, Limits};

/// A guest can make host calls with no epoch check between them. Its touched memory is measured each
/// time that they have been charged this long, in which they can write about 32 MiB.
const HOST_TIME_PER_MEASUREMENT: Duration = Duration::from_millis(8);

/// Returns the time at which a run with `limits` that starts now is stopped.
pub fn get_wall_deadline(limits: &Limits) -> Option<Instant> {
    Instant::now().checked_add(limits.wall?)
}

/// The state that the guests scheduled on one thread share.
#[derive(Clone)]
pub struct GuestGroup {
    pub cancel: CancellationToken,
    pub memory: Arc<MemoryAccount>,
    pub cpu: Arc<CpuAccount>,
    /// The job's excess before these guests started.
    pub initial_excess: ExcessCpuTime,
}

/// Tracks and limits one guest's memory, CPU time and wall time.
pub struct Limiter {
    pub group: GuestGroup,
    idle_memory_bytes: u64,
    memory_limit_bytes: u64,
    /// The total size of the linear memory and the heap of exceptions.
    allocated_bytes: u64,
    /// The bytes of those memories that have been charged to the budget.
    budgeted_bytes: u64,
    pub lazy_memory: Option<LazyMemory>,
    /// The time charged for host calls since the touched memory was last measured for them.
    unmeasured_host_time: Duration,
    /// The time limit from which `remaining_cpu_time` was derived.
    time_limit: Duration,
    remaining_cpu_time: Duration,
    /// The CPU time of the epochs that ended while this guest ran.
    pub cpu_time: Duration,
    wall_deadline: Option<Instant>,
    pub stacks: Stacks,
    /// The bytes of stack that have been charged to the budget.
    resident_stack_bytes: u64,
    /// Bytes beyond the idle interpreter. They include the stacks only if those exceeded the limit.
    pub memory_bytes: u64,
    /// Whether the guest requested more memory than its limit.
    pub was_growth_denied: bool,
    pub huge_pages: HugePages,
}

impl Limiter {
    /// Creates a limiter for a guest that starts now. `repeated_time_limit` is the limit of the run
    /// that this one repeats, if any. `native_stack_size` is in bytes.
    pub fn new(
        group: GuestGroup,
        limits: &Limits,
        repeated_time_limit: Option<Duration>,
        idle_memory_bytes: u64,
        native_stack_size: usize,
    ) -> Self {
        let repeat_allowance = repeated_time_limit
            .map_or(Duration::MAX, |limit| group.cpu.get_repeat_allowance(limit));
        Self {
            idle_memory_bytes,
            memory_limit_bytes: limits.memory.0,
            allocated_bytes: 0,
            budgeted_bytes: 0,
            lazy_memory: None,
            unmeasured_host_time: Duration::ZERO,
            time_limit: limits.time,
            remaining_cpu_time: group
                .initial_excess
                .get_run_allowance(limits)
                .min(repeat_allowance),
            cpu_time: Duration::ZERO,
            wall_deadline: get_wall_deadline(limits),
            stacks: Stacks::new(native_stack_size),
            resident_stack_bytes: 0,
            memory_bytes: 0,
            was_growth_denied: false,
            huge_pages: HugePages::default(),
            group,
        }
    }

    /// Raises the CPU backstop to match `time_limit`, where a test runner has restarted the limit.
    pub fn extend_time_limit(&mut self, time_limit: Duration) {
        self.remaining_cpu_time += time_limit.saturating_sub(self.time_limit) * BACKSTOP_FACTOR;
        self.time_limit = self.time_limit.max(time_limit);
    }

    /// Called on entry to the guest's first function, and then at each epoch. The CPU time since
    /// the previous epoch is charged to whichever guest is running, so a run that ends within an
    /// epoch makes no system call here.
    pub fn on_epoch(&mut self) -> Result<(), Halt> {
        if !self.stacks.locate_native_stack() {
            self.group.cancel.check()?;
            Halt::check_deadline(self.wall_deadline)?;
            // Static arrays are in the initial memory, so they never cause a call of
            // `memory_growing`.
            self.huge_pages.enable_if_large(self.memory_bytes);
            let used = self.group.cpu.sample_cpu_time();
            self.cpu_time += used;
            self.remaining_cpu_time = self.remaining_cpu_time.saturating_sub(used);
            let (memory_bytes, usage) = (self.measure_memory()?, self.stacks.measure_usage());
            if usage.get_counted_bytes() > self.memory_limit_bytes - memory_bytes {
                return Err(Halt::StackMemory);
            }
            let peak_bytes = &mut self.resident_stack_bytes;
            (self.group.memory).raise_peak(peak_bytes, usage.get_resident_bytes())?;
        }
        match self.remaining_cpu_time.is_zero() {
            true => Err(Halt::CpuBackstop),
            false => Ok(()),
        }
    }

    /// Returns the peak memory so far, without the stacks.
    fn measure_memory(&self) -> Result<u64, Halt> {
        let Some(lazy) = &self.lazy_memory else {
            return Ok(self.memory_bytes);
        };
        let eager_bytes =
            (self.allocated_bytes - lazy.get_size()).saturating_sub(self.idle_memory_bytes);
        let current_bytes = eager_bytes + lazy.count_touched_bytes();
        match current_bytes > self.memory_limit_bytes {
            true => Err(Halt::TouchedMemory),
            false => Ok(current_bytes.max(self.memory_bytes)),
        }
    }

    /// Updates `memory_bytes`. This is called before pages are released and when the guest has
    /// ended, which are the only times at which its touched memory peaks.
    pub fn record_memory_peak(&mut self) -> Result<(), Halt> {
        self.memory_bytes = self.measure_memory()?;
        Ok(())
    }

    /// Called after a host call that was charged `time`, for a guest with lazy memory.
    pub fn on_host_call(&mut self, time: Duration) -> Result<(), Halt> {
        self.unmeasured_host_time += time;
        if self.unmeasured_host_time > HOST_TIME_PER_MEASUREMENT {
            self.unmeasured_host_time = Duration::ZERO;
            self.measure_memory()?;
        }
        Ok(())
    }

    /// Returns the memory of a finished guest, stacks included, if that exceeds its limit. With
    /// this check the verdict does not depend on when the epochs passed.
    pub fn find_stack_overrun(&self) -> Option<u64> {
        let remaining_bytes = self.memory_limit_bytes - self.memory_bytes;
        let measure = || self.stacks.measure_usage().get_counted_bytes();
        let stack_bytes = self.stacks.may_exceed(remaining_bytes).then(measure)?;
        (stack_bytes > remaining_bytes).then_some(self.memory_bytes + stack_bytes)
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let allocated_bytes = (self.allocated_bytes).saturating_add((desired - current) as u64);
        let counted_bytes = allocated_bytes.saturating_sub(self.idle_memory_bytes);
        let (lazy, old_size, new_size) = (&mut self.lazy_memory, current as u64, desired as u64);
        let lazy_bytes =
            (lazy.as_ref()).map_or(0, |it| it.get_size_after_growth(old_size, new_size));
        if counted_bytes.saturating_sub(lazy_bytes.min(MAX_UNTOUCHED_BYTES))
            > self.memory_limit_bytes
            || maximum.is_some_and(|maximum| desired > maximum)
        {
            self.was_growth_denied = true;
            return Ok(false);
        }
        self.allocated_bytes = allocated_bytes;
        if let Some(lazy) = lazy {
            lazy.record_growth(old_size, new_size);
        }
        self.memory_bytes = self
            .memory_bytes
            .max(counted_bytes.saturating_sub(lazy_bytes));
        let budgeted_bytes = counted_bytes.min(self.memory_limit_bytes);
        (self.group.memory).raise_peak(&mut self.budgeted_bytes, budgeted_bytes)?;
        let copied_bytes = self.stacks.on_memory_growth(desired);
        self.group.memory.charge(copied_bytes)?;
        self.huge_pages.enable_if_large(counted_bytes);
        Ok(true)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        // Only a failed system call has an OS error as its cause, and that is not the guest's
        // fault.
        let is_system_error = error
            .chain()
            .any(|cause| cause.is::<rustix::io::Errno>() || cause.is::<std::io::Error>());
        if is_system_error {
            return Err(Halt::from(Fault::from_host_error("get memory for a guest", error)).into());
        }
        self.was_growth_denied = true;
        Ok(())
    }

    fn table_growing(
        &mut self,
        _: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(desired <= engine::MAX_TABLE_ELEMENTS)
    }
}
