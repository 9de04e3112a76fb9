//! Open-R1's and PrimeIntellect's verifiable coding problems.

use super::{common::header, definition::Layout, test_list::TestReader};
use crate::{
    dataset::{
        ErrorKind,
        literal::read_embedded_literal,
        row::{self, Row},
    },
    model::Problem,
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["task_id", "problem_id"],
    is_numbered: true,
    ..Layout::new(
        "Open-R1's verifiable problems",
        &[&["verification_info"]],
        read_problem,
    )
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let prompt_field = row.select_field(["problem_statement", "problem", "prompt"]);
    let mut header = header::read_header(row, prompt_field)?;
    header.prompt_language = None;
    let mut reader = TestReader::new(row, header)?;
    reader.has_stdin_rules = true;
    row.read_or_default("verification_info", |value| {
        read_embedded_literal(value, |value| {
            let verification = row::read_object(value)?;
            if !verification.has_column("test_cases") {
                return Err(verification.create_missing_error("test_cases"));
            }
            reader.read_list_field(&verification, "test_cases")
        })
    })?;
    let mut problem = reader.problem;
    header::read_references(&mut problem, row, "gold_standard_solution")?;
    Ok(problem)
}
