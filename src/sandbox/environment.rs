//! Reads settings from environment variables, which apply to every interface.

use std::fmt::Display;

use crate::model::Fault;

/// Parses the environment variable `name`. Returns `None` if it is unset or empty.
///
/// # Errors
///
/// [`Fault::Invalid`], naming the variable, if `parse` rejects its value.
pub fn read_variable<T, E: Display>(
    name: &str,
    parse: impl FnOnce(&str) -> Result<T, E>,
) -> Result<Option<T>, Fault> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    let parsed = value.map(|value| parse(&value.to_string_lossy()));
    (parsed.transpose()).map_err(|error| Fault::Invalid(format!("{name}: {error}")))
}
