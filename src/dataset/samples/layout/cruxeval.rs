//! CRUXEval's `generations.json`: one object that maps each task id to a list of answers.

use crate::dataset::{
    ErrorKind, ProblemSet,
    row::Row,
    samples::row::{SampleRow, read_codes},
};

pub fn has_layout(row: &Row<'_>, problems: &ProblemSet) -> bool {
    row.iter_fields().all(|(_, value)| value.is_list())
        && (row.iter_fields()).any(|(id, _)| problems.find_index(id).is_some())
}

pub fn read_samples<'a>(row: &Row<'a>) -> Result<Vec<SampleRow<'a>>, ErrorKind> {
    let rows = row.iter_fields().map(|(id, value)| {
        let codes = read_codes(value).map_err(|kind| kind.within_field(id))?;
        Ok(SampleRow::new(id.to_owned(), codes))
    });
    rows.collect()
}
