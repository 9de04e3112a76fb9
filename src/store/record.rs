//! Encodes a record within the limits of size and nesting.

use std::fmt;

use bytesize::ByteSize;
use serde::Serialize;
use serde_json::Value;

use super::{StoreError, checksum::add_checksum};
use crate::episode::{MAX_JSON_DEPTH, exceeds_max_depth};

pub(super) const MAX_RECORD_SIZE: ByteSize = ByteSize::mib(128);

/// Returns `record` as one line with a checksum. `values` are its free-form parts.
///
/// # Errors
///
/// [`StoreError::TooLarge`] if the line could not be read back.
pub(super) fn encode_record<'a>(
    record: &impl Serialize,
    values: impl IntoIterator<Item = &'a Value>,
) -> Result<Vec<u8>, StoreError> {
    check_size(add_checksum(encode_without_checksum(record, values)?))
}

/// Like [`encode_record`], for a file that other programs may edit.
pub(super) fn encode_without_checksum<'a>(
    record: &impl Serialize,
    values: impl IntoIterator<Item = &'a Value>,
) -> Result<Vec<u8>, StoreError> {
    if values.into_iter().any(exceeds_max_depth) {
        return Err(reject_record(format!(
            "it nests deeper than {MAX_JSON_DEPTH} levels"
        )));
    }
    let mut line = serde_json::to_vec(record).map_err(reject_record)?;
    line.push(b'\n');
    check_size(line)
}

fn check_size(line: Vec<u8>) -> Result<Vec<u8>, StoreError> {
    match line.len() as u64 > MAX_RECORD_SIZE.0 {
        true => Err(reject_record(format!(
            "it is larger than {MAX_RECORD_SIZE}"
        ))),
        false => Ok(line),
    }
}

fn reject_record(reason: impl fmt::Display) -> StoreError {
    StoreError::TooLarge(format!("the record cannot be stored: {reason}"))
}
