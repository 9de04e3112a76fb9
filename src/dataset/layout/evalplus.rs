//! HumanEval+ and MBPP+. EvalPlus's edition has inputs, and Hugging Face's has generated test code.

use std::time::Duration;

use super::{
    common::{fields, header},
    definition::Layout,
};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        row::{self, Row},
    },
    model::{
        CallRule, GradingRules, Problem, RelativeTime, TaskIdAlias, Test, TestGroup, TestKind,
    },
};

pub const LAYOUT: Layout = Layout::new(
    "HumanEval+ and MBPP+",
    &[&["base_input", "plus_input"]],
    read_problem,
);

/// The plus tests are in [`TestGroup::Generated`].
pub const HUMAN_EVAL_PLUS_RULES: GradingRules = GradingRules {
    // EvalPlus's limit for all of a task's inputs. Hugging Face's edition has them in one test.
    time_limit: Some(Duration::from_secs(60)),
    relative_time: Some(RelativeTime::from_factor(4.0)),
    call_rule: CallRule::HumanEvalPlus,
    has_base_tests: true,
    has_plain_data_tests: true,
    ..GradingRules::DEFAULT
};

pub const MBPP_PLUS_RULES: GradingRules = GradingRules {
    call_rule: CallRule::MbppPlus,
    task_id_alias: Some(TaskIdAlias::MbppPrefix),
    ..HUMAN_EVAL_PLUS_RULES
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    for field in ["entry_point", "canonical_solution"] {
        row.read_required(field, Ok)?;
    }
    let mut problem = header::read_header(row, "prompt")?;
    header::read_references(&mut problem, row, "canonical_solution")?;
    for (field, group) in [
        ("base_input", TestGroup::Private),
        ("plus_input", TestGroup::Generated),
    ] {
        let calls = row.read_or_default(field, |inputs| row::read_embedded(inputs, read_calls))?;
        problem.tests.extend(calls.into_iter().map(|call| Test {
            group,
            ..call.into()
        }));
    }
    problem.comparison.tolerance = row
        .read_optional("atol", fields::read_tolerance)?
        .filter(|atol| *atol > 0.0);
    let is_mbpp = row
        .get("task_id")
        .is_some_and(|id| id.as_raw().starts_with("\"Mbpp/"));
    problem.rules = if is_mbpp {
        MBPP_PLUS_RULES
    } else {
        HUMAN_EVAL_PLUS_RULES
    };
    Ok(problem)
}

fn read_calls(inputs: Json<'_>) -> Result<Vec<TestKind>, ErrorKind> {
    // A task without plus inputs has `{}` for them.
    if inputs.is_object() && inputs.parse_children()?.is_empty() {
        return Ok(Vec::new());
    }
    row::read_list(|args| {
        Ok(TestKind::Call {
            args: fields::read_arguments(args)?,
            expected: None,
        })
    })(inputs)
}

/// Returns whether `code` is the test code that EvalPlus generates for Hugging Face.
pub fn is_generated_test(code: &str) -> bool {
    code.contains("def assertion(out, exp, atol):")
        || code.contains("def _poly(xs: list, x: float):")
}

/// Adds the test `code` of Hugging Face's edition, which covers both the base and the plus inputs.
pub fn add_generated_test(problem: &mut Problem, code: &str, rules: GradingRules) {
    // The assert of HumanEval/32 has its arguments swapped and fails every solution. It is replaced
    // with EvalPlus's own check.
    let code = code.replace(
        "_poly(*candidate(*inp), inp)",
        "abs(_poly(*inp, candidate(*inp)))",
    );
    problem.rules = rules;
    problem.tests.push(Test {
        group: TestGroup::Generated,
        ..TestKind::Code { code }.into()
    });
}
