//! SandboxFusion's tables. They share their columns, and `test` identifies a row's data set.

use super::{code_contests, common::fields, definition::Layout, live_code_bench, mbpp};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        row::{self, Row},
    },
    model::{Problem, Test},
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["id", "task_id"],
    ..Layout::new(
        "SandboxFusion",
        &[&["content", "labels", "test"]],
        read_problem,
    )
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let prompt = row.read_or_default("content", row::read_string)?;
    let problem = row.read_or_default("test", |test| match live_code_bench::is_packed(test) {
        // Its `canonical_solution` is a placeholder that only exits.
        true => live_code_bench::read_evaluation_sample(test),
        false => row::read_embedded(test, |test| read_tests(row, test)),
    })?;
    Ok(Problem {
        prompt,
        difficulty: read_label(row, "difficulty", fields::read_difficulty)?.flatten(),
        ..problem
    })
}

fn read_tests(row: &Row<'_>, test: Json<'_>) -> Result<Problem, ErrorKind> {
    if test.is_object() {
        return live_code_bench::read_evaluation_sample(test);
    }
    let cases = row::read_list(Ok)(test)?;
    if cases.first().is_some_and(|case| case.is_string()) {
        let reference = row.read_optional("canonical_solution", row::read_string)?;
        return Ok(Problem {
            setup: read_label(row, "test_setup_code", row::read_string)?.unwrap_or_default(),
            ..mbpp::build_problem(
                String::new(),
                row::read_list(row::read_string)(test)?,
                reference,
            )
        });
    }
    let case = |case| {
        let case = row::read_object(case)?;
        let stream = |side, name| {
            case.read_required(side, |side| {
                row::read_object(side)?.read_required(name, row::read_stream)
            })
        };
        Ok(Test::stdin(
            stream("input", "stdin")?,
            stream("output", "stdout")?,
        ))
    };
    Ok(Problem {
        tests: row::read_list(case)(test)?,
        rules: code_contests::RULES,
        ..Problem::default()
    })
}

fn read_label<T>(
    row: &Row<'_>,
    name: &str,
    read: impl FnOnce(Json<'_>) -> Result<T, ErrorKind>,
) -> Result<Option<T>, ErrorKind> {
    row.read_or_default("labels", |labels| {
        row::read_embedded(labels, |labels| {
            row::read_object(labels)?.read_optional(name, read)
        })
    })
}

/// Reads the id that `row` has in its original data set.
pub fn read_original_id(row: &Row<'_>) -> Option<String> {
    ["task_id", "name"]
        .into_iter()
        .find_map(|name| read_label(row, name, row::read_id).ok().flatten())
}
