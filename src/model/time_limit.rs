//! The time limit of a Kattis package, and its origin.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};

use super::debug_hash::impl_hash_from_debug;

/// The safety margins between a package's time limit and its jury's submissions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeLimitPolicy {
    /// The minimum ratio of the limit to the time of the slowest accepted submission.
    pub multiplier: f64,
    /// The minimum ratio of the time of a `time_limit_exceeded` submission to the limit.
    pub margin: f64,
    /// A derived limit is a multiple of this duration.
    pub resolution: Duration,
}

impl_hash_from_debug!(TimeLimitPolicy);

/// The time limit of each test of a package.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TimeLimit {
    /// The limit. JSON shows it in seconds.
    #[serde(rename = "time_limit", serialize_with = "serialize_seconds")]
    pub time: Duration,
    /// The origin of the limit.
    #[serde(rename = "time_limit_basis")]
    pub basis: TimeLimitBasis,
}

/// The origin of a [`TimeLimit`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeLimitBasis {
    /// The grading options specify it.
    Given,
    /// The package specifies it.
    Stated,
    /// It is the minimum that could be derived, and every test finished within it.
    AtLeast,
    /// It is derived from the slowest of the jury's submissions.
    Derived {
        /// The name of that submission.
        submission: String,
        /// The time of its slowest test.
        seconds: f64,
        /// See [`TimeLimitPolicy::multiplier`].
        multiplier: f64,
    },
    /// It is the default limit, because no accepted submission passes in the sandbox.
    Default,
}

fn serialize_seconds<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(time.as_secs_f64())
}

impl fmt::Display for TimeLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = self.time;
        match &self.basis {
            TimeLimitBasis::Given => write!(f, "time limit {time:?}"),
            TimeLimitBasis::Stated => write!(f, "time limit {time:?}, as the package specifies"),
            TimeLimitBasis::AtLeast => write!(
                f,
                "time limit: not derived; every test finished within the {time:?} minimum"
            ),
            TimeLimitBasis::Derived {
                submission,
                seconds,
                multiplier,
            } => write!(
                f,
                "time limit {time:?}: {multiplier} x {seconds:.3}s of {submission}, rounded up"
            ),
            TimeLimitBasis::Default => write!(
                f,
                "time limit {time:?} by default: the package specifies none, and no accepted \
                 submission passes here"
            ),
        }
    }
}
