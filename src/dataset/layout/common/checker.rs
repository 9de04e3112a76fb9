//! Reads the `checker` and `interactor` fields of a problem.

use super::{fields, inline_files::read_inline_files};
use crate::dataset::ErrorKind;
use crate::dataset::json::Json;
use crate::dataset::row::{self, Row};
use crate::model::{Checker, CheckerConfig, LanguageId, Program};

/// Returns whether `row` has a checker or an interactor, without reading it.
pub fn has_checker(row: &Row<'_>) -> bool {
    let mut values = ["checker", "interactor"]
        .into_iter()
        .filter_map(|role| row.get(role));
    values.any(|value| !is_blank(value))
}

fn is_blank(value: Json<'_>) -> bool {
    (value.decode_string()).is_some_and(|source| source.trim().is_empty())
}

pub fn read_checker_config(row: &Row<'_>) -> Result<CheckerConfig, ErrorKind> {
    let read_role = |role| row.read_or_default(role, |value| read_checker(value, role));
    Ok(CheckerConfig {
        checkers: Vec::from_iter(read_role("checker")?),
        interactor: read_role("interactor")?,
    })
}

/// Reads Python source, or an object with `source` and options. An empty string gives `None`.
fn read_checker(value: Json<'_>, role: &str) -> Result<Option<Checker>, ErrorKind> {
    let create_program = |language: LanguageId, source: String| Program {
        name: language.format_file_name(role),
        ..Program::new(language, source)
    };
    if is_blank(value) {
        return Ok(None);
    }
    if let Some(source) = value.decode_string() {
        let program = create_program(LanguageId::PYTHON, source.into_owned());
        return Ok(Some(Checker::new(program)));
    }
    let row = row::read_object(value)?;
    let mut program = create_program(
        row.read_or_default("language", row::read_language)?,
        row.read_required("source", row::read_string)?,
    );
    program.files = row.read_or_default("files", read_inline_files)?;
    let checker = Checker::new(program);
    Ok(Some(Checker {
        protocol: (row.read_optional("protocol", row::read_keyword)?).unwrap_or(checker.protocol),
        args: row.read_or_default("args", row::read_list(row::read_text))?,
        limits: fields::read_limits(&row)?,
        ..checker
    }))
}
