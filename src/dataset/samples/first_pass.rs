//! Validates, counts and hashes the rows of samples before any is graded.

use std::sync::Arc;

use super::{
    layout::RowParser,
    source::{SampleSource, SourceCursor},
};
use crate::dataset::{Error, ErrorKind, ProblemSet, container::Record, error::truncate_value};

/// The maximum number of warnings about unknown tasks.
const MAX_WARNINGS: usize = 5;

/// The result of the first pass.
#[derive(Default)]
pub struct SampleCounts {
    pub counts_per_task: Vec<u64>,
    pub unknown_task_count: u64,
    pub warnings: Vec<Error>,
}

/// Returns the counts of the samples in `source`, and the hash of its rows.
pub fn count_samples(
    source: &SampleSource,
    problems: &Arc<ProblemSet>,
    sample_field: Option<Arc<str>>,
) -> Result<(SampleCounts, blake3::Hash), Error> {
    let mut counts = SampleCounts {
        counts_per_task: vec![0; problems.tasks().len()],
        ..SampleCounts::default()
    };
    let mut parser = RowParser::new(problems.clone(), sample_field);
    let (mut hasher, mut failed_request_count) = (blake3::Hasher::new(), 0);
    let mut count_row = |record: &Record<'_>, file: &str| {
        let locate_error = |kind: ErrorKind| kind.at_location(file, record.location);
        hasher.update(record.text.as_bytes());
        for row in parser.parse_record(record).map_err(locate_error)? {
            failed_request_count += u64::from(row.is_failed_request);
            match problems.find_index(&row.task_id) {
                Some(index) => {
                    (row.check_task(&problems.tasks()[index])).map_err(locate_error)?;
                    counts.counts_per_task[index] += row.codes.len() as u64;
                }
                None if problems.is_unselected(&row.task_id) => {}
                None => {
                    counts.unknown_task_count += row.codes.len() as u64;
                    if counts.warnings.len() < MAX_WARNINGS {
                        counts.warnings.push(locate_error(ErrorKind::UnknownTask {
                            id: truncate_value(&row.task_id),
                            example: truncate_value(&problems.tasks()[0].id),
                        }));
                    }
                }
            }
        }
        Ok(())
    };
    let mut cursor = SourceCursor::default();
    while cursor.visit_next_row(source, &mut count_row)? {}
    let locate_error = |kind: ErrorKind| kind.at_location(source.get_name(), None);
    parser.check_complete().map_err(locate_error)?;
    if failed_request_count > 0 {
        let warning = locate_error(ErrorKind::FailedRequests(failed_request_count));
        counts.warnings.push(warning);
    }
    if counts.counts_per_task.iter().all(|count| *count == 0) {
        let error = locate_error(ErrorKind::Empty("samples for these problems"));
        return Err(counts.warnings.into_iter().next().unwrap_or(error));
    }
    Ok((counts, hasher.finalize()))
}
