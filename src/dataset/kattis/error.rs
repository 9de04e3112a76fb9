//! The errors that are specific to a Kattis package.

use std::path::Path;

use crate::dataset::{Error, ErrorKind};

/// An error in a package's structure or settings. The enclosing error names the file.
#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error("a package requires this file, even if it is empty: add it")]
    MissingConfig,
    #[error("the YAML is not valid ({0}): correct it")]
    Yaml(String),
    #[error("the YAML document is not a map: write `key: value` lines")]
    NotAMap,
    #[error("the time limit is not valid: {0}")]
    TimeLimit(String),
    #[error("the data has more than {0} files and directories: remove some")]
    TooManyFiles(usize),
    #[error("a test must be in data/sample or data/secret: move it there")]
    MisplacedTest,
    #[error(transparent)]
    ValidatorFlags(crate::model::ValidatorFlagError),
    #[error("gradebox does not support static validation")]
    StaticValidator,
    #[error(
        "gradebox does not support build and run scripts: if the other files in the directory are one program, remove the script"
    )]
    Script,
    #[error("problem.yaml requires a custom validator, and this directory has none: add it")]
    MissingValidator,
    #[error("the validator has only header files: add its source file")]
    OnlyHeaders,
    #[error("an interactive problem requires exactly one validator, but there are {0}")]
    MultipleInteractors(usize),
    #[error("`grading: custom` requires exactly one program in this directory, but there are {0}")]
    GraderCount(usize),
    #[error("a pass-fail group cannot be unbounded: set `max_score`")]
    UnboundedPassFail,
    #[error("an unbounded group requires a validator that reports points: set `max_score`")]
    UnboundedWithoutValidator,
    #[error("the subgroups give {points} of {max} points: raise `max_score`")]
    PointsExceedMax { points: f64, max: f64 },
    #[error("`require_pass` has {0:?}: name a group that precedes this one, such as secret/group1")]
    InvalidRequirement(String),
}

impl PackageError {
    pub fn at_path(self, path: impl AsRef<Path>) -> Error {
        ErrorKind::Directory(self.into()).at_path(path)
    }
}
