//! AceCode. Each assert is a test, and the replies that passed them all are the references.

use super::{common::header, definition::Layout, test_list::TestReader};
use crate::{
    dataset::{
        Answer, ErrorKind,
        json::Json,
        row::{self, Row},
    },
    model::Problem,
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["task_id", "id"],
    ..Layout::new("AceCode", &[&["question", "test_cases"]], read_problem)
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut header = header::read_header(row, "question")?;
    header.prompt_language = None;
    let mut reader = TestReader::new(row, header)?;
    reader.read_list_field(row, "test_cases")?;
    let mut problem = reader.problem;
    let replies = row.read_or_default("inferences", row::read_list(read_passing_reply))?;
    let answers = replies.iter().flatten().map(|it| Answer::Completion(it));
    let language = problem.test_language;
    header::add_references(&mut problem, answers, language)?;
    Ok(problem)
}

fn read_passing_reply(inference: Json<'_>) -> Result<Option<String>, ErrorKind> {
    let inference = row::read_object(inference)?;
    let pass_rate = inference.read_or_default("pass_rate", row::read_text)?;
    match pass_rate.parse() == Ok(1.0_f64) {
        true => inference.read_optional("completion", row::read_string),
        false => Ok(None),
    }
}
