//! Decides whether a call's result is the expected value, under each data set's rule.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use super::evalplus;
use super::number::{ABSOLUTE_TOLERANCE, get_relative_tolerance};
use super::value_equality::{are_entries_matched, are_items_matched, is_equal, list_items};
use crate::model::{CallRule, ObjectKind, Value};

/// The comparison for the args/expected tests of one problem.
pub struct ValueComparator<'a> {
    pub rule: CallRule,
    /// Whether to reproduce the data set's own harness, including its defects.
    pub is_published: bool,
    /// The absolute and relative error that a float may have. `None` selects the defaults.
    pub tolerance: Option<f64>,
    pub task_id: &'a str,
    pub entry_point: &'a str,
}

impl ValueComparator<'_> {
    /// Converts JSON `arguments` to the types that the data set's harness passes. Returns `None`
    /// if an argument does not have the type that the task requires.
    pub fn convert_arguments(&self, mut arguments: Vec<Value>) -> Option<Vec<Value>> {
        match self.rule {
            CallRule::Apps => {
                if let Some(first) = arguments.first().and_then(parse_integer_keys) {
                    arguments[0] = first;
                    // The published harness drops the other arguments.
                    arguments.truncate(if self.is_published { 1 } else { usize::MAX });
                }
            }
            CallRule::MbppPlus => evalplus::convert_arguments(self.task_id, &mut arguments)?,
            _ => {}
        }
        Some(arguments)
    }

    /// Returns the expected value for a call to which the reference solution returned `result`.
    pub fn derive_expected(&self, result: Value) -> Value {
        let is_mbpp = self.rule == CallRule::MbppPlus;
        match is_mbpp && evalplus::returns_match_object(self.entry_point) {
            true => Value::Bool(!matches!(result, Value::Null)),
            false => result,
        }
    }

    /// Returns whether `actual` is a correct result for the converted `arguments`.
    pub fn accepts_result(&self, arguments: &[Value], actual: &Value, expected: &Value) -> bool {
        let call = evalplus::Call {
            entry_point: self.entry_point,
            arguments,
            tolerance: self.tolerance.unwrap_or(0.0),
        };
        match self.rule {
            CallRule::HumanEvalPlus => call.accepts_human_eval(actual, expected),
            CallRule::MbppPlus => {
                (self.is_published && call.is_always_accepted(actual))
                    || call.accepts_mbpp(actual, expected)
            }
            CallRule::Apps if self.is_published => is_apps_match(actual, expected),
            // Most of the expected values of APPS are wrapped in a list, and nothing marks which.
            CallRule::Apps => {
                self.is_match(actual, expected)
                    || matches!(expected, Value::List(it) if it.len() == 1 && self.is_match(actual, &it[0]))
            }
            CallRule::LiveCodeBench if self.is_published => is_equal_as_list(actual, expected),
            _ => self.is_match(actual, expected),
        }
    }

    /// Equality, except for what JSON cannot express: tuples, non-string keys and rounding.
    fn is_match(&self, actual: &Value, expected: &Value) -> bool {
        let is_match = |actual: &Value, expected: &Value| self.is_match(actual, expected);
        if let (Some(actual), Some(expected)) = (actual.as_sequence(), expected.as_sequence()) {
            return are_items_matched(actual, expected, &is_match);
        }
        if let (Value::Map(left), Value::Map(right)) = (actual.as_base(), expected.as_base()) {
            let is_counter = expected.get_contents(ObjectKind::Counter).is_some();
            return are_entries_matched(left, right, format_key, &is_match)
                || (is_counter && is_equal(actual, expected));
        }
        is_equal(actual, expected) || self.is_within_tolerance(actual, expected) == Some(true)
    }

    fn is_within_tolerance(&self, actual: &Value, expected: &Value) -> Option<bool> {
        let actual = (actual.get_contents(ObjectKind::Equivalent)).unwrap_or(actual.as_base());
        if actual.get_contents(ObjectKind::Array).is_some() {
            return None;
        }
        match (
            actual,
            expected
                .get_contents(ObjectKind::Derived)
                .unwrap_or(expected),
        ) {
            (Value::Bool(_), _) => None,
            (_, Value::Float(expected)) if expected.is_nan() => actual.to_float().map(f64::is_nan),
            (_, Value::Float(expected)) => {
                let error = (actual.to_float()? - expected).abs();
                Some(expected.is_finite() && error <= self.get_max_error(*expected))
            }
            // The whole parts are subtracted exactly, since a float merges large integers.
            (Value::Float(actual), integer @ (Value::Integer(_) | Value::BigInteger(_))) => {
                let whole_error = BigInt::from_f64(actual.trunc())? - integer.to_integer()?;
                Some((whole_error.to_f64()? + actual.fract()).abs() <= self.get_max_error(0.0))
            }
            _ => None,
        }
    }

    fn get_max_error(&self, expected: f64) -> f64 {
        match self.tolerance {
            Some(tolerance) => tolerance * expected.abs().max(1.0),
            None => {
                let relative = get_relative_tolerance(format!("{expected:?}").as_bytes());
                ABSOLUTE_TOLERANCE.max(relative * expected.abs())
            }
        }
    }
}

/// Returns the string that a JSON writer substitutes for the scalar `key`.
fn format_key(key: &Value) -> Option<Value> {
    use Value::*;
    let is_scalar = match key.as_base() {
        Null | Bool(_) | Integer(_) | Float(_) => true,
        BigInteger(integer) => integer.bits() <= Value::MAX_FORMATTED_BITS,
        _ => false,
    };
    is_scalar.then(|| Value::from_text(&key.to_string()))
}

/// APPS's harness converts the keys of a map to integers, if all of them parse.
fn parse_integer_keys(value: &Value) -> Option<Value> {
    let Value::Map(entries) = value else {
        return None;
    };
    let entries = entries.iter().map(|(key, item)| match key {
        Value::Text(text) => {
            let key = Value::parse_integer(str::from_utf8(text).ok()?.trim())?;
            Some((key, item.clone()))
        }
        _ => None,
    });
    entries.collect::<Option<_>>().map(Value::Map)
}

/// Exact equality, after a tuple at the top level of `actual` is converted to a list.
fn is_equal_as_list(actual: &Value, expected: &Value) -> bool {
    match (actual.as_sequence(), expected) {
        (Some(actual), Value::List(expected)) => are_items_matched(actual, expected, &is_equal),
        (Some(_), _) => false,
        (None, _) => is_equal(actual, expected),
    }
}

/// The comparison of APPS's published harness.
fn is_apps_match(actual: &Value, expected: &Value) -> bool {
    let first = match expected {
        Value::List(items) => items.first(),
        _ => None,
    };
    if let Some(map) = parse_integer_keys(first.unwrap_or(expected)) {
        return is_equal(actual, &map) || is_equal_as_list(actual, &Value::List([map].into()));
    }
    let is_row_equal = |row: &Value, expected: &Value| {
        list_items(row).is_some_and(|items| is_equal(&Value::List(items.into()), expected))
    };
    let has_equal_rows = || match (actual.as_sequence(), first) {
        (Some(rows @ [first_row, ..]), Some(Value::List(expected))) => {
            matches!(first_row.as_base(), Value::Tuple(_))
                && are_items_matched(rows, expected, &is_row_equal)
        }
        _ => false,
    };
    is_equal_as_list(actual, expected)
        || first.is_some_and(|first| is_equal_as_list(actual, first))
        || has_equal_rows()
}
