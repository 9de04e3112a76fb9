//! The description of a layout: how its rows are detected, identified and read.

use super::common::settings;
use crate::{
    dataset::{
        ErrorKind,
        row::{self, Row},
    },
    model::Problem,
};

type ReadProblem = fn(&Row<'_>) -> Result<Problem, ErrorKind>;

/// The row format of a data set.
pub struct Layout {
    /// The data set's name in messages.
    pub name: &'static str,
    /// A row matches if it has every column of one of these sets.
    pub column_sets: &'static [&'static [&'static str]],
    /// A further condition, for a layout whose columns do not identify it.
    pub has_layout: fn(&Row<'_>) -> bool,
    /// The paths of the fields that may contain the task id, in order of precedence.
    pub id_fields: &'static [&'static str],
    /// The field that distinguishes rows with one id. The id of each but the first is `ID/VALUE`.
    pub variant_field: Option<&'static str>,
    /// Whether the id of a row without one is its index, from 0.
    pub is_numbered: bool,
    /// Whether `time_limit` and `memory_limit` may be a contest's limits in the data set's own
    /// notation, which `read` stores in [`Problem::stated_limits`].
    pub has_contest_limits: bool,
    /// The fields that `read` interprets although they have the name of one of gradebox's settings.
    pub own_fields: &'static [&'static str],
    /// Reads everything except the id and gradebox's own settings.
    pub read: ReadProblem,
}

impl Layout {
    /// Creates a layout whose rows are identified by `task_id`.
    pub const fn new(
        name: &'static str,
        column_sets: &'static [&'static [&'static str]],
        read: ReadProblem,
    ) -> Self {
        Self {
            name,
            column_sets,
            has_layout: |_| true,
            id_fields: &["task_id"],
            variant_field: None,
            is_numbered: false,
            has_contest_limits: false,
            own_fields: &[],
            read,
        }
    }

    /// Returns whether `row` is in this layout. `has_column` tests for one of its columns.
    pub fn matches_row(&self, row: &Row<'_>, has_column: impl Fn(&str) -> bool) -> bool {
        let mut column_sets = self.column_sets.iter();
        column_sets.any(|columns| columns.iter().all(|column| has_column(column)))
            && (self.has_layout)(row)
    }

    pub fn read_id(&self, row: &Row<'_>) -> Result<Option<String>, ErrorKind> {
        let mut ids = (self.id_fields.iter()).map(|field| row.read_nested(field, row::read_id));
        ids.find_map(Result::transpose).transpose()
    }

    /// Returns the id of `row` if an earlier row already has its `id`.
    pub fn read_variant_id(&self, row: &Row<'_>, id: &str) -> Option<String> {
        let variant = row.get(self.variant_field?)?.decode_string()?;
        Some(format!("{id}/{variant}"))
    }

    /// Returns the field to report as missing from a row without an id, unless rows are numbered.
    pub fn get_required_id_field(&self) -> Option<&'static str> {
        self.id_fields
            .first()
            .copied()
            .filter(|_| !self.is_numbered)
    }

    pub fn read_problem(&self, row: &Row<'_>, task_id: String) -> Result<Problem, ErrorKind> {
        let mut problem = (self.read)(row)?;
        let row = row.without_fields(self.own_fields);
        settings::apply_settings(&mut problem, &row, self.has_contest_limits)?;
        Ok(Problem { task_id, ..problem })
    }
}

/// Returns whether the `task_id` of `row` is a string that starts with `prefix`.
pub fn has_id_prefix(row: &Row<'_>, prefix: &str) -> bool {
    let id = row.get("task_id").and_then(|id| id.decode_string());
    id.is_some_and(|id| id.starts_with(prefix))
}
