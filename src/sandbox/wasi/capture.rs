//! Captures a guest's output, up to a limit.

use std::collections::VecDeque;

use crate::model::{ByteSize, text};
use crate::sandbox::halt::Halt;

/// The bytes written to one stream.
#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    limit_bytes: usize,
    /// The last bytes written. `None` if exceeding the limit stops the guest.
    tail: Option<VecDeque<u8>>,
    written_bytes: u64,
}

impl Capture {
    /// Keeps everything, and stops a guest that writes more than `limit`.
    pub fn with_limit(limit: ByteSize) -> Self {
        let limit_bytes = usize::try_from(limit.0).unwrap_or(usize::MAX);
        Self {
            limit_bytes,
            ..Self::default()
        }
    }

    /// Keeps the first and the last `part_size` bytes, however many are written.
    pub fn with_head_and_tail(part_size: ByteSize) -> Self {
        Self {
            tail: Some(VecDeque::new()),
            ..Self::with_limit(part_size)
        }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<(), Halt> {
        self.written_bytes += bytes.len() as u64;
        let (head_bytes, rest) =
            bytes.split_at(bytes.len().min(self.limit_bytes - self.head.len()));
        self.head.extend_from_slice(head_bytes);
        if !rest.is_empty() {
            let tail = self.tail.as_mut().ok_or(Halt::OutputLimit)?;
            tail.extend(&rest[rest.len().saturating_sub(self.limit_bytes)..]);
            tail.drain(..tail.len().saturating_sub(self.limit_bytes));
        }
        Ok(())
    }

    /// Returns by how many bytes a write of `length` bytes grows the captured output.
    pub(super) fn get_growth(&self, length: usize) -> u64 {
        let max_captured_bytes = self.limit_bytes as u64 * (1 + u64::from(self.tail.is_some()));
        max_captured_bytes
            .saturating_sub(self.written_bytes)
            .min(length as u64)
    }

    /// Returns the number of bytes written, including those that were dropped.
    pub(super) fn get_written_bytes(&self) -> u64 {
        self.written_bytes
    }

    /// Returns the captured bytes, with a line that marks any omitted ones.
    pub(super) fn into_bytes(self) -> Vec<u8> {
        let Self {
            mut head,
            tail,
            written_bytes,
            ..
        } = self;
        if let Some(tail) = tail {
            if let omitted_bytes @ 1.. = written_bytes - (head.len() + tail.len()) as u64 {
                head.extend(text::format_omission(omitted_bytes).bytes());
            }
            head.extend(tail);
        }
        head
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_of_exactly_the_limit_is_allowed() {
        let mut capture = Capture::with_limit(ByteSize(4));
        assert!(capture.write(b"abcd").is_ok());
        assert!(capture.write(b"e").is_err());
        assert_eq!(capture.into_bytes(), b"abcd");
    }

    #[test]
    fn head_and_tail_are_kept_for_any_write_size() {
        for size in 1..=10 {
            let mut capture = Capture::with_head_and_tail(ByteSize(3));
            b"0123456789"
                .chunks(size)
                .for_each(|chunk| capture.write(chunk).unwrap());
            assert_eq!(
                capture.into_bytes(),
                "012\n… (4 bytes left out)\n789".as_bytes()
            );
        }
    }
}
