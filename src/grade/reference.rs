//! Runs a problem's reference solution on a test, for its answer and its time. The result is cached
//! for all of the problem's samples.

use std::sync::Arc;
use std::time::Duration;

use super::checker::MAX_SOLUTIONS_TRIED;
use super::context::TestContext;
use super::failure::describe_failure;
use super::function::{self, Recording};
use super::settings::needs_reference_output;
use super::single_test::run_test;
use super::submission::prepare_submission;
use crate::language;
use crate::model::{Fault, GradeOptions, Limits, Program, Test, TestKind, Verdict};

/// The reference solution's time limit for each test.
const REFERENCE_TIME_LIMIT: Duration = Duration::from_secs(60);

/// A reference solution's run on one test.
pub struct ReferenceRun {
    pub seconds: f64,
    /// The returned value, if the test specifies no expected value.
    pub recording: Option<Recording>,
}

/// The reason a problem has no usable reference solution.
#[derive(Clone, Debug, thiserror::Error)]
enum ReferenceError {
    #[error("the problem has no reference solution")]
    Missing,
    #[error("the reference solution does not compile: {0}")]
    Compile(String),
    #[error("the reference solution gets {0}: {1}")]
    Failed(Verdict, String),
}

#[derive(Debug, thiserror::Error)]
#[error("task {task_id:?} needs a reference solution: {cause}")]
struct NoReferenceError<'a> {
    task_id: &'a str,
    cause: ReferenceError,
}

/// Returns the run of the first reference solution that passes `test`.
///
/// # Errors
///
/// [`Fault::Invalid`] if none passes.
pub fn run_reference(context: &TestContext<'_>, test: &Test) -> Result<Arc<ReferenceRun>, Fault> {
    let TestContext {
        problem, options, ..
    } = *context;
    let max_count = match needs_reference_output(test) {
        true => 1,
        false => MAX_SOLUTIONS_TRIED,
    };
    let solutions = problem.solutions.iter().take(max_count);
    let solutions = Vec::from_iter(solutions.flat_map(|it| prepare_submission(problem, it)));
    let default = Limits::default();
    let limits = Limits {
        time: REFERENCE_TIME_LIMIT,
        memory: context.limits.memory.max(default.memory),
        output: context.limits.output.max(default.output),
        ..context.limits
    };
    let cache_key = (
        (&solutions, test, limits, options.comparison, options.seed),
        (&problem.task_id, &problem.entry_point, problem.rules),
        (&problem.preamble, &problem.helpers, &problem.setup),
        (problem.comparison, &problem.checking, &options.checking),
        (&problem.files, &problem.module, problem.ignores_output),
        (problem.isolation, options.isolation, &problem.repository),
    );
    let cached = context.worker.get_or_compute(&cache_key, || {
        let mut outcome = Err(ReferenceError::Missing);
        for (index, solution) in solutions.iter().enumerate() {
            let attempt = try_solution(&TestContext { limits, ..*context }, solution, test)?;
            if attempt.is_ok() || index == 0 {
                outcome = attempt;
            }
            if outcome.is_ok() {
                break;
            }
        }
        let recording = outcome.as_ref().ok().and_then(|it| it.recording.as_ref());
        let size_bytes = recording.map_or(0, Recording::get_size_bytes) + size_of::<ReferenceRun>();
        Ok((outcome.map(Arc::new), size_bytes))
    })?;
    let task_id = &problem.task_id;
    (cached.as_ref().clone())
        .map_err(|cause| Fault::from_invalid(NoReferenceError { task_id, cause }))
}

/// Runs `solution` on `test`. The inner error is deterministic, and so can be cached.
fn try_solution(
    context: &TestContext<'_>,
    solution: &Program,
    test: &Test,
) -> Result<Result<ReferenceRun, ReferenceError>, Fault> {
    let preamble = &context.problem.preamble;
    let compiled = language::compile_cached(context.worker, solution, preamble)?;
    let candidate = match &*compiled {
        Ok(candidate) => &**candidate,
        Err(run) => {
            let reason = describe_failure(run).message.unwrap_or_default();
            return match run.stopped_by {
                Some(_) => Err(Fault::from_host_error(
                    "compile the reference solution",
                    reason,
                )),
                None => Ok(Err(ReferenceError::Compile(reason))),
            };
        }
    };
    let options = &GradeOptions {
        trace: false,
        ..context.options.clone()
    };
    let context = TestContext {
        candidate,
        options,
        includes_details: true,
        ..*context
    };
    let (outcome, recording) = match &test.kind {
        TestKind::Call {
            args,
            expected: None,
        } => function::record_reference(&context, args)?,
        _ => (run_test(&context, test, None)?, None),
    };
    let Some(failure) = outcome.find_failure() else {
        let times = outcome.results.iter().map(|result| result.time);
        let seconds = times.fold(0.0, f64::max);
        return Ok(Ok(ReferenceRun { seconds, recording }));
    };
    let reason = failure.evidence.message.clone().unwrap_or_default();
    match failure.stopped_by {
        Some(_) => Err(Fault::from_host_error("run the reference solution", reason)),
        None => Ok(Err(ReferenceError::Failed(failure.verdict, reason))),
    }
}
