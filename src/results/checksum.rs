//! The checksum that is the last field of a result record and of a run manifest:
//! `{...,"line_checksum":"LENGTH-CRC32"}`, both of the bytes before the field, in hexadecimal.
//!
//! Users annotate and reformat results files, and such a line must stay readable. Editing changes a
//! line's length and a corrupted byte does not, so a line of another length is read unverified.

use std::io::Write;

use serde::Serialize;

pub(super) const FIELD_NAME: &str = "line_checksum";
/// The length of the field with its leading comma and the closing brace.
pub(super) const TRAILER_BYTES: usize = FIELD_NAME.len() + r#","":"00000000-00000000"}"#.len();

fn format_trailer(content: &[u8]) -> [u8; TRAILER_BYTES] {
    let (length, crc) = (content.len() as u32, crc32fast::hash(content));
    let mut trailer = [0; TRAILER_BYTES];
    write!(
        &mut trailer[..],
        r#","{FIELD_NAME}":"{length:08x}-{crc:08x}"}}"#
    )
    .expect("the trailer has TRAILER_BYTES bytes");
    trailer
}

/// Appends `object`, which must serialise to a non-empty JSON object, to `buffer` as one line.
pub(super) fn write_line(buffer: &mut Vec<u8>, object: &impl Serialize) -> serde_json::Result<()> {
    let line_offset = buffer.len();
    serde_json::to_writer(&mut *buffer, object)?;
    buffer.pop();
    let trailer = format_trailer(&buffer[line_offset..]);
    buffer.extend(trailer);
    buffer.push(b'\n');
    Ok(())
}

/// Whether `line` was written by [`write_line`] and bytes in it were then overwritten.
pub(super) fn is_corrupted(line: &[u8]) -> bool {
    const LENGTH_OFFSET: usize = TRAILER_BYTES - r#"00000000-00000000"}"#.len();
    const CRC_OFFSET: usize = TRAILER_BYTES - r#"-00000000"}"#.len();
    let Some((content, actual)) = line.trim_ascii_end().split_last_chunk::<TRAILER_BYTES>() else {
        return false;
    };
    let expected = format_trailer(content);
    // Of the name, the length and the CRC, corruption changes one and editing at least two.
    let parts = [
        0..LENGTH_OFFSET,
        LENGTH_OFFSET..CRC_OFFSET,
        CRC_OFFSET..TRAILER_BYTES,
    ];
    let mismatches = parts
        .into_iter()
        .filter(|part| actual[part.clone()] != expected[part.clone()]);
    mismatches.count() == 1
}

/// Returns an error if `line` [is corrupted](is_corrupted).
pub(super) fn verify_line(line: &[u8]) -> serde_json::Result<()> {
    match is_corrupted(line) {
        true => Err(serde::de::Error::custom(format_args!(
            "the line does not match its {FIELD_NAME}"
        ))),
        false => Ok(()),
    }
}
