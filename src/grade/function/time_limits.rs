//! Computes a test runner's time limit, and the part of its time that the sample is charged.

use std::time::Duration;

use crate::model::Limits;

/// Checking a value takes longer than sending it, so a runner has this multiple of the candidate's time.
const RUNNER_TIME_FACTOR: u32 = 2;
/// The minimum time for the test code's own work, such as computing the expected values.
pub const MIN_TEST_CODE_TIME: Duration = Duration::from_secs(10);
/// Added to a runner's share of the sample's time, so that it can always report an outcome.
const RUNNER_EXTRA_TIME: Duration = Duration::from_millis(250);
/// The runner's own work for each test and for each byte of a plan. No candidate is charged for it.
pub const OVERHEAD_PER_TEST: Duration = Duration::from_millis(10);
const OVERHEAD_PER_BYTE: Duration = Duration::from_micros(1);

/// Returns the time that a runner may spend on loading a plan of `byte_count` bytes.
pub fn get_overhead(byte_count: usize) -> Duration {
    OVERHEAD_PER_TEST + OVERHEAD_PER_BYTE * u32::try_from(byte_count).unwrap_or(u32::MAX)
}

/// Returns the total time that a runner may use in a sample with `remaining_time`.
pub fn get_runner_total(remaining_time: Duration, overhead: Duration) -> Duration {
    remaining_time.min(Limits::MAX_TIME) * RUNNER_TIME_FACTOR + RUNNER_EXTRA_TIME + overhead
}

/// Returns the limits of a separate runner, for a candidate with `limits`. Its time is at least
/// [`MIN_TEST_CODE_TIME`], unless the sample's `remaining_time` is too short for that.
pub fn get_runner_limits(limits: Limits, remaining_time: Duration, overhead: Duration) -> Limits {
    let time = get_runner_total(limits.time, overhead).max(MIN_TEST_CODE_TIME);
    Limits {
        time: (time.min(get_runner_total(remaining_time, overhead))).min(Limits::MAX_TIME),
        memory: limits.memory.max(Limits::default().memory),
        ..limits
    }
}

/// Returns the time that the sample is charged for a runner that took `seconds`.
pub fn get_runner_charge(seconds: f64, overhead: Duration) -> Duration {
    Duration::from_secs_f64(seconds).saturating_sub(overhead) / RUNNER_TIME_FACTOR
}
