//! BigCodeBench, in its published edition and in that of its annotation repository.

use std::time::Duration;

use super::{
    common::header,
    definition::{Layout, has_id_prefix},
    native,
    test_list::TestReader,
};
use crate::{
    dataset::{ErrorKind, row::Row},
    model::{GradingRules, Problem, TestKind},
};

pub const LAYOUT: Layout = Layout {
    has_layout: |row| row.has_value("complete_prompt") || has_id_prefix(row, "BigCodeBench/"),
    ..Layout::new(
        "BigCodeBench",
        &[&["complete_prompt", "test"], &["prompt", "test"]],
        read_problem,
    )
};

const RULES: GradingRules = GradingRules {
    // The harness's limit for all of a task's tests.
    time_limit: Some(Duration::from_secs(240)),
    ..GradingRules::DEFAULT
};

/// The names that the harness defines in the candidate's module.
const PREAMBLE: &str = "import os, sys\nfrom os import environ\n";
/// The only class whose tests the harness runs.
const TEST_CLASS: &str = "TestCases";

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut header = header::read_header(row, row.select_field(["complete_prompt", "prompt"]))?;
    // The harness's default, `calibrated`, prepends the prompt's imports and constants.
    header.answer_format.completes_solutions = true;
    (header.rules, header.preamble) = (RULES, PREAMBLE.to_owned());
    let mut problem = native::read_body(row, TestReader::new(row, header)?, "canonical_solution")?;
    for test in &mut problem.tests {
        if let TestKind::Code { code } = &mut test.kind {
            remove_other_test_classes(code);
        }
    }
    Ok(problem)
}

/// Appends a `del` statement to `code` for each test class other than [`TEST_CLASS`].
fn remove_other_test_classes(code: &mut String) {
    let names = code.lines().filter_map(|line| {
        let definition = line.strip_prefix("class ")?.trim_end();
        definition.strip_suffix("(unittest.TestCase):")
    });
    let (main_names, other_names): (Vec<_>, Vec<_>) = names.partition(|name| *name == TEST_CLASS);
    if !main_names.is_empty() && !other_names.is_empty() {
        *code += &format!("\ndel {}\n", other_names.join(", "));
    }
}
