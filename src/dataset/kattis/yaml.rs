//! Parses a package's YAML files within size limits, and exposes them as rows.

use std::path::Path;

use bytesize::ByteSize;
use cap_std::fs::Dir;
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

use super::constants::Constants;
use super::error::PackageError;
use crate::dataset::error::{FieldError, truncate_value};
use crate::dataset::files::{self, ByteBudget, display_path};
use crate::dataset::json::Json;
use crate::dataset::row::{self, Row};
use crate::dataset::{Error, ErrorKind, Location};
use crate::model::text;

/// The maximum size of a YAML file, and of the text that its aliases expand to.
const MAX_YAML_SIZE: ByteSize = ByteSize::mib(1);
const MAX_NODES: usize = 100_000;
const MAX_DEPTH: usize = 32;

/// A YAML file that contains a map.
pub struct YamlFile {
    pub file: String,
    text: String,
    json: String,
}

impl YamlFile {
    /// Parses the file at `path` after substituting `constants`. Returns `None` if it does not exist.
    pub fn open(dir: &Dir, path: &Path, constants: &Constants) -> Result<Option<Self>, Error> {
        if dir.symlink_metadata(path).is_err() {
            return Ok(None);
        }
        let bytes = files::read_file(
            dir,
            path,
            &mut ByteBudget::with_subject("the file", MAX_YAML_SIZE),
        )?;
        let bytes = constants
            .substitute_in(bytes)
            .map_err(|kind| kind.at_path(path))?;
        let options = serde_saphyr::options! {
            budget: serde_saphyr::budget! {
                max_nodes: MAX_NODES,
                max_depth: MAX_DEPTH,
                max_total_scalar_bytes: MAX_YAML_SIZE.0 as usize,
            },
            alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_NODES },
            // As in the PyYAML that packages are written for.
            duplicate_keys: DuplicateKeyPolicy::LastWins,
            non_finite_float_policy: NonFiniteFloatPolicy::AsString,
            strict_booleans: true,
            with_snippet: false,
        };
        // The parser detects UTF-16 by its byte order mark. Only names and credits are not ASCII.
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
        let source = if is_utf16 { &bytes } else { text.as_bytes() };
        let value = serde_saphyr::from_reader_with_options(source, options).map_err(|error| {
            let line = error
                .location()
                .map(|location| Location::Line(location.line()));
            Error {
                location: line,
                ..PackageError::Yaml(error.to_string()).at_path(path)
            }
        })?;
        let json = match value {
            Value::Null => "{}".to_owned(),
            Value::Object(_) => value.to_string(),
            _ => return Err(PackageError::NotAMap.at_path(path)),
        };
        let file = display_path(path);
        Ok(Some(Self { file, text, json }))
    }

    /// Applies `read` to the map. A field error gets the line on which the field's key first occurs.
    pub fn read_fields<T>(
        &self,
        read: impl FnOnce(&Row<'_>) -> Result<T, ErrorKind>,
    ) -> Result<T, Error> {
        let row = row::read_object(Json::from_validated(&self.json));
        row.and_then(|row| read(&row)).map_err(|kind| {
            let line = match &kind {
                ErrorKind::Field { field, .. } => self.find_field_line(field),
                _ => None,
            };
            kind.at_location(&self.file, line)
        })
    }

    fn find_field_line(&self, field: &str) -> Option<Location> {
        let key = field.split('[').next()?.rsplit('.').next()?;
        let has_key = |line: &str| !line.trim_start().starts_with('#') && line.contains(key);
        let index = self.text.lines().position(has_key)?;
        Some(Location::Line(index as u64 + 1))
    }
}

/// Returns the keys of `row` that are not in `known`, a space-separated list. Packages contain many
/// keys for other tools, but a misspelling of a known key would change verdicts, and is an error.
pub fn find_unknown_keys(row: &Row<'_>, known: &str) -> Result<Vec<String>, ErrorKind> {
    let known = Vec::from_iter(known.split_whitespace());
    let unknown = row.iter_fields().filter(|(key, _)| !known.contains(key));
    let checked = unknown.map(|(key, _)| {
        let key = truncate_value(key);
        match similar::get_close_matches(&*key.to_lowercase(), &known, 1, 0.8)[..] {
            [suggestion] => {
                let suggestion = suggestion.to_owned();
                Err(ErrorKind::invalid_field(
                    key,
                    FieldError::Misspelled { suggestion },
                ))
            }
            _ => Ok(key),
        }
    });
    checked.collect()
}

/// Reads a list of words, or a string of whitespace-separated words.
pub fn read_words(value: Json<'_>) -> Result<Vec<String>, ErrorKind> {
    let word = |value: Json<'_>| match value.as_raw() {
        "true" | "false" => Ok(value.as_raw().to_owned()),
        _ => row::read_text(value),
    };
    match value.is_list() {
        true => row::read_list(word)(value),
        false => Ok(word(value)?.split_whitespace().map(Into::into).collect()),
    }
}

/// Reads a finite number, which may be quoted.
pub fn read_number(value: Json<'_>) -> Result<f64, ErrorKind> {
    let text = row::read_text(value).ok();
    let number = text.and_then(|text| text.trim().parse::<f64>().ok());
    let number = number.filter(|number| number.is_finite());
    number.ok_or_else(|| row::create_value_error(value, "a number"))
}

/// Returns a reader for a number in `min..=max`.
pub fn read_number_between(min: f64, max: f64) -> impl Fn(Json<'_>) -> Result<f64, ErrorKind> {
    move |value| match read_number(value)? {
        number if (min..=max).contains(&number) => Ok(number),
        _ => Err(row::create_value_error(
            value,
            format!("a number from {min} to {max}"),
        )),
    }
}

/// Returns the value that `choices` has for `word`, in any letter case.
pub fn parse_choice<T: Clone>(word: &str, choices: &[(&str, T)]) -> Result<T, ErrorKind> {
    let found = (choices.iter()).find(|(known, _)| known.eq_ignore_ascii_case(word.trim()));
    found.map(|(_, value)| value.clone()).ok_or_else(|| {
        let names = Vec::from_iter(choices.iter().map(|(name, _)| *name)).join(", ");
        let (value, expected) = (
            format!("{:?}", truncate_value(word)),
            format!("one of {names}"),
        );
        FieldError::UnexpectedValue { value, expected }.into()
    })
}

/// Returns the warning about the unknown `keys` of `file`, if there are any.
pub fn format_unknown_keys_warning(file: &str, keys: &[String]) -> Option<String> {
    let names = text::join_truncated(keys, 10);
    let noun = if keys.len() == 1 { "key" } else { "keys" };
    (!keys.is_empty()).then(|| format!("{file}: ignoring unknown {noun} {names}"))
}
