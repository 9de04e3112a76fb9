//! Reads the records that a test runner sends through the host function `gradebox.report`.
//!
//! A record is one tag byte and its payload. A candidate has no access to that function.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::time_limits::{self, MIN_TEST_CODE_TIME, OVERHEAD_PER_TEST};
use crate::model::{FailureDetails, Fuel, text};
use crate::sandbox::SharedClock;
use crate::sync::lock;

/// The limit on the number of tests that are collected from one file.
pub const MAX_COLLECTED_TESTS: usize = 100_000;
const MAX_NAME_BYTES: usize = 256;
/// From here on, the candidate can affect the runner.
const TAG_INVOLVEMENT: u8 = b'I';
/// The test framework starts to collect tests.
const TAG_COLLECTION: u8 = b'C';
/// The payload is the name of a collected test.
const TAG_NAME: u8 = b'N';
/// The next collected test starts.
const TAG_START: u8 = b'S';
/// The payload is the code of an [`Outcome`].
const TAG_OUTCOME: u8 = b'O';
/// The payload is the last test's message, input, expected value, actual value and traceback,
/// separated by NUL bytes.
const TAG_EVIDENCE: u8 = b'E';

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Passed,
    /// A check on the candidate's behaviour failed.
    Failed,
    /// The candidate raised an exception that the test did not catch.
    Raised,
    /// The candidate exited before it replied.
    Exited,
    /// The candidate sent bytes that are not a message.
    MalformedReply,
    /// The test fails whatever the candidate does.
    Broken,
    Unsupported,
    /// The test file skips this test for every candidate.
    Excluded,
}

impl Outcome {
    /// Each outcome, at the index that is its code.
    const BY_CODE: [Self; 8] = [
        Self::Passed,
        Self::Failed,
        Self::Raised,
        Self::Exited,
        Self::MalformedReply,
        Self::Broken,
        Self::Unsupported,
        Self::Excluded,
    ];
}

/// The time and fuel that the candidate's guest has used.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub time: Duration,
    pub fuel: u64,
}

impl Usage {
    pub fn subtract(self, earlier: Self) -> Self {
        Self {
            time: self.time.saturating_sub(earlier.time),
            fuel: self.fuel.saturating_sub(earlier.fuel),
        }
    }

    fn add(self, other: Self) -> Self {
        Self {
            time: self.time + other.time,
            fuel: self.fuel + other.fuel,
        }
    }
}

pub struct TestReport {
    pub outcome: Outcome,
    pub evidence: FailureDetails,
    pub usage: Usage,
}

/// The records of one run of a runner.
#[derive(Default)]
pub struct Report {
    /// Whether the candidate can have affected the runner.
    pub is_involved: bool,
    /// The names of the collected tests, up to one more than [`MAX_COLLECTED_TESTS`].
    pub names: Vec<String>,
    /// The tests that have ended, in order.
    pub tests: Vec<TestReport>,
    /// How many collected tests have started.
    pub started_count: usize,
    /// The usage of the tests that have ended, and of the collection.
    pub accounted: Usage,
    /// The usage at the start of the collection, until the first test starts.
    collection_start: Option<Usage>,
}

/// Gives each collected test a time limit of its own, within the sample's.
pub struct TestTimer {
    pub candidate_clock: SharedClock,
    /// The runner's clock and its limit for each test, under separate isolation.
    pub runner: Option<(SharedClock, Duration)>,
    pub test_limit: Duration,
    pub remaining_time: Duration,
    /// The time that the runner may spend on loading the test file.
    pub overhead: Duration,
}

impl TestTimer {
    fn get_usage(&self) -> Usage {
        let reading = self.candidate_clock.get_reading();
        let Fuel(fuel) = reading.fuel;
        Usage {
            time: reading.elapsed,
            fuel,
        }
    }

    /// Gives the candidate `limit` from now on. `test_count` tests have been collected.
    fn restart_limits(&self, limit: Duration, test_count: usize) {
        let overhead = self.overhead + OVERHEAD_PER_TEST * test_count as u32;
        let runner_total = time_limits::get_runner_total(self.remaining_time, overhead);
        let restart_clock = |clock: &SharedClock, limit: Duration, total: Duration| {
            clock.restart_limit(limit.min(total.saturating_sub(clock.get_reading().elapsed)));
        };
        match &self.runner {
            Some((clock, runner_limit)) => {
                restart_clock(clock, *runner_limit, runner_total);
                restart_clock(&self.candidate_clock, self.test_limit, self.remaining_time);
            }
            None => restart_clock(&self.candidate_clock, limit, self.remaining_time + overhead),
        }
    }
}

/// Builds a [`Report`] from the records of one runner.
#[derive(Default)]
pub struct ReportReader {
    report: Mutex<Report>,
    timer: Option<TestTimer>,
}

impl ReportReader {
    pub fn new(timer: Option<TestTimer>) -> Arc<Self> {
        Arc::new(Self {
            report: Mutex::default(),
            timer,
        })
    }

    pub fn take_report(&self) -> Report {
        std::mem::take(&mut lock(&self.report))
    }

    pub fn read_record(&self, record: &[u8]) {
        let report = &mut *lock(&self.report);
        let usage = (self.timer.as_ref()).map_or_else(Usage::default, TestTimer::get_usage);
        // One outcome may come without a start: that of a plain script, or of the collection.
        let is_outcome_due = report.tests.len() < report.started_count.max(1);
        match record {
            [TAG_INVOLVEMENT] => report.is_involved = true,
            [TAG_COLLECTION] if report.collection_start.is_none() && report.started_count == 0 => {
                report.collection_start = Some(usage);
                if let Some(timer) = &self.timer {
                    timer.restart_limits(timer.test_limit.max(MIN_TEST_CODE_TIME), 0);
                }
            }
            [TAG_NAME, name @ ..] if report.names.len() <= MAX_COLLECTED_TESTS => {
                report.names.push(text::truncate_end(name, MAX_NAME_BYTES));
            }
            [TAG_START] if report.started_count < report.names.len() => {
                report.started_count += 1;
                if let Some(timer) = &self.timer {
                    let start = report.collection_start.take();
                    if let Some(start) = start.filter(|_| timer.runner.is_none()) {
                        report.accounted = report.accounted.add(usage.subtract(start));
                    }
                    timer.restart_limits(timer.test_limit + OVERHEAD_PER_TEST, report.names.len());
                }
            }
            &[TAG_OUTCOME, code]
                if is_outcome_due && usize::from(code) < Outcome::BY_CODE.len() =>
            {
                report.tests.push(TestReport {
                    outcome: Outcome::BY_CODE[usize::from(code)],
                    evidence: FailureDetails::default(),
                    usage: usage.subtract(report.accounted),
                });
                report.accounted = usage;
            }
            [TAG_EVIDENCE, fields @ ..] => {
                if let Some(test) = report.tests.last_mut() {
                    test.evidence = parse_evidence(fields);
                }
            }
            _ => {}
        }
    }
}

fn parse_evidence(fields: &[u8]) -> FailureDetails {
    let mut fields = fields.split(|byte| *byte == 0);
    let mut take_field = |max_bytes| {
        let bytes = fields.next().filter(|bytes| !bytes.is_empty())?;
        Some(text::truncate_end(bytes, max_bytes))
    };
    FailureDetails {
        message: take_field(text::MAX_EXCERPT_BYTES),
        input: take_field(text::MAX_EXCERPT_BYTES),
        expected: take_field(text::MAX_EXCERPT_BYTES),
        actual: take_field(text::MAX_EXCERPT_BYTES),
        stderr: take_field(4 * text::MAX_EXCERPT_BYTES),
        ..FailureDetails::default()
    }
}
