//! The errors of a persistent interpreter.

use crate::model::{ByteSize, Fault, LanguageId};
use crate::sandbox::FileError;

/// The reason that an operation on an interpreter failed. The interpreter is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InterpreterError {
    /// The language has no persistent interpreter.
    #[error("the language {} has no persistent interpreter", .0.name())]
    UnsupportedLanguage(LanguageId),
    /// A path is invalid or missing, or a file is too large.
    #[error(transparent)]
    File(#[from] FileError),
    /// The state is too large to be saved or restored.
    #[error("the interpreter's state of {size} is larger than the maximum of {max_size}")]
    StateTooLarge {
        /// The size of the state.
        size: ByteSize,
        /// The limit.
        max_size: ByteSize,
    },
    /// The bytes are not a saved interpreter.
    #[error("the saved interpreter is damaged: {0}")]
    DamagedState(String),
    /// The interpreter was saved by another version of gradebox, or with other packages.
    #[error(
        "the interpreter was saved by the engine {saved}, and this is {current}: use the same \
         version of gradebox and the same packages, or run its cells again"
    )]
    EngineMismatch {
        /// The id of the grader that saved it.
        saved: String,
        /// The id of the grader that was asked to restore it.
        current: String,
    },
}

impl From<InterpreterError> for Fault {
    fn from(error: InterpreterError) -> Self {
        Self::from_invalid(error)
    }
}
