//! The error with which the host stops a running guest.

use std::time::Instant;

use crate::model::Fault;

/// The reason that the host stopped a guest.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Halt {
    #[error("exited with status {0}")]
    Exit(i32),
    #[error("exceeded the time limit")]
    OutOfFuel,
    #[error("exceeded the wall-clock limit")]
    Deadline,
    #[error("used far more CPU time than its fuel accounts for")]
    CpuBackstop,
    #[error("exceeded the memory limit")]
    TouchedMemory,
    #[error("exceeded, with its stack, the memory limit")]
    StackMemory,
    #[error("deadlocked: both programs are blocked reading stdin; flush stdout after each write")]
    Deadlock,
    #[error("exceeded the output limit")]
    OutputLimit,
    #[error("passed an invalid pointer to the host")]
    InvalidPointer,
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl Halt {
    /// Returns [`Halt::Deadline`] once `wall_deadline` has passed.
    pub fn check_deadline(wall_deadline: Option<Instant>) -> Result<(), Self> {
        match wall_deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            true => Err(Self::Deadline),
            false => Ok(()),
        }
    }
}
