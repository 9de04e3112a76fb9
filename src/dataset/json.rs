//! A zero-copy scanner for the JSON dialect of Python's `json` module.
//!
//! serde_json rejects `NaN`, `Infinity` and lone surrogates, and data sets and models produce all
//! three. Values stay slices of the input, so big integers, `1.0` and key order reach the test
//! runner unchanged.

use std::{borrow::Cow, ops::Range};

use super::{
    ErrorKind,
    limits::{MAX_JSON_DEPTH, MAX_LIST_ITEMS},
};

/// The position at which a text is not valid JSON, and the token that was expected there.
#[derive(Debug, thiserror::Error)]
#[error("expected {expected} at byte {offset} of its JSON text")]
pub struct SyntaxError {
    /// The byte offset of the error. It equals the text's length if the text is truncated.
    pub offset: usize,
    pub expected: &'static str,
}

fn fail_at<T>(offset: usize, expected: &'static str) -> Result<T, SyntaxError> {
    Err(SyntaxError { offset, expected })
}

/// Returns the offset of the first non-whitespace byte at or after `offset`.
pub fn skip_whitespace(text: &[u8], mut offset: usize) -> usize {
    while let Some(b' ' | b'\n' | b'\r' | b'\t') = text.get(offset) {
        offset += 1;
    }
    offset
}

/// Validates the value that starts at `offset`, and returns its end offset. `on_child` receives the
/// range of each item of a list, or of each key and value of an object, in order.
pub fn scan_value(
    text: &[u8],
    offset: usize,
    on_child: impl FnMut(Range<usize>),
) -> Result<usize, SyntaxError> {
    scan_structure(text, offset, scan_string, on_child)
}

/// As [`scan_value`]. `scan_string` returns the end offset of the string at an offset.
fn scan_structure(
    text: &[u8],
    mut offset: usize,
    scan_string: impl Fn(&[u8], usize) -> Result<usize, SyntaxError>,
    mut on_child: impl FnMut(Range<usize>),
) -> Result<usize, SyntaxError> {
    // The closing bracket of each open list or object.
    let mut open_brackets = Vec::new();
    let mut child_start = offset;
    loop {
        if open_brackets.last() == Some(&b'}') {
            if text.get(offset) != Some(&b'"') {
                return fail_at(offset, "a key in double quotes");
            }
            let end = scan_string(text, offset)?;
            if open_brackets.len() == 1 {
                on_child(offset..end);
            }
            offset = skip_whitespace(text, end);
            if text.get(offset) != Some(&b':') {
                return fail_at(offset, "a colon");
            }
            offset = skip_whitespace(text, offset + 1);
        }
        if open_brackets.len() == 1 {
            child_start = offset;
        }
        offset = match text.get(offset) {
            Some(b'"') => scan_string(text, offset)?,
            Some(&bracket @ (b'[' | b'{')) => {
                if open_brackets.len() == MAX_JSON_DEPTH {
                    return fail_at(offset, "at most 1000 levels of nesting");
                }
                let close = if bracket == b'[' { b']' } else { b'}' };
                offset = skip_whitespace(text, offset + 1);
                if text.get(offset) != Some(&close) {
                    open_brackets.push(close);
                    continue;
                }
                offset + 1
            }
            _ => scan_scalar(text, offset)?,
        };
        loop {
            let Some(&close) = open_brackets.last() else {
                return Ok(offset);
            };
            if open_brackets.len() == 1 {
                on_child(child_start..offset);
            }
            offset = skip_whitespace(text, offset);
            match text.get(offset) {
                Some(b',') => break offset = skip_whitespace(text, offset + 1),
                Some(&byte) if byte == close => {
                    open_brackets.pop();
                    offset += 1;
                }
                _ if close == b']' => return fail_at(offset, "a comma or ]"),
                _ => return fail_at(offset, "a comma or }"),
            }
        }
    }
}

fn scan_scalar(text: &[u8], start: usize) -> Result<usize, SyntaxError> {
    let rest = &text[start..];
    let literal: &[u8] = match rest {
        [b'n', ..] => b"null",
        [b't', ..] => b"true",
        [b'f', ..] => b"false",
        [b'N', ..] => b"NaN",
        [b'I', ..] => b"Infinity",
        [b'-', b'I', ..] => b"-Infinity",
        [b'-' | b'0'..=b'9', ..] => return scan_number(text, start),
        _ => return fail_at(start, "a value"),
    };
    match () {
        _ if rest.starts_with(literal) => Ok(start + literal.len()),
        _ if literal.starts_with(rest) => fail_at(text.len(), "a value"),
        _ => fail_at(start, "a value"),
    }
}

fn scan_number(text: &[u8], mut offset: usize) -> Result<usize, SyntaxError> {
    let scan_digits = |start: usize| {
        let mut end = start;
        while let Some(b'0'..=b'9') = text.get(end) {
            end += 1;
        }
        if end == start {
            fail_at(end, "a digit")
        } else {
            Ok(end)
        }
    };
    offset += usize::from(text[offset] == b'-');
    offset = if text.get(offset) == Some(&b'0') {
        offset + 1
    } else {
        scan_digits(offset)?
    };
    if text.get(offset) == Some(&b'.') {
        offset = scan_digits(offset + 1)?;
    }
    if let Some(b'e' | b'E') = text.get(offset) {
        offset = scan_digits(
            offset + 1 + usize::from(matches!(text.get(offset + 1), Some(b'+' | b'-'))),
        )?;
    }
    Ok(offset)
}

/// Returns the offset of the first quote, backslash or control character at or after `offset`, or
/// the text's length.
fn find_special_byte(text: &[u8], mut offset: usize) -> usize {
    // Tests eight bytes at a time. Escapes in tests and code are too dense for memchr to be faster.
    const ONES: u64 = u64::MAX / 255;
    while let Some(chunk) = text[offset..].first_chunk() {
        let word = u64::from_le_bytes(*chunk);
        let control = word.wrapping_sub(ONES * 0x20);
        let quote = (word ^ (ONES * b'"' as u64)).wrapping_sub(ONES);
        let backslash = (word ^ (ONES * b'\\' as u64)).wrapping_sub(ONES);
        let found = (control | quote | backslash) & !word & (ONES << 7);
        if found != 0 {
            return offset + found.trailing_zeros() as usize / 8;
        }
        offset += 8;
    }
    while !matches!(text.get(offset), None | Some(b'"' | b'\\' | 0..0x20)) {
        offset += 1;
    }
    offset
}

fn scan_string(text: &[u8], start: usize) -> Result<usize, SyntaxError> {
    let mut offset = start + 1;
    loop {
        offset = find_special_byte(text, offset);
        match text.get(offset) {
            Some(b'"') => return Ok(offset + 1),
            Some(b'\\') => offset += 1,
            None | Some(b'\n' | b'\r') => return fail_at(offset, "a closing quote"),
            Some(_) => {
                return fail_at(
                    offset,
                    "an escape such as \\t instead of a control character",
                );
            }
        }
        match text.get(offset) {
            Some(b'n' | b'"' | b'\\' | b'/' | b'b' | b'f' | b'r' | b't') => offset += 1,
            Some(b'u') => {
                let is_invalid =
                    |offset: &usize| !text.get(*offset).is_some_and(u8::is_ascii_hexdigit);
                if let Some(invalid_offset) = (offset + 1..offset + 5).find(is_invalid) {
                    return fail_at(invalid_offset, "four hexadecimal digits");
                }
                offset += 5;
            }
            _ => return fail_at(offset, "an escape such as \\n or \\\\"),
        }
    }
}

/// As [`scan_string`], for a string that has been validated. It stops only at quotes, and not at
/// every escape, which makes each level of nesting much cheaper to read than the first pass.
fn skip_valid_string(text: &[u8], start: usize) -> Result<usize, SyntaxError> {
    let mut offset = start + 1;
    while let Some(distance) = memchr::memchr(b'"', &text[offset..]) {
        let before_quote = text[offset..offset + distance].iter().rev();
        offset += distance + 1;
        if before_quote.take_while(|byte| **byte == b'\\').count() % 2 == 0 {
            return Ok(offset);
        }
    }
    fail_at(text.len(), "a closing quote")
}

/// The text of one valid JSON value.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    pub const NULL: Self = Self("null");

    /// Validates that `text` is exactly one value.
    pub fn parse(text: &'a str) -> Result<Self, SyntaxError> {
        let bytes = text.as_bytes();
        let start = skip_whitespace(bytes, 0);
        let end = scan_value(bytes, start, |_| ())?;
        match skip_whitespace(bytes, end) {
            offset if offset == bytes.len() => Ok(Self(&text[start..end])),
            offset => fail_at(offset, "the end of the text"),
        }
    }

    /// Wraps `text`, which [`scan_value`] has accepted.
    pub fn from_validated(text: &'a str) -> Self {
        Self(text)
    }

    /// Returns the source text of the value.
    pub fn as_raw(self) -> &'a str {
        self.0
    }

    /// Returns the name of the value's type, for a message.
    pub fn describe_type(self) -> &'static str {
        match self.0.as_bytes().first() {
            Some(b'"') => "a string",
            Some(b'[') => "a list",
            Some(b'{') => "an object",
            Some(b't' | b'f') => "a boolean",
            Some(b'n') => "null",
            _ => "a number",
        }
    }

    pub fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub fn is_number(self) -> bool {
        self.describe_type() == "a number"
    }

    pub fn is_string(self) -> bool {
        self.0.starts_with('"')
    }

    pub fn is_list(self) -> bool {
        self.0.starts_with('[')
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    /// Returns the items of a list, or the alternating keys and values of an object.
    pub fn parse_children(self) -> Result<Vec<Self>, ErrorKind> {
        let mut children = Vec::new();
        let scanned = scan_structure(self.0.as_bytes(), 0, skip_valid_string, |child| {
            if children.len() <= MAX_LIST_ITEMS {
                children.push(Self(&self.0[child]));
            }
        });
        debug_assert!(scanned.is_ok());
        match children.len() {
            ..=MAX_LIST_ITEMS => Ok(children),
            _ => Err(ErrorKind::TooManyItems),
        }
    }

    /// Decodes a string, or returns `None` for another type. A lone surrogate becomes U+FFFD.
    pub fn decode_string(self) -> Option<Cow<'a, str>> {
        let body = self.0.strip_prefix('"')?.strip_suffix('"')?;
        let bytes = body.as_bytes();
        let mut escape_offset = find_special_byte(bytes, 0);
        if escape_offset == body.len() {
            return Some(body.into());
        }
        let mut text = String::with_capacity(body.len());
        let mut offset = 0;
        while escape_offset < body.len() {
            text.push_str(&body[offset..escape_offset]);
            offset = escape_offset + 2;
            match bytes[escape_offset + 1] {
                b'n' => text.push('\n'),
                b'r' => text.push('\r'),
                b't' => text.push('\t'),
                b'b' => text.push('\u{8}'),
                b'f' => text.push('\u{c}'),
                b'u' => {
                    offset = escape_offset;
                    let units = std::iter::from_fn(|| {
                        let digits = body[offset..].strip_prefix("\\u")?.get(..4)?;
                        offset += 6;
                        u16::from_str_radix(digits, 16).ok()
                    });
                    let decoded = char::decode_utf16(units);
                    text.extend(
                        decoded.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)),
                    );
                }
                literal => text.push(literal.into()),
            }
            escape_offset = find_special_byte(bytes, offset);
        }
        text.push_str(&body[offset..]);
        Some(text.into())
    }

    /// Returns the value as standard JSON on one line: `NaN` and `Infinity` become null, and a lone
    /// surrogate becomes U+FFFD.
    pub fn to_strict_json(self) -> String {
        let bytes = self.0.as_bytes();
        let mut strict = String::with_capacity(bytes.len());
        let mut offset = 0;
        while offset < bytes.len() {
            let end = match bytes[offset] {
                b'"' => scan_string(bytes, offset),
                b'[' | b']' | b'{' | b'}' | b',' | b':' => Ok(offset + 1),
                _ => scan_scalar(bytes, offset),
            };
            let end = end.unwrap_or(bytes.len());
            match &self.0[offset..end] {
                "NaN" | "Infinity" | "-Infinity" => strict.push_str("null"),
                token if token.contains("\\ud") || token.contains("\\uD") => {
                    strict.push_str(&quote_string(
                        &Self(token).decode_string().unwrap_or_default(),
                    ));
                }
                token => strict.push_str(token),
            }
            offset = skip_whitespace(bytes, end);
        }
        strict
    }
}

/// Encodes `text` as a JSON string.
pub fn quote_string(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serialises")
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn python_extensions_are_valid_values() {
        let list = Json::parse(" [NaN, -Infinity, 1.0, 123456789012345678901234567890] ").unwrap();
        let items: Vec<_> = list
            .parse_children()
            .unwrap()
            .into_iter()
            .map(Json::as_raw)
            .collect();
        assert_eq!(
            items,
            ["NaN", "-Infinity", "1.0", "123456789012345678901234567890"]
        );
        assert_eq!(
            list.to_strict_json(),
            "[null,null,1.0,123456789012345678901234567890]"
        );
    }

    #[test]
    fn surrogates_pair_up_or_are_replaced() {
        let string = Json::parse(r#""\ud83d\ude00 \ud83d\n\ude00\u00e9""#).unwrap();
        assert_eq!(string.decode_string().unwrap(), "😀 \u{fffd}\n\u{fffd}é");
        assert_eq!(string.to_strict_json(), "\"😀 \u{fffd}\\n\u{fffd}é\"");
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        assert!(Json::parse(&nested(MAX_JSON_DEPTH)).is_ok());
        let error = Json::parse(&nested(MAX_JSON_DEPTH + 1)).unwrap_err();
        assert!(error.expected.contains(&MAX_JSON_DEPTH.to_string()));
    }

    #[test]
    fn every_proper_prefix_of_an_object_fails_at_its_end() {
        let text = br#"{"a": [1.5e-3, -Infinity, true, {}, "\u00e9\n"], "b" : null}"#;
        for end in 0..text.len() {
            assert_eq!(scan_value(&text[..end], 0, |_| ()).unwrap_err().offset, end);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn scanner_accepts_what_serde_json_accepts(
            text in r#"(\[|\]|\{|\}|,|:| |"a":|"|\\|\\u00e9|é|0|1|-|\.|e|null|true){0,8}"#
        ) {
            let expected = serde_json::from_str::<serde::de::IgnoredAny>(&text);
            prop_assert_eq!(Json::parse(&text).is_ok(), expected.is_ok());
        }

        #[test]
        fn strings_round_trip(text in "(?s).{0,40}") {
            let quoted = quote_string(&text);
            let list = format!(r#"["\\", {quoted}, "\\\""]"#);
            let items = Json::parse(&list).unwrap().parse_children().unwrap();
            prop_assert_eq!(items[1].as_raw(), &quoted);
            prop_assert_eq!(Json::parse(&quoted).unwrap().decode_string().unwrap(), text);
        }
    }
}
