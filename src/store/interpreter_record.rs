//! The records in the log of a stored interpreter.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::episode::{FormatVersion, Time};
use crate::model::{LanguageId, LimitOverrides, limits};

/// A change to an interpreter. Applying a log's events in order gives the interpreter.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InterpreterEvent {
    /// The first event.
    Create {
        language: LanguageId,
        limits: LimitOverrides,
        seed: u64,
    },
    /// A cell that was not rolled back.
    Cell {
        source: String,
        #[serde(with = "limits::seconds")]
        time_limit: Option<Duration>,
    },
    File {
        path: String,
        #[serde(
            serialize_with = "serialize_base64",
            deserialize_with = "deserialize_base64"
        )]
        contents: Bytes,
    },
}

fn serialize_base64<S: Serializer>(bytes: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn deserialize_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
    let decoded = BASE64_STANDARD.decode(String::deserialize(deserializer)?);
    decoded.map(Bytes::from).map_err(D::Error::custom)
}

/// One line of a log.
#[derive(Serialize, Deserialize)]
pub(super) struct EventRecord<E> {
    pub version: FormatVersion,
    pub time: Time,
    /// The number of earlier lines, by which a missing one is detected.
    pub index: u64,
    pub event: E,
}

/// The end of a prefix of a log.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct LogPosition {
    pub(super) offset: u64,
    pub(super) event_count: u64,
    pub cell_count: u64,
}

impl LogPosition {
    pub(super) fn count_event(&mut self, event: &InterpreterEvent) {
        self.event_count += 1;
        self.cell_count += u64::from(matches!(event, InterpreterEvent::Cell { .. }));
    }

    /// Returns the length of the prefix in bytes.
    pub fn get_size_bytes(self) -> usize {
        self.offset as usize
    }
}
