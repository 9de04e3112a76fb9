//! Converts Python values to Rust values. Every error names the argument.

use std::{borrow::Cow, path::PathBuf};

use bytes::Bytes;
use gradebox::internal::{episode::MAX_JSON_DEPTH, model::LanguageId};
use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyBool, PyByteArray, PyBytes, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple},
};
use serde::Serialize;
use serde_json::{Number, Value};

use crate::errors::{to_host_error, to_value_error};

/// A value with the name under which the user passed it.
#[derive(Clone)]
pub struct Argument<'py> {
    pub name: String,
    pub value: Bound<'py, PyAny>,
}

pub fn name_argument<'py>(name: impl Into<String>, value: &Bound<'py, PyAny>) -> Argument<'py> {
    Argument {
        name: name.into(),
        value: value.clone(),
    }
}

/// How to handle a lone surrogate, which UTF-8 cannot encode.
#[derive(Clone, Copy)]
pub enum Surrogates {
    /// For a model's output, which must never raise.
    Replace,
    /// For data that must be read back unchanged.
    Refuse,
}

impl<'py> Argument<'py> {
    pub fn to_type_error(&self, expected: &str) -> PyErr {
        let actual = self.value.get_type().name();
        let actual = actual.map(|name| name.to_string()).unwrap_or_default();
        PyTypeError::new_err(format!("{} must be {expected}, not {actual}", self.name))
    }

    /// Applies `read`, unless the value is `None`.
    pub fn read_optional<T>(&self, read: impl FnOnce(&Self) -> PyResult<T>) -> PyResult<Option<T>> {
        (!self.value.is_none()).then(|| read(self)).transpose()
    }

    pub fn read_text(&self) -> PyResult<Cow<'_, str>> {
        let text = self.value.cast::<PyString>();
        Ok(text
            .map_err(|_| self.to_type_error("a str"))?
            .to_string_lossy())
    }

    pub fn read_string(&self) -> PyResult<String> {
        self.read_text().map(Cow::into_owned)
    }

    pub fn read_bytes(&self) -> PyResult<Bytes> {
        if let Ok(bytes) = self.value.cast::<PyBytes>() {
            Ok(Bytes::copy_from_slice(bytes.as_bytes()))
        } else if let Ok(bytes) = self.value.cast::<PyByteArray>() {
            Ok(bytes.to_vec().into())
        } else {
            let text = self
                .read_string()
                .map_err(|_| self.to_type_error("a str or bytes"));
            text.map(Bytes::from)
        }
    }

    pub fn read_bool(&self) -> PyResult<bool> {
        self.value
            .extract()
            .map_err(|_| self.to_type_error("a bool"))
    }

    pub fn read_u64(&self) -> PyResult<u64> {
        if self.value.is_instance_of::<PyBool>() || !self.value.hasattr("__index__")? {
            return Err(self.to_type_error("an int"));
        }
        let count = self.value.extract();
        count.map_err(|_| to_value_error(&self.name, "give a number from 0 to 2**64 - 1"))
    }

    /// Reads an integer from 1 to `max`.
    pub fn read_positive(&self, max: u64) -> PyResult<u64> {
        match self.read_u64()? {
            count if (1..=max).contains(&count) => Ok(count),
            _ => Err(to_value_error(
                &self.name,
                format_args!("give a number from 1 to {max}"),
            )),
        }
    }

    pub fn read_f64(&self, expected: &str) -> PyResult<f64> {
        let number = self.value.extract().ok();
        let number = number.filter(|_| !self.value.is_instance_of::<PyBool>());
        number.ok_or_else(|| self.to_type_error(expected))
    }

    pub fn read_path(&self) -> PyResult<PathBuf> {
        self.value
            .extract()
            .map_err(|_| self.to_type_error("a path"))
    }

    /// Parses a string as `T`.
    pub fn parse_text<T: std::str::FromStr<Err: std::fmt::Display>>(&self) -> PyResult<T> {
        self.read_text()?
            .parse()
            .map_err(|reason| to_value_error(&self.name, reason))
    }

    pub fn read_language(&self) -> PyResult<LanguageId> {
        Ok(self.read_optional(Self::parse_text)?.unwrap_or_default())
    }

    /// Reads each item of any iterable except a string.
    pub fn read_list<T>(&self, read: impl Fn(&Self) -> PyResult<T>) -> PyResult<Vec<T>> {
        let items = self.value.try_iter().ok();
        let items = items.filter(|_| !self.value.is_instance_of::<PyString>());
        let item = |(index, item): (usize, PyResult<_>)| {
            read(&name_argument(format!("{}[{index}]", self.name), &item?))
        };
        items
            .ok_or_else(|| self.to_type_error("a list"))?
            .enumerate()
            .map(item)
            .collect()
    }

    /// Reads each value of a mapping with string keys.
    pub fn read_mapping<T>(
        &self,
        read: impl Fn(&Self) -> PyResult<T>,
    ) -> PyResult<Vec<(String, T)>> {
        let mapping = self.value.cast::<PyMapping>();
        let items = mapping.map_err(|_| self.to_type_error("a dict"))?.items()?;
        let entry = |item: Bound<'py, PyAny>| {
            let key = name_argument(format!("a key of {}", self.name), &item.get_item(0)?)
                .read_string()?;
            let value = read(&name_argument(
                format!("{}[{key:?}]", self.name),
                &item.get_item(1)?,
            ))?;
            Ok((key, value))
        };
        items.iter().map(entry).collect()
    }

    /// Reads a JSON value. A value that JSON would alter is refused.
    pub fn read_json(&self, surrogates: Surrogates) -> PyResult<Value> {
        self.read_nested_json(surrogates, MAX_JSON_DEPTH + 1)
    }

    fn read_nested_json(&self, surrogates: Surrogates, remaining_depth: usize) -> PyResult<Value> {
        let value = &self.value;
        let refuse = |reason: &str| to_value_error(&self.name, reason);
        let inner = |item: &Self| match remaining_depth.checked_sub(1) {
            Some(remaining_depth) => item.read_nested_json(surrogates, remaining_depth),
            None => Err(refuse(&format!(
                "nested deeper than {MAX_JSON_DEPTH} levels"
            ))),
        };
        Ok(if value.is_none() {
            Value::Null
        } else if let Ok(text) = value.cast::<PyString>() {
            match surrogates {
                Surrogates::Replace => text.to_string_lossy().into(),
                Surrogates::Refuse => text
                    .to_cow()
                    .map_err(|_| refuse("not valid Unicode"))?
                    .into(),
            }
        } else if value.is_instance_of::<PyBool>() {
            self.read_bool()?.into()
        } else if value.is_instance_of::<PyInt>() {
            let number = value.extract().ok().and_then(Number::from_i128);
            number
                .ok_or_else(|| refuse("an integer must fit 64 bits"))?
                .into()
        } else if value.is_instance_of::<PyFloat>() {
            let number = Number::from_f64(value.extract()?);
            number
                .ok_or_else(|| refuse("a float must be finite"))?
                .into()
        } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
            self.read_list(inner)?.into()
        } else if value.cast::<PyMapping>().is_ok() {
            self.read_mapping(inner)?.into_iter().collect()
        } else if value.hasattr("tolist")? {
            // NumPy's arrays and scalars, which policies emit.
            inner(&name_argument(&self.name, &value.call_method0("tolist")?))?
        } else {
            return Err(self.to_type_error("None, a bool, a number, a str, a list or a dict"));
        })
    }
}

pub fn to_json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(to_host_error)
}
