//! HumanEval, and Hugging Face's edition of HumanEval+. Both use gradebox's own fields.

use super::{
    definition::{Layout, has_id_prefix},
    evalplus, native,
};
use crate::{
    dataset::{ErrorKind, row::Row},
    model::{GradingRules, Problem, TestKind},
};

pub const LAYOUT: Layout = Layout {
    has_layout: |row| has_id_prefix(row, "HumanEval"),
    ..Layout::new("HumanEval", native::LAYOUT.column_sets, read_problem)
};

const RULES: GradingRules = GradingRules {
    has_plain_data_tests: true,
    ..GradingRules::DEFAULT
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut problem = native::read_problem(row)?;
    problem.rules = RULES;
    if let [test] = &problem.tests[..]
        && let TestKind::Code { code } = &test.kind
        && evalplus::is_generated_test(code)
    {
        let code = code.clone();
        problem.tests.clear();
        evalplus::add_generated_test(&mut problem, &code, evalplus::HUMAN_EVAL_PLUS_RULES);
    }
    Ok(problem)
}
