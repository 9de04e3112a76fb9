//! CRUXEval. An answer predicts the output of a function, or an input that gives the output.

use super::definition::Layout;
use crate::{
    dataset::{
        ErrorKind,
        json::quote_string,
        row::{self, Row},
        selection::Prediction,
    },
    model::{AnswerFormat, AnswerTags, GradingRules, Problem, Program, TestKind},
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["id", "task_id"],
    has_layout: |row| (row.get("code")).is_some_and(|code| code.as_raw().contains("def f(")),
    ..Layout::new("CRUXEval", &[&["code", "input", "output"]], read_problem)
};

/// The field that selects a row's [`Prediction`].
pub const PREDICTION_FIELD: &str = "predict";

const RULES: GradingRules = GradingRules {
    has_plain_data_tests: true,
    ..GradingRules::DEFAULT
};

const TAGS: AnswerTags = AnswerTags {
    opening: "[ANSWER]",
    closing: &["[/ANSWER]"],
};

/// Fails unless `row` is in this layout, the only one that has [`PREDICTION_FIELD`].
pub fn check_has_predictions(row: &Row<'_>) -> Result<(), ErrorKind> {
    match LAYOUT.matches_row(row, |column| row.has_value(column)) {
        true => Ok(()),
        false => Err(ErrorKind::NoPredictions),
    }
}

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let code = row.read_required("code", row::read_string)?;
    let input = row.read_required("input", row::read_text)?;
    let output = row.read_required("output", row::read_text)?;
    // The test runner calls `f`, so that a predicted input cannot change the function.
    let (assertion, reference, helpers, test) =
        match row.read_or_default(PREDICTION_FIELD, row::read_keyword)? {
            Prediction::Input => (
                format!("f(??) == {output}"),
                format!("f({input})"),
                code.clone(),
                format!(
                    "args, kwargs = predict_input({})\nassert f(*args, **kwargs) == {output}",
                    quote_string(&code)
                ),
            ),
            Prediction::Output => (
                format!("f({input}) == ??"),
                output.clone(),
                String::new(),
                format!("assert predict_output() == {output}"),
            ),
        };
    Ok(Problem {
        prompt: format!("Replace ?? in the assertion.\n\n{code}\n\nassert {assertion}\n"),
        helpers,
        tests: vec![TestKind::Code { code: test }.into()],
        solutions: vec![Program::python(reference)],
        answer_format: AnswerFormat {
            tags: Some(TAGS),
            driver: Some(Program::python(include_str!("drivers/cruxeval.py"))),
            ..AnswerFormat::default()
        },
        rules: RULES,
        ..Problem::default()
    })
}
