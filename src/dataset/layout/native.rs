//! gradebox's own layout. Several data sets are special cases of it.

use super::{
    common::{header, unsupported},
    definition::Layout,
    test_list::TestReader,
};
use crate::{
    dataset::{ErrorKind, row::Row},
    model::{Problem, Test, TestKind},
};

pub const LAYOUT: Layout = Layout::new("gradebox", &[&["tests"], &["test"]], read_problem);

pub fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let header = header::read_header(row, "prompt")?;
    read_body(row, TestReader::new(row, header)?, "canonical_solution")
}

/// Completes the problem of `reader` with the tests and the reference solutions of `row`. The
/// reference that continues the prompt is in `completion_field`.
pub fn read_body(
    row: &Row<'_>,
    mut reader: TestReader,
    completion_field: &str,
) -> Result<Problem, ErrorKind> {
    check_input_mode(row)?;
    reader.read_list_field(row, "tests")?;
    reader.read_code_field(row, "test")?;
    unsupported::reject_fields(row, unsupported::NATIVE_FIELDS)?;
    let mut problem = reader.problem;
    header::read_references(&mut problem, row, completion_field)?;
    check_tests(&problem, row)?;
    Ok(problem)
}

/// Rejects the Codeforces problems of Open-R1 that do not use plain stdin and stdout.
fn check_input_mode(row: &Row<'_>) -> Result<(), ErrorKind> {
    if row
        .get("input_mode")
        .is_some_and(|mode| mode.as_raw() == "\"file\"")
    {
        let reason = "is `file`, but tests use only stdin and stdout: remove this problem";
        return Err(ErrorKind::invalid_field("input_mode", reason));
    }
    if row
        .get("interaction_format")
        .is_some_and(unsupported::is_specified)
        && !row.has_value("interactor")
    {
        let reason = "describes an interactive problem: add an `interactor`";
        return Err(ErrorKind::invalid_field("interaction_format", reason));
    }
    Ok(())
}

/// Checks that `problem` has the fields that its kinds of test require.
fn check_tests(problem: &Problem, row: &Row<'_>) -> Result<(), ErrorKind> {
    for test in &problem.tests {
        match &test.kind {
            TestKind::Call { .. } if problem.entry_point.is_none() => {
                return Err(row.create_missing_error("entry_point"));
            }
            TestKind::Call { expected: None, .. } if problem.solutions.is_empty() => {
                let reason = "has a test without `expected`: add it, or a `canonical_solution` that computes it";
                return Err(ErrorKind::invalid_field("tests", reason));
            }
            _ => {}
        }
    }
    let is_stdin = |test: &Test| matches!(test.kind, TestKind::Stdin { .. });
    let has_unused_entry_point = problem
        .entry_point
        .as_deref()
        .is_some_and(|name| name != "main")
        && !problem.tests.is_empty()
        && problem.tests.iter().all(is_stdin);
    if has_unused_entry_point {
        let reason = "names a function, but every test has `input` and would run the program on \
                     stdin: give the tests `args` and `expected`, or remove `entry_point`";
        return Err(ErrorKind::invalid_field("entry_point", reason));
    }
    Ok(())
}
