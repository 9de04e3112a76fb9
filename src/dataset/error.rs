//! Errors in a user's files. Each message names the file, the line, the field and the fix.

use std::{fmt, io, path::Path};

use bytesize::ByteSize;

use super::{
    limits::{MAX_DIRECTORY_DEPTH, MAX_LIST_ITEMS, MAX_ROW_SIZE},
    samples::AmbiguousSample,
};
use crate::model::text;

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// An error in a file of problems or samples. Its message names the file, the line and the fix.
#[derive(Debug)]
#[non_exhaustive]
pub struct Error {
    /// The file's path, as the caller specified it.
    pub file: Option<String>,
    /// The location of the row in `file`.
    #[doc(hidden)]
    pub location: Option<Location>,
    /// The cause.
    #[doc(hidden)]
    pub kind: ErrorKind,
}

/// The location of a row in its file, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// The line on which the row starts.
    Line(u64),
    /// The row number, in a format without lines.
    Row(u64),
}

/// The cause of an [`Error`]. Each message ends with the fix.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ErrorKind {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("the gzip data is truncated or corrupt ({0}): download or compress the file again")]
    Gzip(io::Error),
    #[error(
        "the {format} data is truncated or corrupt ({cause}): download or write the file again"
    )]
    CorruptTable { format: &'static str, cause: String },
    #[error("the file is {0}: use JSON Lines, a JSON array, gzip of either, Parquet or Arrow")]
    Container(&'static str),
    #[error("the text is not UTF-8: save the file as UTF-8")]
    Encoding,
    #[error("the text is UTF-16, but programs read and write UTF-8: save the file as UTF-8")]
    Utf16,
    #[error(
        "line {line} has the byte {byte:#04x}, which is not UTF-8 and may be Windows-1252: save the file as UTF-8"
    )]
    InvalidByte { byte: u8, line: usize },
    #[error(
        "the symbolic link is absolute or points outside the specified directory: replace it with a copy"
    )]
    LinkOutside,
    #[error("{0}: name the field to grade with --sample-field (in Python, sample_field)")]
    AmbiguousSample(#[from] AmbiguousSample),
    #[error("the row is not valid JSON ({0}): correct or remove it")]
    Syntax(String),
    #[error("the row is {0}, not an object: write each row as {{\"task_id\": ...}}")]
    NotAnObject(&'static str),
    #[error("{subject} is larger than the limit of {limit}: split or remove it")]
    TooLarge {
        subject: &'static str,
        limit: ByteSize,
    },
    #[error("a list or an object has more than {MAX_LIST_ITEMS} items: split it")]
    TooManyItems,
    #[error(
        "directories are nested more than {MAX_DIRECTORY_DEPTH} levels deep: flatten them, or remove the loop of links"
    )]
    TooDeep,
    /// `field` is a path such as `tests[0].output`, and `reason` is the predicate of the sentence.
    #[error("`{field}` {reason}")]
    Field { field: String, reason: BoxedError },
    #[error("the fields match no known layout. Found: {found}. {required}")]
    Layout { found: String, required: String },
    #[error("task {id:?} is already defined at {first}: give each problem a unique id")]
    Duplicate { id: String, first: String },
    #[error(
        "task {0:?} has no tests, so its samples get the verdict `error`: add tests or remove it"
    )]
    NoTests(String),
    #[error(
        "task {id:?} is not among the problems, whose first id is {example:?}: correct the id, or pass the problems that the samples were generated for"
    )]
    UnknownTask { id: String, example: String },
    #[error("contains no {0}: check the path")]
    Empty(&'static str),
    #[error(
        "the directory contains no tests or problem files (found: {0}): name each test NAME.in with NAME.ans, or use .jsonl, .json, .parquet or .arrow files"
    )]
    UnknownFiles(String),
    #[error("no problem has a date between --since and --until: widen the range")]
    NoneSelected,
    #[error("the problem has no date, so --since and --until cannot select it: omit them")]
    Undated,
    #[error("the problems have no reference solutions in a known language: pass a samples file")]
    NoSolutions,
    #[error("contains {0} problems, but a directory of submissions needs exactly one")]
    MultipleProblems(usize),
    #[error("there is no {0} file of the same name: add that file or remove this one")]
    Unpaired(&'static str),
    #[error("duplicates {0} in the same test: remove one of the two files")]
    Ambiguous(String),
    #[error("gradebox does not run {0}: see `gradebox languages`")]
    Language(String),
    /// An error in a Kattis package, or in the files of a program.
    #[error(transparent)]
    Directory(BoxedError),
    #[error("ignoring this file beside the problems' directories: its rows are not problems")]
    IgnoredFile,
    #[error("`reward_model.ground_truth` is not a set of tests: grade it with its own scorer")]
    NotCode,
    #[error("ignoring {0} rows, from this one on, whose `reward_model.ground_truth` is not tests")]
    IgnoredRows(u64),
    #[error("the row is not one of CRUXEval's: omit --predict (in Python, predict)")]
    NoPredictions,
    #[error("the problem is a directory, and cannot be written as a row: omit --out")]
    NoRow,
    #[error(
        "has {list_count} lists of programs for {problem_count} problems, and only their order matches them: pass exactly the problems that they were generated for"
    )]
    ListCount {
        list_count: usize,
        problem_count: usize,
    },
    #[error("ignoring {0} failed requests: submit them again, and append their output")]
    FailedRequests(u64),
    #[error("gradebox panicked on this row, which is a bug: report it, and remove the row")]
    Panic,
    #[error("the file was modified while in use: run again once it is complete")]
    Changed,
    #[error(
        "cannot use a temporary file ({0}): free disk space, or set TMPDIR to another directory"
    )]
    Spill(io::Error),
}

/// The reasons for [`ErrorKind::Field`] that several readers share.
#[derive(Debug, thiserror::Error)]
pub enum FieldError {
    #[error("is missing (found: {found}): add it")]
    Missing { found: String },
    #[error("is {value}: expected {expected}")]
    UnexpectedValue { value: String, expected: String },
    #[error("is not valid: {0}")]
    Invalid(BoxedError),
    #[error("has {length} items and `{other}` has {other_length}: the lengths must be equal")]
    LengthMismatch {
        length: usize,
        other: &'static str,
        other_length: usize,
    },
    #[error("is not a setting: did you mean `{suggestion}`?")]
    Misspelled { suggestion: String },
    #[error("is not supported here, and would change the result: {fix}")]
    Unsupported { fix: &'static str },
    #[error("requires {0}, which gradebox does not support")]
    UnsupportedFeature(String),
}

impl From<FieldError> for ErrorKind {
    fn from(reason: FieldError) -> Self {
        Self::invalid_value(reason)
    }
}

impl ErrorKind {
    /// Returns the error "`field` `reason`".
    pub(super) fn invalid_field(field: impl Into<String>, reason: impl Into<BoxedError>) -> Self {
        Self::Field {
            field: field.into(),
            reason: reason.into(),
        }
    }

    /// As [`Self::invalid_field`], for a value whose path [`Self::within_field`] adds later.
    pub(super) fn invalid_value(reason: impl Into<BoxedError>) -> Self {
        Self::invalid_field("", reason)
    }

    /// Prepends `parent` to the path of a field error. Other kinds are unchanged.
    pub(super) fn within_field(mut self, parent: &str) -> Self {
        if let Self::Field { field, .. } = &mut self {
            let needs_dot = !field.is_empty() && !field.starts_with('[');
            *field = [parent, if needs_dot { "." } else { "" }, field].concat();
        }
        self
    }

    pub(super) fn at_location(self, file: &str, location: impl Into<Option<Location>>) -> Error {
        Error {
            file: Some(file.to_owned()),
            location: location.into(),
            kind: self,
        }
    }

    /// Returns the error for the file or directory at `path` as a whole.
    pub(super) fn at_path(self, path: impl AsRef<Path>) -> Error {
        self.at_location(&display_path(path.as_ref()), None)
    }
}

impl Error {
    /// Returns whether the host, and not the input, caused the error.
    pub fn is_host_error(&self) -> bool {
        matches!(self.kind, ErrorKind::Spill(_) | ErrorKind::Panic)
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self {
            file: None,
            location: None,
            kind,
        }
    }
}

/// Fails if a row of `length` bytes exceeds [`MAX_ROW_SIZE`].
pub(super) fn check_row_size(length: usize) -> Result<(), ErrorKind> {
    match length as u64 > MAX_ROW_SIZE.0 {
        true => Err(ErrorKind::TooLarge {
            subject: "the row",
            limit: MAX_ROW_SIZE,
        }),
        false => Ok(()),
    }
}

/// Formats `path` for a message, without a leading `./`.
pub(super) fn display_path(path: &Path) -> String {
    let relative = path.strip_prefix(".").ok();
    let relative = relative.filter(|relative| !relative.as_os_str().is_empty());
    relative.unwrap_or(path).display().to_string()
}

/// Formats `file` and `location` as the prefix of a message.
pub(super) fn format_location(file: &str, location: Option<Location>) -> String {
    match location {
        Some(Location::Line(line)) => format!("{file}:{line}"),
        Some(Location::Row(row)) => format!("{file}, row {row}"),
        None => file.to_owned(),
    }
}

/// Truncates a name or a value from a file for use in a message.
pub(super) fn truncate_value(value: &str) -> String {
    text::truncate_end(value.as_bytes(), 80)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = match &self.file {
            Some(file) => format!("{}: {}", format_location(file, self.location), self.kind),
            None => self.kind.to_string(),
        };
        f.write_str(&text::escape_control_chars(&message))
    }
}

impl std::error::Error for Error {}
