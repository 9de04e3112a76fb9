//! Reads the fields of a JSON object by name and type, with errors that name the field and value.

use std::borrow::Cow;

use bytes::Bytes;
use serde::de::DeserializeOwned;

use super::{
    ErrorKind,
    error::{FieldError, truncate_value},
    json::{Json, quote_string},
};
use crate::model::LanguageId;

/// The fields of a row, or of an object inside one. A field that is null or NaN counts as absent,
/// because tables and pandas represent a missing value that way.
pub struct Row<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Row<'a> {
    /// Creates the object whose keys and values alternate in `children`.
    pub fn from_children(children: impl IntoIterator<Item = Json<'a>>) -> Self {
        let mut children = children.into_iter();
        let pairs =
            std::iter::from_fn(|| Some((children.next()?.decode_string()?, children.next()?)));
        Self(pairs.collect())
    }

    /// Creates the object whose only field is `name`.
    pub fn from_field(name: &'a str, value: Json<'a>) -> Self {
        Self(vec![(name.into(), value)])
    }

    pub fn iter_fields(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        self.0.iter().map(|(name, value)| (&**name, *value))
    }

    /// Returns whether the row has the column `name`, even with a null value.
    pub fn has_column(&self, name: &str) -> bool {
        self.get_column(name).is_some()
    }

    /// Returns the value of `name`, even if it is null. As in Python, the last duplicate key wins.
    pub fn get_column(&self, name: &str) -> Option<Json<'a>> {
        self.0
            .iter()
            .rfind(|(field, _)| field == name)
            .map(|(_, value)| *value)
    }

    /// Returns the value of `name`, unless it is absent, null or NaN.
    pub fn get(&self, name: &str) -> Option<Json<'a>> {
        self.get_column(name)
            .filter(|value| !value.is_null() && value.as_raw() != "NaN")
    }

    /// Returns the value at `path`: a field's name, or `parent.child` for a field of an object.
    pub fn get_nested(&self, path: &str) -> Option<Json<'a>> {
        match path.split_once('.') {
            Some((parent, child)) => read_object(self.get(parent)?).ok()?.get(child),
            None => self.get(path),
        }
    }

    /// Returns the first of `paths` that has a value, or else the last.
    pub fn select_field<const N: usize>(&self, paths: [&'static str; N]) -> &'static str {
        let path = paths.iter().find(|path| self.get_nested(path).is_some());
        path.unwrap_or(&paths[N - 1])
    }

    /// Returns a copy of the row that lacks the fields `names`.
    pub fn without_fields(&self, names: &[&str]) -> Self {
        let fields = self.0.iter().filter(|(name, _)| !names.contains(&&**name));
        Self(fields.cloned().collect())
    }

    pub fn has_value(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Applies `read` to the field `name` if it is present, and adds `name` to an error's field path.
    pub fn read_optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(Json<'a>) -> Result<T, ErrorKind>,
    ) -> Result<Option<T>, ErrorKind> {
        let value = self.get(name).map(read).transpose();
        value.map_err(|kind| kind.within_field(name))
    }

    /// As [`Self::read_optional`], for a `path` as in [`Self::get_nested`].
    pub fn read_nested<T>(
        &self,
        path: &str,
        read: impl FnOnce(Json<'a>) -> Result<T, ErrorKind>,
    ) -> Result<Option<T>, ErrorKind> {
        let value = self.get_nested(path).map(read).transpose();
        value.map_err(|kind| kind.within_field(path))
    }

    pub fn read_or_default<T: Default>(
        &self,
        name: &str,
        read: impl FnOnce(Json<'a>) -> Result<T, ErrorKind>,
    ) -> Result<T, ErrorKind> {
        Ok(self.read_optional(name, read)?.unwrap_or_default())
    }

    pub fn read_required<T>(
        &self,
        name: &str,
        read: impl FnOnce(Json<'a>) -> Result<T, ErrorKind>,
    ) -> Result<T, ErrorKind> {
        self.read_optional(name, read)?
            .ok_or_else(|| self.create_missing_error(name))
    }

    pub fn create_missing_error(&self, name: &str) -> ErrorKind {
        let found = self.format_names();
        match self.has_column(name) {
            true => ErrorKind::invalid_field(name, "is null: give it a value"),
            false => ErrorKind::invalid_field(name, FieldError::Missing { found }),
        }
    }

    /// Lists the field names, for a message.
    pub fn format_names(&self) -> String {
        const MAX_LISTED_NAMES: usize = 30;
        let names = self
            .iter_fields()
            .take(MAX_LISTED_NAMES)
            .map(|(name, _)| truncate_value(name));
        let names = names.collect::<Vec<_>>().join(", ");
        match self.0.len() {
            0 => "no fields".to_owned(),
            1..=MAX_LISTED_NAMES => names,
            field_count => format!("{names} and {} more", field_count - MAX_LISTED_NAMES),
        }
    }
}

/// Returns the error for a `value` that is not the `expected` one, which is a noun phrase.
pub fn create_value_error(value: Json<'_>, expected: impl Into<String>) -> ErrorKind {
    let (value, expected) = (truncate_value(value.as_raw()), expected.into());
    FieldError::UnexpectedValue { value, expected }.into()
}

/// As [`create_value_error`], and also names the type of `value`.
pub fn create_type_error(value: Json<'_>, expected: &str) -> ErrorKind {
    let value = format!(
        "{} ({})",
        value.describe_type(),
        truncate_value(value.as_raw())
    );
    let expected = expected.to_owned();
    FieldError::UnexpectedValue { value, expected }.into()
}

pub fn read_string(value: Json<'_>) -> Result<String, ErrorKind> {
    let text = value.decode_string().map(Cow::into_owned);
    text.ok_or_else(|| create_type_error(value, "a string"))
}

/// Reads a string, or the source text of a number.
pub fn read_text(value: Json<'_>) -> Result<String, ErrorKind> {
    match value.is_number() {
        true => Ok(value.as_raw().to_owned()),
        false => read_string(value),
    }
}

/// Reads a test's input or output: text, or a list of lines.
pub fn read_stream(value: Json<'_>) -> Result<Bytes, ErrorKind> {
    match value.is_list() {
        true => Ok(read_list(read_text)(value)?.join("\n").into()),
        false => read_text(value).map(Bytes::from),
    }
}

/// Reads an id. `7`, `7.0` and `"7"` are equal.
pub fn read_id(value: Json<'_>) -> Result<String, ErrorKind> {
    read_text(Json::from_validated(
        value.as_raw().strip_suffix(".0").unwrap_or(value.as_raw()),
    ))
}

pub fn read_object(value: Json<'_>) -> Result<Row<'_>, ErrorKind> {
    match value.is_object() {
        true => Ok(Row::from_children(value.parse_children()?)),
        false => Err(create_type_error(value, "an object")),
    }
}

/// Returns a reader for a list that applies `read` to each item.
pub fn read_list<'a, T>(
    mut read: impl FnMut(Json<'a>) -> Result<T, ErrorKind>,
) -> impl FnOnce(Json<'a>) -> Result<Vec<T>, ErrorKind> {
    move |value| {
        if !value.is_list() {
            return Err(create_type_error(value, "a list"));
        }
        let items = value.parse_children()?.into_iter().enumerate();
        items
            .map(|(index, item)| {
                read(item).map_err(|kind| kind.within_field(&format!("[{index}]")))
            })
            .collect()
    }
}

/// Reads a small value with the deserializer of `T`.
pub fn deserialize_value<T: DeserializeOwned>(value: Json<'_>) -> Result<T, ErrorKind> {
    let parsed = serde_json::from_str(value.as_raw());
    let parsed = parsed.map_err(|_| create_value_error(value, "a finite, plain value"))?;
    Ok(serde_json::from_value(parsed).map_err(|error| FieldError::Invalid(error.into()))?)
}

/// Validates JSON that a field contains as `text`.
pub fn parse_embedded_json(text: &str) -> Result<Json<'_>, ErrorKind> {
    Json::parse(text).map_err(|error| FieldError::Invalid(error.into()).into())
}

/// Reads a value that a table may store as JSON in a string. An empty string gives the default.
pub fn read_embedded<T: Default>(
    value: Json<'_>,
    read: impl FnOnce(Json<'_>) -> Result<T, ErrorKind>,
) -> Result<T, ErrorKind> {
    match value.decode_string() {
        Some(text) if text.trim().is_empty() => Ok(T::default()),
        Some(text) => read(parse_embedded_json(&text)?),
        None => read(value),
    }
}

pub fn read_embedded_strings(value: Json<'_>) -> Result<Vec<String>, ErrorKind> {
    read_embedded(value, |value| read_list(read_string)(value))
}

/// Reads a variant name of the enum `T`, in any letter case.
pub fn read_keyword<T: DeserializeOwned>(value: Json<'_>) -> Result<T, ErrorKind> {
    deserialize_value(Json::from_validated(&quote_string(
        &read_string(value)?.trim().to_lowercase(),
    )))
}

/// Returns whether `value` is a list of objects, as chat messages are.
pub fn is_conversation(value: Json<'_>) -> bool {
    value
        .as_raw()
        .strip_prefix('[')
        .is_some_and(|items| items.trim_start().starts_with('{'))
}

/// Returns the `content` of the last message of `conversation`.
pub fn read_last_message(conversation: Json<'_>) -> Result<Json<'_>, ErrorKind> {
    let last = read_list(read_object)(conversation)?
        .pop()
        .ok_or_else(|| create_type_error(conversation, "a string"))?;
    last.read_required("content", Ok)
}

/// Reads a language name. An empty string gives the default language.
pub fn read_language(value: Json<'_>) -> Result<LanguageId, ErrorKind> {
    match read_string(value)?.trim() {
        "" => Ok(LanguageId::default()),
        _ => deserialize_value(value),
    }
}
