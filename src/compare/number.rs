//! The default tolerance between two numeric tokens.

use super::decimal::{Decimal, parse_finite};

/// The default absolute error.
pub const ABSOLUTE_TOLERANCE: f64 = 1e-5;
/// The default relative error.
const RELATIVE_TOLERANCE: f64 = 1e-6;
/// The default relative error of a number that is printed with at most [`MAX_FIXED_DECIMALS`]
/// decimals, such as an amount of money, in which every digit counts.
const FIXED_POINT_RELATIVE_TOLERANCE: f64 = 1e-9;
const MAX_FIXED_DECIMALS: usize = 3;

/// Returns whether the tokens `actual` and `expected` are numbers within the tolerance.
///
/// An expected decimal allows an absolute or a relative error. An expected integer allows only a
/// decimal within the absolute error: a different integer never matches. `tolerance` replaces both
/// default errors.
pub fn is_close(expected: &[u8], actual: &[u8], tolerance: Option<f64>) -> bool {
    let (Some(expected_value), Some(actual_value)) = (parse_finite(expected), parse_finite(actual))
    else {
        return false;
    };
    let is_decimal = |token: &[u8]| token.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
    let absolute = tolerance.unwrap_or(ABSOLUTE_TOLERANCE);
    if !is_decimal(expected) {
        let is_within_tolerance = |distance| distance <= absolute * (1.0 + 1e-9);
        return is_decimal(actual)
            && get_distance(expected, actual).is_some_and(is_within_tolerance);
    }
    let relative = tolerance.unwrap_or_else(|| get_relative_tolerance(expected));
    // An error of exactly the tolerance passes, however its operands were rounded.
    let rounding_error = match absolute > 0.0 {
        true => expected_value.abs() * f64::EPSILON * 2.0,
        false => 0.0,
    };
    let max_error = absolute.max(relative * expected_value.abs()) + rounding_error;
    (expected_value - actual_value).abs() <= max_error
}

/// Returns the default relative error for the decimal `expected`.
pub fn get_relative_tolerance(expected: &[u8]) -> f64 {
    let decimals = expected
        .split(|byte| *byte == b'.')
        .nth(1)
        .unwrap_or_default();
    let has_exponent = expected.iter().any(|byte| matches!(byte, b'e' | b'E'));
    match has_exponent || decimals.len() > MAX_FIXED_DECIMALS {
        true => RELATIVE_TOLERANCE,
        false => FIXED_POINT_RELATIVE_TOLERANCE,
    }
}

/// Returns the distance between two finite numbers, without doubles, which cannot distinguish
/// adjacent integers above 2^53.
fn get_distance(integer: &[u8], decimal: &[u8]) -> Option<f64> {
    let split = |token| Decimal::parse(str::from_utf8(token).ok()?)?.split_at_point();
    let ((expected, _), (actual, fraction)) = (split(integer)?, split(decimal)?);
    if expected == actual {
        return Some(fraction.abs());
    }
    let difference = (actual.parse::<i128>().ok()?).checked_sub(expected.parse().ok()?)?;
    Some((difference as f64 + fraction).abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_close_by_default(expected: &str, actual: &str) -> bool {
        is_close(expected.as_bytes(), actual.as_bytes(), None)
    }

    #[test]
    fn an_expected_decimal_allows_an_absolute_or_a_relative_error() {
        for (expected, actual) in [
            ("0.5", "0.50001"),
            ("1000000.0000", "1000000.9"),
            ("1e6", "1000000.9"),
            ("1000000.00", "1000000.0009"),
            ("1e3", "1000"),
            ("-0.0", "0"),
        ] {
            assert!(is_close_by_default(expected, actual), "{expected} {actual}");
        }
        for (expected, actual) in [
            ("0.5", "0.50002"),
            ("1000000.0000", "1000001.1"),
            ("1000000.00", "1000000.01"),
            ("1000000.500", "1000000.502"),
            ("1.0", "nan"),
            ("1e999", "2e999"),
            ("1.0", ""),
        ] {
            assert!(
                !is_close_by_default(expected, actual),
                "{expected} {actual}"
            );
        }
    }

    #[test]
    fn a_specified_tolerance_is_both_absolute_and_relative() {
        assert!(is_close(b"1000000.0", b"1000009", Some(1e-5)));
        assert!(!is_close(b"0.5", b"0.500001", Some(1e-7)));
    }

    #[test]
    fn an_expected_integer_allows_only_a_decimal_within_the_absolute_error() {
        for (expected, actual) in [
            ("2", "2.0"),
            ("2", "1.999999"),
            ("-2", "-1.999999"),
            ("0", "-1e-7"),
            ("1000000000000000000", "1e18"),
            ("1000000000000000001", "1000000000000000000.999999"),
        ] {
            assert!(is_close_by_default(expected, actual), "{expected} {actual}");
        }
        for (expected, actual) in [
            ("7", "007"),
            ("7", "+7"),
            ("2", "-2.0"),
            ("1000000000", "1000000001"),
            ("1000000000", "1000000000.5"),
            ("1000000000000000001", "1e18"),
            ("1000000000000000001", "1000000000000000000.0"),
        ] {
            assert!(
                !is_close_by_default(expected, actual),
                "{expected} {actual}"
            );
        }
    }
}
