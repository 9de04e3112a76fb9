//! The result of grading one sample.

use serde::{Deserialize, Serialize};

use super::{Diff, Fuel, Isolation, RunResult, StoppedBy, TimeLimit, Verdict};

/// The details of a failing test. Each text is truncated to a bounded size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailureDetails {
    /// A one-line description of the failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The start of the input, or the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// The start of the expected output, or the expected value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// The start of the candidate's output, or the value that it returned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// The first difference between the two outputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub difference: Option<Box<Diff>>,
    /// The candidate's stderr, with any traceback, or the compiler's diagnostics.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    /// The candidate's source lines, in execution order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<String>,
}

/// The result of one test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TestResult {
    /// The test's name, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The test's verdict.
    pub verdict: Verdict,
    /// The fuel that the candidate consumed.
    pub fuel: Fuel,
    /// The candidate's time in seconds: its fuel as native time, plus the time that it slept.
    pub time: f64,
    /// The candidate's peak memory in bytes, beyond the idle interpreter's.
    pub memory: u64,
    /// The backstop that ended the run. Such a result may differ between machines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<StoppedBy>,
    /// The isolation mode that applied, if the test is test code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isolation: Option<Isolation>,
    /// The index in `Problem::tests` of the test that gave this result. A pytest file gives several
    /// results.
    #[serde(skip)]
    pub source_index: usize,
    /// Empty except in the sample's first failing test. In a Kattis package, the first failing test
    /// of each verdict has details.
    #[serde(flatten)]
    pub evidence: FailureDetails,
}

impl TestResult {
    /// Returns the result, with `verdict`, of a test in which the candidate did not run.
    pub fn not_run(verdict: Verdict) -> Self {
        Self {
            name: None,
            verdict,
            fuel: Fuel(0),
            time: 0.0,
            memory: 0,
            stopped_by: None,
            isolation: None,
            source_index: 0,
            evidence: FailureDetails::default(),
        }
    }

    /// Returns a result with `verdict` and the resource usage of `run`.
    pub(crate) fn from_run(verdict: Verdict, run: &RunResult) -> Self {
        Self {
            fuel: run.fuel,
            time: run.time,
            memory: run.memory,
            stopped_by: run.stopped_by,
            ..Self::not_run(verdict)
        }
    }

    /// Returns whether the test is neither accepted nor skipped.
    pub fn is_failure(&self) -> bool {
        !matches!(self.verdict, Verdict::Accepted | Verdict::Skipped)
    }
}

/// The result of one group of a Kattis package.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GroupResult {
    /// The group's path under `data`.
    pub name: String,
    /// The aggregate verdict of the group's tests and subgroups.
    pub verdict: Verdict,
    /// The group's points, in a scoring problem.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points: Option<f64>,
    /// The group's maximum points, if they are bounded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_points: Option<f64>,
}

/// The result of one sample against one problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Grade {
    /// The verdict of the first failing test. For a Kattis package, that of the root group.
    pub verdict: Verdict,
    /// Whether every test is accepted. In a scoring problem, whether `points` equals `max_points`,
    /// or without a maximum whether no test failed.
    pub passed: bool,
    /// The weighted fraction of tests passed, or `points / max_points` in a scoring problem. `None`
    /// after an `error`, or if the stop policy skipped tests.
    pub score: Option<f64>,
    /// A one-line description of the failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// A result for each selected test, in order. A Kattis package also lists the other tests, as
    /// `skipped`.
    pub tests: Vec<TestResult>,
    /// The points, in a scoring problem.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub points: Option<f64>,
    /// The maximum points, if they are bounded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_points: Option<f64>,
    /// For a Kattis package, the result of every group below `data`, in pre-order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Vec<GroupResult>>,
    /// For a Kattis package, the time limit that applied to this sample.
    #[serde(skip)]
    pub(crate) time_limit: Option<Box<TimeLimit>>,
    /// For a Kattis package, the checker's message for each of `tests`.
    #[serde(skip)]
    pub(crate) feedback: Vec<String>,
}

impl Grade {
    /// Returns a grade with the verdict `error` and `message`, for a fault that is not the
    /// candidate's.
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            message: Some(message.into()),
            ..Self::from_verdict(Verdict::Error)
        }
    }

    /// Returns a grade with `verdict` that has not passed, and has no score and no tests.
    pub(crate) fn from_verdict(verdict: Verdict) -> Self {
        Self {
            verdict,
            passed: false,
            score: None,
            message: None,
            tests: Vec::new(),
            points: None,
            max_points: None,
            groups: None,
            time_limit: None,
            feedback: Vec::new(),
        }
    }

    /// Returns the first failing test, with its index in `tests`.
    pub fn find_first_failure(&self) -> Option<(usize, &TestResult)> {
        let mut tests = self.tests.iter().enumerate();
        tests.find(|(_, test)| test.is_failure())
    }

    /// Returns the test that provides `message`: the first failing test that has the grade's
    /// verdict, or else the first failing test. `None` if the sample passed.
    pub fn find_deciding_test(&self) -> Option<&TestResult> {
        let tests = self.tests.iter().filter(|_| !self.passed);
        let mut failures = tests.filter(|test| test.is_failure());
        let matching = failures.clone().find(|test| test.verdict == self.verdict);
        matching.or(failures.next())
    }

    /// Returns the time of the slowest test in seconds, or `None` if no test ran.
    pub fn get_max_test_time(&self) -> Option<f64> {
        let executed = self.tests.iter().filter(|test| test.fuel.0 > 0);
        executed.map(|test| test.time).reduce(f64::max)
    }

    /// Returns whether any test has `verdict`.
    pub(crate) fn has_test_verdict(&self, verdict: Verdict) -> bool {
        self.tests.iter().any(|test| test.verdict == verdict)
    }
}
