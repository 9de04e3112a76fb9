//! Grades the jury's submissions of a package, and checks their verdicts and time margins.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::expectations::find_violation;
use crate::batch::driver::{BatchItem, Work};
use crate::batch::in_memory::grade_in_order;
use crate::grade::{Grader, reject_submission};
use crate::model::{
    ContentHash, Expectation, Fault, Grade, GradeOptions, JurySubmission, KattisSettings, Limits,
    Problem, StopPolicy, TimeLimit, TimeLimitBasis, Verdict,
};

/// The results of all of a package's own submissions.
#[derive(Serialize)]
pub struct Verification {
    #[serde(flatten)]
    pub time_limit: TimeLimit,
    /// Sorted by directory and name.
    pub submissions: Vec<VerifiedSubmission>,
}

/// The result of one of the jury's submissions.
#[derive(Serialize)]
pub struct VerifiedSubmission {
    /// The path under `submissions`.
    #[serde(rename = "submission")]
    pub name: String,
    pub status: VerificationStatus,
    /// The reason for a status other than `ok`, or a warning about the time margin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(flatten)]
    pub grade: Grade,
}

/// Whether a submission met its expectations.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum VerificationStatus {
    Ok,
    Mismatch,
    /// The submission is unsupported, or has no expectations.
    Unchecked,
    /// The package or the host has a fault.
    Error,
}

impl Verification {
    /// Returns the number of submissions with `status`.
    pub fn count_status(&self, status: VerificationStatus) -> usize {
        let submissions = self.submissions.iter();
        (submissions.filter(|submission| submission.status == status)).count()
    }
}

/// Verifies the submissions in `kattis`, which are the settings of `package`, under `options`.
///
/// # Errors
///
/// [`Fault::Host`] if the time limit cannot be derived.
pub fn verify_package(
    grader: &Grader,
    package: &Arc<Problem>,
    kattis: &KattisSettings,
    options: &GradeOptions,
) -> Result<Verification, Fault> {
    let (jury, policy) = (&kattis.submissions, kattis.timing);
    let mut grades: Vec<Option<Grade>> = vec![None; jury.len()];
    let mut time_limit = grader.get_initial_time_limit(package, options);
    if time_limit.basis == TimeLimitBasis::AtLeast {
        let timed_grades;
        let job = grader.derive_time_limit(package.clone(), options.clone());
        (time_limit, timed_grades) = job.wait()?;
        for (index, grade) in timed_grades {
            let is_complete = (grade.tests.iter()).all(|test| test.verdict == Verdict::Accepted);
            grades[index] = is_complete.then_some(grade);
        }
    }
    let (time, seconds) = (time_limit.time, time_limit.time.as_secs_f64());
    let is_slow = |submission: &JurySubmission| submission.get_directory() == "time_limit_exceeded";
    let grade_missing = |grades: &mut [Option<Grade>], slow_time| {
        let is_missing =
            |index: &usize| grades[*index].is_none() && !jury[*index].expectations.is_empty();
        let indices = Vec::from_iter((0..jury.len()).filter(is_missing));
        let items = indices.iter().map(|&index| {
            let time = if is_slow(&jury[index]) {
                slow_time
            } else {
                time
            };
            create_item(package, index, &jury[index], options.clone(), time)
        });
        let new_grades = grade_in_order(grader, items, |_| ControlFlow::Continue(()))?;
        for (&index, grade) in indices.iter().zip(new_grades) {
            grades[index] = Some(grade);
        }
        Ok::<_, Fault>(())
    };
    // A test that exceeds the limit with its margin also exceeds the limit itself, so only a slow
    // submission with a test between the two is graded again.
    grade_missing(
        &mut grades,
        time.mul_f64(policy.margin).min(Limits::MAX_TIME),
    )?;
    let mut warnings = vec![None; jury.len()];
    for ((entry, submission), warning) in grades.iter_mut().zip(jury).zip(&mut warnings) {
        let Some(grade) = entry else { continue };
        let mut finished = (grade.tests.iter()).filter(|test| test.verdict != Verdict::TimeLimit);
        if is_slow(submission) && finished.any(|test| test.time > seconds) {
            let (max_time, margin) = (grade.get_max_test_time().unwrap_or(0.0), policy.margin);
            *warning = (!grade.has_test_verdict(Verdict::TimeLimit))
                .then(|| format!("takes {max_time:.3}s, less than {margin} x the limit"));
            *entry = None;
        } else if let Some(required_time) = submission.get_required_time(grade)
            && required_time * policy.multiplier > seconds
        {
            let multiplier = policy.multiplier;
            *warning = Some(format!("the limit is less than {multiplier} x its time"));
        }
    }
    grade_missing(&mut grades, time)?;
    let results = jury.iter().zip(grades).zip(warnings);
    let submissions = results.map(|((submission, grade), warning)| {
        let message = "its directory has no known expected verdict";
        let grade =
            grade.unwrap_or_else(|| reject_submission(package, Verdict::Skipped, message.into()));
        check_submission(submission, grade, warning)
    });
    Ok(Verification {
        time_limit,
        submissions: submissions.collect(),
    })
}

/// Returns the item that runs, within `time_limit`, the tests that the expectations of `jury` cover.
fn create_item(
    package: &Arc<Problem>,
    index: usize,
    jury: &JurySubmission,
    mut options: GradeOptions,
    time_limit: Duration,
) -> BatchItem<usize> {
    let program = match &jury.submission.program {
        Ok(program) => program,
        Err(error) => return BatchItem::from_load_error(index, package, error),
    };
    options.limits.time_limit = Some(time_limit);
    for expectation in &jury.expectations {
        options.stop = match (expectation, options.stop) {
            (Expectation::Tests(rule), _) if rule.paths != [""] => StopPolicy::Never,
            (Expectation::Tests(_), StopPolicy::AtFailure) => StopPolicy::AtTimeout,
            (_, stop) => stop,
        };
    }
    BatchItem::Work(Work {
        problem: package.clone(),
        program: program.clone(),
        key: Some(ContentHash::from_value(&(program, &options))),
        options: Arc::new(options),
        tag: index,
        size_bytes: program.get_size_bytes(),
    })
}

fn check_submission(
    jury: &JurySubmission,
    grade: Grade,
    warning: Option<String>,
) -> VerifiedSubmission {
    let message = grade.message.clone();
    let unsupported_test = (grade.tests.iter()).find(|test| test.verdict == Verdict::Unsupported);
    let dialect = jury.submission.program.as_ref().ok().and_then(|program| {
        let language = program.language.get_definition();
        language.detect_unsupported_dialect(&program.source, Some(message.as_deref()?))
    });
    let mut expectations = jury.expectations.iter();
    let violation = expectations.find_map(|expectation| find_violation(expectation, &grade));
    let (status, note) = match (grade.verdict, unsupported_test, dialect) {
        (Verdict::Error, ..) => (VerificationStatus::Error, message),
        (Verdict::Skipped, ..) => (VerificationStatus::Unchecked, message),
        (_, Some(test), _) => (VerificationStatus::Unchecked, test.evidence.message.clone()),
        (.., Some(dialect)) => (
            VerificationStatus::Unchecked,
            Some(format!("it is in {dialect}")),
        ),
        _ if violation.is_some() => (VerificationStatus::Mismatch, violation),
        _ => (VerificationStatus::Ok, warning),
    };
    VerifiedSubmission {
        name: jury.submission.name.clone(),
        status,
        note,
        grade,
    }
}
