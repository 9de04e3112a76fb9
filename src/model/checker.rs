//! A problem's own programs that decide a test: checkers and interactors.

use serde::{Deserialize, Serialize, Serializer};

use super::{ContentHash, LimitOverrides, Program};

/// How a checker or an interactor receives its files and reports its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Protocol {
    /// Arguments INPUT ANSWER FEEDBACK/, the output on stdin; exit 42 accepts and 43 rejects.
    Kattis,
    /// Arguments INPUT OUTPUT ANSWER; exit 0 accepts, and 1 or 2 rejects.
    Testlib,
    /// Arguments INPUT ANSWER OUTPUT; printing 1 or 100 accepts, and another number rejects.
    #[cfg_attr(feature = "cli", value(name = "open_r1"))]
    OpenR1,
}

/// A checker or an interactor. It runs as a separate guest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Checker {
    /// The source.
    pub program: Program,
    /// The calling convention.
    pub protocol: Protocol,
    /// Arguments that follow the protocol's own.
    pub args: Vec<String>,
    /// The limits of each run. The defaults are 60 s and 2 GiB.
    pub limits: LimitOverrides,
}

/// The programs that decide a problem's stdin tests. With none, outputs are compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CheckerConfig {
    /// Each must accept the output. After an interactor, the output is the file that it wrote.
    pub checkers: Vec<Checker>,
    /// The program that is connected to the candidate's stdin and stdout.
    pub interactor: Option<Checker>,
}

impl CheckerConfig {
    /// Returns whether there is neither a checker nor an interactor.
    pub fn is_empty(&self) -> bool {
        self.checkers.is_empty() && self.interactor.is_none()
    }
}

/// Serializes as a hash, so that a run cannot resume with another checker. The hash needs to be
/// stable only within one engine id, since no run resumes under another.
impl Serialize for CheckerConfig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&ContentHash::from_value(self))
    }
}
