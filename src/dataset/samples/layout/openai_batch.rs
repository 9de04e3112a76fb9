//! The output file of OpenAI's Batch API, for chat completions, completions and responses.

use crate::dataset::{
    ErrorKind, ProblemSet,
    json::Json,
    row::{self, Row},
    samples::row::{SampleRow, check_code},
};

pub fn has_layout(row: &Row<'_>) -> bool {
    row.has_value("custom_id")
        && row.has_column("response")
        && row.get("response").is_none_or(Json::is_object)
}

pub fn read_samples<'a>(row: &Row<'a>, problems: &ProblemSet) -> Result<SampleRow<'a>, ErrorKind> {
    let custom_id = row.read_required("custom_id", row::read_id)?;
    // Each request needs a unique id, so several for one task have the form `ID#NUMBER`.
    let task_id = match custom_id.rsplit_once('#') {
        Some((id, _)) if problems.find_index(&custom_id).is_none() => id.to_owned(),
        _ => custom_id,
    };
    let status = row.read_nested("response.status_code", row::read_id)?;
    let codes = match row.has_value("error") || status.is_some_and(|code| code != "200") {
        true => None,
        false => row.read_nested("response.body", read_body)?,
    };
    Ok(SampleRow {
        is_completion: true,
        is_failed_request: codes.is_none(),
        other_fields: row.without_fields(&["response", "error"]),
        ..SampleRow::new(task_id, codes.unwrap_or_default())
    })
}

fn read_body(body: Json<'_>) -> Result<Vec<Json<'_>>, ErrorKind> {
    let body = row::read_object(body)?;
    if let Some(items) = body.read_optional("output", row::read_list(read_output_text))? {
        let last_text = items.into_iter().flatten().next_back();
        return Ok(vec![last_text.unwrap_or(Json::NULL)]);
    }
    body.read_required(
        "choices",
        row::read_list(|choice| {
            let choice = row::read_object(choice)?;
            let text =
                choice.read_nested(choice.select_field(["message.content", "text"]), check_code)?;
            Ok(text.unwrap_or(Json::NULL))
        }),
    )
}

/// Reads the last text of `item`, unless it is reasoning or a tool call.
fn read_output_text(item: Json<'_>) -> Result<Option<Json<'_>>, ErrorKind> {
    let item = row::read_object(item)?;
    if item.read_or_default("type", row::read_string)? != "message" {
        return Ok(None);
    }
    let read_text = |part| row::read_object(part)?.read_optional("text", check_code);
    let texts = item.read_or_default("content", row::read_list(read_text))?;
    Ok(texts.into_iter().flatten().next_back())
}
