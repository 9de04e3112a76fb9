//! Reads a `files` field: an object that maps relative paths to text.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::{
    dataset::{
        ErrorKind,
        error::truncate_value,
        json::Json,
        program_directory::{Files, MAX_PROGRAM_FILES},
        row,
    },
    model::{Limits, normalize_file_path},
};

#[derive(Debug, thiserror::Error)]
enum InlineFilesError {
    #[error("is given twice: remove one")]
    DuplicatePath,
    #[error(
        "exceeds the limit of {MAX_PROGRAM_FILES} files or {} in total: remove some",
        Limits::MAX_FILES_SIZE
    )]
    TooLarge,
    #[error("has {0:?} as both a file and a directory: rename one")]
    FileAndDirectory(String),
}

impl From<InlineFilesError> for ErrorKind {
    fn from(reason: InlineFilesError) -> Self {
        Self::invalid_value(reason)
    }
}

/// Reads the files in path order. A table may store the object as JSON text.
pub fn read_inline_files(value: Json<'_>) -> Result<Files, ErrorKind> {
    row::read_embedded(value, |value| {
        let mut files = BTreeMap::new();
        let mut total_bytes = 0;
        // A table's object has the paths of every row, with null for those of other rows.
        for (name, contents) in row::read_object(value)?.iter_fields() {
            if contents.is_null() {
                continue;
            }
            let in_entry =
                |kind: ErrorKind| kind.within_field(&format!("[{:?}]", truncate_value(name)));
            let path = normalize_file_path(name)
                .map_err(|error| in_entry(ErrorKind::invalid_value(error)))?;
            let contents = Bytes::from(row::read_string(contents).map_err(in_entry)?);
            total_bytes += contents.len() as u64;
            if files.insert(path, contents).is_some() {
                return Err(in_entry(InlineFilesError::DuplicatePath.into()));
            }
            if files.len() > MAX_PROGRAM_FILES || total_bytes > Limits::MAX_FILES_SIZE.0 {
                return Err(InlineFilesError::TooLarge.into());
            }
        }
        check_directories(&files)?;
        Ok(files.into_iter().collect())
    })
}

/// Rejects a path that is both a file and the directory of another file.
fn check_directories(files: &BTreeMap<String, Bytes>) -> Result<(), ErrorKind> {
    for path in files.keys() {
        let prefix = format!("{path}/");
        let next = files.range(prefix.clone()..).next();
        if next.is_some_and(|(other, _)| other.starts_with(&prefix)) {
            return Err(InlineFilesError::FileAndDirectory(truncate_value(path)).into());
        }
    }
    Ok(())
}
