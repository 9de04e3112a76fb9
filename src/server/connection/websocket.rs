//! A WebSocket whose messages are limited in size, memory and time.

use std::sync::Arc;

use axum::{
    extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code},
    http::StatusCode,
    response::Response,
};
use bytes::Bytes;

use super::{ActiveConnection, MessageMeter};
use crate::server::{ApiError, RequestContext, extract::MAX_BODY_SIZE};

const READ_BUFFER_BYTES: usize = 8 << 10;
/// The header size of a client's control frame: opcode, length and mask.
const CONTROL_HEADER_BYTES: usize = 6;
/// The maximum length of the reason in a close frame.
const MAX_REASON_BYTES: usize = 123;

/// A WebSocket that reports each complete message to its [`MessageMeter`].
pub struct MeteredWebSocket {
    socket: WebSocket,
    pub meter: Arc<MessageMeter>,
    _connection: Arc<ActiveConnection>,
}

impl MeteredWebSocket {
    /// Accepts `upgrade` on `connection`, and passes the socket to `serve`.
    pub fn accept<F: Future<Output = ()> + Send + 'static>(
        upgrade: WebSocketUpgrade,
        context: &RequestContext,
        connection: Arc<ActiveConnection>,
        serve: impl FnOnce(Self) -> F + Send + 'static,
    ) -> Result<Response, ApiError> {
        let memory = context.account.memory.reserve(READ_BUFFER_BYTES as u64)?;
        let meter = MessageMeter::new(memory, context.app.config.limits.client_timeout);
        Ok(upgrade
            .max_message_size(MAX_BODY_SIZE.0 as usize)
            .max_frame_size(MAX_BODY_SIZE.0 as usize)
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(0)
            .on_upgrade(|socket| {
                let meter = connection
                    .state
                    .message_meter
                    .get_or_init(|| Arc::new(meter));
                serve(Self {
                    socket,
                    meter: meter.clone(),
                    _connection: connection,
                })
            }))
    }

    /// Returns the next data message, or `None` once the connection has closed. Also answers pings.
    pub async fn receive_message(&mut self) -> Option<Bytes> {
        loop {
            let message = self.socket.recv().await?.ok()?;
            match message {
                Message::Ping(payload) | Message::Pong(payload) => {
                    self.meter
                        .mark_finished(CONTROL_HEADER_BYTES + payload.len());
                }
                Message::Close(_) => {}
                message => {
                    // At most one read buffer of the next message is left uncounted.
                    self.meter.mark_finished(usize::MAX);
                    return Some(message.into_data());
                }
            }
        }
    }

    /// Sends the text `json`, and returns whether it was sent.
    pub async fn send_message(&mut self, json: Bytes) -> bool {
        match json.try_into() {
            Ok(text) => self.socket.send(Message::Text(text)).await.is_ok(),
            Err(_) => false,
        }
    }

    /// Closes the connection with `code`, or with the limit that an incoming message exceeded.
    pub async fn close(mut self, code: u16) {
        let error = self.meter.take_error();
        let (code, reason) = match &error {
            None => (code, ""),
            Some(error) if error.status == StatusCode::REQUEST_TIMEOUT => {
                (close_code::POLICY, error.detail.as_str())
            }
            Some(_) => (
                close_code::AGAIN,
                "The message does not fit in this token's share of --request-memory",
            ),
        };
        let reason = reason[..reason.floor_char_boundary(MAX_REASON_BYTES)].into();
        let _ = self
            .socket
            .send(Message::Close(Some(CloseFrame { code, reason })))
            .await;
    }
}
