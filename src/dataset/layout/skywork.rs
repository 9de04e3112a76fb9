//! Skywork-OR1's ground truth for LeetCode problems. Its other ground truths are verl's.

use super::{common::header, definition::Layout, test_list::TestReader};
use crate::{
    dataset::{ErrorKind, row::Row},
    model::Problem,
};

pub const LAYOUT: Layout = Layout {
    is_numbered: true,
    ..Layout::new(
        "Skywork-OR1",
        &[&["import_prefix", "test_code", "entry_point"]],
        read_problem,
    )
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut reader = TestReader::new(row, header::read_header(row, "import_prefix")?)?;
    reader.read_code_field(row, "test_code")?;
    let mut problem = reader.problem;
    problem.answer_format.completes_solutions = true;
    header::read_references(&mut problem, row, "canonical_solution")?;
    Ok(problem)
}
