//! A persistent interpreter that several threads and coroutines may use.

use std::{
    mem,
    sync::{Arc, Mutex},
};

use gradebox::internal::{
    Grader,
    interpreter::{self, Cell, FileError, InterpreterConfig, InterpreterError},
    model::{Limits, Packages},
};
use pyo3::{
    exceptions::{PyFileNotFoundError, PyIsADirectoryError, PyValueError},
    prelude::*,
    types::PyBytes,
};

use crate::{
    arguments::{Argument, name_argument},
    engine::get_grader,
    errors::{convert_fault, to_host_error},
    host_calls::{PythonFunctions, RunOutput, read_recording},
    options::Options,
    task::{Task, lock},
};

fn convert_error(error: InterpreterError) -> PyErr {
    let message = error.to_string();
    match error {
        InterpreterError::File(FileError::NotFound(_)) => PyFileNotFoundError::new_err(message),
        InterpreterError::File(FileError::IsDirectory(_)) => PyIsADirectoryError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

fn create_closed_error() -> PyErr {
    PyValueError::new_err("the interpreter is closed")
}

#[pyclass(frozen, module = "gradebox._native")]
pub struct Interpreter {
    /// The state after the latest finished cell. `None` once it is closed.
    state: Arc<Mutex<Option<interpreter::Interpreter>>>,
    /// Held by whatever is about to replace `state`. It is granted in FIFO order.
    write_lock: Arc<tokio::sync::Mutex<()>>,
    packages: Packages,
}

impl Interpreter {
    fn from_state(state: interpreter::Interpreter, packages: &Packages) -> Self {
        Self {
            state: Arc::new(Mutex::new(Some(state))),
            write_lock: Arc::default(),
            packages: packages.clone(),
        }
    }

    fn get_state(&self) -> PyResult<interpreter::Interpreter> {
        lock(&self.state).clone().ok_or_else(create_closed_error)
    }

    /// Applies `update`, unless it fails or a cell is running.
    fn update_state(
        &self,
        update: impl FnOnce(&mut interpreter::Interpreter) -> Result<(), InterpreterError>,
    ) -> PyResult<()> {
        // Waiting could block the event loop or the host function that the cell is waiting for.
        let _guard = (self.write_lock.try_lock())
            .map_err(|_| to_host_error("cannot change an interpreter while its cell is running"))?;
        let mut next = self.get_state()?;
        update(&mut next).map_err(convert_error)?;
        *lock(&self.state) = Some(next);
        Ok(())
    }

    fn get_grader(&self, py: Python<'_>) -> Grader {
        get_grader(py, &self.packages)
    }
}

#[pymethods]
impl Interpreter {
    #[new]
    fn new(language: &Bound<'_, PyAny>, options: &Options) -> PyResult<Self> {
        let config = InterpreterConfig {
            language: name_argument("language", language).read_language()?,
            limits: options.get_fixed_limits()?.apply_to(Limits::default()),
            seed: options.grading.seed,
            files: Vec::new(),
        };
        let grader = get_grader(language.py(), &options.packages);
        let state = interpreter::Interpreter::new(&grader, config).map_err(convert_error)?;
        Ok(Self::from_state(state, &options.packages))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, saved: &[u8], options: &Options) -> PyResult<Self> {
        let grader = get_grader(py, &options.packages);
        let state = py.detach(|| interpreter::Interpreter::from_bytes(&grader, saved));
        Ok(Self::from_state(
            state.map_err(convert_error)?,
            &options.packages,
        ))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let state = self.get_state()?;
        py.detach(|| state.to_bytes()).map_err(convert_error)
    }

    /// Starts a cell, which waits for the earlier ones. Of `options`, only the time limit applies.
    fn run(
        &self,
        source: &Bound<'_, PyAny>,
        function_names: Vec<String>,
        calls: &Bound<'_, PyAny>,
        options: Option<&Options>,
    ) -> PyResult<Task> {
        let limits = options.map(Options::get_fixed_limits).transpose()?;
        let cell = Cell {
            time_limit: limits.and_then(|limits| limits.time_limit),
            recording: read_recording(calls)?,
            ..name_argument("source", source).read_string()?.into()
        };
        let python_functions = PythonFunctions::new(&function_names)?;
        let (grader, functions) = (
            self.get_grader(source.py()),
            python_functions.functions.clone(),
        );
        let (state, write_lock) = (self.state.clone(), self.write_lock.clone());
        Ok(python_functions.start_task(async move {
            let _guard = write_lock.lock().await;
            let current = lock(&state).clone().ok_or_else(create_closed_error)?;
            let mut next = current.with_grader(&grader).with_functions(functions);
            let mut result = next.run(cell).await.map_err(convert_fault)?;
            if let Some(current) = &mut *lock(&state) {
                *current = next;
            }
            let images = mem::take(&mut result.images);
            RunOutput::new(result, |result| &mut result.run, images)
        }))
    }

    fn fork(&self) -> PyResult<Self> {
        Ok(Self::from_state(self.get_state()?, &self.packages))
    }

    fn read_file<'py>(&self, path: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyBytes>> {
        let contents = self
            .get_state()?
            .read_file(&name_argument("path", path).read_text()?);
        Ok(PyBytes::new(path.py(), &contents.map_err(convert_error)?))
    }

    fn read_files<'py>(
        &self,
        pattern: &Bound<'py, PyAny>,
    ) -> PyResult<Vec<(String, Bound<'py, PyBytes>)>> {
        let files = self
            .get_state()?
            .read_files(&name_argument("pattern", pattern).read_text()?);
        let files = files.map_err(convert_error)?.into_iter();
        Ok(files
            .map(|(path, it)| (path, PyBytes::new(pattern.py(), &it)))
            .collect())
    }

    fn list_files(&self, pattern: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
        let files = self
            .get_state()?
            .list_files(&name_argument("pattern", pattern).read_text()?);
        Ok(files
            .map_err(convert_error)?
            .into_iter()
            .map(|file| file.path)
            .collect())
    }

    /// Writes all of `files`, or none.
    fn write_files(&self, files: &Bound<'_, PyAny>) -> PyResult<()> {
        let files = name_argument("files", files).read_mapping(Argument::read_bytes)?;
        self.update_state(|state| {
            (files.into_iter()).try_for_each(|(path, contents)| state.write_file(&path, contents))
        })
    }

    fn restart(&self) -> PyResult<()> {
        self.update_state(|state| {
            state.restart();
            Ok(())
        })
    }

    fn close(&self) {
        lock(&self.state).take();
    }
}
