//! The calls with which a guest sends the host a message and reads its reply. Persistent
//! interpreters and host functions use them.

use bytes::Bytes;
use wasmtime_wasi::p1::types::Errno;

use super::call::Call;
use super::error::WasiResult;
use crate::sandbox::halt::Halt;

/// The device that captures the value and the images of a cell.
pub const DISPLAY_DEVICE: &str = "display";

/// Asks for the result of a host function.
const CALL_MESSAGE: u32 = 0;
/// Asks for the cell to run.
const CELL_MESSAGE: u32 = 1;
/// Is appended to [`DISPLAY_DEVICE`], and has an empty reply.
const DISPLAY_MESSAGE: u32 = 2;

/// The time that a guest is charged for a host function, however long that takes.
const HOST_FUNCTION_NANOS: u64 = 10_000;

impl Call<'_> {
    /// Handles a message of `kind`, and writes the length of its reply to `result_address`.
    pub fn send_message(
        &mut self,
        kind: u32,
        address: u32,
        length: u32,
        result_address: u32,
    ) -> WasiResult {
        let host = &mut *self.host;
        let message = &*(self.memory).get_charged_slice(address, length, &mut host.clock)?;
        host.reply = match kind {
            CALL_MESSAGE => {
                let handler = host.call_handler.as_ref().ok_or(Errno::Nosys)?;
                host.clock.charge_nanos(HOST_FUNCTION_NANOS)?;
                handler(message).map_err(Halt::from)?
            }
            CELL_MESSAGE => host.cell.clone().ok_or(Errno::Nosys)?,
            DISPLAY_MESSAGE => {
                let found = (host.captures.iter_mut()).find(|(name, _)| *name == DISPLAY_DEVICE);
                let (_, capture) = found.ok_or(Errno::Nosys)?;
                host.memory.charge(capture.get_growth(message.len()))?;
                capture.write(message)?;
                Bytes::new()
            }
            _ => return Err(Errno::Nosys.into()),
        };
        self.memory.write(result_address, host.reply.len() as u32)
    }

    /// Moves the reply to the latest message to the buffer at `address`.
    pub fn read_reply(&mut self, address: u32) -> WasiResult {
        let reply = std::mem::take(&mut self.host.reply);
        let clock = &mut self.host.clock;
        let buffer = (self.memory).get_charged_slice(address, reply.len() as u32, clock)?;
        buffer.copy_from_slice(&reply);
        Ok(())
    }
}
