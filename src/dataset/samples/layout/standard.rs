//! A row with a task id and a field of code, which is the layout of most harnesses.

use crate::dataset::{
    ErrorKind,
    json::Json,
    row::{self, Row},
    samples::{
        field::{CHANGE_FIELDS, is_completion_field, list_code_fields, select_sample_field},
        row::{SampleRow, read_codes},
    },
};
use crate::model::LanguageId;

/// The fields that may contain a sample's task id, in order of precedence.
const ID_FIELDS: &[&str] = &[
    "task_id",
    "question_id",
    "task_name",
    "problem_id",
    "id",
    "instance_id",
    "name",
];

/// Lists that LiveCodeBench writes beside `code_list`, with an item for each sample.
const PER_SAMPLE_FIELDS: &[&str] = &["output_list", "graded_list", "metadata"];

/// Makes [`read_samples`] panic, for tests of its callers.
#[cfg(test)]
const PANIC_FIELD: &str = "panic_in_reader";

fn find_id_field(row: &Row<'_>) -> Option<&'static str> {
    ID_FIELDS.iter().copied().find(|name| row.has_value(name))
}

pub fn read_task_id(row: &Row<'_>) -> Option<String> {
    row::read_id(row.get(find_id_field(row)?)?).ok()
}

/// Reads `row`. Without a `sample_field`, the row must have exactly one field with code.
pub fn read_samples<'a>(
    row: &Row<'a>,
    sample_field: Option<&str>,
) -> Result<SampleRow<'a>, ErrorKind> {
    #[cfg(test)]
    assert!(!row.has_column(PANIC_FIELD));
    let code_field = match sample_field {
        Some(field) if !row.has_column(field) => return Err(row.create_missing_error(field)),
        Some(field) => Some(field),
        None => select_default_field(row)?,
    };
    let (Some(id_field), Some(code_field)) = (find_id_field(row), code_field) else {
        return Err(ErrorKind::Layout {
            found: row.format_names(),
            required: "A sample needs `task_id` with `solution` or `completion`, `question_id` \
                       with `code_list`, or `task_name` with `solution_candidates`. Name any \
                       other field of code with --sample-field"
                .to_owned(),
        });
    };
    let change_field = CHANGE_FIELDS.into_iter().find(|name| *name == code_field);
    let file_set = change_field.and_then(|name| row.get(name).filter(|it| it.is_object()));
    let codes = match file_set {
        Some(object) => Some(vec![object]),
        None => row.read_optional(code_field, read_codes)?,
    };
    Ok(SampleRow {
        change_field: change_field.filter(|_| sample_field.is_none() || file_set.is_some()),
        is_completion: is_completion_field(code_field),
        language: read_language(row)?,
        other_fields: row.without_fields(&[id_field, code_field]),
        per_sample_fields: match code_field {
            "code_list" => PER_SAMPLE_FIELDS,
            _ => &[],
        },
        ..SampleRow::new(
            row.read_required(id_field, row::read_id)?,
            codes.unwrap_or_else(|| vec![Json::NULL]),
        )
    })
}

fn select_default_field(row: &Row<'_>) -> Result<Option<&'static str>, ErrorKind> {
    let get_code = |name: &str| {
        let value = row
            .get(name)
            .filter(|value| value.is_string() || value.is_list());
        value.map(Json::as_raw)
    };
    let is_result = row.has_value("graded_with") && row.has_value("verdict");
    // MultiPL-E's tool writes these two fields, and no reference solution.
    let is_multipl_e = row.has_value("stop_tokens") && row.has_value("completions");
    // A value of another type is reported when it is read, and null is an empty program.
    Ok(select_sample_field(get_code, is_result)?
        .or(is_multipl_e.then_some("completions"))
        .or_else(|| list_code_fields().find(|name| row.has_value(name)))
        .or_else(|| list_code_fields().find(|name| row.has_column(name)))
        .or_else(|| CHANGE_FIELDS.into_iter().find(|name| row.has_value(name)))
        .or_else(|| CHANGE_FIELDS.into_iter().find(|name| row.has_column(name))))
}

/// Reads `language`, or else `lang` if that is the name of a programming language.
fn read_language(row: &Row<'_>) -> Result<Option<LanguageId>, ErrorKind> {
    let abbreviated = || row::read_language(row.get("lang")?).ok();
    let language = row.read_optional("language", row::read_language)?;
    Ok(language.or_else(abbreviated))
}
