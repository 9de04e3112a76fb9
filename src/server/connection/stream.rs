//! A client's socket, with the write deadline and the accounting that hyper and tungstenite omit.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::{Sleep, sleep},
};

use super::registry::Registration;

/// Fails a response that is not sent within the client timeout, even if the client keeps reading,
/// and reports the bytes that it reads to the connection's WebSocket meter.
pub struct ClientStream {
    socket: TcpStream,
    registration: Registration,
    client_timeout: Duration,
    /// Runs from the first write that blocks until the next flush.
    write_deadline: Option<Pin<Box<Sleep>>>,
}

impl ClientStream {
    /// Wraps `socket`, and holds `registration` until the stream is dropped.
    pub fn new(socket: TcpStream, registration: Registration, client_timeout: Duration) -> Self {
        Self {
            socket,
            registration,
            client_timeout,
            write_deadline: None,
        }
    }

    /// Returns `poll`, or a timeout error if it is still pending at the write deadline.
    fn enforce_write_deadline<T>(
        &mut self,
        context: &mut Context<'_>,
        poll: Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        if poll.is_ready() {
            return poll;
        }
        let start_deadline = || Box::pin(sleep(self.client_timeout));
        let deadline = self.write_deadline.get_or_insert_with(start_deadline);
        ready!(deadline.as_mut().poll(context));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for ClientStream {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let stream = self.get_mut();
        let Some(meter) = stream.registration.connection.message_meter.get().cloned() else {
            return Pin::new(&mut stream.socket).poll_read(context, buffer);
        };
        // tungstenite buffers a pong for each ping without limit, so reading waits for writing.
        if stream.write_deadline.is_some() {
            let writability = stream.socket.poll_write_ready(context);
            ready!(stream.enforce_write_deadline(context, writability))?;
        }
        let previous_length = buffer.filled().len();
        match Pin::new(&mut stream.socket).poll_read(context, buffer)? {
            Poll::Ready(()) => {
                Poll::Ready(meter.record_read(buffer.filled().len() - previous_length))
            }
            Poll::Pending => meter.poll_deadline(context).map(Err),
        }
    }
}

impl AsyncWrite for ClientStream {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let poll = Pin::new(&mut self.socket).poll_write_vectored(context, slices);
        self.enforce_write_deadline(context, poll)
    }

    /// With `false`, hyper would copy each response into a buffer that no reservation covers.
    fn is_write_vectored(&self) -> bool {
        true
    }

    /// hyper and tungstenite call this once they have written all that they buffer.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.write_deadline = None;
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
