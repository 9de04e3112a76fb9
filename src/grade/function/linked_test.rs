//! Runs test code that is compiled into one guest with the candidate.

use super::candidate::configure_candidate;
use crate::grade::context::TestContext;
use crate::grade::failure::describe_failure;
use crate::grade::test_outcome::TestOutcome;
use crate::language::{TestLinker, add_problem_files};
use crate::model::{FailureDetails, Fault, Isolation, TestResult, Verdict, text};

/// Runs the test `code`, which `linker` compiles with the candidate.
///
/// # Errors
///
/// A [`Fault`] if the host fails.
pub fn run_linked_test(
    context: &TestContext<'_>,
    linker: &dyn TestLinker,
    code: &str,
) -> Result<TestOutcome, Fault> {
    let isolation = context.options.isolation.or(context.problem.isolation);
    let mut result = match isolation {
        Some(Isolation::Separate) => {
            let mut result = TestResult::not_run(Verdict::Unsupported);
            let message = "needs shared isolation: the test is compiled with the candidate";
            result.evidence.message = Some(message.to_owned());
            result
        }
        _ => run_shared_test(context, linker, code)?,
    };
    result.isolation = isolation.or(Some(Isolation::Shared));
    if !context.includes_details {
        result.evidence = FailureDetails::default();
    }
    Ok(result.into())
}

fn run_shared_test(
    context: &TestContext<'_>,
    linker: &dyn TestLinker,
    code: &str,
) -> Result<TestResult, Fault> {
    let (worker, problem) = (context.worker, context.problem);
    let (run, has_returned) =
        match linker.create_test_command(worker, problem, code, context.limits)? {
            Ok(mut spec) => {
                add_problem_files(&mut spec, problem, &[]);
                configure_candidate(context, &mut spec, None);
                let output = worker.run_guest(spec)?;
                (output.result, output.has_returned)
            }
            Err(failed) => (*failed, false),
        };
    let mut evidence = describe_failure(&run);
    let verdict = match Verdict::from_failed_run(&run) {
        None if has_returned => return Ok(TestResult::from_run(Verdict::Accepted, &run)),
        None => {
            evidence.message = Some("exited before the test ended".to_owned());
            Verdict::RuntimeError
        }
        Some(Verdict::RuntimeError)
            if let Some(message) = linker.find_failed_check(&run.stderr) =>
        {
            evidence.message = Some(text::truncate_end(
                message.as_bytes(),
                text::MAX_EXCERPT_BYTES,
            ));
            Verdict::WrongAnswer
        }
        Some(verdict) => verdict,
    };
    Ok(TestResult {
        evidence,
        ..TestResult::from_run(verdict, &run)
    })
}
