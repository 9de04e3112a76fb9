//! EvalPlus's rules for HumanEval+ and MBPP+: the types of arguments, and its test oracles.

use num_traits::ToPrimitive;

use super::value_equality::{is_equal, is_set_equal, list_items};
use crate::model::{ObjectKind, Value};

/// The absolute error for an expected float or flat sequence of floats, if the task gives none.
const FLOAT_TOLERANCE: f64 = 1e-6;
const RELATIVE_TOLERANCE: f64 = 1e-7;
/// Bounds the trial division in [`sum_proper_divisors`].
const MAX_DIVIDEND: i64 = 1 << 48;
/// The MBPP+ functions whose results are compared as sets.
const UNORDERED_FUNCTIONS: [&str; 8] = [
    "similar_elements",
    "find_char_long",
    "common_in_nested_lists",
    "extract_singly",
    "larg_nnum",
    "intersection_array",
    "find_dissimilar",
    "Diff",
];

/// Returns whether the MBPP+ function `entry_point` returns a regular expression match or null.
pub fn returns_match_object(entry_point: &str) -> bool {
    matches!(
        entry_point,
        "check_str" | "text_match_three" | "text_starta_endb"
    )
}

/// Restores the tuples, sets and complex numbers in the JSON `arguments` of an MBPP+ task.
/// Returns `None` if an argument has an unexpected type.
pub fn convert_arguments(task_id: &str, arguments: &mut [Value]) -> Option<()> {
    let number = task_id.strip_prefix("Mbpp/").and_then(|it| it.parse().ok());
    for (index, value) in arguments.iter_mut().enumerate() {
        *value = match (number.unwrap_or(0_u32), index) {
            (2 | 116 | 132 | 143 | 222 | 261 | 273 | 394 | 399 | 421 | 424 | 429, _)
            | (470 | 560 | 579 | 596 | 616 | 630 | 726 | 740 | 744 | 809, _)
            | (250 | 307 | 405 | 446 | 617 | 720 | 763 | 808, 0)
            | (106 | 750, 1) => to_tuple(value)?,
            (63 | 64 | 70 | 94 | 120 | 237 | 272 | 299 | 400 | 409 | 417 | 438, _)
            | (473 | 614 | 780, _)
            | (75 | 413 | 444 | 753, 0) => Value::List(map_items(value, to_tuple)?),
            (259 | 401 | 445, _) => Value::Tuple(map_items(value, to_tuple)?),
            (580 | 615 | 791, _) => convert_lists_to_tuples(value, usize::MAX),
            (278, 0) => convert_lists_to_tuples(value, 2),
            (115, 0) => Value::List(map_items(value, |item| match item {
                Value::List(items) if !items.is_empty() => Some(Value::Set(items.clone())),
                _ => Some(Value::Map([].into())),
            })?),
            (124, 0) => Value::Float(to_complex(value)?.0),
            (124, 1) | (252, 0) => to_complex(value).map(|it| Value::Complex(it.0, it.1))?,
            (722, 0) => {
                let Value::Map(entries) = value else {
                    return None;
                };
                let entries = entries
                    .iter()
                    .map(|it| Some((it.0.clone(), to_tuple(&it.1)?)));
                Value::Map(entries.collect::<Option<_>>()?)
            }
            _ => continue,
        };
    }
    Some(())
}

fn to_tuple(value: &Value) -> Option<Value> {
    Some(Value::Tuple(list_items(value)?.into()))
}

fn map_items(value: &Value, convert: fn(&Value) -> Option<Value>) -> Option<Box<[Value]>> {
    list_items(value)?.iter().map(convert).collect()
}

/// Converts the lists in the outermost `depth` levels of `value`.
fn convert_lists_to_tuples(value: &Value, depth: usize) -> Value {
    match value {
        Value::List(items) if depth > 0 => {
            let items = items
                .iter()
                .map(|it| convert_lists_to_tuples(it, depth - 1));
            Value::Tuple(items.collect())
        }
        _ => value.clone(),
    }
}

/// Returns the real and the imaginary part of a number, or of a text such as `(1+2j)`.
fn to_complex(value: &Value) -> Option<(f64, f64)> {
    let text = match value.as_base() {
        Value::Text(text) => str::from_utf8(text).ok()?.trim_matches([' ', '(', ')']),
        Value::Complex(real, imaginary) => return Some((*real, *imaginary)),
        _ => return Some((value.to_float()?, 0.0)),
    };
    let Some(text) = text.strip_suffix(['j', 'J']) else {
        return Some((text.parse().ok()?, 0.0));
    };
    let mut signs = text.rmatch_indices(['+', '-']).map(|(index, _)| index);
    let sign_index = signs.find(|index| !text[..*index].ends_with(['e', 'E']));
    let (real, imaginary) = text.split_at(sign_index.unwrap_or(0));
    let real = if real.is_empty() { "0" } else { real };
    let coefficient = if matches!(imaginary, "" | "+" | "-") {
        "1"
    } else {
        ""
    };
    Some((
        real.parse().ok()?,
        [imaginary, coefficient].concat().parse().ok()?,
    ))
}

/// One call of a task's function.
pub struct Call<'a> {
    pub entry_point: &'a str,
    pub arguments: &'a [Value],
    /// The task's absolute error, or 0.
    pub tolerance: f64,
}

impl Call<'_> {
    /// Returns whether `actual` is a correct result for a HumanEval+ task.
    pub fn accepts_human_eval(&self, actual: &Value, expected: &Value) -> bool {
        is_equal(actual, expected)
            || match self.entry_point {
                "find_zero" => self.is_root(actual) == Some(true),
                _ => self.is_close(actual, expected),
            }
    }

    /// Returns whether `actual` is a correct result for an MBPP+ task.
    pub fn accepts_mbpp(&self, actual: &Value, expected: &Value) -> bool {
        let is_correct = if UNORDERED_FUNCTIONS.contains(&self.entry_point) {
            let items = list_items(actual).zip(list_items(expected));
            items.is_some_and(|(actual, expected)| is_set_equal(&actual, &expected))
        } else if returns_match_object(self.entry_point) {
            let is_found = !matches!(actual, Value::Null | Value::Bool(false));
            is_equal(&Value::Bool(is_found), expected)
        } else {
            is_equal(actual, expected) || self.is_alternative_answer(actual) == Some(true)
        };
        is_correct || self.is_close(actual, expected)
    }

    /// Returns whether EvalPlus's published MBPP+ oracle accepts `actual` for any arguments.
    pub fn is_always_accepted(&self, actual: &Value) -> bool {
        self.entry_point == "are_equivalent"
            || (self.entry_point == "sum_div" && is_equal(actual, &Value::Integer(0)))
    }

    /// Checks `actual` against the second interpretation of an ambiguous MBPP+ statement.
    fn is_alternative_answer(&self, actual: &Value) -> Option<bool> {
        Some(match (self.entry_point, self.arguments) {
            ("are_equivalent", [first, second]) => {
                let are_equal = sum_proper_divisors(first)? == sum_proper_divisors(second)?;
                matches!(actual, Value::Bool(answer) if *answer == are_equal)
            }
            ("sum_div", [number]) => {
                is_equal(actual, &Value::Integer(sum_proper_divisors(number)?))
            }
            // The height is that of the pyramid's apex, and not its slant height.
            ("surface_Area", [edge, height]) => {
                let (edge, height) = (edge.to_float()?, height.to_float()?);
                let slant_height = (edge / 2.0 * (edge / 2.0) + height * height).sqrt();
                let area = (edge * edge + 2.0 * edge * slant_height).round_ties_even();
                is_equal(actual, &Value::Float(area))
                    || (self.tolerance > 0.0 && (actual.to_float()? - area).abs() <= self.tolerance)
            }
            // The shorter number is padded with leading zeros.
            ("digit_distance_nums", [first, second]) => {
                let [first, second] = [first, second].map(Value::to_string);
                let width = first.len().max(second.len());
                let list_digits = |number: &str| -> Option<Vec<u32>> {
                    let digits = number
                        .chars()
                        .rev()
                        .chain(std::iter::repeat('0'))
                        .take(width);
                    digits.map(|digit| digit.to_digit(10)).collect()
                };
                let pairs = list_digits(&first)?.into_iter().zip(list_digits(&second)?);
                let distance = pairs.map(|(a, b)| i64::from(a.abs_diff(b))).sum();
                is_equal(actual, &Value::Integer(distance))
            }
            _ => false,
        })
    }

    /// Returns whether `actual` is a root of the polynomial whose coefficients are the argument.
    fn is_root(&self, actual: &Value) -> Option<bool> {
        let root = actual.to_float()?;
        let (mut sum, mut compensation) = (0.0_f64, 0.0);
        for (coefficient, power) in self.arguments.first()?.as_sequence()?.iter().zip(0_u32..) {
            let term = coefficient.to_float()? * root.powf(power.into());
            let (large, small) = if sum.abs() >= term.abs() {
                (sum, term)
            } else {
                (term, sum)
            };
            sum += term;
            compensation += large - sum + small;
        }
        // EvalPlus's inputs were chosen with plain summation, and now run with Neumaier's.
        Some(sum.abs().min((sum + compensation).abs()) <= self.tolerance)
    }

    /// Compares two numbers, or two rectangular arrays of numbers, within the tolerance.
    fn is_close(&self, actual: &Value, expected: &Value) -> bool {
        let expected = expected
            .get_contents(ObjectKind::Derived)
            .unwrap_or(expected);
        let items = expected
            .as_sequence()
            .unwrap_or(std::slice::from_ref(expected));
        let are_floats = items
            .iter()
            .all(|it| matches!(it.as_base(), Value::Float(_)));
        let tolerance = match self.tolerance {
            0.0 if are_floats && !items.is_empty() => FLOAT_TOLERANCE,
            0.0 => return false,
            tolerance => tolerance,
        };
        let has_same_type = match (actual, expected) {
            (Value::Object(left), Value::Object(right)) => left.name == right.name,
            (Value::Integer(_), Value::BigInteger(_))
            | (Value::BigInteger(_), Value::Integer(_)) => true,
            _ => std::mem::discriminant(actual) == std::mem::discriminant(expected),
        };
        let is_number_close = |(a, b): (&(f64, f64), &(f64, f64))| {
            let max_error = tolerance + RELATIVE_TOLERANCE * b.0.hypot(b.1);
            a == b || (max_error.is_finite() && (a.0 - b.0).hypot(a.1 - b.1) <= max_error)
        };
        let arrays = flatten_array(actual).zip(flatten_array(expected));
        arrays.is_some_and(|(actual, expected)| {
            has_same_type
                && actual.shape == expected.shape
                && actual
                    .numbers
                    .iter()
                    .zip(&expected.numbers)
                    .all(is_number_close)
        })
    }
}

struct FlatArray {
    shape: Vec<usize>,
    /// The real and the imaginary part of each item.
    numbers: Vec<(f64, f64)>,
}

/// Returns `None` unless `value` is a rectangular array of numbers that fit in 64 bits.
fn flatten_array(value: &Value) -> Option<FlatArray> {
    let (mut shape, mut items) = (Vec::new(), vec![value]);
    while let Some(length) = items
        .first()
        .and_then(|it| it.as_sequence())
        .map(<[_]>::len)
    {
        shape.push(length);
        let rows = items
            .iter()
            .map(|it| it.as_sequence().filter(|row| row.len() == length));
        items = rows
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
    }
    let numbers = items.iter().map(|item| match item.as_base() {
        Value::Text(_) | Value::Object(_) => None,
        Value::BigInteger(integer) if integer.to_u64().is_none() => None,
        number => to_complex(number),
    });
    let numbers = numbers.collect::<Option<_>>()?;
    Some(FlatArray { shape, numbers })
}

fn sum_proper_divisors(value: &Value) -> Option<i64> {
    let Value::Integer(number @ 0..MAX_DIVIDEND) = *value else {
        return None;
    };
    let divisors = (1..=number.isqrt()).filter(|divisor| number % divisor == 0);
    let pair_sums = divisors.map(|it| {
        if it * it == number {
            it
        } else {
            it + number / it
        }
    });
    Some(pair_sums.sum::<i64>() - number)
}
