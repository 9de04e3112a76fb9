//! LeetCodeDataset. Its `prompt` has imports and helpers, and its `completion` is the reference.

use super::{
    common::{fields, header},
    definition::Layout,
    native,
    test_list::TestReader,
};
use crate::{
    dataset::{
        ErrorKind,
        row::{self, Row},
    },
    model::Problem,
};

/// Its `input_output` repeats the asserts of `test`, and is unrelated to the APPS field.
pub const LAYOUT: Layout = Layout {
    has_layout: |row| {
        let method_name = row.get("entry_point").and_then(header::get_method_name);
        method_name.is_some() || row.has_value("input_output")
    },
    ..Layout::new("LeetCodeDataset", &[&["entry_point", "test"]], read_problem)
};

fn read_problem(row: &Row<'_>) -> Result<Problem, ErrorKind> {
    let mut header = header::read_header(row, "prompt")?;
    header.answer_format.completes_solutions = true;
    // Before version 0.3, the labels are in `meta`.
    if let Some(meta) = row.get("meta").filter(|it| it.is_object()) {
        let meta = row::read_object(meta)?;
        let difficulty = meta.read_or_default("difficulty", fields::read_difficulty)?;
        header.difficulty = header.difficulty.or(difficulty);
    }
    let completion_field = row.select_field(["canonical_solution", "completion"]);
    native::read_body(row, TestReader::new(row, header)?, completion_field)
}
