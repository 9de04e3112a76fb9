//! The outcome of one of a problem's tests: one result, or one for each test that pytest collects.

use std::time::Duration;

use crate::model::{TestResult, Verdict};

#[derive(Clone, Default)]
pub struct TestOutcome {
    pub results: Vec<TestResult>,
    /// How many of the last results are `skipped` because grading stopped. Any other `skipped`
    /// result is excluded by the test file itself, and does not count in the score.
    pub not_run_count: usize,
    /// The test runner's time that is charged to the sample, beyond the times in `results`.
    pub runner_time: Duration,
    /// The points of an accepted stdin test.
    pub points: Option<f64>,
    /// The checker's message, for a test of a Kattis package.
    pub feedback: String,
}

impl From<TestResult> for TestOutcome {
    fn from(result: TestResult) -> Self {
        Self {
            results: vec![result],
            ..Self::default()
        }
    }
}

impl TestOutcome {
    /// Returns the outcome of a test that did not run because grading stopped.
    pub fn not_run() -> Self {
        Self {
            not_run_count: 1,
            ..TestResult::not_run(Verdict::Skipped).into()
        }
    }

    pub fn find_failure(&self) -> Option<&TestResult> {
        self.results.iter().find(|result| result.is_failure())
    }

    pub fn has_failure(&self) -> bool {
        self.find_failure().is_some()
    }

    pub fn has_timeout(&self) -> bool {
        self.count_verdict(Verdict::TimeLimit) > 0
    }

    /// Returns the time that the test deducts from the sample's total time limit.
    pub fn get_charged_time(&self) -> Duration {
        let seconds = self.results.iter().map(|result| result.time).sum();
        Duration::from_secs_f64(seconds) + self.runner_time
    }

    /// Returns the fraction of `results` that are accepted, from 0 to 1.
    pub fn get_passed_fraction(&self) -> f64 {
        let excluded_count = self.count_verdict(Verdict::Skipped) - self.not_run_count;
        self.count_verdict(Verdict::Accepted) as f64 / (self.results.len() - excluded_count) as f64
    }

    fn count_verdict(&self, verdict: Verdict) -> usize {
        let results = self.results.iter();
        results.filter(|result| result.verdict == verdict).count()
    }
}
