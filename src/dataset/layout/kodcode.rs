//! KodCode. `test` is a pytest file, or in the style `online_judge` a dict of stdin tests.

use super::{
    common::{fields, header},
    definition::Layout,
    test_list::TestReader,
};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        literal::read_embedded_literal,
        row::{self, Row},
    },
    model::{Problem, Test},
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["question_id"],
    variant_field: Some("style"),
    has_layout: |row| !row.has_value("task_id"),
    ..Layout::new(
        "KodCode",
        &[&["question_id", "question", "test"]],
        read_problem,
    )
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let style = row.read_or_default("style", row::read_string)?;
    let mut header = header::read_header(row, "question")?;
    // Only in this style is the question a signature that a completion continues.
    header.prompt_language = header.prompt_language.filter(|_| style == "complete");
    let difficulty = row.read_or_default("gpt_difficulty", fields::read_difficulty)?;
    header.difficulty = header.difficulty.or(difficulty);
    let mut reader = TestReader::new(row, header)?;
    match style.as_str() {
        "online_judge" => {
            reader.problem.tests =
                row.read_or_default("test", |it| read_embedded_literal(it, read_stdin_tests))?;
        }
        _ => reader.read_code_field(row, "test")?,
    }
    let mut problem = reader.problem;
    header::read_references(&mut problem, row, "canonical_solution")?;
    Ok(problem)
}

fn read_stdin_tests(value: Json<'_>) -> Result<Vec<Test>, ErrorKind> {
    let pairs = fields::read_parallel_lists(&row::read_object(value)?, "stdin", "stdout")?;
    let read_test = |(input, output)| {
        Ok(Test::stdin(
            row::read_stream(input)?,
            row::read_stream(output)?,
        ))
    };
    pairs.into_iter().map(read_test).collect()
}
