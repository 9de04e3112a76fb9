//! The checksum that is the first field of a record: `{"crc32":"1a2b3c4d",...}`.
//!
//! It covers the bytes from the second field to the closing brace. A record without the field is
//! read unverified, because version 0.1.0 wrote none.

use serde::de::DeserializeOwned;

use crate::model::text;

/// The start of every record that has a checksum.
pub(super) const FIELD_NAME: &[u8] = br#"{"crc32""#;
const HEADER_BYTES: usize = r#"{"crc32":"00000000","#.len();

/// The reason that the bytes of a record cannot be decoded.
#[derive(Debug, thiserror::Error)]
pub(super) enum DecodeError {
    #[error("the record does not match its crc32 checksum")]
    ChecksumMismatch,
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

fn format_header(fields: &[u8]) -> String {
    format!(r#"{{"crc32":"{:08x}","#, crc32fast::hash(fields))
}

/// Returns `line`, a non-empty JSON object and a newline, with a checksum as its first field.
pub(super) fn add_checksum(mut line: Vec<u8>) -> Vec<u8> {
    let header = format_header(line[1..].trim_ascii_end());
    line.splice(..1, header.into_bytes());
    line
}

/// Either the field's name or the shape of its value identifies a header, so that damage to one
/// of them cannot turn a record into an unverified one.
fn has_header(record: &[u8]) -> bool {
    record.starts_with(FIELD_NAME)
        || matches!(
            record.get(FIELD_NAME.len()..HEADER_BYTES),
            Some([b':', b'"', digits @ .., b'"', b',']) if digits.iter().all(u8::is_ascii_hexdigit)
        )
}

/// Verifies the checksum of `record`, if it has one, and parses it.
pub(super) fn decode_record<T: DeserializeOwned>(record: &[u8]) -> Result<T, DecodeError> {
    let record = text::strip_bom(record).trim_ascii_end();
    let is_intact = |(header, fields): (&[u8], &[u8])| header == format_header(fields).as_bytes();
    if has_header(record) && !record.split_at_checked(HEADER_BYTES).is_some_and(is_intact) {
        return Err(DecodeError::ChecksumMismatch);
    }
    Ok(serde_json::from_slice(record)?)
}
