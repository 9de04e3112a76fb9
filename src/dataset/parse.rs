//! Parses a single problem from JSON text.

use super::{
    Error, ErrorKind,
    container::RowReader,
    entries::starts_test_list,
    expansion,
    json::Json,
    layout::{self, rllm},
};
use crate::model::Problem;

/// Parses `json` as one problem in any known layout. It needs no id, and may have no tests.
///
/// # Errors
///
/// If `json` is not exactly one object or one list of tests, matches no layout, or has an invalid field.
pub fn parse_problem(json: &str) -> Result<Problem, Error> {
    const NAME: &str = "problem";
    let mut rows = RowReader::from_text(NAME, json);
    let record = rows.read_record()?;
    let record = record.ok_or_else(|| ErrorKind::Empty("rows").at_location(NAME, None))?;
    if starts_test_list(&record)
        && let Ok(tests) = Json::parse(json)
    {
        return parse_problem(&rllm::build_row(tests.as_raw()));
    }
    let layout = layout::detect_layout(&record.row)?;
    let task_id = layout.read_id(&record.row)?.unwrap_or_default();
    let problem = layout.read_problem(&record.row, task_id)?;
    match rows.read_record()? {
        None => Ok(problem),
        Some(second) => Err(ErrorKind::Syntax("expected exactly one problem".to_owned())
            .at_location(NAME, second.location)),
    }
}

/// As [`parse_problem`], and calls `observer` with each chunk that a compressed field expands to,
/// and with each reference solution before its code is extracted.
///
/// # Errors
///
/// Those of [`parse_problem`], or the first error of `observer`, which stops the reading.
pub fn parse_problem_observed(
    json: &str,
    observer: impl FnMut(&[u8]) -> Result<(), String> + 'static,
) -> Result<Problem, Error> {
    expansion::with_observer(Box::new(observer), || parse_problem(json))
}
