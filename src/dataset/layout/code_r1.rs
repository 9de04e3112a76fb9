//! code-r1's ground truths that are test code. Its stdin tests are in verl's layout.

use super::{common::header, definition::Layout, live_code_bench, test_list::TestReader};
use crate::{
    dataset::{ErrorKind, row::Row},
    model::Problem,
};

pub const LAYOUT: Layout = Layout {
    is_numbered: true,
    ..Layout::new("code-r1", &[&["functional"], &["pytest"]], read_problem)
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut reader = TestReader::new(row, header::read_header(row, "prompt")?)?;
    reader.read_code_field(row, row.select_field(["functional", "pytest"]))?;
    let mut problem = reader.problem;
    // LeetCode's signatures use names such as `List` without importing them.
    problem.preamble = live_code_bench::build_preamble(live_code_bench::RECURSION_LIMIT);
    header::read_references(&mut problem, row, "canonical_solution")?;
    Ok(problem)
}
