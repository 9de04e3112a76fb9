//! Reads a field that a data set stores as the `repr` of a dict or a list, without evaluating it.

use std::str::Chars;

use super::{
    ErrorKind,
    json::{Json, quote_string},
    row,
};

#[derive(Debug, thiserror::Error)]
#[error("is neither JSON nor a literal of lists, dicts, strings and numbers: write it as JSON")]
struct InvalidLiteral;

/// As [`row::read_embedded`], but a string may also contain a literal.
pub fn read_embedded_literal<T: Default>(
    value: Json<'_>,
    read: impl FnOnce(Json<'_>) -> Result<T, ErrorKind>,
) -> Result<T, ErrorKind> {
    let Some(text) = value.decode_string().filter(|it| !it.trim().is_empty()) else {
        return row::read_embedded(value, read);
    };
    if let Ok(json) = Json::parse(&text) {
        return read(json);
    }
    let converted = convert_to_json(&text).unwrap_or_default();
    read(Json::parse(&converted).map_err(|_| ErrorKind::invalid_value(InvalidLiteral))?)
}

/// Converts the tokens that differ from JSON's. The caller validates the result.
fn convert_to_json(literal: &str) -> Option<String> {
    let mut json = String::with_capacity(literal.len());
    let mut characters = literal.chars();
    loop {
        let keywords = [("None", "null"), ("True", "true"), ("False", "false")];
        let rest = characters.as_str();
        if let Some((keyword, replacement)) = keywords.iter().find(|it| rest.starts_with(it.0)) {
            json.push_str(replacement);
            characters = rest[keyword.len()..].chars();
            continue;
        }
        match characters.next() {
            None => return Some(json),
            Some(quote @ ('\'' | '"')) => {
                json += &quote_string(&decode_string(&mut characters, quote)?);
            }
            Some('(') => json.push('['),
            Some(')') => {
                // A tuple of one item has a trailing comma.
                json.truncate(json.strip_suffix(',').unwrap_or(&json).len());
                json.push(']');
            }
            Some(character) => json.push(character),
        }
    }
}

/// Decodes the rest of a string, and consumes its closing `quote`.
fn decode_string(characters: &mut Chars<'_>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match characters.next()? {
            '\\' => match characters.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'x' => decode_code_point(characters, 2)?,
                'u' => decode_code_point(characters, 4)?,
                'U' => decode_code_point(characters, 8)?,
                escaped @ ('\\' | '\'' | '"') => escaped,
                _ => return None,
            },
            character if character == quote => return Some(text),
            character => character,
        });
    }
}

/// Decodes `digit_count` hexadecimal digits. A surrogate becomes U+FFFD.
fn decode_code_point(characters: &mut Chars<'_>, digit_count: usize) -> Option<char> {
    let (digits, rest) = characters.as_str().split_at_checked(digit_count)?;
    *characters = rest.chars();
    let code_point = u32::from_str_radix(digits, 16).ok()?;
    Some(char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER))
}
