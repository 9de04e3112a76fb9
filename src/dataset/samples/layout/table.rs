//! Detects the layout of each row of samples.

use std::sync::Arc;

use super::{bigcode, cruxeval, lm_eval, openai_batch, standard};
use crate::dataset::{ErrorKind, ProblemSet, container::Record, row::Row, samples::row::SampleRow};
use crate::pool::catch_panic;

/// Reads the rows of one pass over the samples.
pub struct RowParser {
    problems: Arc<ProblemSet>,
    /// The field to grade, if the user has specified one.
    sample_field: Option<Arc<str>>,
    /// The number of rows so far that are bare lists.
    list_count: usize,
}

impl RowParser {
    pub fn new(problems: Arc<ProblemSet>, sample_field: Option<Arc<str>>) -> Self {
        Self {
            problems,
            sample_field,
            list_count: 0,
        }
    }

    /// Returns the samples in `record`, grouped by task. After a panic, they are one sample whose
    /// verdict is `error`.
    pub fn parse_record<'a>(
        &mut self,
        record: &Record<'a>,
    ) -> Result<Vec<SampleRow<'a>>, ErrorKind> {
        catch_panic(|| Ok(self.parse_unguarded(record))).unwrap_or_else(|fault| {
            let task_id = catch_panic(|| Ok(standard::read_task_id(&record.row)));
            let task_id = task_id.ok().flatten().ok_or(ErrorKind::Panic)?;
            Ok(vec![SampleRow::from_fault(task_id, &fault)])
        })
    }

    /// Checks what only the whole file can show.
    pub fn check_complete(&self) -> Result<(), ErrorKind> {
        bigcode::check_list_count(self.list_count, &self.problems)
    }

    fn parse_unguarded<'a>(
        &mut self,
        record: &Record<'a>,
    ) -> Result<Vec<SampleRow<'a>>, ErrorKind> {
        let row: &Row<'a> = &record.row;
        if record.text.starts_with('[') {
            self.list_count += 1;
            return bigcode::read_samples(row, self.list_count - 1, &self.problems);
        }
        let sample_field = self.sample_field.as_deref();
        Ok(vec![match () {
            _ if lm_eval::has_layout(row) => lm_eval::read_samples(row, sample_field)?,
            _ if openai_batch::has_layout(row) && sample_field.is_none() => {
                openai_batch::read_samples(row, &self.problems)?
            }
            _ if cruxeval::has_layout(row, &self.problems) => return cruxeval::read_samples(row),
            _ => standard::read_samples(row, sample_field)?,
        }])
    }
}
