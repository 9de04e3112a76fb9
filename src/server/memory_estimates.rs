//! Upper estimates of the memory that JSON takes when it is parsed or encoded.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use super::ApiError;

/// An upper bound on the memory of one array or object item in a [`Value`]: a one-item container
/// allocates capacity for four.
pub const ITEM_BYTES: usize = 512;

/// Counts the bytes and the items of JSON text that arrives in chunks.
pub struct JsonCounter {
    pub byte_count: usize,
    pub item_count: usize,
    /// Items that are nested deeper than this are not counted.
    max_depth: usize,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl JsonCounter {
    /// Creates a counter that ignores items nested deeper than `max_depth`.
    pub fn new(max_depth: usize) -> Self {
        Self {
            byte_count: 0,
            item_count: 0,
            max_depth,
            depth: 0,
            is_in_string: false,
            is_escaped: false,
        }
    }

    /// Adds the bytes and the items of the next `chunk` of text.
    pub fn count_chunk(&mut self, chunk: &[u8]) {
        self.byte_count += chunk.len();
        let mut index = 0;
        while let Some(&byte) = chunk.get(index) {
            index += 1;
            if self.is_in_string {
                match (std::mem::take(&mut self.is_escaped), byte) {
                    (true, _) => {}
                    (_, b'\\') => self.is_escaped = true,
                    (_, b'"') => self.is_in_string = false,
                    _ => {
                        index +=
                            memchr::memchr2(b'"', b'\\', &chunk[index..]).unwrap_or(chunk.len())
                    }
                }
                continue;
            }
            self.depth += usize::from(matches!(byte, b'[' | b'{'));
            match byte {
                b'[' | b'{' | b',' => self.item_count += usize::from(self.depth <= self.max_depth),
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                b'"' => self.is_in_string = true,
                _ => {}
            }
        }
    }
}

impl Write for JsonCounter {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.count_chunk(chunk);
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns the length in bytes of `value` as JSON, without allocating the encoding.
pub fn measure_json(value: &impl Serialize) -> Result<usize, ApiError> {
    struct LengthCounter(usize);
    impl Write for LengthCounter {
        fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
            self.0 += chunk.len();
            Ok(chunk.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = LengthCounter(0);
    serde_json::to_writer(&mut counter, value).map_err(ApiError::internal)?;
    Ok(counter.0)
}

/// Estimates the memory of a clone of `value`, which has no spare capacity.
pub fn estimate_value_bytes(value: &Value) -> usize {
    let children_bytes = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(estimate_value_bytes).sum(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| size_of::<Value>() + name.len() + estimate_value_bytes(value))
            .sum(),
        _ => 0,
    };
    size_of::<Value>() + children_bytes
}

/// Estimates the peak memory of extracting the code from the model's reply `text`: a masked copy, a
/// repaired copy, the code, and the Markdown parser's nodes for each line.
pub fn estimate_extraction_bytes(text: &[u8]) -> usize {
    const LINE_BYTES: usize = 128;
    3 * text.len() + LINE_BYTES * memchr::memchr2_iter(b'\n', b'\r', text).count()
}

/// Estimates the peak memory of parsing the problem text `json`.
///
/// Layouts embed JSON in strings, so each level is decoded into a copy, and a comma inside a
/// string, even an escaped one, may separate two tests.
pub fn estimate_problem_bytes(json: &[u8]) -> usize {
    const DECODED_COPIES: usize = 2;
    const TEST_BYTES: usize = 256;
    let comma_count = memchr::memchr_iter(b',', json).count();
    let escaped_comma_count = memchr::memmem::find_iter(json, b"u002").count();
    DECODED_COPIES * json.len()
        + estimate_extraction_bytes(json)
        + TEST_BYTES * (comma_count + escaped_comma_count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_are_counted_outside_strings_however_the_text_is_split() {
        let json = br#"{"a": [1, [2, 3]], "b,[": "\\", "c": "\",{"}"#;
        for chunk_size in 1..=json.len() {
            let counts = [1, 2, 3].map(|max_depth| {
                let mut counter = JsonCounter::new(max_depth);
                json.chunks(chunk_size)
                    .for_each(|chunk| counter.count_chunk(chunk));
                counter.item_count
            });
            assert_eq!(counts, [3, 5, 7], "chunk_size {chunk_size}");
        }
    }
}
