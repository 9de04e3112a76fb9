//! The configurable limits on compiling an untrusted module.

use std::time::Duration;

use crate::model::{ByteSize, Fault, parse_duration, parse_size};
use crate::sandbox::environment;

pub(super) const MEMORY_VARIABLE: &str = "GRADEBOX_COMPILE_MEMORY_LIMIT";
pub(super) const TIME_VARIABLE: &str = "GRADEBOX_COMPILE_TIME_LIMIT";
const DEFAULT_MEMORY_LIMIT: ByteSize = ByteSize::gib(1);
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30);

/// The memory and CPU time that compiling one untrusted module may use.
pub struct CompileLimits {
    pub(super) memory: ByteSize,
    pub(super) cpu_time: Duration,
}

impl CompileLimits {
    /// Reads the limits from their environment variables.
    pub fn from_environment() -> Result<Self, Fault> {
        let memory = environment::read_variable(MEMORY_VARIABLE, parse_size)?;
        let cpu_time = environment::read_variable(TIME_VARIABLE, parse_duration)?;
        Ok(Self {
            memory: memory.unwrap_or(DEFAULT_MEMORY_LIMIT),
            cpu_time: cpu_time.unwrap_or(DEFAULT_TIME_LIMIT),
        })
    }
}
