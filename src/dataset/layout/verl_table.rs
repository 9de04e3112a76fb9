//! The training tables of verl, Skywork-OR1, code-r1 and rLLM. The tests are in
//! `reward_model.ground_truth`, in a layout of their own.

use super::{common::header, definition::Layout, rllm};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        row::{self, Row},
    },
    model::Problem,
};

const FIELD: &str = "reward_model";
pub const COLUMN_SETS: &[&[&str]] = &[&[FIELD]];

/// Detects the layout of a ground truth. It is a parameter because the table imports this module.
type DetectLayout = fn(&Row<'_>) -> Result<&'static Layout, ErrorKind>;

/// Reads `row`. The error for a row of another domain, such as math, is [`ErrorKind::NotCode`].
pub fn read_problem(row: &Row<'_>, detect_layout: DetectLayout) -> Result<Problem, ErrorKind> {
    let is_code = (row.get("ability")).is_some_and(|ability| ability.as_raw() == "\"code\"");
    let problem = row.read_nested("reward_model.ground_truth", |value| {
        let text = value.decode_string().unwrap_or(value.as_raw().into());
        match build_row(&text, is_code)? {
            None => Err(ErrorKind::NotCode),
            Some(text) => {
                let ground_truth = row::read_object(Json::from_validated(&text))?;
                match detect_layout(&ground_truth.without_fields(&[FIELD])) {
                    Ok(layout) => layout.read_problem(&ground_truth, String::new()),
                    Err(error) if is_code => Err(error),
                    Err(_) => Err(ErrorKind::NotCode),
                }
            }
        }
    })?;
    let mut problem = problem.ok_or(ErrorKind::NotCode)?;
    if problem.prompt.is_empty() {
        problem.prompt = row.read_or_default("prompt", header::read_prompt)?;
    }
    Ok(problem)
}

/// Returns the JSON row for the text `ground_truth`, or `None` if it cannot be tests. `is_code` is
/// true if its row declares that it has tests.
fn build_row(ground_truth: &str, is_code: bool) -> Result<Option<String>, ErrorKind> {
    let value = match row::parse_embedded_json(ground_truth) {
        Err(_) if !is_code => return Ok(None),
        value => value?,
    };
    Ok(match value.as_raw() {
        text if value.is_object() => Some(text.to_owned()),
        text if is_code && value.is_string() => Some(format!("{{\"test\":{text}}}")),
        text if is_code || row::is_conversation(value) => Some(rllm::build_row(text)),
        _ => None,
    })
}
