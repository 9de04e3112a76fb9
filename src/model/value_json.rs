//! Reads and writes a [`Value`] as JSON, extended with `NaN`, `Infinity` and `-Infinity`.
//!
//! serde_json rejects those words and lone surrogates, and rounds large integers. Data sets have
//! all three.

use std::fmt;

use super::value::{DecodeError, Value};

/// Converting a decimal integer takes quadratic time.
const MAX_DIGIT_COUNT: usize = 100_000;

impl Value {
    /// Parses the JSON text `json`.
    ///
    /// # Errors
    ///
    /// If `json` is invalid, has more than `max_item_count` items, or exceeds the limit on nesting
    /// or on the digits of an integer.
    pub fn parse_json(json: &[u8], max_item_count: usize) -> Result<Self, DecodeError> {
        let mut parser = Parser {
            json,
            offset: 0,
            item_count: 0,
            max_item_count,
        };
        let value = parser.parse_value(0)?;
        match parser.peek_token() {
            None => Ok(value),
            Some(_) => Err(parser.get_syntax_error()),
        }
    }

    /// Parses the decimal integer `text`, which may have a sign and leading zeros.
    pub fn parse_integer(text: &str) -> Option<Self> {
        match text.parse() {
            Ok(integer) => Some(Self::Integer(integer)),
            Err(_) if text.len() > MAX_DIGIT_COUNT => None,
            Err(_) => text.parse().ok().map(Self::from_integer),
        }
    }
}

struct Parser<'a> {
    json: &'a [u8],
    offset: usize,
    item_count: usize,
    max_item_count: usize,
}

impl Parser<'_> {
    fn get_syntax_error(&self) -> DecodeError {
        let offset = self.offset;
        DecodeError::Syntax { offset }
    }

    /// Skips whitespace, and returns the first byte of the next token.
    fn peek_token(&mut self) -> Option<u8> {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
        self.json.get(self.offset).copied()
    }

    fn skip_while(&mut self, predicate: impl Fn(u8) -> bool) {
        let rest = self.json[self.offset..].iter();
        self.offset += rest.take_while(|byte| predicate(**byte)).count();
    }

    fn skip_prefix(&mut self, prefix: &str) -> bool {
        let is_present = self.json[self.offset..].starts_with(prefix.as_bytes());
        self.offset += if is_present { prefix.len() } else { 0 };
        is_present
    }

    fn expect_token(&mut self, token: &str) -> Result<(), DecodeError> {
        self.peek_token();
        match self.skip_prefix(token) {
            true => Ok(()),
            false => Err(self.get_syntax_error()),
        }
    }

    fn parse_value(&mut self, depth: usize) -> Result<Value, DecodeError> {
        match self.peek_token() {
            Some(b'[' | b'{') if depth >= Value::MAX_DEPTH => Err(DecodeError::TooDeep),
            Some(b'[') => {
                let mut items = Vec::new();
                while self.start_item(b']', items.is_empty())? {
                    items.push(self.parse_value(depth + 1)?);
                }
                Ok(Value::List(items.into()))
            }
            Some(b'{') => {
                let mut entries = Vec::new();
                while self.start_item(b'}', entries.is_empty())? {
                    let key = self.parse_string()?;
                    self.expect_token(":")?;
                    entries.push((key, self.parse_value(depth + 1)?));
                }
                Ok(Value::Map(entries.into()))
            }
            Some(b'"') => self.parse_string(),
            _ => self.parse_scalar(),
        }
    }

    /// Consumes the opening bracket or comma before an item, or else the closing bracket `end`.
    fn start_item(&mut self, end: u8, is_first: bool) -> Result<bool, DecodeError> {
        self.offset += usize::from(is_first);
        if self.peek_token() == Some(end) {
            self.offset += 1;
            return Ok(false);
        }
        if !is_first {
            self.expect_token(",")?;
        }
        self.item_count += 1;
        let max_item_count = self.max_item_count;
        match self.item_count > max_item_count {
            true => Err(DecodeError::TooManyItems { max_item_count }),
            false => Ok(true),
        }
    }

    fn parse_scalar(&mut self) -> Result<Value, DecodeError> {
        let (start, syntax_error) = (self.offset, self.get_syntax_error());
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'));
        let token = str::from_utf8(&self.json[start..self.offset]).unwrap_or_default();
        let digits = token.strip_prefix('-').unwrap_or(token);
        match token {
            "null" => Ok(Value::Null),
            "true" | "false" => Ok(Value::Bool(token == "true")),
            "NaN" | "Infinity" | "-Infinity" => {
                token.parse().map(Value::Float).or(Err(syntax_error))
            }
            _ if !digits.starts_with(|first: char| first.is_ascii_digit()) => Err(syntax_error),
            _ if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                let max_digit_count = MAX_DIGIT_COUNT;
                Value::parse_integer(token).ok_or(DecodeError::TooManyDigits { max_digit_count })
            }
            _ => token.parse().map(Value::Float).or(Err(syntax_error)),
        }
    }

    fn parse_string(&mut self) -> Result<Value, DecodeError> {
        self.expect_token("\"")?;
        let mut text = Vec::new();
        loop {
            let start = self.offset;
            self.skip_while(|byte| byte != b'"' && byte != b'\\' && byte >= b' ');
            text.extend_from_slice(&self.json[start..self.offset]);
            if self.skip_prefix("\"") {
                return Ok(Value::Text(text.into()));
            }
            let code_point = self.parse_escape().ok_or(self.get_syntax_error())?;
            match char::from_u32(code_point) {
                Some(character) => text.extend(character.encode_utf8(&mut [0; 4]).bytes()),
                None => {
                    let [middle, low] = [6, 0].map(|shift| 0x80 | (code_point >> shift) & 0x3f);
                    text.extend([0xed, middle as u8, low as u8]);
                }
            }
        }
    }

    /// Returns the code point of an escape sequence, or of the two that form a surrogate pair.
    fn parse_escape(&mut self) -> Option<u32> {
        let rest = self.json[self.offset..].strip_prefix(b"\\")?;
        if let Some(index) = br#""\/bfnrt"#.iter().position(|it| Some(it) == rest.first()) {
            self.offset += 2;
            return Some(b"\"\\/\x08\x0c\n\r\t"[index].into());
        }
        let peek_unit = |offset: usize| {
            let digits = self.json[offset..].strip_prefix(b"\\u")?.get(..4)?;
            (digits.iter()).try_fold(0, |unit, it| {
                Some(unit << 4 | char::from(*it).to_digit(16)?)
            })
        };
        let (code_point, length) = match (peek_unit(self.offset)?, peek_unit(self.offset + 6)) {
            (high @ 0xd800..0xdc00, Some(low @ 0xdc00..0xe000)) => {
                (0x10000 + ((high & 0x3ff) << 10 | low & 0x3ff), 12)
            }
            (unit, _) => (unit, 6),
        };
        self.offset += length;
        Some(code_point)
    }
}

/// Writes JSON. A type that JSON omits becomes the nearest one that it has.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let get_separator = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Null => formatter.write_str("null"),
            Self::Bool(value) => value.fmt(formatter),
            Self::Integer(value) => value.fmt(formatter),
            Self::BigInteger(value) => value.fmt(formatter),
            Self::Float(value) => {
                // An exponent has a sign and at least two digits, as in C's `%g`.
                let text = format!("{value:?}").replace("inf", "Infinity");
                match (text.split_once('e')).map(|(it, power)| (it, power.parse::<i32>())) {
                    Some((mantissa, Ok(power))) => write!(formatter, "{mantissa}e{power:+03}"),
                    _ => formatter.write_str(&text),
                }
            }
            Self::Complex(real, imaginary) => {
                Self::List([*real, *imaginary].map(Self::Float).into()).fmt(formatter)
            }
            Self::Text(bytes) | Self::Bytes(bytes) => {
                serde_json::Value::from(String::from_utf8_lossy(bytes)).fmt(formatter)
            }
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => {
                formatter.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(formatter, "{}{item}", get_separator(index))?;
                }
                formatter.write_str("]")
            }
            Self::Map(entries) => {
                formatter.write_str("{")?;
                for (index, (key, item)) in entries.iter().enumerate() {
                    let quote = if matches!(key, Self::Text(_)) {
                        ""
                    } else {
                        "\""
                    };
                    write!(
                        formatter,
                        "{}{quote}{key}{quote}: {item}",
                        get_separator(index)
                    )?;
                }
                formatter.write_str("}")
            }
            Self::Object(object) => object.contents.fmt(formatter),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_round_trips_with_large_integers_and_non_finite_floats() {
        let json = r#"{"a\n😀": [null, true, -100000000000000000001, 1e-07, 2.0, NaN, -Infinity], "": {}}"#;
        let value = Value::parse_json(json.as_bytes(), 100).unwrap();
        assert_eq!(value.to_string(), json);
    }

    #[test]
    fn surrogate_pairs_are_combined_and_lone_surrogates_are_kept() {
        let value = Value::parse_json(br#""\ud83d\ude00\ud83d\/""#, 0).unwrap();
        assert!(matches!(value, Value::Text(text) if *text == *b"\xf0\x9f\x98\x80\xed\xa0\xbd/"));
    }

    #[test]
    fn invalid_or_oversized_json_is_rejected() {
        let get_error = |json: &str| Value::parse_json(json.as_bytes(), 2000).unwrap_err();
        for json in [
            "", "[1,]", "[1 2]", "{1: 2}", "\"\\u12", "\"\n\"", "inf", "1 1", "[", "1x",
        ] {
            assert!(
                matches!(get_error(json), DecodeError::Syntax { .. }),
                "{json}"
            );
        }
        assert_eq!(get_error(&"[".repeat(1001)), DecodeError::TooDeep);
        let long_list = format!("[{}0]", "0,".repeat(2000));
        assert!(matches!(
            get_error(&long_list),
            DecodeError::TooManyItems { .. }
        ));
        let long_integer = "1".repeat(MAX_DIGIT_COUNT + 1);
        assert!(matches!(
            get_error(&long_integer),
            DecodeError::TooManyDigits { .. }
        ));
    }
}
