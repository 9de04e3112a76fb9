//! The isolation modes of test code.

use serde::{Deserialize, Serialize};

/// How test code is isolated from the candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Isolation {
    /// Two guests that exchange plain data. The candidate cannot reach the test.
    Separate,
    /// One hardened guest, for tests that share state with the candidate.
    Shared,
}

impl std::fmt::Display for Isolation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}
