//! verl's `ground_truth`, which is the `input_output` object of APPS.

use std::time::Duration;

use super::{apps, common::fields, definition::Layout, live_code_bench};
use crate::{
    dataset::{ErrorKind, row::Row},
    model::{CallRule, GradingRules, OutputComparator, Problem, PublishedRules},
};

pub const LAYOUT: Layout = Layout {
    is_numbered: true,
    ..Layout::new(
        "verl",
        &[&["inputs", "outputs"], &["assert_case"]],
        read_problem,
    )
};

const RULES: GradingRules = GradingRules {
    published: Some(PublishedRules {
        time_limit: Duration::from_secs(5),
        ignores_exit_code: true,
        comparator: OutputComparator::Verl,
    }),
    call_rule: CallRule::Apps,
    ..GradingRules::DEFAULT
};

const RECURSION_LIMIT: u32 = 600_000;

/// verl's harness is that of APPS, with the imports of LiveCodeBench.
fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let function = row.read_optional("entry_point", fields::read_identifier)?;
    Ok(Problem {
        preamble: live_code_bench::build_preamble(RECURSION_LIMIT),
        ..apps::read_tests(row, RULES, true, function.as_deref())?
    })
}
