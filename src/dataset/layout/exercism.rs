//! The rows of Exercism's exercises. A test may inspect the name of the solution's file.

use super::{definition::Layout, native};
use crate::{
    dataset::{
        ErrorKind,
        row::{self, Row},
    },
    model::Problem,
};

pub const LAYOUT: Layout = Layout::new(
    "Exercism",
    &[&["solution_file", "module", "test"]],
    read_problem,
);

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut problem = native::read_problem(row)?;
    let name = row.read_required("solution_file", row::read_string)?;
    let module = problem.module.as_deref().unwrap_or_default();
    if name != problem.test_language.format_file_name(module) {
        let reason = "is not the file of `module`: correct one of the two";
        return Err(ErrorKind::invalid_field("solution_file", reason));
    }
    problem.answer_format.file_name = Some(name);
    Ok(problem)
}
