//! The first difference between an expected and an actual output, as a result shows it.

use serde::{Deserialize, Serialize};

/// The first pair of tokens that differ, at any offset in the outputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diff {
    /// The token in the expected output.
    pub expected: DiffLocation,
    /// The token in the candidate's output.
    pub actual: DiffLocation,
}

/// A token with its context. `…` marks where a line is truncated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DiffLocation {
    /// The token's line number, from 1.
    pub line: u64,
    /// The text before the token.
    pub before: String,
    /// The token, or the differing part of a long one. It is empty at the end of the output.
    pub token: String,
    /// The text after the token.
    pub after: String,
}
