//! The CPU backstop: bounds the real CPU time of a run, and of a whole job, by its time limits.
//!
//! Fuel does not count cache misses, page faults or the host's work between runs. So the CPU time
//! of the job's thread is sampled, at most about once per epoch, and a short job never reads it.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

use super::ticker::EPOCH_INTERVAL;
use crate::model::Limits;
use crate::sync::lock;

/// A run may take this many times its time limit in CPU time, plus [`BACKSTOP_SLACK`].
pub const BACKSTOP_FACTOR: u32 = 10;
pub const BACKSTOP_SLACK: Duration = Duration::from_secs(2);
/// The slack of a run that repeats an earlier one, and the lowest time limit that its backstop
/// uses.
const REPEAT_SLACK: Duration = Duration::from_millis(100);

/// Seconds of CPU time beyond [`BACKSTOP_FACTOR`] times the time that runs reported. It is negative
/// for nearly every job.
#[derive(Clone, Copy, Default)]
pub struct ExcessCpuTime(f64);

impl ExcessCpuTime {
    /// Returns the CPU time that a run with `limits` may take in a job with this excess.
    pub fn get_run_allowance(self, limits: &Limits) -> Duration {
        let scale =
            |limit: Duration| limit.min(Limits::MAX_TIME) * BACKSTOP_FACTOR + BACKSTOP_SLACK;
        let excess = Duration::from_secs_f64(self.0.max(0.0));
        let job_allowance = scale(limits.sample_time.max(limits.time));
        scale(limits.time).min(job_allowance.saturating_sub(excess))
    }
}

/// The CPU time of one job on one thread.
pub struct CpuAccount(Mutex<State>);

struct State {
    sampled_at: Instant,
    /// The thread's CPU time at the previous sample.
    thread_time: Option<Duration>,
    excess: ExcessCpuTime,
    /// The sum of the times that finished runs reported.
    fuel_time: Duration,
    /// The maximum CPU time that one run took beyond [`BACKSTOP_FACTOR`] times its reported time.
    max_run_excess: Duration,
}

impl State {
    fn new(excess: ExcessCpuTime) -> Self {
        Self {
            sampled_at: Instant::now(),
            thread_time: None,
            excess,
            fuel_time: Duration::ZERO,
            max_run_excess: Duration::ZERO,
        }
    }

    fn sample_cpu_time(&mut self) -> Duration {
        let now = Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
        let used = now.saturating_sub(self.thread_time.replace(now).unwrap_or(now));
        self.sampled_at = Instant::now();
        self.excess.0 += used.as_secs_f64();
        used
    }
}

impl CpuAccount {
    /// Creates an account for the calling thread that starts with `excess`.
    pub fn new(excess: ExcessCpuTime) -> Self {
        Self(Mutex::new(State::new(excess)))
    }

    /// Charges and returns the thread's CPU time since the previous sample.
    pub fn sample_cpu_time(&self) -> Duration {
        lock(&self.0).sample_cpu_time()
    }

    /// Returns the job's excess, as of less than one epoch ago.
    pub fn get_excess(&self) -> ExcessCpuTime {
        let mut state = lock(&self.0);
        if state.sampled_at.elapsed() >= EPOCH_INTERVAL {
            state.sample_cpu_time();
        }
        state.excess
    }

    /// Returns the CPU time that a run may take to repeat one whose limit was `time_limit`. An
    /// earlier run's use of [`BACKSTOP_SLACK`] is deducted, so that repeating does not multiply the
    /// slack.
    pub fn get_repeat_allowance(&self, time_limit: Duration) -> Duration {
        let allowance = time_limit.clamp(REPEAT_SLACK, Limits::MAX_TIME) * BACKSTOP_FACTOR;
        allowance.saturating_sub(lock(&self.0).max_run_excess) + REPEAT_SLACK
    }

    /// Accounts for a finished run that used `fuel_time` of its limit, and took `cpu_time`.
    pub fn credit_run(&self, fuel_time: Duration, cpu_time: Duration) {
        let mut state = lock(&self.0);
        let run_excess = cpu_time.saturating_sub(fuel_time.saturating_mul(BACKSTOP_FACTOR));
        state.max_run_excess = state.max_run_excess.max(run_excess);
        state.excess.0 -= fuel_time.as_secs_f64() * f64::from(BACKSTOP_FACTOR);
        state.fuel_time += fuel_time;
    }

    /// Returns the sum of the times that this thread's finished runs reported.
    pub fn get_fuel_time(&self) -> Duration {
        lock(&self.0).fuel_time
    }

    /// Adds the excess of work that another thread did for this job.
    pub fn add_excess(&self, excess: ExcessCpuTime) {
        lock(&self.0).excess.0 += excess.0;
    }

    /// Returns the result of `work`, with the excess that it added.
    pub fn measure_excess<T>(&self, work: impl FnOnce() -> T) -> (T, ExcessCpuTime) {
        let before = self.get_excess();
        let result = work();
        (result, ExcessCpuTime(self.get_excess().0 - before.0))
    }

    /// Runs `work` that is shared between jobs, so that it neither depends on this job's excess nor
    /// adds to it.
    pub fn run_uncharged<T>(&self, work: impl FnOnce() -> T) -> T {
        let (excess, fuel_time) = (self.get_excess(), self.get_fuel_time());
        let max_run_excess = lock(&self.0).max_run_excess;
        *lock(&self.0) = State::new(ExcessCpuTime::default());
        let result = work();
        *lock(&self.0) = State {
            fuel_time,
            max_run_excess,
            ..State::new(excess)
        };
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jobs_excess_shortens_the_backstop_of_its_later_runs() {
        let limits = Limits {
            time: Duration::from_secs(1),
            sample_time: Duration::from_secs(3),
            ..Limits::default()
        };
        for (excess, expected) in [(-50.0, 12), (20.0, 12), (25.0, 7), (40.0, 0)] {
            let allowance = ExcessCpuTime(excess).get_run_allowance(&limits);
            assert_eq!(allowance, Duration::from_secs(expected));
        }
    }

    #[test]
    fn slack_that_a_run_used_is_deducted_from_the_backstop_of_its_repeats() {
        let time_limit = Duration::from_millis(100);
        for (cpu_millis, expected_millis) in [(300, 1100), (1000, 1100), (1400, 700), (2900, 100)] {
            let account = CpuAccount::new(ExcessCpuTime::default());
            account.credit_run(time_limit, Duration::from_millis(cpu_millis));
            assert_eq!(
                account.get_repeat_allowance(time_limit).as_millis(),
                expected_millis
            );
        }
    }

    #[test]
    fn host_work_between_runs_is_charged_and_shared_work_is_not() {
        let account = CpuAccount::new(ExcessCpuTime::default());
        let spin = || {
            let mut used = Duration::ZERO;
            while used < EPOCH_INTERVAL {
                used += account.sample_cpu_time();
            }
        };
        account.run_uncharged(spin);
        assert_eq!(account.get_excess().0, 0.0);
        spin();
        assert!(account.get_excess().0 > 0.0);
        account.credit_run(Duration::from_secs(1), Duration::ZERO);
        assert!(account.get_excess().0 < 0.0);
    }
}
