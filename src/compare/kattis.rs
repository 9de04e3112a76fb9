//! Kattis's default output validator.

use super::decimal::parse_finite;
use super::diff::{Difference, get_byte_range, get_common_prefix_length};
use super::tokens::find_token;
use crate::model::{DefaultValidator, Fault};
use crate::sandbox::CancellationToken;

/// Returns the first difference between `expected` and `actual` that `validator` does not allow.
///
/// # Errors
///
/// [`Fault::Cancelled`] once `cancel` is set.
pub fn find_difference(
    expected: &[u8],
    actual: &[u8],
    validator: &DefaultValidator,
    cancel: &CancellationToken,
) -> Result<Option<Difference>, Fault> {
    if expected == actual {
        return Ok(None);
    }
    let (mut expected_offset, mut actual_offset) = (0, 0);
    loop {
        cancel.check()?;
        let tokens = Difference {
            expected: find_token(expected, expected_offset, false),
            actual: find_token(actual, actual_offset, false),
        };
        let expected_spacing = &expected[expected_offset..tokens.expected.start];
        let actual_spacing = &actual[actual_offset..tokens.actual.start];
        if validator.space_change_sensitive && expected_spacing != actual_spacing {
            let length = get_common_prefix_length(expected_spacing, actual_spacing);
            return Ok(Some(Difference {
                expected: get_byte_range(expected, expected_offset + length),
                actual: get_byte_range(actual, actual_offset + length),
            }));
        }
        let expected_token = &expected[tokens.expected.clone()];
        if !are_matching_tokens(expected_token, &actual[tokens.actual.clone()], validator) {
            return Ok(Some(tokens));
        }
        if expected_token.is_empty() {
            return Ok(None);
        }
        (expected_offset, actual_offset) = (tokens.expected.end, tokens.actual.end);
    }
}

fn are_matching_tokens(expected: &[u8], actual: &[u8], validator: &DefaultValidator) -> bool {
    if expected == actual || (!validator.case_sensitive && expected.eq_ignore_ascii_case(actual)) {
        return true;
    }
    let Some((expected, actual)) = parse_finite(expected).zip(parse_finite(actual)) else {
        return false;
    };
    let relative = (validator.relative_tolerance).map(|fraction| fraction * expected.abs());
    let mut max_errors = validator.absolute_tolerance.into_iter().chain(relative);
    max_errors.any(|max_error| (actual - expected).abs() <= max_error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flag_has_the_meaning_of_the_specification() {
        for (flags, expected, actual, is_accepted) in [
            ("", "Yes 1\n", "  yes\r\n\x0b1", true),
            ("", "1 2", "1 2 3", false),
            ("", "1 2", "1", false),
            ("", "1", "1.0", false),
            ("", "0.5", "0.50", false),
            ("case_sensitive", "Yes", "yes", false),
            ("space_change_sensitive", "A b\n", "a B\n", true),
            ("space_change_sensitive", "a b\n", "a b", false),
            ("space_change_sensitive", "a b\n", "a\tb\n", false),
            ("space_change_sensitive", "a\n", " a\n", false),
            ("float_tolerance 0", "0.0314", "+3.140e-2", true),
            ("float_tolerance 1e-3", "1000", "1001", true),
            ("float_tolerance 1e-3", "0", "-.0009", true),
            ("float_tolerance 1e-3", "1 no", "1. NO", true),
            ("float_tolerance 1e-3", "1", "nan", false),
            ("float_tolerance 1e-3", "1", "1x", false),
            ("float_tolerance 1e-3", "1", "", false),
            ("float_tolerance 1e-3", "inf", "1e308", false),
            ("float_absolute_tolerance 1e-3", "1000", "1000.01", false),
            ("float_relative_tolerance 1e-3", "-1000", "-1000.5", true),
            ("float_relative_tolerance 1e-3", "0", "0.0001", false),
        ] {
            let words = Vec::from_iter(flags.split_whitespace().map(str::to_owned));
            let validator = DefaultValidator::from_flags(&words).unwrap();
            let difference = find_difference(
                expected.as_bytes(),
                actual.as_bytes(),
                &validator,
                &CancellationToken::default(),
            )
            .unwrap();
            assert_eq!(
                difference.is_none(),
                is_accepted,
                "{flags}: {expected:?} {actual:?}"
            );
        }
    }
}
