//! MBPP in its full and sanitized editions, and Hugging Face's MBPP+, which adds `test` to them.

use super::{common::fields::read_identifier, definition::Layout, evalplus};
use crate::{
    dataset::{
        ErrorKind,
        row::{self, Row, read_embedded_strings},
    },
    model::{GradingRules, LanguageId, Problem, Program, TaskIdAlias, Test, TestKind},
};

pub const LAYOUT: Layout = Layout::new("MBPP", &[&["test_list"]], read_problem);

const RULES: GradingRules = GradingRules {
    has_plain_data_tests: true,
    task_id_alias: Some(TaskIdAlias::MbppPrefix),
    ..GradingRules::DEFAULT
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let prompt_field = row.get("text").map_or("prompt", |_| "text");
    let prompt = row.read_or_default(prompt_field, row::read_string)?;
    let mut problem = Problem {
        helpers: row
            .read_or_default("test_imports", read_embedded_strings)?
            .join("\n"),
        setup: row.read_or_default("test_setup_code", row::read_string)?,
        ..build_problem(
            prompt,
            row.read_or_default("test_list", read_embedded_strings)?,
            row.read_optional("code", row::read_string)?,
        )
    };
    if let Some(entry_point) = row.read_optional("entry_point", read_identifier)? {
        problem.entry_point = Some(entry_point);
    }
    if let Some(code) = row
        .read_optional("test", row::read_string)?
        .filter(|code| !code.trim().is_empty())
    {
        evalplus::add_generated_test(&mut problem, &code, evalplus::MBPP_PLUS_RULES);
    }
    Ok(problem)
}

/// Builds a problem with one test for each of `asserts`.
pub fn build_problem(
    prompt: String,
    mut asserts: Vec<String>,
    reference: Option<String>,
) -> Problem {
    asserts.retain(|code| !code.trim().is_empty());
    // No field names the entry point, but one named `sum` must be distinguished from the builtin.
    let entry_point = reference
        .as_deref()
        .zip(asserts.first())
        .and_then(|(reference, assert)| {
            LanguageId::PYTHON
                .get_definition()
                .find_entry_point(reference, assert)
        });
    let test = |code: String| {
        Test::from(TestKind::Code {
            code: code.trim_start().to_owned(),
        })
    };
    Problem {
        prompt,
        entry_point,
        tests: asserts.into_iter().map(test).collect(),
        solutions: reference.into_iter().map(Program::python).collect(),
        rules: RULES,
        ..Problem::default()
    }
}
