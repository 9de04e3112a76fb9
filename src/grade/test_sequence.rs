//! Records a sample's outcomes in test order, and applies its total time limit and its stop policy.

use std::time::Duration;

use super::test_outcome::TestOutcome;
use crate::model::{FailureDetails, StopPolicy, Test, Verdict};

/// Everything about the earlier tests that can affect a test's result.
#[derive(Clone, Copy)]
pub struct SequenceState {
    pub has_passed_all: bool,
    /// The remainder of the sample's total time limit.
    pub remaining_time: Duration,
}

pub struct TestSequence<'a> {
    tests: &'a [Test],
    /// For each of `tests`, its outcome if it ran.
    pub outcomes: Vec<Option<TestOutcome>>,
    pub state: SequenceState,
    /// Whether the stop policy skips the tests that cannot affect the verdict.
    pub is_stopped: bool,
    stop: StopPolicy,
    sample_time: Duration,
    /// The distinct verdicts of the failures so far. Only the first of each keeps its details.
    failure_verdicts: Vec<Verdict>,
}

impl<'a> TestSequence<'a> {
    pub fn new(tests: &'a [Test], stop: StopPolicy, sample_time: Duration) -> Self {
        Self {
            tests,
            outcomes: vec![None; tests.len()],
            state: SequenceState {
                has_passed_all: true,
                remaining_time: sample_time,
            },
            is_stopped: stop == StopPolicy::AtFailure,
            stop,
            sample_time,
            failure_verdicts: Vec::new(),
        }
    }

    /// Records the `outcome` of the test at `index`, whose own limit is `time_limit`.
    pub fn record_outcome(&mut self, index: usize, mut outcome: TestOutcome, time_limit: Duration) {
        let SequenceState {
            has_passed_all,
            remaining_time,
        } = &mut self.state;
        let (has_timeout, charged_time) = (outcome.has_timeout(), outcome.get_charged_time());
        let is_exhausted = *remaining_time < time_limit
            || (*remaining_time <= charged_time && *remaining_time != time_limit);
        let is_sample_timeout = has_timeout && is_exhausted;
        if let Some(failure) = outcome.results.iter_mut().find(|it| it.is_failure()) {
            if failure.verdict == Verdict::TimeLimit
                && failure.time < time_limit.as_secs_f64()
                && is_sample_timeout
                && *has_passed_all
            {
                let message = format!(
                    "exceeded the time limit of {:?} for all tests together",
                    self.sample_time
                );
                failure.evidence.message = Some(message);
            }
            match self.failure_verdicts.contains(&failure.verdict) {
                true => failure.evidence = FailureDetails::default(),
                false => self.failure_verdicts.push(failure.verdict),
            }
            *has_passed_all = false;
        }
        *remaining_time = remaining_time.saturating_sub(charged_time);
        self.is_stopped |= match self.stop {
            StopPolicy::AtFailure | StopPolicy::AtTimeout => has_timeout,
            StopPolicy::Never => is_sample_timeout,
        };
        self.outcomes[index] = Some(outcome);
    }

    /// As [`Self::record_outcome`], for a test that ran speculatively in the state `assumed`. Returns
    /// `false`, and discards `outcome`, if the test would now run with other limits or details.
    pub fn record_speculative(
        &mut self,
        index: usize,
        outcome: TestOutcome,
        time_limit: Duration,
        assumed: SequenceState,
    ) -> bool {
        // A test runner's limit, and that of each collected test, also depend on the remaining time.
        let is_single_run = outcome.results.len() == 1 && outcome.runner_time.is_zero();
        let required_time = match is_single_run {
            true => time_limit,
            false => time_limit + outcome.get_charged_time(),
        };
        let is_valid = self.state.has_passed_all == assumed.has_passed_all
            && required_time <= self.state.remaining_time;
        if is_valid {
            self.record_outcome(index, outcome, time_limit);
        }
        is_valid
    }

    /// Gives the test at `index` the outcome of an identical test, without its details and at no
    /// cost in time. Returns `false` if no such test has run.
    pub fn record_duplicate(&mut self, index: usize) -> bool {
        let original = get_original_index(&self.tests[index]);
        let Some(mut outcome) = original.and_then(|it| self.outcomes.get(it)?.clone()) else {
            return false;
        };
        for result in &mut outcome.results {
            result.evidence = FailureDetails::default();
        }
        self.outcomes[index] = Some(outcome);
        true
    }
}

/// Returns the index of the earlier test that `test` duplicates.
pub fn get_original_index(test: &Test) -> Option<usize> {
    test.settings.as_ref()?.duplicate_of
}
