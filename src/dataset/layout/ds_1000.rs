//! DS-1000. An answer is a snippet that the test code inserts into a program and inspects.

use std::time::Duration;

use super::{common::fields, definition::Layout};
use crate::{
    dataset::{
        ErrorKind,
        row::{self, Row},
    },
    model::{AnswerFormat, AnswerTags, GradingRules, Isolation, Problem, Program, TestKind},
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["task_id", "metadata.problem_id"],
    is_numbered: true,
    ..Layout::new(
        "DS-1000",
        &[&["code_context", "reference_code"]],
        read_problem,
    )
};

const RULES: GradingRules = GradingRules {
    time_limit: Some(Duration::from_secs(120)),
    ..GradingRules::DEFAULT
};

const TAGS: AnswerTags = AnswerTags {
    opening: "<code>",
    closing: &["</code>", "\nEND SOLUTION"],
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let context = row.read_required("code_context", row::read_string)?;
    let mut code = format!(
        "{context}\nfrom solution import SNIPPET, execute_snippet as exec\n\
         test_execution(SNIPPET)\n"
    );
    if context.contains("test_string(") {
        code += "test_string(SNIPPET)\n";
    }
    let reference = row.read_required("reference_code", row::read_string)?;
    Ok(Problem {
        prompt: row.read_or_default("prompt", row::read_string)?,
        // Scores are reported by library.
        difficulty: (row.read_nested("metadata.library", fields::read_difficulty)?).flatten(),
        tests: vec![TestKind::Code { code }.into()],
        solutions: vec![Program::python(reference)],
        isolation: Some(Isolation::Shared),
        answer_format: AnswerFormat {
            tags: Some(TAGS),
            driver: Some(Program::python(include_str!("drivers/ds_1000.py"))),
            ..AnswerFormat::default()
        },
        rules: RULES,
        ..Problem::default()
    })
}
