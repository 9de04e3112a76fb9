//! Converts bytes from users and guests to text that is bounded in size and safe to display.

use std::borrow::Cow;

use serde::Serializer;

/// The maximum length of an input or an output in a result.
pub const MAX_EXCERPT_BYTES: usize = 1024;

/// The UTF-8 byte order mark, which Windows editors write at the start of a file.
pub(crate) const BOM: &[u8] = "\u{feff}".as_bytes();

/// Returns `bytes` without a leading byte order mark.
pub(crate) fn strip_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM).unwrap_or(bytes)
}

/// Decodes the first `max_bytes` of `bytes`, and appends a marker if there are more.
pub fn truncate_end(bytes: &[u8], max_bytes: usize) -> String {
    let retained = String::from_utf8_lossy(&bytes[..bytes.len().min(max_bytes)]);
    match bytes.len().saturating_sub(max_bytes) {
        0 => retained.into_owned(),
        omitted_count => format!("{retained}… ({omitted_count} more bytes)"),
    }
}

/// Decodes the first and the last `max_bytes` of `bytes`, with a marker for any bytes between them.
pub fn truncate_middle(bytes: &[u8], max_bytes: usize) -> String {
    match bytes.len().saturating_sub(2 * max_bytes) {
        0 => String::from_utf8_lossy(bytes).into_owned(),
        omitted_count => {
            let retained = [
                &bytes[..max_bytes],
                format_omission(omitted_count as u64).as_bytes(),
                &bytes[max_bytes + omitted_count..],
            ]
            .concat();
            String::from_utf8_lossy(&retained).into_owned()
        }
    }
}

/// Returns the marker for `byte_count` bytes that are omitted from the middle of a text.
pub(crate) fn format_omission(byte_count: u64) -> String {
    format!("\n… ({byte_count} bytes left out)\n")
}

/// Escapes each character of `text` that could control a terminal or reorder a line.
pub fn escape_control_chars(text: &str) -> Cow<'_, str> {
    let needs_escape = |c: char| {
        c.is_control() && c != '\n' && c != '\t'
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// Formats `number` with commas as thousands separators.
pub fn format_thousands(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", format_thousands(number / 1000), number % 1000),
    }
}

/// Formats `number` with the singular or the plural of `noun`, as in `1,200 samples`.
pub fn format_count(number: u64, noun: &str) -> String {
    let suffix = if number == 1 { "" } else { "s" };
    format!("{} {noun}{suffix}", format_thousands(number))
}

/// Joins the first `max_count` of `names`, and appends the number of omitted ones.
pub fn join_truncated(names: &[String], max_count: usize) -> String {
    let joined = names.iter().take(max_count);
    let joined = Vec::from_iter(joined.map(|name| truncate_end(name.as_bytes(), 200))).join(", ");
    match names.len().saturating_sub(max_count) {
        0 => joined,
        omitted_count => format!(
            "{joined} and {} more",
            format_thousands(omitted_count as u64)
        ),
    }
}

pub(crate) fn serialize_lossy<S: Serializer>(
    bytes: &[u8],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&String::from_utf8_lossy(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_truncated_with_a_marker() {
        assert_eq!(truncate_end(b"abc", 3), "abc");
        assert_eq!(truncate_end(b"abcde", 3), "abc… (2 more bytes)");
        assert_eq!(truncate_middle(b"abcd", 2), "abcd");
        assert_eq!(
            truncate_middle(b"abcdefg", 2),
            "ab\n… (3 bytes left out)\nfg"
        );
    }

    #[test]
    fn escapes_do_not_reach_a_terminal() {
        assert_eq!(escape_control_chars("a\tb\né"), "a\tb\né");
        assert_eq!(
            escape_control_chars("\x1b[2J\r\u{9b}\u{202e}"),
            r"\u{1b}[2J\r\u{9b}\u{202e}"
        );
    }
}
