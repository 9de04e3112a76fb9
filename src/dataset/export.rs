//! Writes a subset of a set's rows as JSON Lines.

use std::{io, path::Path};

use cap_std::fs::Dir;

use super::{
    Error, ErrorKind, Fingerprint, ProblemSet, Selection,
    entries::{Entry, EntryWalker},
    layout::read_date,
};

/// The reason rows could not be exported.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Read(#[from] Error),
    #[error(transparent)]
    Write(io::Error),
}

/// Fails if one of `problems` is a directory that has no row.
pub fn check_exportable(problems: &ProblemSet) -> Result<(), Error> {
    match problems.tasks().iter().find(|task| !task.has_row) {
        Some(task) => Err(ErrorKind::NoRow.at_location(&task.file, None)),
        None => Ok(()),
    }
}

/// Writes the rows of `problems`, which were read from `path` in `dir` with `selection`, to
/// `writer`. The task at an index is omitted unless `is_kept` accepts the index. Selected rows that
/// are not tasks, such as the math rows of a mixed table, are all written.
///
/// A row that is identified by its index gets a `task_id`, so that its id does not change.
///
/// # Errors
///
/// If the input has been modified or cannot be read, or `writer` fails.
pub fn export_rows(
    problems: &ProblemSet,
    (dir, path): (&Dir, &Path),
    selection: &Selection,
    is_kept: impl Fn(usize) -> bool,
    writer: &mut dyn io::Write,
) -> Result<(), ExportError> {
    let mut hasher = blake3::Hasher::new();
    let mut row_indices = 0..;
    let mut write_result = Ok(());
    let visit = |entry: Entry<'_>| {
        let Entry::Row(entry) = entry else {
            return Ok(());
        };
        let task_index = row_indices.next().and_then(|it| problems.find_row(it));
        if !selection.includes_date(|| read_date(&entry.record.row))? {
            return Ok(());
        }
        let mut text = entry.record.text.to_owned();
        if let Some(index) = task_index {
            hasher.update(blake3::hash(text.as_bytes()).as_bytes());
            let task = &problems.tasks()[index];
            if !is_kept(index) {
                return Ok(());
            }
            if task.is_numbered {
                text = entry.record.format_with_field("task_id", &task.id);
            }
        }
        if write_result.is_ok() {
            // In JSON, a line break can only be whitespace between tokens.
            write_result = writeln!(writer, "{}", text.replace(['\n', '\r'], ""));
        }
        Ok(())
    };
    EntryWalker { selection, visit }.walk_path(dir, path)?;
    write_result.map_err(ExportError::Write)?;
    match Fingerprint(hasher.finalize()) == problems.fingerprint() {
        true => Ok(()),
        false => Err(ErrorKind::Changed.at_path(path).into()),
    }
}
