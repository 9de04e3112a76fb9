//! The settings of the comparison between an actual and an expected output.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

/// How output is split before it is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CompareMode {
    /// The same tokens, with any whitespace between them.
    #[default]
    Tokens,
    /// The same tokens on the same lines.
    Lines,
    /// The same lines, with indentation and spacing. Trailing whitespace is ignored.
    Trimmed,
    /// The same bytes.
    Exact,
    /// The comparison and time limit of the data set's harness, with its defects, to reproduce
    /// published scores.
    Published,
}

impl std::fmt::Display for CompareMode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// The complete settings of a comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// How output is split.
    pub mode: CompareMode,
    /// Whether letter case counts. By default it does, except in the words `yes` and `no`.
    pub case_sensitive: Option<bool>,
    /// The maximum error of a decimal, absolute or relative. By default it is 1e-5 absolute or
    /// 1e-6 relative, and 1e-9 relative if the expected number has at most three decimals.
    pub tolerance: Option<f64>,
}

/// The parts of a [`Comparison`] that a problem, a request or the command line specifies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CompareOverrides {
    /// See [`Comparison::mode`].
    pub compare: Option<CompareMode>,
    /// See [`Comparison::case_sensitive`].
    pub case_sensitive: Option<bool>,
    /// See [`Comparison::tolerance`].
    pub tolerance: Option<f64>,
}

impl CompareOverrides {
    /// The default value, which overrides nothing.
    pub(crate) const NONE: Self = Self {
        compare: None,
        case_sensitive: None,
        tolerance: None,
    };

    /// Returns `base`, with every part that is specified here replaced.
    pub fn apply_to(&self, base: Comparison) -> Comparison {
        Comparison {
            mode: self.compare.unwrap_or(base.mode),
            case_sensitive: self.case_sensitive.or(base.case_sensitive),
            tolerance: self.tolerance.or(base.tolerance),
        }
    }
}

impl Hash for CompareOverrides {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.compare, self.case_sensitive).hash(state);
        self.tolerance.map(f64::to_bits).hash(state);
    }
}
