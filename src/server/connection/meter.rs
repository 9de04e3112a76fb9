//! Charges a WebSocket's buffers to an account, and enforces the deadline of each message.

use std::{
    io,
    pin::Pin,
    sync::Mutex,
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::time::{Instant, Sleep, sleep_until};

use crate::{
    server::{ApiError, budget::Reservation},
    sync::lock,
};

/// Accounts for the bytes that tungstenite has read and not yet returned as a message.
pub struct MessageMeter {
    /// Covers tungstenite's buffers. They never shrink, so it lasts as long as the connection.
    memory: Reservation,
    client_timeout: Duration,
    state: Mutex<MeterState>,
}

#[derive(Default)]
struct MeterState {
    unfinished_bytes: usize,
    peak_read_bytes: usize,
    peak_write_bytes: usize,
    /// When the first of `unfinished_bytes` was read.
    start_time: Option<Instant>,
    /// Created only when a read blocks inside a message.
    timer: Option<Pin<Box<Sleep>>>,
    error: Option<ApiError>,
}

impl MeterState {
    fn abort_with(&mut self, error: ApiError) -> io::Error {
        self.error = Some(error);
        io::ErrorKind::ConnectionAborted.into()
    }
}

impl MessageMeter {
    /// Creates a meter that grows `memory` with the buffers, and gives each message
    /// `client_timeout`.
    pub fn new(memory: Reservation, client_timeout: Duration) -> Self {
        Self {
            memory,
            client_timeout,
            state: Mutex::default(),
        }
    }

    /// Records that `byte_count` of the bytes read so far have been returned as a message.
    pub fn mark_finished(&self, byte_count: usize) {
        let mut state = lock(&self.state);
        state.unfinished_bytes = state.unfinished_bytes.saturating_sub(byte_count);
        if state.unfinished_bytes == 0 {
            (state.start_time, state.timer) = (None, None);
        }
    }

    /// Takes the error with which the meter aborted the connection, if it did.
    pub fn take_error(&self) -> Option<ApiError> {
        lock(&self.state).error.take()
    }

    /// Charges `byte_count` bytes from the socket to the incoming message.
    ///
    /// # Errors
    ///
    /// If the message is past its deadline or exceeds the account's share of memory.
    pub fn record_read(&self, byte_count: usize) -> io::Result<()> {
        let mut state = lock(&self.state);
        state.unfinished_bytes += byte_count;
        let start_time = *state.start_time.get_or_insert_with(Instant::now);
        if start_time.elapsed() > self.client_timeout {
            return Err(state.abort_with(self.create_timeout_error()));
        }
        let growth = state.unfinished_bytes.saturating_sub(state.peak_read_bytes);
        if growth > 0 {
            // A fragmented message is in the read buffer and in the buffer that joins its frames.
            self.memory
                .grow(2 * growth as u64)
                .map_err(|error| state.abort_with(error))?;
            state.peak_read_bytes += growth;
        }
        Ok(())
    }

    /// Returns an error once the incoming message is past its deadline.
    pub fn poll_deadline(&self, context: &mut Context<'_>) -> Poll<io::Error> {
        let mut state = lock(&self.state);
        let Some(start_time) = state.start_time else {
            return Poll::Pending;
        };
        let start_timer = || Box::pin(sleep_until(start_time + self.client_timeout));
        ready!(
            state
                .timer
                .get_or_insert_with(start_timer)
                .as_mut()
                .poll(context)
        );
        Poll::Ready(state.abort_with(self.create_timeout_error()))
    }

    fn create_timeout_error(&self) -> ApiError {
        ApiError::client_timeout("The message", self.client_timeout)
    }

    /// Reserves the write buffer for a response of `byte_count` bytes. With `is_prepaid`, the
    /// request has reserved that memory and is about to release it, so this cannot fail.
    pub fn reserve_write_buffer(
        &self,
        byte_count: usize,
        is_prepaid: bool,
    ) -> Result<(), ApiError> {
        let mut state = lock(&self.state);
        let growth = byte_count.saturating_sub(state.peak_write_bytes);
        match growth as u64 {
            0 => {}
            growth if is_prepaid => self.memory.set_amount(self.memory.get_amount() + growth),
            growth => self.memory.grow(growth)?,
        }
        state.peak_write_bytes += growth;
        Ok(())
    }
}
