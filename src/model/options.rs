//! The limits and grading options that a user specifies, parsed and validated once for every
//! interface.
//!
//! A field is a flag of the command line, a field of an HTTP request and a keyword argument in
//! Python, and its doc comment is the flag's help text. Options that name a host path, such as
//! `--checker`, do not belong here, because a remote client must not set them.

use std::str::FromStr;
use std::time::Duration;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::limits::{self, deserialize_with_parser};
use super::{
    ByteSize, CompareMode, CompareOverrides, GradeOptions, InvalidLimit, Isolation, LimitOverrides,
    RelativeTime, StopPolicy, TestGroup,
};

/// The options that a user specified. `None` keeps the inherited value.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
#[rustfmt::skip]
pub struct OptionOverrides {
    /// How output is compared [default: tokens]
    ///
    /// One of `tokens`, `lines`, `trimmed`, `exact` and `published`.
    #[cfg_attr(feature = "cli", arg(long_help = None))]
    #[cfg_attr(feature = "cli", arg(long, value_name = "MODE", ignore_case = true))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>))]
    #[serde(default, deserialize_with = "deserialize_keyword")]
    pub compare: Option<CompareMode>,
    /// Compare letter case in the words yes and no too
    #[cfg_attr(feature = "cli", arg(long, num_args = 0, default_missing_value = "true"))]
    pub case_sensitive: Option<bool>,
    /// Ignore letter case in every token
    #[cfg_attr(feature = "cli", arg(long, num_args = 0, default_missing_value = "true"))]
    pub ignore_case: Option<bool>,
    /// The maximum error of a decimal, absolute or relative [default: 1e-5 absolute or 1e-6
    /// relative]
    #[cfg_attr(feature = "cli", arg(long, value_parser = parse_tolerance))]
    #[serde(default, deserialize_with = "deserialize_tolerance")]
    pub tolerance: Option<f64>,
    /// Continue after a failing test, but not after a timeout
    #[cfg_attr(feature = "cli", arg(long, num_args = 0, default_missing_value = "true"))]
    pub all_tests: Option<bool>,
    /// Continue after any failing test, including a timeout
    #[cfg_attr(feature = "cli", arg(long, num_args = 0, default_missing_value = "true"))]
    pub keep_going: Option<bool>,
    /// The test groups to run [default: all]
    ///
    /// Any of `public`, `private` and `generated`.
    #[cfg_attr(feature = "cli", arg(long_help = None))]
    #[cfg_attr(feature = "cli", arg(id = "groups", long = "tests", value_name = "GROUPS"))]
    #[cfg_attr(feature = "cli", arg(value_delimiter = ',', ignore_case = true))]
    #[cfg_attr(feature = "server", schema(value_type = Option<Vec<String>>))]
    #[serde(default, deserialize_with = "deserialize_keywords")]
    pub tests: Option<Vec<TestGroup>>,
    /// How test code is isolated from the candidate [default: selected by the problem]
    ///
    /// Either `separate` or `shared`.
    #[cfg_attr(feature = "cli", arg(long_help = None))]
    #[cfg_attr(feature = "cli", arg(long, value_name = "MODE", ignore_case = true))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>))]
    #[serde(default, deserialize_with = "deserialize_keyword")]
    pub isolation: Option<Isolation>,
    /// The options that also apply to a single run.
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub run: RunOverrides,
    /// The time limit of all of a sample's tests together [default: 600s]
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME", help_heading = "Limits"))]
    #[cfg_attr(feature = "cli", arg(value_parser = limits::parse_duration))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>))]
    #[serde(default, with = "limits::seconds")]
    pub sample_time_limit: Option<Duration>,
    /// Apply the time and memory limits that CodeContests and TACO specify for C++
    #[cfg_attr(feature = "cli", arg(long, num_args = 0, default_missing_value = "true"))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Limits"))]
    pub stated_limits: Option<bool>,
}

/// The part of [`OptionOverrides`] that also applies to a single run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[rustfmt::skip]
pub struct RunOverrides {
    /// The seed of the program's random numbers [default: 0]
    #[cfg_attr(feature = "cli", arg(long))]
    pub seed: Option<u64>,
    /// Trace the executed lines of the run, or of the first failing test
    #[cfg_attr(feature = "cli", arg(long, num_args = 0, default_missing_value = "true"))]
    pub trace: Option<bool>,
    /// The time limit of each run, in native time counted as fuel: 2s, 500ms or seconds [default:
    /// 10s]
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME", help_heading = "Limits"))]
    #[cfg_attr(feature = "cli", arg(help = TIME_LIMIT_HELP))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>))]
    #[serde(default, deserialize_with = "deserialize_time_limit")]
    pub time_limit: Option<TimeLimitOption>,
    /// The memory limit, excluding the idle interpreter: 256MiB, or at least 1048576 bytes
    /// [default: 1GiB]
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", help_heading = "Limits"))]
    #[cfg_attr(feature = "cli", arg(value_parser = limits::parse_memory_size))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>))]
    #[serde(default, with = "limits::memory_size")]
    pub memory_limit: Option<ByteSize>,
    /// The maximum size of stdout [default: 64MiB]
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", help_heading = "Limits"))]
    #[cfg_attr(feature = "cli", arg(value_parser = limits::parse_size))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>))]
    #[serde(default, with = "limits::size")]
    pub output_limit: Option<ByteSize>,
    /// A wall-clock timeout for each run. With it, results depend on the machine's load
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME", help_heading = "Limits"))]
    #[cfg_attr(feature = "cli", arg(value_parser = limits::parse_duration))]
    #[cfg_attr(feature = "server", schema(value_type = Option<String>))]
    #[serde(default, with = "limits::seconds")]
    pub wall_limit: Option<Duration>,
}

/// Replaces the field's doc comment, which also describes HTTP, where a limit cannot be relative.
#[cfg(feature = "cli")]
const TIME_LIMIT_HELP: &str = "The time limit of each run, in native time counted as fuel: 2s, \
    500ms or seconds. For a test, 20x is 20 times the reference solution's time with a minimum of \
    1s, and 20x,100ms sets that minimum [default: 10s]";

/// The value of the `time_limit` option.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeLimitOption {
    /// A duration, such as `2s`.
    Fixed(Duration),
    /// A multiple of the reference solution's time, such as `20x`.
    Relative(RelativeTime),
}

impl FromStr for TimeLimitOption {
    type Err = InvalidLimit;

    fn from_str(text: &str) -> Result<Self, InvalidLimit> {
        match text.contains(['x', 'X', '×']) {
            true => text.parse().map(Self::Relative),
            false => limits::parse_duration(text).map(Self::Fixed),
        }
    }
}

/// An option that is invalid, alone or in combination with another.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{name}: {kind}")]
#[non_exhaustive]
pub struct OptionError {
    /// The option's name, as in [`OptionOverrides::NAMES`].
    pub name: String,
    kind: OptionErrorKind,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
enum OptionErrorKind {
    /// The message of the value's parser.
    #[error("{0}")]
    Value(String),
    #[error("{}", INVALID_TOLERANCE)]
    Tolerance,
    #[error("contradicts case_sensitive: specify only one of them")]
    ConflictingCase,
    #[error("has no effect when compare is exact: use compare trimmed, or remove it")]
    IgnoredByExact,
    #[error(
        "a multiple of the reference solution's time is not supported here: specify a duration, such as 2s"
    )]
    RelativeTime,
}

const INVALID_TOLERANCE: &str = "expected a finite number that is not negative, such as 1e-6";

impl OptionError {
    fn new(name: &str, kind: OptionErrorKind) -> Self {
        let name = name.to_owned();
        Self { name, kind }
    }

    /// Returns the error message without the option's name.
    pub fn get_reason(&self) -> String {
        self.kind.to_string()
    }

    /// Returns whether the value has an incorrect JSON type, such as a string for a boolean.
    pub fn is_type_mismatch(&self) -> bool {
        matches!(&self.kind, OptionErrorKind::Value(message) if message.starts_with("invalid type"))
    }
}

impl RunOverrides {
    pub const NAMES: &[&str] = OptionOverrides::NAMES.split_at(6).0;

    /// Returns the specified limits.
    ///
    /// # Errors
    ///
    /// If `time_limit` is a multiple of the reference solution's time.
    pub fn to_fixed_limits(self) -> Result<LimitOverrides, OptionError> {
        match self.split_limits() {
            (limits, None) => Ok(limits),
            _ => Err(OptionError::new(
                "time_limit",
                OptionErrorKind::RelativeTime,
            )),
        }
    }

    fn split_limits(self) -> (LimitOverrides, Option<RelativeTime>) {
        let (time_limit, relative_time) = match self.time_limit {
            Some(TimeLimitOption::Fixed(duration)) => (Some(duration), None),
            Some(TimeLimitOption::Relative(relative_time)) => (None, Some(relative_time)),
            None => (None, None),
        };
        let limits = LimitOverrides {
            time_limit,
            memory_limit: self.memory_limit,
            output_limit: self.output_limit,
            sample_time_limit: None,
            wall_limit: self.wall_limit,
        };
        (limits, relative_time)
    }
}

impl OptionOverrides {
    /// The name of each option. Those that also apply to a single run come first.
    pub const NAMES: &[&str] = &[
        "time_limit",
        "memory_limit",
        "output_limit",
        "wall_limit",
        "seed",
        "trace",
        "sample_time_limit",
        "stated_limits",
        "compare",
        "case_sensitive",
        "ignore_case",
        "tolerance",
        "isolation",
        "all_tests",
        "keep_going",
        "tests",
    ];

    /// Parses `fields`, a JSON value for each option name. It ignores `null` values and other
    /// names.
    ///
    /// A time is a number of seconds or a string such as `"500ms"`, and a size is a number of bytes
    /// or a string such as `"256MiB"`. Keywords are case-insensitive.
    ///
    /// # Errors
    ///
    /// If a value has an incorrect type, is malformed or is out of range.
    pub fn from_json(fields: &Map<String, Value>) -> Result<Self, OptionError> {
        Self::deserialize(fields).map_err(|error| {
            // serde does not track the path into a flattened struct, so each field is tried alone.
            let find_error = |(name, value): (&String, &Value)| {
                let field = Map::from_iter([(name.clone(), value.clone())]);
                Some((name.clone(), Self::deserialize(&field).err()?))
            };
            let (name, error) =
                (fields.iter().find_map(find_error)).unwrap_or((String::new(), error));
            OptionError::new(&name, OptionErrorKind::Value(error.to_string()))
        })
    }

    /// Returns `base` with each specified option replaced.
    ///
    /// # Errors
    ///
    /// If a comparison option is out of range, contradicts another or would have no effect.
    pub fn apply_to(&self, base: GradeOptions) -> Result<GradeOptions, OptionError> {
        let comparison = self.validate_comparison()?;
        let (mut limits, relative_time) = self.run.split_limits();
        limits.sample_time_limit = self.sample_time_limit;
        Ok(GradeOptions {
            limits: limits.or(base.limits),
            relative_time: relative_time.or(base.relative_time),
            stated_limits: self.stated_limits.unwrap_or(base.stated_limits),
            comparison: CompareOverrides {
                compare: comparison.compare.or(base.comparison.compare),
                case_sensitive: comparison.case_sensitive.or(base.comparison.case_sensitive),
                tolerance: comparison.tolerance.or(base.comparison.tolerance),
            },
            stop: match (self.keep_going, self.all_tests, base.stop) {
                (Some(true), ..) => StopPolicy::Never,
                (_, Some(true), _) => StopPolicy::AtTimeout,
                (_, Some(false), _) | (Some(false), None, StopPolicy::Never) => {
                    StopPolicy::AtFailure
                }
                (.., inherited) => inherited,
            },
            tests: self.tests.clone().unwrap_or(base.tests),
            seed: self.run.seed.unwrap_or(base.seed),
            trace: self.run.trace.unwrap_or(base.trace),
            isolation: self.isolation.or(base.isolation),
            ..base
        })
    }

    /// Returns the comparison options, with `ignore_case` converted to `case_sensitive: false`.
    fn validate_comparison(&self) -> Result<CompareOverrides, OptionError> {
        let ignore_case = self.ignore_case == Some(true);
        let is_exact = self.compare == Some(CompareMode::Exact);
        let (name, kind) = match self.tolerance {
            _ if ignore_case && self.case_sensitive == Some(true) => {
                ("ignore_case", OptionErrorKind::ConflictingCase)
            }
            Some(tolerance) if !is_valid_tolerance(tolerance) => {
                ("tolerance", OptionErrorKind::Tolerance)
            }
            Some(tolerance) if is_exact && tolerance > 0.0 => {
                ("tolerance", OptionErrorKind::IgnoredByExact)
            }
            _ if is_exact && ignore_case => ("ignore_case", OptionErrorKind::IgnoredByExact),
            tolerance => {
                return Ok(CompareOverrides {
                    compare: self.compare,
                    case_sensitive: ignore_case.then_some(false).or(self.case_sensitive),
                    tolerance,
                });
            }
        };
        Err(OptionError::new(name, kind))
    }
}

fn is_valid_tolerance(tolerance: f64) -> bool {
    tolerance.is_finite() && tolerance >= 0.0
}

/// Parses the tolerance `text`, which must be a finite number that is not negative.
fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    let tolerance = text.trim().parse().ok();
    (tolerance.filter(|tolerance| is_valid_tolerance(*tolerance))).ok_or(INVALID_TOLERANCE)
}

fn deserialize_tolerance<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    deserialize_with_parser(input, parse_tolerance)
}

fn deserialize_time_limit<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<TimeLimitOption>, D::Error> {
    deserialize_with_parser(input, str::parse)
}

/// Parses `text` as a variant of the enum `T`, ignoring letter case and surrounding whitespace.
fn parse_keyword<T: DeserializeOwned, E: Error>(text: String) -> Result<T, E> {
    T::deserialize(Value::from(text.trim().to_lowercase())).map_err(E::custom)
}

fn deserialize_keyword<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    input: D,
) -> Result<Option<T>, D::Error> {
    Option::deserialize(input)?.map(parse_keyword).transpose()
}

/// Reads a list of keywords without its duplicates, since each sample of a batch gets a copy.
fn deserialize_keywords<'de, D: Deserializer<'de>, T: DeserializeOwned + PartialEq>(
    input: D,
) -> Result<Option<Vec<T>>, D::Error> {
    let Some(texts) = Option::<Vec<String>>::deserialize(input)? else {
        return Ok(None);
    };
    let mut keywords = Vec::new();
    for text in texts {
        let keyword = parse_keyword(text)?;
        if !keywords.contains(&keyword) {
            keywords.push(keyword);
        }
    }
    Ok(Some(keywords))
}
