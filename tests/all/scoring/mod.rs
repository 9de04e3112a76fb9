//! Verdicts and scores under default settings, which a candidate must not be able to manipulate.

mod comparison;
mod engine_id;
mod unsupported;

use std::sync::Arc;

use gradebox::dataset::parse_problem;
use gradebox::model::{Grade, GradeOptions, Program};
use serde_json::Value;

use crate::support::get_grader;

fn grade_program(row: &Value, program: Program, options: GradeOptions) -> Grade {
    let problem = Arc::new(parse_problem(&row.to_string()).unwrap());
    get_grader()
        .grade(problem, program, options)
        .wait()
        .unwrap()
}
