//! The errors of a WASI call.

use wasmtime_wasi::p1::types::Errno;
use wiggle::GuestError;

use crate::sandbox::halt::Halt;

/// The failure of a WASI call.
#[derive(Debug)]
pub enum WasiError {
    /// The call returns this error number to the guest.
    Errno(Errno),
    /// The guest is stopped.
    Halt(Halt),
}

pub type WasiResult<T = ()> = Result<T, WasiError>;

impl From<Errno> for WasiError {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<Halt> for WasiError {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<GuestError> for WasiError {
    fn from(error: GuestError) -> Self {
        match error {
            GuestError::InvalidFlagValue(_) | GuestError::InvalidEnumValue(_) => {
                Errno::Inval.into()
            }
            GuestError::InvalidUtf8(_) => Errno::Ilseq.into(),
            GuestError::TryFromIntError(_) => Errno::Overflow.into(),
            // The specification requires an invalid pointer to trap.
            _ => Halt::InvalidPointer.into(),
        }
    }
}
