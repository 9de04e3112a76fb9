//! Runs test code: plain assertions, or a file from which a test framework collects tests.

use std::sync::Arc;
use std::time::Duration;

use super::candidate::{configure_candidate, get_reply_limit, reject_language, trace_candidate};
use super::linked_test::run_linked_test;
use super::report::{MAX_COLLECTED_TESTS, Report, ReportReader, TestTimer, Usage};
use super::time_limits::{self, OVERHEAD_PER_TEST};
use super::verdict::{self, BrokenTest, GuestResults};
use crate::grade::context::TestContext;
use crate::grade::failure::describe_failure;
use crate::grade::test_outcome::TestOutcome;
use crate::language::{
    INCOMING_DEVICE, OUTGOING_DEVICE, PlanError, RunnerSettings, TestPlan, TestRunner, TracePass,
};
use crate::model::{
    ByteSize, FailureDetails, Fault, Fuel, Limits, RunResult, StopPolicy, Test, TestResult, Verdict,
};
use crate::sandbox::{Capture, GuestOutput, GuestSpec, SharedClock, Stream, create_pipe};

/// Makes a separate runner's random numbers differ from the candidate's.
const RUNNER_SEED_MASK: u64 = 0x6a75_6467_6521;

/// Runs the `code` of `test`.
///
/// # Errors
///
/// A [`Fault`] if `code` cannot grade any candidate, or if the host fails.
pub fn run_code_test(
    context: &TestContext<'_>,
    test: &Test,
    code: &str,
) -> Result<TestOutcome, Fault> {
    let problem = context.problem;
    if let Some(linker) = context.candidate.get_test_linker()
        && linker.get_test_language() == problem.test_language
    {
        return run_linked_test(context, linker, code);
    }
    let runner = (context.candidate.get_test_runner())
        .filter(|runner| runner.get_test_language() == problem.test_language);
    let Some(runner) = runner else {
        return Ok(reject_language(context));
    };
    let isolation = context.options.isolation.or(problem.isolation);
    let plan = runner.get_plan(context.worker, problem, test, code, isolation)?;
    let plan = plan.as_ref().as_ref().map_err(|error| {
        let error = match error {
            PlanError::Rejected(message) => BrokenTest::Reported(message.clone()),
            PlanError::Crashed(run) => {
                BrokenTest::Compile(describe_failure(run).message.unwrap_or_default())
            }
        };
        error.to_fault(&problem.task_id)
    })?;
    let overhead = time_limits::get_overhead(plan.contents.len());
    let mut outcome = match plan.shared_state {
        Some(_) => TestResult::not_run(Verdict::Unsupported).into(),
        None => CodeTest {
            context,
            runner,
            plan,
            overhead,
        }
        .run_all_tests()?,
    };
    let mut includes_details = context.includes_details;
    for result in &mut outcome.results {
        result.isolation = Some(plan.isolation);
        if !result.is_failure() {
            continue;
        }
        let may_need_sharing = matches!(
            result.verdict,
            Verdict::WrongAnswer | Verdict::RuntimeError | Verdict::Unsupported
        );
        let reason = (plan.shared_state.as_ref()).or(plan.object_use.as_ref());
        if let Some(reason) = reason.filter(|_| may_need_sharing) {
            result.verdict = Verdict::Unsupported;
            result.evidence.message = Some(format!("needs shared isolation: the test {reason}"));
        }
        if !std::mem::take(&mut includes_details) {
            result.evidence = FailureDetails::default();
        }
    }
    Ok(outcome)
}

struct CodeTest<'a> {
    context: &'a TestContext<'a>,
    runner: &'a dyn TestRunner,
    plan: &'a TestPlan,
    /// The time that the runner may spend on loading the plan.
    overhead: Duration,
}

impl CodeTest<'_> {
    /// A test that ends the candidate's guest ends only that run. The next starts after that test.
    fn run_all_tests(&self) -> Result<TestOutcome, Fault> {
        let (context, stop) = (self.context, self.context.options.stop);
        let mut outcome = TestOutcome::default();
        let mut names = Vec::new();
        loop {
            let settings = RunnerSettings {
                limits: context.limits,
                first_index: outcome.results.len(),
                includes_details: context.includes_details && !outcome.has_failure(),
                stops_at_failure: stop == StopPolicy::AtFailure,
                is_traced: false,
            };
            let collected_names = self.run_remaining_tests(settings, &mut outcome)?;
            if names.is_empty() {
                names = collected_names;
            }
            let is_stopped = match stop {
                StopPolicy::AtFailure => outcome.has_failure(),
                StopPolicy::AtTimeout => outcome.has_timeout(),
                StopPolicy::Never => false,
            };
            let has_time = outcome.get_charged_time() < context.remaining_time;
            let is_complete = outcome.results.len() >= names.len();
            if is_stopped || is_complete || (!has_time && outcome.has_timeout()) {
                break;
            }
        }
        if (outcome.results.iter()).all(|result| result.verdict == Verdict::Skipped) {
            return Err(BrokenTest::AllSkipped.to_fault(&context.problem.task_id));
        }
        outcome.not_run_count = names.len().saturating_sub(outcome.results.len());
        let skipped =
            std::iter::repeat_n(TestResult::not_run(Verdict::Skipped), outcome.not_run_count);
        outcome.results.extend(skipped);
        for (result, name) in outcome.results.iter_mut().zip(names) {
            result.name = Some(name);
        }
        Ok(outcome)
    }

    /// Runs the guests once, which adds at least one result to `outcome`. Returns the names of the
    /// collected tests.
    fn run_remaining_tests(
        &self,
        settings: RunnerSettings,
        outcome: &mut TestOutcome,
    ) -> Result<Vec<String>, Fault> {
        let (context, task_id) = (self.context, &self.context.problem.task_id);
        let remaining_time = (context.remaining_time).saturating_sub(outcome.get_charged_time());
        let (mut report, candidate, runner) = self.run_guests(settings, remaining_time, None)?;
        let (run, runner) = (candidate.result, runner.map(|output| output.result));
        if report.names.len() > MAX_COLLECTED_TESTS {
            return Err(BrokenTest::TooManyTests.to_fault(task_id));
        }
        let has_last_outcome = report.tests.len() >= report.started_count;
        let last_test = report.tests.pop_if(|_| has_last_outcome);
        let last_usage = last_test
            .as_ref()
            .map_or_else(Usage::default, |it| it.usage);
        let earlier_usage = report.accounted.subtract(last_usage);
        for test in report.tests {
            let result = verdict::conclude_earlier_test(task_id, test, run.memory)?;
            outcome.results.push(result);
        }
        let guests = GuestResults {
            candidate: &run,
            runner: runner.as_ref(),
            is_involved: report.is_involved,
        };
        let mut last_result = verdict::conclude_last_test(task_id, last_test, &guests)?;
        last_result.time = (last_result.time - earlier_usage.time.as_secs_f64()).max(0.0);
        last_result.fuel = Fuel(last_result.fuel.0.saturating_sub(earlier_usage.fuel));
        outcome.results.push(last_result);

        let results = &mut outcome.results[settings.first_index..];
        for result in results.iter_mut() {
            verdict::mark_unsupported_failure(result, &run);
        }
        let overhead = self.overhead + OVERHEAD_PER_TEST * results.len() as u32;
        let collection_time = run.time - results.iter().map(|result| result.time).sum::<f64>();
        let runner_time = runner.map_or(collection_time.max(0.0), |runner| runner.time);
        outcome.runner_time += time_limits::get_runner_charge(runner_time, overhead);
        if let Some(failure) = results.iter_mut().find(|result| result.is_failure())
            && settings.includes_details
            && context.options.trace
        {
            failure.evidence.trace =
                self.trace_failure(settings, remaining_time, &run, failure.verdict)?;
        }
        Ok(report.names)
    }

    /// Traces the candidate up to the end of the first test that fails, whose verdict is `verdict`.
    fn trace_failure(
        &self,
        mut settings: RunnerSettings,
        remaining_time: Duration,
        run: &RunResult,
        verdict: Verdict,
    ) -> Result<Option<String>, Fault> {
        settings.stops_at_failure = true;
        let repeat_run =
            |pass: Option<&TracePass<'_>>| Ok(self.run_guests(settings, remaining_time, pass)?.1);
        match Verdict::from_failed_run(run) {
            // A later test ended `run`.
            Some(run_verdict) if run_verdict != verdict => {
                trace_candidate(self.context, &repeat_run(None)?.result, repeat_run)
            }
            _ => trace_candidate(self.context, run, repeat_run),
        }
    }

    /// Returns the report, and the output of the candidate's guest and of a separate runner's.
    fn run_guests(
        &self,
        mut settings: RunnerSettings,
        remaining_time: Duration,
        pass: Option<&TracePass<'_>>,
    ) -> Result<(Report, GuestOutput, Option<GuestOutput>), Fault> {
        let (context, overhead) = (self.context, self.overhead);
        settings.is_traced = pass.is_some();
        let (mut candidate, mut runner) =
            (self.runner).create_guests(context.worker, context.problem, self.plan, settings)?;
        let [candidate_clock, runner_clock] = SharedClock::new_pair();
        candidate.shared_clock = Some(candidate_clock.clone());
        configure_candidate(context, &mut candidate, pass);
        if let Some(runner) = &mut runner {
            runner.limits =
                time_limits::get_runner_limits(context.limits, remaining_time, overhead);
            runner.stdout = Stream::Capture(Capture::with_head_and_tail(ByteSize::kib(16)));
            runner.seed = context.options.seed ^ RUNNER_SEED_MASK;
            runner.shared_clock = Some(runner_clock.clone());
            connect_guests(runner, &mut candidate, Limits::MAX_STDIN_SIZE);
            connect_guests(&mut candidate, runner, get_reply_limit(context));
        }
        let reader = ReportReader::new((self.plan.is_collected && pass.is_none()).then(|| {
            TestTimer {
                candidate_clock,
                runner: runner
                    .as_ref()
                    .map(|runner| (runner_clock, runner.limits.time)),
                test_limit: context.limits.time,
                remaining_time,
                overhead,
            }
        }));
        let listener = Arc::clone(&reader);
        runner.as_mut().unwrap_or(&mut candidate).report_listener =
            Some(Box::new(move |record| listener.read_record(record)));
        let (candidate, runner) = match runner {
            // The candidate is first, so that it is the guest that a deadlock stops.
            Some(runner) => {
                (context.worker.run_pair(candidate, runner)).map(|it| (it.0, Some(it.1)))?
            }
            None => (context.worker.run_guest(candidate)?, None),
        };
        Ok((reader.take_report(), candidate, runner))
    }
}

/// Adds a pipe from `sender` to `receiver` that holds at most `limit`.
fn connect_guests(sender: &mut GuestSpec, receiver: &mut GuestSpec, limit: ByteSize) {
    let (reader, writer) = create_pipe(limit);
    sender
        .devices
        .push((OUTGOING_DEVICE, Stream::Writer(writer)));
    receiver
        .devices
        .push((INCOMING_DEVICE, Stream::Reader(reader)));
}
