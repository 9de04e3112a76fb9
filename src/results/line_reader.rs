//! Reads a results file line by line, with each line's number and byte offset.

use std::io::{self, BufRead, Read};

use crate::model::{ByteSize, text};

/// The longest line that is read as a result.
const MAX_LINE_SIZE: ByteSize = ByteSize::gib(1);

/// Reads the non-blank lines of a results file.
pub struct LineReader<R> {
    reader: R,
    buffer: Vec<u8>,
    line_number: u64,
    offset: u64,
}

pub struct Line<'a> {
    /// The line number, from 1.
    pub number: u64,
    /// The offset of `bytes` in the file.
    pub offset: u64,
    /// The content, with the line ending. The last line of a truncated file has none.
    pub bytes: &'a [u8],
}

impl<R: BufRead> LineReader<R> {
    /// `reader` must be at the start of the file.
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            buffer: Vec::new(),
            line_number: 0,
            offset: 0,
        }
    }

    /// Returns the next non-blank line, or `None` at the end of the file.
    pub fn read_line(&mut self) -> io::Result<Option<Line<'_>>> {
        loop {
            self.buffer.clear();
            let mut bounded_reader = self.reader.by_ref().take(MAX_LINE_SIZE.0);
            let length = bounded_reader.read_until(b'\n', &mut self.buffer)? as u64;
            self.line_number += 1;
            self.offset += length;
            if length == 0 {
                return Ok(None);
            }
            if length == MAX_LINE_SIZE.0 {
                let number = self.line_number;
                return Err(io::Error::other(format!(
                    "line {number} is longer than {MAX_LINE_SIZE}"
                )));
            }
            let bom_length = self.buffer.len() - text::strip_bom(&self.buffer).len();
            if !self.buffer[bom_length..].trim_ascii().is_empty() {
                return Ok(Some(Line {
                    number: self.line_number,
                    offset: self.offset - length + bom_length as u64,
                    bytes: &self.buffer[bom_length..],
                }));
            }
        }
    }
}
