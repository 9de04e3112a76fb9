//! The channels between a guest and the host.

use bytes::Bytes;

use super::capture::Capture;
use super::pipe::{PipeReader, PipeWriter};
use crate::model::Fault;

/// The source or destination of a standard stream or a device.
pub enum Stream {
    /// A read-only, seekable file.
    Input(Bytes),
    /// Output that the host captures.
    Capture(Capture),
    /// The read end of a pipe from another guest.
    Reader(PipeReader),
    /// The write end of a pipe to another guest.
    Writer(PipeWriter),
}

/// Receives each record that a guest passes to the host function `gradebox.report`.
pub type ReportListener = Box<dyn Fn(&[u8]) + Send + Sync>;

/// Returns the reply to a guest's request to call a host function. A fault stops the guest.
pub type CallHandler = Box<dyn Fn(&[u8]) -> Result<Bytes, Fault> + Send + Sync>;
