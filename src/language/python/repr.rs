//! Formats a value as Python's `repr` does, for the evidence of an args/expected test.

use crate::model::{ObjectKind, Value};

/// Returns the text of `value`. After `max_chars` characters, it is truncated with an ellipsis.
pub fn format_value(value: &Value, max_chars: usize) -> String {
    let mut writer = Writer {
        text: String::new(),
        max_chars,
    };
    writer.write_value(value);
    match writer.text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &writer.text[..end]),
        None => writer.text,
    }
}

struct Writer {
    text: String,
    max_chars: usize,
}

impl Writer {
    fn is_full(&self) -> bool {
        self.text.len() > self.max_chars * char::MAX_LEN_UTF8
    }

    fn write_value(&mut self, value: &Value) {
        match value {
            _ if self.is_full() => {}
            Value::List(items) => self.write_items("[", items, "]"),
            Value::Tuple(items) if items.len() == 1 => self.write_items("(", items, ",)"),
            Value::Tuple(items) => self.write_items("(", items, ")"),
            Value::Set(items) if items.is_empty() => self.text += "set()",
            Value::Set(items) => self.write_items("{", items, "}"),
            Value::Map(entries) => {
                self.text += "{";
                for (index, (key, item)) in entries.iter().take(self.max_chars).enumerate() {
                    self.text += if index == 0 { "" } else { ", " };
                    self.write_value(key);
                    self.text += ": ";
                    self.write_value(item);
                }
                self.text += "}";
            }
            Value::Object(object) => {
                self.text += &object.name;
                match (object.kind, &object.contents) {
                    (ObjectKind::Rational | ObjectKind::Opaque, _) => {}
                    (ObjectKind::Derived, contents) => self.write_value(contents),
                    (ObjectKind::Distinct, Value::Tuple(items)) => {
                        self.write_items("([", items, "])")
                    }
                    (_, contents) => self.write_items("(", std::slice::from_ref(contents), ")"),
                }
            }
            _ => self.text += &format_scalar(value, self.max_chars),
        }
    }

    fn write_items(&mut self, start: &str, items: &[Value], end: &str) {
        self.text += start;
        for (index, item) in items.iter().take(self.max_chars).enumerate() {
            self.text += if index == 0 { "" } else { ", " };
            self.write_value(item);
        }
        self.text += end;
    }
}

fn format_scalar(value: &Value, max_chars: usize) -> String {
    let format_float = |it| {
        Value::Float(it)
            .to_string()
            .to_lowercase()
            .replace("infinity", "inf")
    };
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(value) => if *value { "True" } else { "False" }.to_owned(),
        Value::BigInteger(integer) if integer.bits() > Value::MAX_FORMATTED_BITS => {
            format!("<an integer of {} bits>", integer.bits())
        }
        Value::Float(float) => format_float(*float),
        Value::Complex(real, imaginary) => {
            let parts = [*real, *imaginary].map(format_float);
            match parts.each_ref().map(|part| part.trim_end_matches(".0")) {
                ["0", imaginary] => format!("{imaginary}j"),
                [real, imaginary] => format!("({real}+{imaginary}j)").replace("+-", "-"),
            }
        }
        Value::Text(bytes) => {
            let prefix = &bytes[..bytes.len().min((max_chars + 1) * char::MAX_LEN_UTF8)];
            quote_text(&String::from_utf8_lossy(prefix), is_printable)
        }
        Value::Bytes(bytes) => {
            let text: String = bytes
                .iter()
                .take(max_chars)
                .map(|it| char::from(*it))
                .collect();
            format!("b{}", quote_text(&text, |_| false))
        }
        _ => value.to_string(),
    }
}

/// Rust and Python escape the same Unicode categories. Rust also escapes a leading combining mark.
fn is_printable(character: char) -> bool {
    String::from_iter([' ', character]).escape_debug().count() == 2
}

fn quote_text(text: &str, is_printable: fn(char) -> bool) -> String {
    let quote = if text.contains('\'') && !text.contains('"') {
        '"'
    } else {
        '\''
    };
    let mut quoted = String::from(quote);
    for character in text.chars() {
        match (character, u32::from(character)) {
            ('\\' | '\n' | '\r' | '\t', _) => quoted.extend(character.escape_default()),
            _ if character == quote => quoted.extend(['\\', quote]),
            (' '..='~', _) => quoted.push(character),
            _ if is_printable(character) => quoted.push(character),
            (_, code @ ..0x100) => quoted += &format!("\\x{code:02x}"),
            (_, code @ ..0x10000) => quoted += &format!("\\u{code:04x}"),
            (_, code) => quoted += &format!("\\U{code:08x}"),
        }
    }
    quoted.push(quote);
    quoted
}
