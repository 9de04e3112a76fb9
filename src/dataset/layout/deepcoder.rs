//! DeepCoder. Its `tests` come from LiveCodeBench, PrimeIntellect or TACO, and keep their shape.

use super::{
    common::{fields, header},
    definition::Layout,
    native,
    test_list::TestReader,
};
use crate::{
    dataset::{ErrorKind, row::Row},
    model::Problem,
};

pub const LAYOUT: Layout = Layout {
    is_numbered: true,
    has_layout: |row| row.get("problem").is_some_and(|it| it.is_string()),
    ..Layout::new("DeepCoder", &[&["problem", "tests"]], read_problem)
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut header = header::read_header(row, "prompt")?;
    if header.prompt.is_empty() {
        header.prompt = fields::read_statement(row, "problem")?;
    }
    let mut reader = TestReader::new(row, header)?;
    reader.has_stdin_rules = true;
    native::read_body(row, reader, "canonical_solution")
}
