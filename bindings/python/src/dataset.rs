//! Problems and samples, from text and from files. A user's path is opened as a capability here.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use cap_std::{ambient_authority, fs::Dir};
use gradebox::internal::{
    dataset::{self, Samples, Selection},
    model,
};
use pyo3::{prelude::*, types::PyTuple};
use serde_json::value::RawValue;

use crate::{
    arguments::{Argument, name_argument},
    errors::{convert_dataset_error, convert_io_error, to_host_error},
    task::Task,
};

/// Shorter text is parsed in less time than reacquiring the GIL can take.
const MAX_BYTES_PARSED_WITH_GIL: usize = 1 << 20;

pub fn open_dir(path: &Path) -> PyResult<Dir> {
    Dir::open_ambient_dir(path, ambient_authority()).map_err(|error| convert_io_error(&error, path))
}

fn open_parent_directory(path: &Path) -> PyResult<(Dir, PathBuf)> {
    let actual = path.canonicalize();
    let located = actual.and_then(|real| dataset::locate_dataset(&real, ambient_authority()));
    located.map_err(|error| convert_io_error(&error, path))
}

fn format_warnings(warnings: &[dataset::Error]) -> Vec<String> {
    warnings.iter().map(ToString::to_string).collect()
}

/// A problem that has been read and checked.
#[pyclass(frozen, module = "gradebox._native")]
pub struct Problem {
    pub problem: Arc<model::Problem>,
    /// The result of `__reduce__`: a callable and its arguments.
    pickle_value: (Py<PyAny>, Py<PyTuple>),
}

#[pymethods]
impl Problem {
    /// Reads a row's JSON. `name` identifies it in error messages.
    #[new]
    fn new(text: &Bound<'_, PyAny>, name: &str) -> PyResult<Self> {
        let py = text.py();
        let argument = name_argument(name, text);
        let json = argument.read_text()?;
        let parse = || dataset::parse_problem(&json);
        let problem = if json.len() < MAX_BYTES_PARSED_WITH_GIL {
            parse()
        } else {
            py.detach(parse)
        };
        let problem = problem.map_err(|mut error| {
            error.file = Some(name.to_owned());
            error.location = None;
            convert_dataset_error(error)
        })?;
        let class = py.get_type::<Self>().into_any().unbind();
        Ok(Self {
            problem: Arc::new(problem),
            pickle_value: (class, (text, name).into_pyobject(py)?.unbind()),
        })
    }

    #[getter]
    fn is_repository(&self) -> bool {
        self.problem.is_repository()
    }

    #[getter]
    fn task_id(&self) -> &str {
        &self.problem.task_id
    }

    #[getter]
    fn prompt(&self) -> &str {
        &self.problem.prompt
    }

    #[getter]
    fn difficulty(&self) -> Option<&str> {
        self.problem.difficulty.as_deref()
    }

    #[getter]
    fn entry_point(&self) -> Option<&str> {
        self.problem.entry_point.as_deref()
    }

    #[getter]
    fn test_language(&self) -> &'static str {
        self.problem.test_language.name()
    }

    #[getter]
    fn test_count(&self) -> usize {
        self.problem.tests.len()
    }

    fn __repr__(&self) -> String {
        format!(
            "Problem(task_id={:?}, test_count={})",
            self.task_id(),
            self.test_count()
        )
    }

    fn __reduce__(&self) -> (&Py<PyAny>, &Py<PyTuple>) {
        (&self.pickle_value.0, &self.pickle_value.1)
    }
}

/// The problems of a file or a directory.
#[pyclass(frozen, module = "gradebox._native")]
pub struct ProblemSet(pub Arc<dataset::ProblemSet>);

#[pyfunction]
pub fn open_problems(
    path: PathBuf,
    since: &Bound<'_, PyAny>,
    until: &Bound<'_, PyAny>,
    predict: &Bound<'_, PyAny>,
) -> PyResult<Task> {
    let selection = Selection {
        since: name_argument("since", since).read_optional(Argument::parse_text)?,
        until: name_argument("until", until).read_optional(Argument::parse_text)?,
        predict: name_argument("predict", predict).read_optional(Argument::parse_text)?,
    };
    Task::spawn(move |_| {
        let (dir, name) = open_parent_directory(&path)?;
        let set = dataset::ProblemSet::open_selected(&dir, name, &selection);
        Ok(ProblemSet(Arc::new(set.map_err(convert_dataset_error)?)))
    })
}

/// Reads rows that are in memory. `name` identifies them in error messages.
#[pyfunction]
pub fn parse_problems(py: Python<'_>, text: &str, name: &str) -> PyResult<ProblemSet> {
    let set = py.detach(|| dataset::ProblemSet::from_text(name, text));
    Ok(ProblemSet(Arc::new(set.map_err(convert_dataset_error)?)))
}

#[pymethods]
impl ProblemSet {
    fn task_ids(&self) -> Vec<&str> {
        self.0.tasks().iter().map(|task| task.id.as_str()).collect()
    }

    fn fingerprint(&self) -> String {
        self.0.fingerprint().to_string()
    }

    fn warnings(&self) -> Vec<String> {
        format_warnings(self.0.warnings())
    }

    /// Returns the problem `task_id`, which pickles as `pickle_value`.
    fn get(
        &self,
        py: Python<'_>,
        task_id: &str,
        pickle_value: (Py<PyAny>, Py<PyTuple>),
    ) -> PyResult<Option<Problem>> {
        let problem = py
            .detach(|| self.0.get(task_id))
            .map_err(convert_dataset_error)?;
        Ok(problem.map(|problem| Problem {
            problem,
            pickle_value,
        }))
    }

    /// The samples in a file, or else the problems' own solutions, then the distinct JSON values of
    /// their fields, then the warnings. A sample is its task's id, its index, its language, its code,
    /// whether that is a completion, and the name and value index of each other field.
    fn samples(&self, path: Option<PathBuf>, sample_field: Option<String>) -> PyResult<Task> {
        let problems = self.0.clone();
        Task::spawn(move |caller| {
            let samples = match path.as_deref().map(open_parent_directory).transpose()? {
                Some((dir, name)) => {
                    Samples::open_with_field(&dir, name, problems, sample_field.as_deref())
                }
                None => Samples::from_reference_solutions(problems),
            };
            let samples = samples.map_err(convert_dataset_error)?;
            let (mut rows, mut value_indexes) = (Vec::new(), HashMap::new());
            for sample in samples.iter_raw() {
                if !caller.report_progress(rows.len()) {
                    return Err(to_host_error(model::Fault::Cancelled));
                }
                let sample = sample.map_err(convert_dataset_error)?;
                if let Some(error) = sample.get_load_error() {
                    return Err(to_host_error(&error.message));
                }
                let intern_value = |(name, value): (String, Box<RawValue>)| {
                    let next_index = value_indexes.len();
                    let json = String::from(Box::<str>::from(value));
                    (name, *value_indexes.entry(json).or_insert(next_index))
                };
                let fields = Vec::from_iter(sample.decode_fields().into_iter().map(intern_value));
                let (code, is_completion) = match sample.decode_completion() {
                    Some(completion) => (completion.into_bytes(), true),
                    None => (sample.assemble_program().source.to_vec(), false),
                };
                let language = sample.get_language().name();
                rows.push((
                    sample.task_id,
                    sample.index,
                    language,
                    code,
                    is_completion,
                    fields,
                ));
            }
            let mut values = vec![String::new(); value_indexes.len()];
            for (json, index) in value_indexes {
                values[index] = json;
            }
            Ok((rows, values, format_warnings(samples.warnings())))
        })
    }
}
