//! Converts keyword arguments to [`GradeOptions`], with the parser that all interfaces share.

use gradebox::internal::model::{
    GradeOptions, LimitOverrides, OptionError, OptionOverrides, Packages,
};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::PyDict,
};
use serde_json::{Map, Value};

use crate::{
    arguments::{Argument, Surrogates, name_argument},
    errors::to_value_error,
    packages,
};

/// The only keyword that is not in [`OptionOverrides`], because it can be a host path.
const PACKAGES_KEYWORD: &str = "packages";

/// Validated options.
#[pyclass(frozen, module = "gradebox._native")]
pub struct Options {
    pub grading: GradeOptions,
    pub packages: Packages,
}

impl Options {
    /// Returns the limits of a run or a cell. Raises `ValueError` for a relative time limit.
    pub fn get_fixed_limits(&self) -> PyResult<LimitOverrides> {
        match self.grading.relative_time {
            None => Ok(self.grading.limits),
            Some(_) => Err(to_value_error(
                "time_limit",
                "a run has no reference solution: give seconds",
            )),
        }
    }
}

#[pymethods]
impl Options {
    /// Parses `keywords`. Raises `TypeError` for an unknown name or an incorrect type, and
    /// `ValueError` for an invalid value.
    #[new]
    fn new(keywords: &Bound<'_, PyDict>) -> PyResult<Self> {
        let mut packages = Packages::default();
        let mut fields = Map::new();
        for (name, value) in keywords {
            let argument = name_argument(name.extract::<String>()?, &value);
            match argument.name.as_str() {
                PACKAGES_KEYWORD if value.is_none() => {}
                PACKAGES_KEYWORD => packages = packages::read_packages(&argument)?,
                name if OptionOverrides::NAMES.contains(&name) => {
                    fields.insert(name.to_owned(), convert_to_json(&argument)?);
                }
                name => {
                    let known_names = Self::names().join(", ");
                    return Err(PyTypeError::new_err(format!(
                        "unexpected keyword argument '{name}': the options are {known_names}"
                    )));
                }
            }
        }
        let grading = OptionOverrides::from_json(&fields)
            .and_then(|overrides| overrides.apply_to(GradeOptions::default()))
            .map_err(convert_option_error)?;
        Ok(Self { grading, packages })
    }

    /// Returns the name of every option.
    #[staticmethod]
    fn names() -> Vec<&'static str> {
        [OptionOverrides::NAMES, &[PACKAGES_KEYWORD]].concat()
    }
}

/// Converts `argument` to JSON. It may also be a number such as a `Fraction`, or a set of strings.
fn convert_to_json(argument: &Argument<'_>) -> PyResult<Value> {
    argument.read_json(Surrogates::Replace).or_else(|error| {
        let number = argument
            .read_f64("a number")
            .ok()
            .filter(|number| number.is_finite());
        let read_strings = || {
            argument
                .read_list(Argument::read_string)
                .ok()
                .map(Value::from)
        };
        number.map(Value::from).or_else(read_strings).ok_or(error)
    })
}

fn convert_option_error(error: OptionError) -> PyErr {
    match error.is_type_mismatch() {
        true => PyTypeError::new_err(error.to_string()),
        false => PyValueError::new_err(error.to_string()),
    }
}
