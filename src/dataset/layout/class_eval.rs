//! ClassEval: the skeleton of a class, and a unittest file.

use super::{
    common::{fields, header},
    definition::Layout,
    test_list::TestReader,
};
use crate::{
    dataset::{
        Answer, ErrorKind,
        row::{self, Row},
    },
    model::Problem,
};

pub const LAYOUT: Layout = Layout::new(
    "ClassEval",
    &[
        &["class_name", "skeleton", "test"],
        &["class_name", "solution_code", "test"],
    ],
    read_problem,
);

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut header = header::read_header(row, "skeleton")?;
    header.entry_point = row.read_optional("class_name", fields::read_identifier)?;
    // The harness prepends these imports to every program, and some skeletons lack them.
    let imports = row.read_or_default("import_statement", row::read_embedded_strings)?;
    let missing = imports.iter().filter(|it| !header.prompt.contains(*it));
    header.prompt = String::from_iter(missing.map(|line| format!("{line}\n"))) + &header.prompt;
    header.answer_format.completes_solutions = true;
    let mut reader = TestReader::new(row, header)?;
    reader.read_code_field(row, "test")?;
    let mut problem = reader.problem;
    let reference = row.read_optional("solution_code", row::read_string)?;
    let (answer, language) = (reference.as_deref(), problem.test_language);
    header::add_references(&mut problem, answer.map(Answer::Solution), language)?;
    Ok(problem)
}
