//! Runs a stdin test: the candidate reads an input, and a comparator or a checker decides on its
//! output.

use std::sync::LazyLock;

use bytes::Bytes;

use super::checker::CheckedRun;
use super::context::TestContext;
use super::failure::describe_failure;
use super::stdin_case::{StdinCase, normalize_line_endings};
use super::test_outcome::TestOutcome;
use crate::compare::{Difference, kattis, tokens, upstream};
use crate::language::trace;
use crate::model::{
    CompareMode, CompareOverrides, DefaultValidator, Diff, FailureDetails, Fault, RunResult,
    Termination, TestPoints, TestResult, TestSettings, Verdict, text,
};

static FLAT_TEST_SETTINGS: LazyLock<TestSettings> = LazyLock::new(TestSettings::default);

/// The reason a test is not accepted.
enum Rejection {
    /// The candidate crashed or exceeded a limit.
    FailedRun,
    /// The output fails the comparison. An upstream comparator may reject matching tokens.
    Mismatch(Option<Difference>),
    /// A checker or the interactor rejected the output, with this message.
    Checker(String),
}

/// Runs the candidate on `input`. `settings` is `Some` for a test of a Kattis package.
pub fn run_stdin_test(
    context: &TestContext<'_>,
    input: &Bytes,
    expected: &Bytes,
    settings: Option<&TestSettings>,
) -> Result<TestOutcome, Fault> {
    let TestContext {
        worker,
        candidate,
        checkers,
        limits,
        ..
    } = *context;
    let case = build_case(context, input, expected, settings);
    let checked = checkers.run_and_check(worker, candidate, &case, limits)?;
    let run = &checked.run;
    let decision = match &checked.result {
        Some(result) => {
            (checkers.decide_test(worker, &case, &checked, result)?).map_err(Rejection::Checker)
        }
        None if !checkers.is_empty() => Err(Rejection::FailedRun),
        None => compare_output(context, &case.answer, run, settings)?.map(|()| match case.points {
            TestPoints::Fixed(points) | TestPoints::UpTo(points) => points,
            TestPoints::Reported(default) => default.unwrap_or_default(),
        }),
    };
    let verdict = match decision {
        Ok(_) => Verdict::Accepted,
        // The run may differ from a native one, so the failure may not be the candidate's.
        Err(_) if run.unsupported.is_some() => Verdict::Unsupported,
        Err(Rejection::FailedRun) => Verdict::from_failed_run(run).unwrap_or(Verdict::RuntimeError),
        Err(_) => Verdict::WrongAnswer,
    };
    let mut result = TestResult::from_run(verdict, run);
    if let Err(rejection) = &decision {
        // In a package, a later failure can decide the verdict.
        if context.includes_details || settings.is_some() {
            result.evidence = build_details(context, &case, &checked, rejection);
        }
        if context.includes_details && context.options.trace && !checkers.has_interactor() {
            let attach = |spec: &mut _| case.attach_to(spec);
            result.evidence.trace =
                trace::trace_program(worker, candidate, case.args, limits, run, attach)?;
        }
    }
    let checker_result = checked.result.filter(|_| settings.is_some());
    Ok(TestOutcome {
        points: decision.ok(),
        feedback: checker_result.map_or_default(|result| result.feedback),
        ..result.into()
    })
}

fn build_case<'a>(
    context: &TestContext<'a>,
    input: &Bytes,
    expected: &Bytes,
    settings: Option<&'a TestSettings>,
) -> StdinCase<'a> {
    let is_plain_comparison = context.checkers.is_empty() && settings.is_none();
    let is_exact = is_plain_comparison && context.comparison.mode == CompareMode::Exact;
    let normalize_unless = |is_verbatim, text: &Bytes| match is_verbatim {
        true => text.clone(),
        false => normalize_line_endings(text),
    };
    let settings = settings.unwrap_or(&FLAT_TEST_SETTINGS);
    StdinCase {
        input: normalize_unless(is_exact, input),
        answer: normalize_unless(is_plain_comparison, expected),
        args: &settings.args,
        files: [&context.problem.files, &settings.files],
        // The test's arguments are meant for the problem's own checker.
        checker_args: match context.options.checking.is_empty() {
            true => &settings.checker_args,
            false => &[],
        },
        points: settings.points,
        seed: context.options.seed,
    }
}

/// Compares the output of `run` with `expected`, for a problem without a checker.
fn compare_output(
    context: &TestContext<'_>,
    expected: &[u8],
    run: &RunResult,
    settings: Option<&TestSettings>,
) -> Result<Result<(), Rejection>, Fault> {
    let (actual, cancel) = (&run.stdout, context.worker.cancel);
    let ignores_output = context.problem.ignores_output;
    // An exit and an uncaught exception have the same status, and only stderr distinguishes them.
    let is_ignored_exit = || {
        context.published.is_some_and(|it| it.ignores_exit_code)
            && !ignores_output
            && run.termination == Termination::Exited
            && !context.candidate.has_uncaught_exception(&run.stderr)
    };
    if !run.succeeded() && !is_ignored_exit() {
        return Ok(Err(Rejection::FailedRun));
    }
    let compare_tokens = || tokens::find_difference(expected, actual, &context.comparison, cancel);
    let validator = settings.and_then(|it| resolve_validator(it, &context.options.comparison));
    let difference = match (context.published, validator) {
        _ if ignores_output => None,
        (Some(rules), _) if upstream::is_match(rules.comparator, expected, actual, cancel)? => None,
        (Some(_), _) => return Ok(Err(Rejection::Mismatch(compare_tokens()?))),
        (None, Some(validator)) => kattis::find_difference(expected, actual, &validator, cancel)?,
        (None, None) => compare_tokens()?,
    };
    Ok(difference.map_or(Ok(()), |it| Err(Rejection::Mismatch(Some(it)))))
}

/// Returns the test's Kattis validator with `overrides` applied, or `None` if they replace it.
fn resolve_validator(
    settings: &TestSettings,
    overrides: &CompareOverrides,
) -> Option<DefaultValidator> {
    let validator = settings.validator;
    matches!(overrides.compare, None | Some(CompareMode::Published)).then_some(DefaultValidator {
        case_sensitive: overrides.case_sensitive.unwrap_or(validator.case_sensitive),
        absolute_tolerance: overrides.tolerance.or(validator.absolute_tolerance),
        relative_tolerance: overrides.tolerance.or(validator.relative_tolerance),
        ..validator
    })
}

fn build_details(
    context: &TestContext<'_>,
    case: &StdinCase<'_>,
    checked: &CheckedRun<'_>,
    rejection: &Rejection,
) -> FailureDetails {
    let run = &checked.run;
    let (expected, actual) = (&case.answer[..], &run.stdout[..]);
    let mut details = describe_failure(run);
    match rejection {
        _ if run.unsupported.is_some() => {}
        Rejection::FailedRun => {}
        Rejection::Checker(message) => details.message = Some(message.clone()),
        Rejection::Mismatch(Some(it)) => {
            details.message = Some(it.format_message(expected, actual))
        }
        Rejection::Mismatch(None) => {
            let message = "the output fails the data set's published comparison";
            details.message.get_or_insert_with(|| message.to_owned());
        }
    }
    if let Rejection::Mismatch(Some(difference)) = rejection {
        details.difference = Some(Diff::from_ranges(expected, actual, difference).into());
    }
    if let Some(feedback) = checked.result.as_ref().and_then(|it| it.format_feedback()) {
        details.stderr = Some(match details.stderr {
            Some(stderr) => format!("{stderr}\n{feedback}"),
            None => feedback,
        });
    }
    let truncate = |bytes| text::truncate_end(bytes, text::MAX_EXCERPT_BYTES);
    FailureDetails {
        input: Some(truncate(&case.input)),
        // A checker accepts many outputs, so its answer file is not the expected one.
        expected: context.checkers.is_empty().then(|| truncate(expected)),
        actual: Some(truncate(actual)),
        ..details
    }
}
