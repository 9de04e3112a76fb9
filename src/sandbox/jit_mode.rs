//! The switch that selects when interpreters compile their hot code.

use super::environment::read_variable;
use crate::model::Fault;

/// The value of `GRADEBOX_JIT`. A guest receives its discriminant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum JitMode {
    /// Nothing is compiled.
    Off,
    /// Code is compiled once it has run for longer than its compilation takes.
    #[default]
    On,
    /// Code is compiled as early as possible, to test the compiler.
    Eager,
    /// As `On`, but the guest prints how often it met each price instead of being charged. This is
    /// for calibration.
    Count,
}

impl JitMode {
    /// Reads `GRADEBOX_JIT`.
    ///
    /// # Errors
    ///
    /// [`Fault::Invalid`] if its value is not `on`, `off`, `eager` or `count`.
    pub fn from_environment() -> Result<Self, Fault> {
        let parse = |value: &str| match value {
            "off" => Ok(Self::Off),
            "on" => Ok(Self::On),
            "eager" => Ok(Self::Eager),
            "count" => Ok(Self::Count),
            _ => Err(format!("expected on, off, eager or count, found {value:?}")),
        };
        Ok(read_variable("GRADEBOX_JIT", parse)?.unwrap_or_default())
    }
}
