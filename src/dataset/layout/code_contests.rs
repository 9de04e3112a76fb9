//! CodeContests, as Hugging Face and AlphaCodium publish it.

use std::time::Duration;

use super::{common::fields, definition::Layout};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        row::{self, Row},
    },
    model::{
        GradingRules, LimitOverrides, OutputComparator, Problem, Program, PublishedRules, Test,
        TestGroup, parse_duration, parse_size,
    },
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["name", "task_id"],
    has_contest_limits: true,
    ..Layout::new(
        "CodeContests",
        &[&["public_tests", "private_tests"]],
        read_problem,
    )
};

pub const RULES: GradingRules = GradingRules {
    published: Some(PublishedRules {
        time_limit: Duration::from_secs(10),
        ignores_exit_code: false,
        comparator: OutputComparator::CodeContests,
    }),
    ..GradingRules::DEFAULT
};

const TEST_GROUP_FIELDS: [(&str, TestGroup); 3] = [
    ("public_tests", TestGroup::Public),
    ("private_tests", TestGroup::Private),
    ("generated_tests", TestGroup::Generated),
];

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut all_tests = Vec::new();
    for (field, group) in TEST_GROUP_FIELDS {
        let tests = row.read_or_default(field, |value| row::read_embedded(value, read_tests))?;
        all_tests.extend(tests.into_iter().map(|test| Test { group, ..test }));
    }
    Ok(Problem {
        prompt: row.read_or_default("description", row::read_string)?,
        difficulty: row.read_or_default("difficulty", read_difficulty)?,
        tests: all_tests,
        solutions: row.read_or_default("solutions", read_solutions)?,
        stated_limits: LimitOverrides {
            time_limit: row
                .get("time_limit")
                .and_then(read_seconds)
                .and_then(|time| parse_duration(&time.to_string()).ok()),
            memory_limit: row
                .get("memory_limit_bytes")
                .and_then(|bytes| parse_size(bytes.as_raw()).ok()),
            ..LimitOverrides::default()
        },
        rules: RULES,
        ..Problem::default()
    })
}

/// Reads the fields `first` and `second` of each record in a list of objects or an object of lists.
fn read_field_pairs<'a>(
    value: Json<'a>,
    first: &'static str,
    second: &str,
) -> Result<Vec<(Json<'a>, Json<'a>)>, ErrorKind> {
    if !value.is_list() {
        return fields::read_parallel_lists(&row::read_object(value)?, first, second);
    }
    row::read_list(|record| {
        let record = row::read_object(record)?;
        Ok((
            record.read_required(first, Ok)?,
            record.read_required(second, Ok)?,
        ))
    })(value)
}

fn read_tests(value: Json<'_>) -> Result<Vec<Test>, ErrorKind> {
    let pairs = read_field_pairs(value, "input", "output")?;
    // AlphaCodium marks the generated tests on which accepted solutions fail.
    let mut is_valid: Vec<bool> = match value.is_object() {
        true => {
            row::read_object(value)?.read_or_default("is_valid_test", row::deserialize_value)?
        }
        false => Vec::new(),
    };
    if is_valid.is_empty() {
        is_valid = vec![true; pairs.len()];
    }
    fields::check_same_length(("input", pairs.len()), ("is_valid_test", is_valid.len()))?;
    let valid = pairs
        .into_iter()
        .enumerate()
        .filter(|(index, _)| is_valid[*index]);
    valid
        .map(|(index, (input, output))| {
            let read = |name, value| {
                row::read_stream(value)
                    .map_err(|kind| kind.within_field(&format!("{name}[{index}]")))
            };
            Ok(Test::stdin(read("input", input)?, read("output", output)?))
        })
        .collect()
}

/// Reads the Python 3 solutions. The language `PYTHON`, or 1, is Python 2.
fn read_solutions(value: Json<'_>) -> Result<Vec<Program>, ErrorKind> {
    let is_python = |language: &Json<'_>| ["3", "\"PYTHON3\""].contains(&language.as_raw());
    let records = read_field_pairs(value, "language", "solution")?.into_iter();
    let python = records.filter(|(language, _)| is_python(language));
    python
        .map(|(_, source)| row::read_string(source).map(Program::python))
        .collect()
}

/// Reads a difficulty, which the table encodes as a number. A value of 7 or more is the problem's
/// letter in its contest.
fn read_difficulty(value: Json<'_>) -> Result<Option<String>, ErrorKind> {
    const DIFFICULTY_NAMES: [&str; 6] = ["EASY", "MEDIUM", "HARD", "HARDER", "HARDEST", "EXTERNAL"];
    match value.as_raw().parse::<u8>() {
        Ok(0) => Ok(None),
        Ok(number @ 1..=6) => Ok(Some(DIFFICULTY_NAMES[usize::from(number) - 1].to_owned())),
        Ok(number @ 7..=32) => Ok(Some(char::from(b'A' + number - 7).to_string())),
        _ => fields::read_difficulty(value),
    }
}

fn read_seconds(limit: Json<'_>) -> Option<f64> {
    let limit = row::read_object(limit).ok()?;
    let read_part = |name| {
        limit
            .read_or_default(name, row::deserialize_value::<f64>)
            .ok()
    };
    Some(read_part("seconds")? + read_part("nanos")? / 1e9)
}
