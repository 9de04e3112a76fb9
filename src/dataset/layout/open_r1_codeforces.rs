//! Open-R1's Codeforces problems. Its harness applies the contest's limits and a generated checker.

use super::{
    common::{header, unsupported},
    definition::Layout,
};
use crate::{
    dataset::{
        ErrorKind,
        json::Json,
        row::{self, Row},
    },
    model::{
        Checker, CheckerConfig, InvalidLimit, LanguageId, LimitOverrides, Problem, Program,
        Protocol, Test, parse_duration, parse_size,
    },
};

pub const LAYOUT: Layout = Layout {
    id_fields: &["id", "task_id"],
    variant_field: Some("language"),
    own_fields: &["time_limit", "memory_limit", "generated_checker"],
    ..Layout::new("Open-R1's Codeforces", &[&["official_tests"]], read_problem)
};

/// The fields of a statement, each with its heading.
const SECTIONS: &[(&str, &str)] = &[
    ("description", ""),
    ("input_format", "## Input\n\n"),
    ("output_format", "## Output\n\n"),
    ("interaction_format", "## Interaction\n\n"),
    ("note", "## Note\n\n"),
];

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let checker = row.read_optional("generated_checker", row::read_string)?;
    let checker = checker.filter(|source| !source.trim().is_empty());
    let checker = checker.map(|source| Checker {
        protocol: Protocol::OpenR1,
        ..Checker::new(Program {
            name: LanguageId::PYTHON.format_file_name("checker"),
            ..Program::python(source)
        })
    });
    Ok(Problem {
        prompt: read_statement(row)?,
        tests: row.read_or_default("official_tests", |tests| {
            row::read_embedded(tests, |tests| row::read_list(read_test)(tests))
        })?,
        limits: LimitOverrides {
            time_limit: read_limit(row, "time_limit", "", parse_duration)?,
            memory_limit: read_limit(row, "memory_limit", "MiB", parse_size)?,
            ..LimitOverrides::default()
        },
        checking: CheckerConfig {
            checkers: Vec::from_iter(checker),
            interactor: None,
        },
        unsupported_feature: find_unsupported_feature(row),
        ..Problem::default()
    })
}

fn read_statement(row: &Row<'_>) -> Result<String, ErrorKind> {
    if !row.has_value("description") {
        return row.read_or_default("prompt", header::read_prompt);
    }
    let mut sections = Vec::new();
    for (field, heading) in SECTIONS {
        let text = row.read_optional(field, row::read_string)?;
        sections.extend(text.map(|text| format!("{heading}{}\n", text.trim())));
    }
    Ok(sections.join("\n"))
}

fn read_test(test: Json<'_>) -> Result<Test, ErrorKind> {
    let test = row::read_object(test)?;
    let read_text = |field| test.read_required(field, row::read_text);
    Ok(Test::stdin(read_text("input")?, read_text("output")?))
}

/// Reads the limit in `field` with `parse`. A number is in `unit`.
fn read_limit<T>(
    row: &Row<'_>,
    field: &str,
    unit: &str,
    parse: fn(&str) -> Result<T, InvalidLimit>,
) -> Result<Option<T>, ErrorKind> {
    row.read_optional(field, |value| {
        let text = row::read_text(value)? + if value.is_number() { unit } else { "" };
        parse(&text).map_err(|error| ErrorKind::invalid_value(format!("is not valid: {error}")))
    })
}

fn find_unsupported_feature(row: &Row<'_>) -> Option<&'static str> {
    let is_interactive = (row.get("interaction_format")).is_some_and(unsupported::is_specified);
    match row.get("input_mode").map(Json::as_raw) {
        Some("\"file\"") => Some("input and output in files, instead of stdin and stdout"),
        _ if is_interactive && !row.has_value("interactor") => {
            Some("an interactor, which the data set does not include")
        }
        _ => None,
    }
}
