//! Finds the time limit of a Kattis package: specified, or derived from the jury's submissions.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::runner::grade_program;
use super::settings::resolve_limits;
use crate::cache::ToolchainStore;
use crate::language::run_with_optional_features;
use crate::model::{
    ContentHash, Fault, Grade, GradeOptions, JurySubmission, Limits, Problem, Program, StoppedBy,
    TestGroup, TestResult, TimeLimit, TimeLimitBasis, TimeLimitPolicy, Verdict, is_within,
};
use crate::sandbox::Worker;

/// The time limit of each test while the jury's submissions are timed.
const MEASUREMENT_TIME_LIMIT: Duration = Duration::from_secs(60);

/// A jury's submission that bounds the time limit, and whose language is installed.
struct TimedSubmission<'a> {
    /// The index in `KattisSettings::submissions`.
    index: usize,
    jury: &'a JurySubmission,
    program: &'a Program,
}

fn iter_timed_submissions<'a>(
    problem: &'a Problem,
    toolchains: &ToolchainStore,
) -> impl Iterator<Item = TimedSubmission<'a>> {
    let submissions = problem.kattis.iter().flat_map(|kattis| &kattis.submissions);
    submissions.enumerate().filter_map(|(index, jury)| {
        let program = jury.submission.program.as_ref().ok()?;
        let installer = program.language.get_definition().get_installer();
        let is_timed = !jury.timed_paths.is_empty()
            && installer.is_none_or(|installer| installer.check_installed(toolchains).is_ok());
        is_timed.then_some(TimedSubmission {
            index,
            jury,
            program,
        })
    })
}

/// Returns the time limit as far as it is known without running the jury's submissions.
pub fn get_initial_time_limit(
    problem: &Problem,
    options: &GradeOptions,
    toolchains: &ToolchainStore,
) -> TimeLimit {
    let limits = resolve_limits(problem, options);
    let (time, basis) = match &problem.kattis {
        _ if options.limits.time_limit.is_some() || options.relative_time.is_some() => {
            (limits.time, TimeLimitBasis::Given)
        }
        _ if problem.limits.time_limit.is_some() => (limits.time, TimeLimitBasis::Stated),
        Some(kattis) if iter_timed_submissions(problem, toolchains).next().is_some() => (
            kattis.timing.resolution.min(limits.time),
            TimeLimitBasis::AtLeast,
        ),
        _ => (limits.time, TimeLimitBasis::Default),
    };
    TimeLimit { time, basis }
}

/// Grades `program`. A package's time limit is derived only if a test exceeds the minimum that it
/// can be, so the grade does not depend on whether an earlier job has derived it.
pub fn grade_with_time_limit(
    worker: &Worker<'_>,
    problem: &Problem,
    program: &Program,
    options: &GradeOptions,
) -> Result<Grade, Fault> {
    if problem.kattis.is_none() {
        return grade_once(worker, problem, program, options);
    }
    let grade_within = |time| grade_once(worker, problem, program, &with_time_limit(options, time));
    let mut limit = get_initial_time_limit(problem, options, &worker.get_storage().toolchains);
    let mut grade = grade_within(limit.time)?;
    if limit.basis == TimeLimitBasis::AtLeast && grade.has_test_verdict(Verdict::TimeLimit) {
        let (derived, _) = derive_time_limit(worker, problem, options)?;
        if derived.time > limit.time {
            grade = grade_within(derived.time)?;
        }
        limit = derived;
    }
    grade.time_limit = Some(limit.into());
    Ok(grade)
}

/// Returns the limit that follows from the timed submissions, and the index and the grade of each.
///
/// # Errors
///
/// [`Fault::Host`] if a submission cannot be graded.
pub fn derive_time_limit(
    worker: &Worker<'_>,
    problem: &Problem,
    options: &GradeOptions,
) -> Result<(TimeLimit, Vec<(usize, Grade)>), Fault> {
    let mut limit = TimeLimit {
        time: Limits::default().time,
        basis: TimeLimitBasis::Default,
    };
    let Some(policy) = problem.kattis.as_ref().map(|kattis| kattis.timing) else {
        return Ok((limit, Vec::new()));
    };
    let timed = Vec::from_iter(iter_timed_submissions(
        problem,
        &worker.get_storage().toolchains,
    ));
    let grades = measure_submissions(worker, problem, options, &timed)?;
    let mut max_seconds = f64::NEG_INFINITY;
    for (TimedSubmission { jury, .. }, grade) in timed.iter().zip(&grades) {
        // An accepted submission that fails here does not show how long a correct one takes.
        let is_valid = jury.get_directory() != "accepted" || grade.verdict == Verdict::Accepted;
        if let Some(seconds) = jury.get_required_time(grade)
            && is_valid
            && seconds > max_seconds
        {
            max_seconds = seconds;
            limit.time = compute_limit(seconds, policy);
            limit.basis = TimeLimitBasis::Derived {
                submission: jury.submission.name.clone(),
                seconds,
                multiplier: policy.multiplier,
            };
        }
    }
    let grades = grades.into_iter().map(Arc::unwrap_or_clone);
    Ok((limit, timed.iter().map(|it| it.index).zip(grades).collect()))
}

/// Returns the cached grade of each of `timed`. Idle workers, and the other jobs that need these
/// grades, each take the next submission from one shared counter.
fn measure_submissions(
    worker: &Worker<'_>,
    problem: &Problem,
    options: &GradeOptions,
    timed: &[TimedSubmission<'_>],
) -> Result<Vec<Arc<Grade>>, Fault> {
    let mut options = with_time_limit(options, MEASUREMENT_TIME_LIMIT);
    (options.limits.sample_time_limit, options.trace) = (None, false);
    options.tests.clear();
    let key = ContentHash::from_value(&(problem, &options));
    let measure = |worker: &Worker<'_>, submission: &TimedSubmission<'_>| {
        let compute = || {
            let grade = measure_submission(worker, problem, &options, submission)?;
            let feedback_bytes: usize = grade.feedback.iter().map(String::capacity).sum();
            let size_bytes = grade.tests.len() * size_of::<TestResult>() + feedback_bytes;
            Ok((grade, size_bytes))
        };
        let is_reproducible = |grade: &Grade| {
            (grade.tests.iter()).all(|test| test.stopped_by != Some(StoppedBy::Deadline))
        };
        worker.get_or_compute_if(&(key, submission.index), compute, is_reproducible)
    };
    let counter = worker.get_or_compute(&key, || Ok((AtomicUsize::new(0), 0)))?;
    let measure_next = |worker: &Worker<'_>, _| {
        let submission = timed.get(counter.fetch_add(1, Ordering::Relaxed));
        submission.map(|it| measure(worker, it)).transpose()
    };
    if counter.load(Ordering::Relaxed) < timed.len() {
        worker.run_speculatively(timed.len(), measure_next, |_| ControlFlow::Continue(()));
        // A fault recurs below, in the order of the submissions.
        while let Ok(Some(_)) = measure_next(worker, 0) {}
    }
    timed.iter().map(|it| measure(worker, it)).collect()
}

fn measure_submission(
    worker: &Worker<'_>,
    problem: &Problem,
    options: &GradeOptions,
    TimedSubmission { jury, program, .. }: &TimedSubmission<'_>,
) -> Result<Grade, Fault> {
    let is_public = jury.timed_paths.iter().all(|it| is_within(it, "sample"));
    let options = GradeOptions {
        tests: Vec::from_iter(is_public.then_some(TestGroup::Public)),
        ..options.clone()
    };
    grade_once(worker, problem, program, &options).map_err(|fault| match fault {
        Fault::Invalid(_) | Fault::Host(_) => {
            Fault::from_host_error(&format!("time {}", jury.submission.name), fault)
        }
        Fault::Cancelled | Fault::Busy => fault,
    })
}

fn grade_once(
    worker: &Worker<'_>,
    problem: &Problem,
    program: &Program,
    options: &GradeOptions,
) -> Result<Grade, Fault> {
    run_with_optional_features(worker, |worker| {
        grade_program(worker, problem, program, options)
    })
}

fn with_time_limit(options: &GradeOptions, time: Duration) -> GradeOptions {
    let mut options = options.clone();
    options.limits.time_limit = Some(time);
    options
}

/// Returns the smallest multiple of the policy's resolution that leaves `seconds` its margin.
fn compute_limit(seconds: f64, policy: TimeLimitPolicy) -> Duration {
    let step_count = (seconds * policy.multiplier / policy.resolution.as_secs_f64()).ceil();
    (policy.resolution.saturating_mul(step_count.max(1.0) as u32)).min(Limits::MAX_TIME)
}
