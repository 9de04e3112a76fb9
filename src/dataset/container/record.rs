//! One row of a container, with its location.

use std::ops::Range;

use serde::Serialize;
use serde_json::json;

use crate::dataset::{
    ErrorKind, Location,
    json::Json,
    limits::MAX_LIST_ITEMS,
    row::{self, Row},
};

/// The only field of a row that is a bare list.
pub const LIST_FIELD: &str = "generations";

/// One row of a file. It borrows the reader's buffer.
pub struct Record<'a> {
    pub text: &'a str,
    pub row: Row<'a>,
    pub location: Option<Location>,
    /// The byte offset of `text` in the file, unless the file is compressed or binary.
    pub offset: Option<u64>,
    /// Whether the row is an item of a top-level JSON array.
    pub is_in_array: bool,
}

impl<'a> Record<'a> {
    /// Parses `text`, which must be exactly one object.
    pub fn parse(text: &'a str, location: Option<Location>) -> Result<Self, ErrorKind> {
        let json = Json::parse(text)
            .map_err(|syntax| ErrorKind::Syntax(format!("expected {}", syntax.expected)))?;
        Ok(Self::from_row(text, row::read_object(json)?, location))
    }

    /// Wraps the validated list `text` as a row whose only field is [`LIST_FIELD`].
    pub fn from_list(text: &'a str, location: Option<Location>) -> Self {
        let row = Row::from_field(LIST_FIELD, Json::from_validated(text));
        Self::from_row(text, row, location)
    }

    fn from_row(text: &'a str, row: Row<'a>, location: Option<Location>) -> Self {
        Self {
            text,
            row,
            location,
            offset: None,
            is_in_array: false,
        }
    }

    /// Returns the text of the row with a last field `name`, which replaces any earlier one. The
    /// row must have a field.
    pub fn format_with_field(&self, name: &str, value: impl Serialize) -> String {
        let fields = self.text.strip_suffix('}').unwrap_or(self.text);
        format!("{fields},{}:{}}}", json!(name), json!(value))
    }

    /// Wraps the validated `text`, whose keys and values are at the ranges `children`.
    pub fn new(
        text: &'a str,
        children: &[Range<usize>],
        location: Option<Location>,
    ) -> Result<Self, ErrorKind> {
        let json = Json::from_validated(text);
        if !json.is_object() {
            return Err(ErrorKind::NotAnObject(json.describe_type()));
        }
        if children.len() > MAX_LIST_ITEMS {
            return Err(ErrorKind::TooManyItems);
        }
        let children = children
            .iter()
            .map(|child| Json::from_validated(&text[child.clone()]));
        Ok(Self::from_row(text, Row::from_children(children), location))
    }
}
