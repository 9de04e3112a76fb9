//! The resource limits of a run: their defaults, their parsers and their JSON form.

use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The resource limits of one run or test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    /// The time limit: fuel converted to native time, plus time spent sleeping.
    pub time: Duration,
    /// The memory limit, excluding the memory of the idle interpreter.
    pub memory: ByteSize,
    /// The maximum size of stdout.
    pub output: ByteSize,
    /// The time limit of all of a sample's tests together.
    pub sample_time: Duration,
    /// A wall-clock timeout. A run that exceeds it is not reproducible.
    pub wall: Option<Duration>,
}

impl Limits {
    /// The maximum time limit.
    pub const MAX_TIME: Duration = Duration::from_secs(24 * 60 * 60);
    /// The maximum memory or output limit, which is the address space of a 32-bit guest.
    pub const MAX_SIZE: ByteSize = ByteSize::gib(4);
    /// The size of the head, and of the tail, of stderr that is retained.
    pub const STDERR_RETAINED_SIZE: ByteSize = ByteSize::kib(32);
    /// The maximum total size of the files that a program writes.
    pub const MAX_FILES_SIZE: ByteSize = ByteSize::mib(64);
    /// The maximum size of a source file or a module.
    pub const MAX_SOURCE_SIZE: ByteSize = ByteSize::mib(32);
    /// The maximum size of stdin.
    pub const MAX_STDIN_SIZE: ByteSize = ByteSize::gib(1);
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(10),
            memory: ByteSize::gib(1),
            output: ByteSize::mib(64),
            sample_time: Duration::from_secs(600),
            wall: None,
        }
    }
}

/// The limits that a problem, a request or the command line specifies. `None` keeps the inherited
/// limit.
///
/// In JSON a time is seconds or a string such as `"500ms"`, and a size is bytes or a string such
/// as `"256MiB"`. A memory limit below 1 MiB needs a unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitOverrides {
    /// See [`Limits::time`].
    #[serde(alias = "time", with = "seconds")]
    pub time_limit: Option<Duration>,
    /// See [`Limits::memory`].
    #[serde(alias = "memory", with = "memory_size")]
    pub memory_limit: Option<ByteSize>,
    /// See [`Limits::output`].
    #[serde(alias = "output", with = "size")]
    pub output_limit: Option<ByteSize>,
    /// See [`Limits::sample_time`].
    #[serde(alias = "sample_time", with = "seconds")]
    pub sample_time_limit: Option<Duration>,
    /// See [`Limits::wall`].
    #[serde(alias = "wall", with = "seconds")]
    pub wall_limit: Option<Duration>,
}

impl LimitOverrides {
    /// Returns these overrides, with each unspecified limit taken from `fallback`.
    pub fn or(self, fallback: Self) -> Self {
        Self {
            time_limit: self.time_limit.or(fallback.time_limit),
            memory_limit: self.memory_limit.or(fallback.memory_limit),
            output_limit: self.output_limit.or(fallback.output_limit),
            sample_time_limit: self.sample_time_limit.or(fallback.sample_time_limit),
            wall_limit: self.wall_limit.or(fallback.wall_limit),
        }
    }

    /// Returns `base` with each specified limit replaced.
    pub fn apply_to(&self, base: Limits) -> Limits {
        Limits {
            time: self.time_limit.unwrap_or(base.time),
            memory: self.memory_limit.unwrap_or(base.memory),
            output: self.output_limit.unwrap_or(base.output),
            sample_time: self.sample_time_limit.unwrap_or(base.sample_time),
            wall: self.wall_limit.or(base.wall),
        }
    }
}

/// A limit that is malformed or out of range.
#[non_exhaustive]
#[derive(Debug, thiserror::Error)]
pub enum InvalidLimit {
    /// The text is not a duration in the valid range.
    #[error(
        "{0:?} is not a time limit: expected more than 0 and at most 24h, such as 2, 1.5s or 500ms"
    )]
    Time(String),
    /// The text is not a positive multiple of the reference solution's time.
    #[error(
        "{0:?} is not a multiple of the reference solution's time: expected a value such as 20x or 20x,100ms"
    )]
    Factor(String),
    /// The text is not a size in the valid range.
    #[error(
        "{0:?} is not a size limit: expected more than 0 and at most 4GiB, such as 65536 or 256MiB"
    )]
    Size(String),
    /// The memory limit has no unit, and is too small to be a plausible number of bytes.
    #[error(
        "a memory limit without a unit is in bytes, and {0} is less than 1 MiB: write {0}MiB, {0}KiB or {0}B"
    )]
    MissingUnit(String),
}

/// Parses `text` as a duration, such as `2s` or `500ms`, or as a number of seconds.
///
/// # Errors
///
/// If `text` is malformed, zero or above [`Limits::MAX_TIME`].
pub fn parse_duration(text: &str) -> Result<Duration, InvalidLimit> {
    let duration = match text.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&text.trim().to_ascii_lowercase()).ok(),
    };
    duration
        .filter(|duration| !duration.is_zero() && *duration <= Limits::MAX_TIME)
        .ok_or_else(|| InvalidLimit::Time(text.to_owned()))
}

/// Parses `text` as a size, such as `256MiB` or `1GB`, or as a number of bytes.
///
/// # Errors
///
/// If `text` is malformed, zero or above [`Limits::MAX_SIZE`].
pub fn parse_size(text: &str) -> Result<ByteSize, InvalidLimit> {
    text.trim()
        .parse::<ByteSize>()
        .ok()
        .filter(|size| size.0 > 0 && *size <= Limits::MAX_SIZE)
        .ok_or_else(|| InvalidLimit::Size(text.to_owned()))
}

/// The minimum memory limit without a unit. Other graders count in megabytes or kilobytes.
const MIN_UNITLESS_MEMORY_SIZE: ByteSize = ByteSize::mib(1);

/// Parses the memory limit `text`.
///
/// # Errors
///
/// Those of [`parse_size`], and if `text` is a number below 1 MiB without a unit, such as `256`.
pub fn parse_memory_size(text: &str) -> Result<ByteSize, InvalidLimit> {
    match text.trim().parse::<f64>() {
        Ok(number) if number > 0.0 && number < MIN_UNITLESS_MEMORY_SIZE.0 as f64 => {
            Err(InvalidLimit::MissingUnit(number.to_string()))
        }
        _ => parse_size(text),
    }
}

/// Deserializes `null`, a number or a string with `parse`, the parser of the command line.
pub(super) fn deserialize_with_parser<'de, D: Deserializer<'de>, T, E: std::fmt::Display>(
    deserializer: D,
    parse: fn(&str) -> Result<T, E>,
) -> Result<Option<T>, D::Error> {
    let text = match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::Null => return Ok(None),
        serde_json::Value::String(text) => text,
        serde_json::Value::Number(number) => number.to_string(),
        _ => {
            let unexpected = de::Unexpected::Other("a boolean, a list or an object");
            return Err(de::Error::invalid_type(unexpected, &"a number or a string"));
        }
    };
    parse(&text).map(Some).map_err(de::Error::custom)
}

pub(crate) mod seconds {
    use super::*;

    pub fn serialize<S: Serializer>(
        time: &Option<Duration>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        time.map(|time| time.as_secs_f64()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Duration>, D::Error> {
        deserialize_with_parser(deserializer, parse_duration)
    }
}

pub(crate) mod size {
    use super::*;

    pub fn serialize<S: Serializer>(
        size: &Option<ByteSize>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        size.map(|size| size.0).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<ByteSize>, D::Error> {
        deserialize_with_parser(deserializer, parse_size)
    }
}

pub(crate) mod memory_size {
    use super::*;

    pub fn serialize<S: Serializer>(
        size: &Option<ByteSize>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        match size {
            Some(size) if *size < MIN_UNITLESS_MEMORY_SIZE => {
                serializer.collect_str(&format_args!("{}B", size.0))
            }
            _ => size::serialize(size, serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<ByteSize>, D::Error> {
        deserialize_with_parser(deserializer, parse_memory_size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_parsed_with_or_without_a_unit() {
        for (text, millis) in [
            ("2", 2000),
            ("1.5s", 1500),
            ("500MS", 500),
            (" 2m ", 120_000),
        ] {
            assert_eq!(parse_duration(text).unwrap(), Duration::from_millis(millis));
        }
        for text in ["0", "-1", "nan", "inf", "25h", "soon", ""] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_are_parsed_with_or_without_a_unit() {
        for (text, bytes) in [("65536", 65536), ("256MiB", 256 << 20), ("1 mb", 1_000_000)] {
            assert_eq!(parse_size(text).unwrap(), ByteSize(bytes));
        }
        for text in ["0", "-1", "5GiB", "lots"] {
            assert!(parse_size(text).is_err(), "{text}");
        }
    }

    #[test]
    fn overrides_replace_only_the_specified_limits() {
        let overrides: LimitOverrides =
            serde_json::from_str(r#"{"time_limit": 0.5, "memory": "1MiB"}"#).unwrap();
        let limits = overrides.apply_to(Limits::default());
        assert_eq!(limits.time, Duration::from_millis(500));
        assert_eq!(limits.memory, ByteSize::mib(1));
        assert_eq!(limits.output, ByteSize::mib(64));
    }
}
