//! The messages between a worker and its compiler process. Each is a frame: a length, then bytes.
//!
//! 1. The child sends [`get_greeting`].
//! 2. The parent sends a [`Request`] and the module's source.
//! 3. The child sends a [`Reply`] and the machine code, which is empty unless it compiled.
//!
//! Steps 2 and 3 repeat until either side closes the socket.

use std::io::{self, BufWriter, Read, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The environment variable that makes a process serve requests on its stdin, a socket.
pub const CHILD_VARIABLE: &str = "GRADEBOX_COMPILER_PROCESS";

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// The source's name in diagnostics.
    pub file_name: String,
    pub setup: ProcessSetup,
    /// The CPU time that this module may take.
    pub cpu_time: Duration,
}

/// The settings that a process takes from its first request, and keeps for later ones.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ProcessSetup {
    /// Whether the engine that will run the module uses the pooling allocator.
    pub is_pooled: bool,
    pub thread_count: usize,
    pub memory_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Compiled {
        has_start: bool,
    },
    /// The module is invalid. The string is the diagnostic.
    Rejected(String),
    OutOfMemory,
    OutOfTime,
}

impl Reply {
    /// Whether the module exceeded a limit, after which the process compiles no other.
    pub fn exceeded_limit(&self) -> bool {
        matches!(self, Self::OutOfMemory | Self::OutOfTime)
    }
}

/// Returns bytes that differ between libraries whose machine code would count fuel differently.
pub fn get_greeting() -> [u8; blake3::OUT_LEN] {
    let identity = [
        env!("CARGO_PKG_VERSION"),
        &crate::sandbox::fuel_costs::format_fingerprint(),
    ];
    blake3::hash(identity.concat().as_bytes()).into()
}

/// Writes `header` as JSON, and then `body`.
pub fn write_message(
    stream: &mut impl Write,
    header: &impl Serialize,
    body: &[u8],
) -> io::Result<()> {
    let mut stream = BufWriter::new(stream);
    for frame in [&serde_json::to_vec(header)?, body] {
        stream.write_all(&(frame.len() as u64).to_le_bytes())?;
        stream.write_all(frame)?;
    }
    stream.flush()
}

/// Reads a message that [`write_message`] wrote, and returns its header and body.
pub fn read_message<T: DeserializeOwned>(stream: &mut impl Read) -> io::Result<(T, Vec<u8>)> {
    let mut read_frame = || -> io::Result<Vec<u8>> {
        let mut length = [0; size_of::<u64>()];
        stream.read_exact(&mut length)?;
        let (length, mut frame) = (u64::from_le_bytes(length) as usize, Vec::new());
        frame.try_reserve_exact(length)?;
        frame.resize(length, 0);
        stream.read_exact(&mut frame)?;
        Ok(frame)
    };
    Ok((serde_json::from_slice(&read_frame()?)?, read_frame()?))
}
