//! A user's directory of pure-Python packages, read once.

use std::path::{self, PathBuf};

use gradebox::internal::model;
use pyo3::{prelude::*, types::PyTuple};

use crate::{
    arguments::{Argument, name_argument},
    dataset::open_dir,
    errors::{convert_io_error, to_value_error},
};

/// A copy of a directory of packages, in the layout of `pip install --target`.
///
/// It pickles as the path, which must hold the same files when it is unpickled.
#[pyclass(frozen, module = "gradebox._native")]
pub struct Packages {
    files: model::Packages,
    path: PathBuf,
}

#[pymethods]
impl Packages {
    #[new]
    fn new(packages: &Bound<'_, PyAny>) -> PyResult<Self> {
        let path = name_argument("packages", packages).read_path()?;
        let path = path::absolute(&path).map_err(|error| convert_io_error(&error, &path))?;
        let dir = open_dir(&path)?;
        let files = packages.py().detach(|| model::Packages::read(&dir));
        let files = files.map_err(|reason| to_value_error("packages", reason))?;
        Ok(Self { files, path })
    }

    /// A hash of the files, unless there are none.
    #[getter]
    fn id(&self) -> Option<&str> {
        self.files.id()
    }

    fn __repr__(&self) -> String {
        format!("Packages({:?})", self.path)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let reopen = py
            .import("gradebox.datasets")?
            .getattr("_reopen_packages")?;
        (reopen, (&self.path, self.id())).into_pyobject(py)
    }
}

/// Returns the files of a [`Packages`], or reads those at a path.
pub fn read_packages(argument: &Argument<'_>) -> PyResult<model::Packages> {
    match argument.value.cast::<Packages>() {
        Ok(packages) => Ok(packages.get().files.clone()),
        Err(_) => Ok(Packages::new(&argument.value)?.files),
    }
}
