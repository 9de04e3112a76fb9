//! The parts of writing a table's row as JSON text that Parquet and Arrow share.

use std::{
    fmt::{Display, Write},
    panic::{AssertUnwindSafe, catch_unwind},
};

use crate::dataset::{ErrorKind, error::check_row_size, json::quote_string};

/// Calls `read`, and converts a panic to an error: the libraries panic on some corrupt files.
/// `format` names the file format in the message.
pub fn catch_reader_panic<T, E: Display>(
    format: &'static str,
    read: impl FnOnce() -> Result<T, E>,
) -> Result<T, ErrorKind> {
    let cause = match catch_unwind(AssertUnwindSafe(read)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "the columns do not match the schema".to_owned(),
    };
    Err(ErrorKind::CorruptTable { format, cause })
}

/// Appends a list to `text`. `write_item` appends one of `items`.
pub fn write_list<T>(
    items: impl Iterator<Item = T>,
    text: &mut String,
    mut write_item: impl FnMut(T, &mut String) -> Result<(), ErrorKind>,
) -> Result<(), ErrorKind> {
    text.push('[');
    for (index, item) in items.enumerate() {
        if index > 0 {
            text.push(',');
        }
        write_item(item, text)?;
        check_row_size(text.len())?;
    }
    text.push(']');
    Ok(())
}

/// Appends an object to `text`. `write_value` appends the value of one of `members`.
pub fn write_object<T>(
    members: impl Iterator<Item = (impl AsRef<str>, T)>,
    text: &mut String,
    mut write_value: impl FnMut(T, &mut String) -> Result<(), ErrorKind>,
) -> Result<(), ErrorKind> {
    text.push('{');
    for (index, (key, value)) in members.enumerate() {
        if index > 0 {
            text.push(',');
        }
        text.push_str(&quote_string(key.as_ref()));
        text.push(':');
        write_value(value, text)?;
        check_row_size(text.len())?;
    }
    text.push('}');
    Ok(())
}

pub fn write_float(number: f64, text: &mut String) {
    // `Debug` keeps the decimal point of `1.0`, and writes `NaN` as Python does.
    let _ = match number {
        f64::INFINITY => write!(text, "Infinity"),
        f64::NEG_INFINITY => write!(text, "-Infinity"),
        _ => write!(text, "{number:?}"),
    };
}
