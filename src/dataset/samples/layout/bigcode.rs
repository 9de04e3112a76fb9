//! bigcode-evaluation-harness's `generations.json`: a list of whole programs for each problem, in
//! the order of the problems and without ids.

use crate::dataset::{
    ErrorKind, ProblemSet,
    container::LIST_FIELD,
    row::Row,
    samples::row::{SampleRow, read_codes},
};

/// Reads the list at `row_index`. It has no samples if that row's problem is not selected.
pub fn read_samples<'a>(
    row: &Row<'a>,
    row_index: usize,
    problems: &ProblemSet,
) -> Result<Vec<SampleRow<'a>>, ErrorKind> {
    let codes = row.read_required(LIST_FIELD, read_codes)?;
    let task = (problems.find_row(row_index)).map(|index| &problems.tasks()[index]);
    Ok(Vec::from_iter(
        task.map(|task| SampleRow::new(task.id.clone(), codes)),
    ))
}

/// Fails unless there is a list for every problem. The lists of another split would be graded
/// against the wrong problems.
pub fn check_list_count(list_count: usize, problems: &ProblemSet) -> Result<(), ErrorKind> {
    let problem_count = problems.get_row_count();
    match list_count == 0 || list_count == problem_count {
        true => Ok(()),
        false => Err(ErrorKind::ListCount {
            list_count,
            problem_count,
        }),
    }
}
