//! Reads a shared file by offset.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    os::unix::fs::FileExt,
    sync::Arc,
};

/// A reader with its own offset. Clones of a `File` would share one.
pub struct PositionalReader {
    file: Arc<File>,
    offset: u64,
}

impl PositionalReader {
    pub fn new(file: Arc<File>, offset: u64) -> Self {
        Self { file, offset }
    }
}

impl Read for PositionalReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.file.read_at(buffer, self.offset)?;
        self.offset += byte_count as u64;
        Ok(byte_count)
    }
}

impl Seek for PositionalReader {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        let (base, delta) = match position {
            SeekFrom::Start(offset) => (offset, 0),
            SeekFrom::Current(delta) => (self.offset, delta),
            SeekFrom::End(delta) => (self.file.metadata()?.len(), delta),
        };
        self.offset = (base.checked_add_signed(delta)).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}
