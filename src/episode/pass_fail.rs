//! Reduces a grade to one bit, for a client that must not learn the hidden tests.

use crate::model::{Grade, GradeOptions, Problem, TestGroup, Verdict};

/// Returns whether grading `problem` with `options` runs a test that is not public.
pub fn selects_hidden_tests(problem: &Problem, options: &GradeOptions) -> bool {
    let mut tests = problem.tests.iter();
    tests.any(|test| test.group != TestGroup::Public && options.is_selected(test))
}

/// Reduces `grade` to pass or fail: every failure becomes `wrong_answer`, with no test results.
///
/// The results of public tests are removed too, because a hidden test can change them, for example
/// by consuming the sample's time limit. A compile error is kept, since no test has run. An `error`
/// keeps its verdict, since it is not the candidate's failure.
pub fn reduce_to_pass_fail(mut grade: Grade) -> Grade {
    grade.tests.truncate(1);
    grade
        .tests
        .retain(|test| test.verdict == Verdict::CompileError && test.fuel.0 == 0);
    (grade.points, grade.max_points, grade.groups) = (None, None, None);
    grade.score = grade.passed.then_some(1.0);
    if let Some(compile_result) = grade.tests.first_mut() {
        compile_result.name = None;
    } else if grade.verdict == Verdict::Error {
        grade.message = Some("the sample could not be graded: see the server's log".into());
    } else if grade.passed {
        grade.message = None;
    } else {
        grade.verdict = Verdict::WrongAnswer;
        grade.message = Some("not every test passed; the test and the cause are hidden".into());
    }
    grade
}
