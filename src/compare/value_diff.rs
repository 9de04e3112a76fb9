//! Describes in one line where a call's result differs from the expected value.

use super::value_equality::{KeyIndex, is_equal};
use crate::model::{ObjectKind, Value};

const MAX_VALUE_CHARS: usize = 60;
const MAX_KEY_CHARS: usize = 20;
const MAX_PATH_LENGTH: usize = 20;

/// Returns a line with both values or, if they are long, with their first differing items.
///
/// `format_value` formats a value, and truncates it if it exceeds a number of characters.
pub fn describe_value_difference(
    mut expected: &Value,
    mut actual: &Value,
    format_value: fn(&Value, usize) -> String,
) -> String {
    let mut path = String::new();
    let mut lengths = None;
    for _ in 0..MAX_PATH_LENGTH {
        let is_short = |it| format_value(it, MAX_VALUE_CHARS).chars().count() <= MAX_VALUE_CHARS;
        if is_short(expected) && is_short(actual) {
            break;
        }
        let mut has_common_key = false;
        let mut is_different = |left, right| {
            has_common_key = true;
            !is_equal(left, right)
        };
        let (difference, expected_length, actual_length) =
            match (expected.as_base(), actual.as_base()) {
                (
                    Value::List(left) | Value::Tuple(left),
                    Value::List(right) | Value::Tuple(right),
                ) => {
                    let mut items = (0..).map(Value::Integer).zip(left.iter().zip(right));
                    let difference = items.find(|(_, pair)| is_different(pair.0, pair.1));
                    (difference, left.len(), right.len())
                }
                (Value::Map(left), Value::Map(right)) => {
                    let index = KeyIndex::new(left.iter().map(|entry| &entry.0));
                    let difference = right.iter().find_map(|(key, other)| {
                        let (key, item) = &left[index.as_ref()?.find_key(key)?];
                        is_different(item, other).then(|| (key.clone(), (item, other)))
                    });
                    (difference, left.len(), right.len())
                }
                _ => break,
            };
        let Some((key, items)) = difference else {
            lengths =
                Some((expected_length, actual_length)).filter(|it| has_common_key && it.0 != it.1);
            break;
        };
        path += &format!("[{}]", format_value(&key, MAX_KEY_CHARS));
        (expected, actual) = items;
    }
    if !path.is_empty() {
        path = format!("at {path}: ");
    }
    if let Some((expected_length, actual_length)) = lengths {
        return format!("{path}expected {expected_length} items, got {actual_length}");
    }
    let suffix = actual
        .get_contents(ObjectKind::Opaque)
        .map_or("", |_| ", which is not plain data");
    let [expected, actual] = [expected, actual].map(|it| format_value(it, MAX_VALUE_CHARS));
    format!("{path}expected {expected}, got {actual}{suffix}")
}
