//! A one-way stream of bytes from one guest to another on the same thread.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use wasmtime_wasi::p1::types::Errno;

use super::error::WasiResult;
use crate::model::ByteSize;
use crate::sandbox::halt::Halt;
use crate::sync::lock;

#[derive(Default)]
struct Buffer {
    bytes: VecDeque<u8>,
    is_closed: bool,
    reader_waker: Option<Waker>,
    /// Whether a [`PipeMonitor`] withholds end of file from the reader.
    is_held_open: bool,
    was_read: bool,
    /// The first bytes that were written, up to `max_head_bytes`.
    head: Vec<u8>,
    max_head_bytes: usize,
}

/// The read end of a pipe. A read blocks while the pipe is empty and open.
pub struct PipeReader(Arc<Mutex<Buffer>>);

/// The write end of a pipe. A write never blocks.
pub struct PipeWriter {
    buffer: Arc<Mutex<Buffer>>,
    limit: ByteSize,
    ignores_broken_pipe: bool,
}

/// The host's handle to a pipe, which stays open for its reader until [`PipeMonitor::release`].
pub struct PipeMonitor(Arc<Mutex<Buffer>>);

/// Creates a pipe whose writer exceeds its output limit when more than `limit` bytes are unread.
/// Each end closes when its guest terminates.
pub fn create_pipe(limit: ByteSize) -> (PipeReader, PipeWriter) {
    let buffer = Arc::new(Mutex::default());
    let writer = PipeWriter {
        buffer: Arc::clone(&buffer),
        limit,
        ignores_broken_pipe: false,
    };
    (PipeReader(buffer), writer)
}

impl PipeReader {
    /// Returns a closed pipe that holds `contents`. Unlike a file, it can be read only once.
    pub fn from_bytes(contents: &[u8]) -> Self {
        Self(Arc::new(Mutex::new(Buffer {
            bytes: contents.to_vec().into(),
            is_closed: true,
            ..Buffer::default()
        })))
    }

    /// Returns `Ready` once a read would return bytes or end of file.
    pub(super) fn poll_ready(&self, context: &Context<'_>) -> Poll<()> {
        let mut buffer = lock(&self.0);
        buffer.was_read = true;
        if buffer.is_closed && !buffer.is_held_open || !buffer.bytes.is_empty() {
            return Poll::Ready(());
        }
        buffer.reader_waker = Some(context.waker().clone());
        Poll::Pending
    }

    pub(super) fn read(&self, destination: &mut [u8]) -> usize {
        let bytes = &mut lock(&self.0).bytes;
        // One read returns one contiguous part of the ring buffer, whose layout must not be
        // observable.
        let first_length = bytes.read(destination).unwrap_or(0);
        first_length + bytes.read(&mut destination[first_length..]).unwrap_or(0)
    }
}

impl PipeWriter {
    /// Makes writes succeed, and discards their bytes, after the reader has terminated.
    pub fn ignore_broken_pipe(mut self) -> Self {
        self.ignores_broken_pipe = true;
        self
    }

    /// Returns how many bytes would be unread after a write of `length` bytes.
    pub(super) fn get_backlog_after(&self, length: usize) -> u64 {
        ((lock(&self.buffer).bytes.len() + length) as u64).min(self.limit.0)
    }

    /// Holds the pipe open, and keeps a copy of the first `max_head_bytes` that are written to it.
    pub fn hold_open(&self, max_head_bytes: usize) -> PipeMonitor {
        let mut buffer = lock(&self.buffer);
        (buffer.is_held_open, buffer.max_head_bytes) = (true, max_head_bytes);
        PipeMonitor(self.buffer.clone())
    }

    pub(super) fn write(&self, bytes: &[u8]) -> WasiResult {
        let mut buffer = lock(&self.buffer);
        if buffer.is_closed {
            return self
                .ignores_broken_pipe
                .then_some(())
                .ok_or(Errno::Pipe.into());
        }
        let remaining_bytes = buffer.max_head_bytes - buffer.head.len();
        buffer
            .head
            .extend(&bytes[..bytes.len().min(remaining_bytes)]);
        if (buffer.bytes.len() + bytes.len()) as u64 > self.limit.0 {
            return Err(Halt::OutputLimit.into());
        }
        buffer.bytes.extend(bytes);
        buffer.wake_reader();
        Ok(())
    }
}

impl PipeMonitor {
    /// Lets the reader see end of file once the writer has closed.
    pub fn release(&self) {
        let mut buffer = lock(&self.0);
        buffer.is_held_open = false;
        buffer.wake_reader();
    }

    /// Whether the reader has ever attempted a read.
    pub fn was_read(&self) -> bool {
        lock(&self.0).was_read
    }

    /// Whether the reader blocked and has not been woken since.
    pub fn is_reader_blocked(&self) -> bool {
        lock(&self.0).reader_waker.is_some()
    }

    /// Returns the first bytes that were written.
    pub fn get_head(&self) -> Vec<u8> {
        lock(&self.0).head.clone()
    }
}

impl Buffer {
    fn wake_reader(&mut self) {
        if let Some(reader) = self.reader_waker.take() {
            reader.wake();
        }
    }
}

impl Drop for PipeReader {
    fn drop(&mut self) {
        lock(&self.0).is_closed = true;
    }
}

impl Drop for PipeWriter {
    fn drop(&mut self) {
        let mut buffer = lock(&self.buffer);
        buffer.is_closed = true;
        buffer.wake_reader();
    }
}
