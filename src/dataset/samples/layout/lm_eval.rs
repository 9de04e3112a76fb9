//! The logs that lm-evaluation-harness writes with `--log_samples`.

use crate::dataset::{
    ErrorKind,
    json::Json,
    layout::detect_layout,
    row::{self, Row},
    samples::row::{SampleRow, read_codes},
};

/// The programs that the harness graded. `resps` has the raw completions.
const PROGRAMS_FIELD: &str = "filtered_resps";
/// The fields that repeat the problem or the code, and are not copied to results.
const OMITTED_FIELDS: &[&str] = &["doc", "target", "arguments", "resps", PROGRAMS_FIELD];

pub fn has_layout(row: &Row<'_>) -> bool {
    ["doc_id", "doc", PROGRAMS_FIELD]
        .iter()
        .all(|field| row.has_value(field))
}

pub fn read_samples<'a>(
    row: &Row<'a>,
    sample_field: Option<&str>,
) -> Result<SampleRow<'a>, ErrorKind> {
    let task_id = match row.read_required("doc", read_document_id)? {
        Some(id) => id,
        None => row.read_required("doc_id", row::read_id)?,
    };
    // The outer list has an item for each request, which is a list if the request is repeated.
    let code_field = sample_field.unwrap_or(PROGRAMS_FIELD);
    let codes = row.read_required(code_field, row::read_list(read_codes))?;
    Ok(SampleRow {
        is_completion: code_field != PROGRAMS_FIELD,
        other_fields: row.without_fields(OMITTED_FIELDS),
        ..SampleRow::new(task_id, codes.concat())
    })
}

/// Reads the id of `document`, which is the problem's row.
fn read_document_id(document: Json<'_>) -> Result<Option<String>, ErrorKind> {
    let document = row::read_object(document)?;
    match detect_layout(&document) {
        Ok(layout) => layout.read_id(&document),
        Err(_) => document.read_optional("task_id", row::read_id),
    }
}
