//! Derives a test's verdict from its reported outcome and from how the guests ended.

use super::report::{MAX_COLLECTED_TESTS, Outcome, TestReport};
use crate::grade::failure::describe_failure;
use crate::model::{
    DecodeError, FailureDetails, Fault, Fuel, RunResult, StoppedBy, Termination, TestResult,
    Verdict,
};

/// The reason a function test cannot grade any candidate.
#[derive(Debug, thiserror::Error)]
pub enum BrokenTest {
    #[error("the problem has no entry_point to call")]
    NoEntryPoint,
    #[error("`{field}` is not valid JSON: {cause}")]
    InvalidJson {
        field: &'static str,
        cause: DecodeError,
    },
    #[error("`args` is not a list of the types that the task requires")]
    ArgumentTypes,
    #[error("it does not compile: {0}")]
    Compile(String),
    #[error("it has more than {MAX_COLLECTED_TESTS} tests")]
    TooManyTests,
    #[error("it skips all of its tests")]
    AllSkipped,
    /// The message of the planner or of the test runner.
    #[error("{0}")]
    Reported(String),
}

impl BrokenTest {
    pub fn to_fault(&self, task_id: &str) -> Fault {
        Fault::Invalid(format!("a test of task {task_id:?} is broken: {self}"))
    }
}

/// Returns the result of a collected test that did not end the candidate's guest, whose peak
/// memory is `memory` bytes.
///
/// # Errors
///
/// A [`Fault`] if the test is broken.
pub fn conclude_earlier_test(
    task_id: &str,
    test: TestReport,
    memory: u64,
) -> Result<TestResult, Fault> {
    let verdict = match test.outcome {
        Outcome::Passed => Verdict::Accepted,
        Outcome::Failed => Verdict::WrongAnswer,
        Outcome::Raised | Outcome::Exited | Outcome::MalformedReply => Verdict::RuntimeError,
        Outcome::Unsupported => Verdict::Unsupported,
        Outcome::Excluded => Verdict::Skipped,
        Outcome::Broken => {
            let reason = test.evidence.message.unwrap_or_default();
            return Err(BrokenTest::Reported(reason).to_fault(task_id));
        }
    };
    Ok(TestResult {
        fuel: Fuel(test.usage.fuel),
        time: test.usage.time.as_secs_f64(),
        memory,
        evidence: test.evidence,
        ..TestResult::not_run(verdict)
    })
}

/// Makes a failure `unsupported` if the candidate's guest has reported a difference from Linux.
pub fn mark_unsupported_failure(result: &mut TestResult, run: &RunResult) {
    let may_be_caused = matches!(result.verdict, Verdict::WrongAnswer | Verdict::RuntimeError);
    if let Some(feature) = run
        .unsupported
        .as_ref()
        .filter(|_| may_be_caused && run.succeeded())
    {
        result.verdict = Verdict::Unsupported;
        result.evidence.message = Some(format!("needs {feature}"));
    }
}

/// How the guests of one run ended.
pub struct GuestResults<'a> {
    pub candidate: &'a RunResult,
    /// The test runner, under separate isolation.
    pub runner: Option<&'a RunResult>,
    /// Whether the candidate can have affected the runner.
    pub is_involved: bool,
}

/// Returns the result of the last test of a run. `test` is `None` if the runner gave no outcome.
///
/// # Errors
///
/// A [`Fault`] if the test is broken, or if the runner failed before the candidate could affect it.
pub fn conclude_last_test(
    task_id: &str,
    test: Option<TestReport>,
    guests: &GuestResults<'_>,
) -> Result<TestResult, Fault> {
    let run = guests.candidate;
    let runner = guests.runner.unwrap_or(run);
    let Some(test) = test else {
        return conclude_without_outcome(task_id, guests);
    };
    let run_details = describe_failure(run);
    let is_decided = matches!(
        test.outcome,
        Outcome::Failed | Outcome::MalformedReply | Outcome::Unsupported | Outcome::Excluded
    );
    let reported = conclude_earlier_test(task_id, test, run.memory)?;
    let (verdict, message) = match Verdict::from_failed_run(run).filter(|_| !is_decided) {
        Some(verdict) => (verdict, run_details.message),
        None => (reported.verdict, reported.evidence.message.clone()),
    };
    let mut result = TestResult::from_run(verdict, run);
    if result.is_failure() {
        result.stopped_by = result.stopped_by.or(runner.stopped_by);
        let stderr = reported.evidence.stderr.clone().or(run_details.stderr);
        result.evidence = FailureDetails {
            message,
            stderr: stderr.or_else(|| describe_failure(runner).stderr),
            ..reported.evidence
        };
    }
    Ok(result)
}

fn conclude_without_outcome(task_id: &str, guests: &GuestResults<'_>) -> Result<TestResult, Fault> {
    let run = guests.candidate;
    let runner = guests.runner.unwrap_or(run);
    let runner_message = describe_failure(runner).message.unwrap_or_default();
    // The candidate's time passes on the runner's wall clock too.
    if !guests.is_involved && runner.stopped_by != Some(StoppedBy::Deadline) {
        return Err(BrokenTest::Reported(runner_message).to_fault(task_id));
    }
    let mut evidence = describe_failure(run);
    let verdict = match (Verdict::from_failed_run(run), guests.runner) {
        (Some(verdict), _) => verdict,
        (None, None) => {
            evidence.message = Some("exited before the test ended".to_owned());
            Verdict::RuntimeError
        }
        (None, Some(_)) => {
            let message =
                format!("the test code failed while it processed a result: {runner_message}");
            evidence.message = Some(message);
            evidence.stderr = evidence.stderr.or(describe_failure(runner).stderr);
            match runner.termination {
                Termination::TimeLimit => Verdict::TimeLimit,
                Termination::MemoryLimit => Verdict::MemoryLimit,
                _ => Verdict::WrongAnswer,
            }
        }
    };
    Ok(TestResult {
        stopped_by: run.stopped_by.or(runner.stopped_by),
        evidence,
        ..TestResult::from_run(verdict, run)
    })
}
