//! Converts errors to exceptions: `ValueError` for invalid input, `GradeboxError` for a fault.

use std::{fmt::Display, io, path::Path};

use gradebox::internal::{dataset, episode::EpisodeError, model::Fault};
use pyo3::{
    exceptions::{PyOSError, PyValueError},
    import_exception,
    prelude::*,
};

import_exception!(gradebox.errors, GradeboxError);

pub fn to_host_error(cause: impl Display) -> PyErr {
    GradeboxError::new_err(cause.to_string())
}

/// Returns the `ValueError` for an invalid value of the argument `name`.
pub fn to_value_error(name: &str, reason: impl Display) -> PyErr {
    PyValueError::new_err(format!("{name}: {reason}"))
}

pub fn convert_fault(fault: Fault) -> PyErr {
    match fault {
        Fault::Invalid(reason) => PyValueError::new_err(reason),
        _ => to_host_error(fault),
    }
}

pub fn convert_episode_error(error: EpisodeError) -> PyErr {
    match error {
        EpisodeError::Rejected(reason) => PyValueError::new_err(reason),
        EpisodeError::Fault(fault) => to_host_error(fault),
        other => to_host_error(other),
    }
}

pub fn convert_dataset_error(error: dataset::Error) -> PyErr {
    match error.is_host_error() {
        true => to_host_error(error),
        false => PyValueError::new_err(error.to_string()),
    }
}

/// Returns the subclass of `OSError` that Python's own calls would raise for `path`.
pub fn convert_io_error(error: &io::Error, path: &Path) -> PyErr {
    let message = error.to_string();
    let cause = message.split(" (os error").next().unwrap_or_default();
    let path = path.as_os_str().to_owned();
    PyOSError::new_err((error.raw_os_error(), cause.to_owned(), path))
}
