//! Selects problems by their date, and the variant of a data set that has two.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize, de::IntoDeserializer};

use super::{ErrorKind, error::truncate_value};

/// A calendar date in the form `2024-08-01`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Date(String);

/// The error for text that is not a [`Date`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a date: write the year, month and day, as in 2024-08-01")]
pub struct InvalidDate(String);

impl FromStr for Date {
    type Err = InvalidDate;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let date = text.trim();
        match humantime::parse_rfc3339(&format!("{date}T00:00:00Z")) {
            Ok(_) if date.len() == 10 => Ok(Self(date.to_owned())),
            _ => Err(InvalidDate(truncate_value(text))),
        }
    }
}

impl TryFrom<String> for Date {
    type Error = InvalidDate;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// What an answer to a CRUXEval problem predicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Prediction {
    /// A call of the function that returns the given output.
    Input,
    /// The function's output for the given input.
    #[default]
    Output,
}

impl FromStr for Prediction {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(text.into_deserializer())
    }
}

/// The problems to read. The default selects every problem.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// The earliest date to include.
    pub since: Option<Date>,
    /// The latest date to include.
    pub until: Option<Date>,
    /// Replaces the `predict` field of every row.
    pub predict: Option<Prediction>,
}

impl Selection {
    /// Returns whether the range includes a problem. `read_date` is called only if it has a bound.
    pub(super) fn includes_date(
        &self,
        read_date: impl FnOnce() -> Result<Date, ErrorKind>,
    ) -> Result<bool, ErrorKind> {
        if self.since.is_none() && self.until.is_none() {
            return Ok(true);
        }
        let date = read_date()?;
        Ok(self.since.as_ref().is_none_or(|since| *since <= date)
            && self.until.as_ref().is_none_or(|until| date <= *until))
    }
}
