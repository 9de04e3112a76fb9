//! Checks invariants of output comparison.
//!
//! An input is the expected output, `|` and the actual output.

use gradebox::internal::find_first_difference;
use gradebox::internal::model::{CompareMode, Comparison, Diff};

pub fn check_input(bytes: &[u8]) {
    let mut halves = bytes.splitn(2, |byte| *byte == b'|');
    let (Some(expected), Some(actual)) = (halves.next(), halves.next()) else {
        return;
    };
    let exact = is_match(CompareMode::Exact, expected, actual);
    let lines = is_match(CompareMode::Lines, expected, actual);
    let tokens = is_match(CompareMode::Tokens, expected, actual);
    assert_eq!(exact, expected == actual);
    let trimmed = is_match(CompareMode::Trimmed, expected, actual);
    assert!(trimmed >= exact && lines >= trimmed && tokens >= lines);

    let (expected_tokens, actual_tokens) = (split_tokens(expected), split_tokens(actual));
    let is_pair_match =
        |(expected, actual): (&&[u8], &&[u8])| is_match(CompareMode::Tokens, expected, actual);
    assert_eq!(
        tokens,
        expected_tokens.len() == actual_tokens.len()
            && expected_tokens
                .iter()
                .zip(&actual_tokens)
                .all(is_pair_match)
    );

    // Two different integers never match, however close they are.
    let is_integer = |token: &[u8]| token.iter().all(u8::is_ascii_digit);
    let mut pairs = expected_tokens.iter().zip(&actual_tokens);
    assert!(!tokens || !pairs.any(|(a, b)| a != b && is_integer(a) && is_integer(b)));
}

fn split_tokens(text: &[u8]) -> Vec<&[u8]> {
    let tokens = text.split(|byte| b" \t\n\r\x0b\x0c".contains(byte));
    tokens.filter(|token| !token.is_empty()).collect()
}

fn is_match(mode: CompareMode, expected: &[u8], actual: &[u8]) -> bool {
    let rule = Comparison {
        mode,
        ..Comparison::default()
    };
    let Some(difference) = find_first_difference(expected, actual, &rule) else {
        return true;
    };
    assert!(
        !difference
            .format_message(expected, actual)
            .contains(['\n', '\x1b'])
    );
    Diff::from_ranges(expected, actual, &difference);
    false
}
