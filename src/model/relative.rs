//! A time limit relative to the reference solution's time.

use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{InvalidLimit, Limits, parse_duration};

/// For each test, a multiple of the time that the reference solution takes on that test.
///
/// It is written `20x`, or `20x,100ms` for a minimum other than
/// [`RelativeTime::DEFAULT_MIN_LIMIT`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct RelativeTime {
    factor: f64,
    min_limit: Duration,
}

impl RelativeTime {
    /// The minimum limit, unless another is specified.
    pub const DEFAULT_MIN_LIMIT: Duration = Duration::from_secs(1);

    /// Returns `factor` times the reference solution's time, with the default minimum.
    pub(crate) const fn from_factor(factor: f64) -> Self {
        Self {
            factor,
            min_limit: Self::DEFAULT_MIN_LIMIT,
        }
    }

    /// Returns the limit of a test on which the reference solution takes `seconds`.
    pub fn compute_limit(self, seconds: f64) -> Duration {
        let limit = Duration::try_from_secs_f64(seconds * self.factor).unwrap_or(Duration::MAX);
        limit.clamp(self.min_limit, Limits::MAX_TIME)
    }
}

impl FromStr for RelativeTime {
    type Err = InvalidLimit;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (factor, min_limit) = match text.split_once(',') {
            Some((factor, min_limit)) => (factor, parse_duration(min_limit)?),
            None => (text, Self::DEFAULT_MIN_LIMIT),
        };
        let factor = (factor.trim().strip_suffix(['x', 'X', '×']))
            .and_then(|factor| factor.trim().parse().ok())
            .filter(|factor: &f64| factor.is_finite() && *factor > 0.0);
        let factor = factor.ok_or_else(|| InvalidLimit::Factor(text.to_owned()))?;
        Ok(Self { factor, min_limit })
    }
}

impl TryFrom<String> for RelativeTime {
    type Error = InvalidLimit;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<RelativeTime> for String {
    fn from(time: RelativeTime) -> Self {
        format!("{}x,{}s", time.factor, time.min_limit.as_secs_f64())
    }
}

impl Hash for RelativeTime {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.factor.to_bits(), self.min_limit).hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_factor_is_parsed_with_or_without_a_minimum() {
        for (text, seconds, millis) in [
            ("20x", 0.1, 2000),
            ("20X", 0.001, 1000),
            (" 2.5x, 10ms", 0.001, 10),
            ("2.5x,10ms", 0.1, 250),
        ] {
            let relative: RelativeTime = text.parse().unwrap();
            assert_eq!(
                relative.compute_limit(seconds),
                Duration::from_millis(millis)
            );
            assert_eq!(String::from(relative).parse().ok(), Some(relative));
        }
        for text in ["20", "0x", "-1x", "nanx", "infx", "x", "2x,", "2x,0"] {
            assert!(text.parse::<RelativeTime>().is_err(), "{text}");
        }
    }
}
