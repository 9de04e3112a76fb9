//! Append-only files with one record on each line, and the detection of torn writes.

use std::{
    fs::File,
    io::{self, ErrorKind, Read},
    os::unix::fs::FileExt,
};

use serde::de::IgnoredAny;

use super::{checksum, directory::read_range, record::MAX_RECORD_SIZE};

/// The possible starts of a record: a checksum, or the first fields that version 0.1.0 wrote.
const RECORD_PREFIXES: [&[u8]; 2] = [checksum::FIELD_NAME, br#"{"version":1,"time":"#];

/// Whether `bytes` are a proper prefix of a JSON document.
fn is_truncated_json(bytes: &[u8]) -> bool {
    // The parser reports a number that is cut after `-`, `.` or `e` as invalid, not as incomplete.
    ["", "0"].iter().any(|suffix| {
        serde_json::from_reader::<_, IgnoredAny>(bytes.chain(suffix.as_bytes()))
            .is_err_and(|error| error.is_eof())
    })
}

/// Returns `contents` without the remains of an interrupted append.
///
/// A torn write leaves a prefix of a record after the last newline, possibly followed by blocks
/// that were never written and read as zeros. Any other unterminated record may have been
/// acknowledged, so it is retained as the last line: decoding either accepts it or reports damage.
pub(super) fn strip_torn_write(contents: &[u8]) -> &[u8] {
    let tail_offset = memchr::memrchr(b'\n', contents).map_or(0, |index| index + 1);
    let tail = &contents[tail_offset..];
    let written = &tail[..memchr::memchr(0, tail).unwrap_or(tail.len())];
    let is_record = RECORD_PREFIXES
        .iter()
        .any(|prefix| written.starts_with(prefix));
    if !is_record || is_truncated_json(written) {
        return &contents[..tail_offset];
    }
    let zero_count = tail.iter().rev().take_while(|byte| **byte == 0).count();
    &contents[..contents.len() - zero_count]
}

/// Returns the last line of a file of `size` bytes, ignoring a torn write, and its end offset.
pub(super) fn read_last_line(file: &File, size: u64) -> io::Result<(Vec<u8>, u64)> {
    let mut window_bytes = 4096;
    loop {
        let window_offset = size.saturating_sub(window_bytes);
        let mut window = read_range(file, window_offset, size)?;
        let end = strip_torn_write(&window).len();
        let previous_newline = memchr::memrchr(b'\n', &window[..end.saturating_sub(1)]);
        if previous_newline.is_some() || window_offset == 0 {
            window.truncate(end);
            window.drain(..previous_newline.map_or(0, |index| index + 1));
            return Ok((window, window_offset + end as u64));
        }
        if window_bytes > 2 * MAX_RECORD_SIZE.0 {
            return Err(ErrorKind::FileTooLarge.into());
        }
        window_bytes *= 4;
    }
}

/// Removes a torn write from a file of `size` bytes and terminates its last line. Returns the new
/// size, which is the offset of the next line.
pub(super) fn prepare_append(file: &File, size: u64) -> io::Result<u64> {
    if size == 0 || read_range(file, size - 1, size)? == b"\n" {
        return Ok(size);
    }
    let (line, end) = read_last_line(file, size)?;
    file.set_len(end)?;
    if line.is_empty() || line.ends_with(b"\n") {
        return Ok(end);
    }
    file.write_all_at(b"\n", end).map(|()| end + 1)
}

/// Durably writes `lines` at offset `end`. On failure, truncates the file to `end`.
pub(super) fn append_lines(file: &File, end: u64, lines: &[u8]) -> io::Result<()> {
    let written = file
        .write_all_at(lines, end)
        .and_then(|()| file.sync_data());
    written.inspect_err(|_| {
        let _ = file.set_len(end).and_then(|()| file.sync_data());
    })
}
