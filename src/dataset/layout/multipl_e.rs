//! MultiPL-E: HumanEval and MBPP in other languages. It has no reference solutions.

use std::time::Duration;

use super::{
    common::{header, test_code},
    definition::Layout,
};
use crate::{
    dataset::{
        ErrorKind,
        row::{self, Row},
    },
    model::{AnswerFormat, GradingRules, Problem},
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["name", "task_id"],
    ..Layout::new(
        "MultiPL-E",
        &[&["language", "prompt", "tests", "stop_tokens"]],
        read_problem,
    )
};

const RULES: GradingRules = GradingRules {
    time_limit: Some(Duration::from_secs(15)),
    ..GradingRules::DEFAULT
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    // It is a file extension, or for Go the suffix `go_test.go`.
    let suffix = row.read_required("language", row::read_string)?;
    let extension = suffix.rsplit('.').next().unwrap_or_default();
    let language = test_code::find_translation_language(extension)?;
    let tests = row.read_required("tests", row::read_string)?;
    // Where `}` is a stop token, the tests start with the brace that closes the function.
    let after_brace = tests.trim_start().strip_prefix('}');
    // A name has the form `HumanEval_0_function_name`.
    let name = row.read_or_default("name", row::read_string)?;
    let entry_point = name.splitn(3, '_').nth(2);
    let is_function = |name: &&str| language.get_definition().is_identifier(name);
    let entry_point = entry_point.filter(|name| is_function(name) && tests.contains(name));
    let code = after_brace.unwrap_or(&tests).to_owned();
    let test = test_code::read_test_code(code, language, entry_point);
    let mut problem = Problem {
        prompt: row.read_required("prompt", header::read_prompt)?,
        prompt_language: Some(language),
        test_language: language,
        entry_point: entry_point.map(str::to_owned),
        tests: vec![test.map_err(|kind| kind.within_field("tests"))?.into()],
        answer_format: AnswerFormat {
            stop_tokens: row.read_required("stop_tokens", row::read_embedded_strings)?,
            may_omit_closing_brace: after_brace.is_some(),
            ..AnswerFormat::default()
        },
        rules: RULES,
        ..Problem::default()
    };
    header::add_references(&mut problem, [], language)?;
    Ok(problem)
}
