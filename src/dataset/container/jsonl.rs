//! Splits a stream of JSON text into rows.

use std::{
    io::{self, Read},
    ops::Range,
};

use super::record::Record;
use crate::dataset::{
    ErrorKind, Location,
    json::{self, SyntaxError},
    limits::{MAX_LIST_ITEMS, MAX_ROW_SIZE},
};
use crate::model::text::BOM;

/// The position of the parser relative to a top-level array.
#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Outside any array: a row, an array of rows or the end of the file may follow.
    Outside,
    /// In an array, after its bracket or a comma.
    BeforeItem,
    /// In an array, after a row.
    AfterItem,
}

/// Reads consecutive objects: JSON Lines, a JSON array, or objects that span several lines.
pub struct TextRows<'a> {
    reader: Box<dyn Read + Send + 'a>,
    is_gzip: bool,
    /// Whether an item of a top-level array may be a list.
    pub allows_list_rows: bool,
    buffer: Vec<u8>,
    /// The index of the first unconsumed byte of `buffer`.
    start: usize,
    /// The offset of `buffer` in the text.
    offset: u64,
    line: u64,
    state: State,
    /// A read error. It is reported after the preceding rows, so that its line number is correct.
    deferred_error: Option<io::Error>,
    children: Vec<Range<usize>>,
}

impl<'a> TextRows<'a> {
    const CHUNK_BYTES: usize = 1 << 20;

    pub fn new(reader: impl Read + Send + 'a, is_gzip: bool) -> Self {
        Self {
            reader: Box::new(reader),
            is_gzip,
            allows_list_rows: false,
            buffer: Vec::new(),
            start: 0,
            offset: 0,
            line: 1,
            state: State::Outside,
            deferred_error: None,
            children: Vec::new(),
        }
    }

    pub fn read_record(&mut self) -> Result<Option<Record<'_>>, (Location, ErrorKind)> {
        let length = self
            .find_next_row()
            .map_err(|kind| (Location::Line(self.line), kind))?;
        let Some(length) = length else {
            return Ok(None);
        };
        let (start, location) = (self.start, Location::Line(self.line));
        self.consume_bytes(length);
        let text = str::from_utf8(&self.buffer[start..self.start])
            .map_err(|_| (location, ErrorKind::Encoding))?;
        let record = match self.allows_list_rows && text.starts_with('[') {
            true => Record::from_list(text, Some(location)),
            false => Record::new(text, &self.children, Some(location))
                .map_err(|kind| (location, kind))?,
        };
        Ok(Some(Record {
            offset: (!self.is_gzip).then_some(self.offset + start as u64),
            is_in_array: self.state != State::Outside,
            ..record
        }))
    }

    /// Advances to the next row, and returns its length in bytes.
    fn find_next_row(&mut self) -> Result<Option<usize>, ErrorKind> {
        let fail_with = |message: &str| Err(ErrorKind::Syntax(message.to_owned()));
        loop {
            self.consume_bytes(json::skip_whitespace(&self.buffer, self.start) - self.start);
            if self.buffer.len() - self.start < BOM.len() && self.fill_buffer()? {
                continue;
            }
            let rest = &self.buffer[self.start..];
            // Files concatenated with `cat` have a byte order mark before each part.
            if rest.starts_with(BOM) {
                self.consume_bytes(BOM.len());
                continue;
            }
            self.state = match (self.state, rest.first()) {
                (State::Outside, None) => return Ok(None),
                (_, None) => return fail_with("the file ends before the array's ]"),
                (State::Outside, Some(b'[')) | (State::AfterItem, Some(b',')) => State::BeforeItem,
                (State::BeforeItem | State::AfterItem, Some(b']')) => State::Outside,
                (State::AfterItem, _) => return fail_with("expected a comma or ] before the row"),
                (State::Outside, _) => return self.scan_row().map(Some),
                (State::BeforeItem, _) => {
                    self.state = State::AfterItem;
                    return self.scan_row().map(Some);
                }
            };
            self.consume_bytes(1);
        }
    }

    /// Returns the length in bytes of the value at `start`, and reads more input until it is complete.
    fn scan_row(&mut self) -> Result<usize, ErrorKind> {
        loop {
            self.children.clear();
            let rest = &self.buffer[self.start..];
            let is_object = rest.starts_with(b"{");
            let scanned = json::scan_value(rest, 0, |child| {
                if is_object && self.children.len() <= MAX_LIST_ITEMS {
                    self.children.push(child);
                }
            });
            match scanned {
                Ok(length) => return Ok(length),
                Err(error) if error.offset == rest.len() && self.fill_buffer()? => {}
                Err(error) => return Err(self.describe_syntax_error(&error)),
            }
        }
    }

    fn describe_syntax_error(&self, error: &SyntaxError) -> ErrorKind {
        let rest = &self.buffer[self.start..];
        let before = &rest[..error.offset];
        let column = match memchr::memrchr(b'\n', before) {
            Some(newline) => error.offset - newline,
            None => error.offset + 1,
        };
        let location = match memchr::memchr_iter(b'\n', before).count() as u64 {
            _ if error.offset == rest.len() => "at the end of the file".to_owned(),
            0 => format!("at byte {column} of the row"),
            lines => format!("at line {}, column {column}", self.line + lines),
        };
        ErrorKind::Syntax(format!("expected {} {location}", error.expected))
    }

    fn consume_bytes(&mut self, length: usize) {
        let consumed = &self.buffer[self.start..self.start + length];
        self.line += memchr::memchr_iter(b'\n', consumed).count() as u64;
        self.start += length;
    }

    /// Reads more input, and returns whether there was any. The buffered length doubles each time, so
    /// that rescanning a long row takes linear time in total.
    fn fill_buffer(&mut self) -> Result<bool, ErrorKind> {
        self.buffer.drain(..self.start);
        self.offset += std::mem::take(&mut self.start) as u64;
        let buffered_bytes = self.buffer.len();
        if buffered_bytes as u64 >= MAX_ROW_SIZE.0 {
            return Err(ErrorKind::TooLarge {
                subject: "the row",
                limit: MAX_ROW_SIZE,
            });
        }
        if self.deferred_error.is_none() {
            let requested_bytes = (buffered_bytes.max(Self::CHUNK_BYTES) as u64)
                .min(MAX_ROW_SIZE.0 - buffered_bytes as u64);
            let mut limited_reader = (&mut self.reader).take(requested_bytes);
            self.deferred_error = limited_reader.read_to_end(&mut self.buffer).err();
        }
        if self.buffer.len() > buffered_bytes {
            return Ok(true);
        }
        match self.deferred_error.take() {
            Some(error) if self.is_gzip && error.raw_os_error().is_none() => {
                Err(ErrorKind::Gzip(error))
            }
            Some(error) => Err(error.into()),
            None => Ok(false),
        }
    }
}
