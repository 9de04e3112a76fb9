//! The layout of a question with a short `answer`. As a problem for programs, it has one hidden
//! test, which expects the answer on stdout.

use super::{
    common::{fields, header::read_prompt},
    definition::Layout,
};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        row::{self, Row},
    },
    model::{Problem, Test},
};

pub const LAYOUT: Layout = Layout {
    is_numbered: true,
    ..Layout::new(
        "question",
        &[
            &["prompt", "answer"],
            &["question", "answer"],
            &["problem", "answer"],
        ],
        read_problem,
    )
};

/// In GSM8K, this separates the worked solution from the answer.
const ANSWER_MARKER: &str = "\n#### ";

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut prompt_fields = LAYOUT.column_sets.iter().map(|columns| columns[0]);
    let prompt_field = prompt_fields.find(|name| row.has_value(name));
    Ok(Problem {
        prompt: row.read_required(prompt_field.unwrap_or("prompt"), read_prompt)?,
        difficulty: row.read_or_default("difficulty", fields::read_difficulty)?,
        tests: vec![Test::stdin("", row.read_required("answer", read_answer)?)],
        is_question: true,
        ..Problem::default()
    })
}

fn read_answer(value: Json<'_>) -> Result<String, ErrorKind> {
    let text = row::read_text(value)?;
    let answer = match text.rsplit_once(ANSWER_MARKER) {
        // GSM8K's answers are integers, some with thousands separators.
        Some((_, number)) => number.trim().replace(',', ""),
        None => text.trim().to_owned(),
    };
    match answer.is_empty() || answer.contains('\n') {
        true => Err(row::create_value_error(value, "an answer of one line")),
        false => Ok(answer),
    }
}
