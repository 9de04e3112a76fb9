//! The default comparator, which compares two outputs token by token.

use std::ops::Range;

use super::diff::{Difference, get_byte_range, get_common_prefix_length};
use super::number;
use crate::model::{CompareMode, Comparison, Fault};
use crate::sandbox::CancellationToken;

/// The words whose letter case does not count by default. Swedish juries accept `ja` for `Ja`.
const CASE_INSENSITIVE_WORDS: [&[u8]; 4] = [b"yes", b"no", b"ja", b"nej"];

impl Comparison {
    /// Returns whether `actual` matches `expected` under this comparison.
    pub fn accepts(&self, expected: &[u8], actual: &[u8]) -> bool {
        find_first_difference(expected, actual, self).is_none()
    }

    /// As [`accepts`](Self::accepts), but checks `cancel` before each token.
    ///
    /// # Errors
    /// [`Fault::Cancelled`] if `cancel` is set before the result is known.
    pub fn accepts_cancellable(
        &self,
        expected: &[u8],
        actual: &[u8],
        cancel: &CancellationToken,
    ) -> Result<bool, Fault> {
        Ok(find_difference(expected, actual, self, cancel)?.is_none())
    }
}

/// Returns the first difference between `expected` and `actual` that `comparison` does not allow.
pub fn find_first_difference(
    expected: &[u8],
    actual: &[u8],
    comparison: &Comparison,
) -> Option<Difference> {
    find_difference(expected, actual, comparison, &CancellationToken::default())
        .unwrap_or_else(|_| unreachable!("no other thread has the token"))
}

/// As [`find_first_difference`], but fails with [`Fault::Cancelled`] once `cancel` is set.
pub fn find_difference(
    expected: &[u8],
    actual: &[u8],
    comparison: &Comparison,
    cancel: &CancellationToken,
) -> Result<Option<Difference>, Fault> {
    if expected == actual {
        return Ok(None);
    }
    if comparison.mode == CompareMode::Exact {
        let offset = get_common_prefix_length(expected, actual);
        return Ok(Some(Difference {
            expected: get_byte_range(expected, offset),
            actual: get_byte_range(actual, offset),
        }));
    }
    let (mut expected_offset, mut actual_offset) = (0, 0);
    let (expected, actual) = (trim_end(expected), trim_end(actual));
    // Large outputs mostly have identical bytes, so tokenizing starts at the end of the common prefix.
    let prefix = &expected[..get_common_prefix_length(expected, actual)];
    let is_token_end = |pair: &[u8]| !is_space(pair[0]) && is_space(pair[1]);
    if let Some(index) = prefix.windows(2).rposition(is_token_end) {
        (expected_offset, actual_offset) = (index + 1, index + 1);
    } else if comparison.mode == CompareMode::Lines {
        // Leading blank lines do not count.
        [expected_offset, actual_offset] =
            [expected, actual].map(|text| find_token(text, 0, false).start);
    }
    let find_next = |text, offset| match comparison.mode {
        CompareMode::Trimmed => find_token_or_spacing(text, offset),
        mode => find_token(text, offset, mode == CompareMode::Lines),
    };
    loop {
        cancel.check()?;
        let tokens = Difference {
            expected: find_next(expected, expected_offset),
            actual: find_next(actual, actual_offset),
        };
        (expected_offset, actual_offset) = (tokens.expected.end, tokens.actual.end);
        let expected_token = &expected[tokens.expected.clone()];
        if !are_matching_tokens(expected_token, &actual[tokens.actual.clone()], comparison) {
            return Ok(Some(tokens));
        }
        if expected_token.is_empty() {
            return Ok(None);
        }
    }
}

/// Returns whether `byte` is ASCII whitespace as C and Python define it, with the vertical tab.
fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn trim_end(text: &[u8]) -> &[u8] {
    &text[..text
        .iter()
        .rposition(|byte| !is_space(*byte))
        .map_or(0, |last| last + 1)]
}

/// Returns the next token at or after `offset`. With `by_line`, a line feed is a token too.
pub(super) fn find_token(text: &[u8], offset: usize, by_line: bool) -> Range<usize> {
    let skip_while = |offset: usize, is_skipped: &dyn Fn(u8) -> bool| {
        offset
            + text[offset..]
                .iter()
                .take_while(|byte| is_skipped(**byte))
                .count()
    };
    let start = skip_while(offset, &|byte| {
        is_space(byte) && !(by_line && byte == b'\n')
    });
    match text.get(start) {
        Some(b'\n') => start..start + 1,
        _ => start..skip_while(start, &|byte| !is_space(byte)),
    }
}

/// Returns the next token or line feed at or after `offset`, or the whitespace that precedes that
/// token on its line.
fn find_token_or_spacing(text: &[u8], offset: usize) -> Range<usize> {
    let next = find_token(text, offset, true);
    match text.get(next.start) {
        Some(byte) if *byte != b'\n' && next.start > offset => offset..next.start,
        _ => next,
    }
}

fn are_matching_tokens(expected: &[u8], actual: &[u8], comparison: &Comparison) -> bool {
    if expected == actual {
        return true;
    }
    // `trimmed` allows only the differences that the options specify.
    let has_defaults = comparison.mode != CompareMode::Trimmed;
    let is_yes_or_no = || {
        CASE_INSENSITIVE_WORDS
            .iter()
            .any(|it| it.eq_ignore_ascii_case(expected))
    };
    let ignores_case = match comparison.case_sensitive {
        Some(case_sensitive) => !case_sensitive,
        None => has_defaults && is_yes_or_no(),
    };
    let compares_numbers = has_defaults || comparison.tolerance.is_some();
    (ignores_case && expected.eq_ignore_ascii_case(actual))
        || (compares_numbers && number::is_close(expected, actual, comparison.tolerance))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn is_accepted(mode: CompareMode, expected: &str, actual: &str) -> bool {
        let comparison = Comparison {
            mode,
            ..Comparison::default()
        };
        find_first_difference(expected.as_bytes(), actual.as_bytes(), &comparison).is_none()
    }

    #[test]
    fn tokens_ignore_spacing_but_not_where_tokens_end() {
        assert!(is_accepted(
            CompareMode::Tokens,
            "YES\n1 2\n",
            " yes 1\r\n\x0b2"
        ));
        assert!(is_accepted(CompareMode::Tokens, "\n", ""));
        for actual in ["1 23", "12 3 4", "12", "123", ""] {
            assert!(
                !is_accepted(CompareMode::Tokens, "12 3", actual),
                "{actual}"
            );
        }
    }

    #[test]
    fn lines_mode_requires_tokens_on_the_same_line() {
        assert!(is_accepted(
            CompareMode::Lines,
            "1 2\n3\n",
            "\n1  2 \r\n3.0\n\n"
        ));
        assert!(!is_accepted(CompareMode::Lines, "1 2\n3\n", "1\n2 3\n"));
        assert!(!is_accepted(CompareMode::Lines, "1\n2\n", "1\n\n2\n"));
    }

    #[test]
    fn a_cancelled_comparison_has_no_result() {
        let (comparison, cancel) = (Comparison::default(), CancellationToken::default());
        assert_eq!(
            comparison.accepts_cancellable(b"1 2", b"1.0 2.0", &cancel),
            Ok(true)
        );
        cancel.cancel();
        assert_eq!(
            comparison.accepts_cancellable(b"1 2", b"1.0 2.0", &cancel),
            Err(Fault::Cancelled)
        );
    }

    #[test]
    fn exact_mode_allows_no_difference() {
        assert!(is_accepted(CompareMode::Exact, "a\n", "a\n"));
        assert!(!is_accepted(CompareMode::Exact, "a\n", "a"));
        assert!(!is_accepted(CompareMode::Exact, "a\n", "A\n"));
    }

    #[test]
    fn trimmed_keeps_indentation_and_ignores_trailing_whitespace() {
        let expected = " *\n* *\n1.0 YES\n";
        assert!(is_accepted(
            CompareMode::Trimmed,
            expected,
            " * \r\n* *\t\n1.0 YES\n\n"
        ));
        for actual in [
            "*\n* *\n1.0 YES",
            "  *\n* *\n1.0 YES",
            " *\n*  *\n1.0 YES",
            "\n *\n* *\n1.0 YES",
            " *\n* *\n1.00 YES",
            " *\n* *\n1.0 yes",
        ] {
            assert!(
                !is_accepted(CompareMode::Trimmed, expected, actual),
                "{actual:?}"
            );
        }
    }

    #[test]
    fn letter_case_counts_except_in_yes_and_no() {
        // Whether it passes by default, with case_sensitive true, and with it false.
        for (expected, actual, results) in [
            ("YES No", "yes NO", [true, false, true]),
            ("Ja Nej", "ja nej", [true, false, true]),
            ("HELLO", "hello", [false, false, true]),
            ("YES!", "yes!", [false, false, true]),
        ] {
            let accepts = |case_sensitive| {
                let comparison = Comparison {
                    case_sensitive,
                    ..Comparison::default()
                };
                comparison.accepts(expected.as_bytes(), actual.as_bytes())
            };
            assert_eq!(
                [None, Some(true), Some(false)].map(accepts),
                results,
                "{actual}"
            );
        }
    }

    #[test]
    fn a_difference_names_its_line_and_tokens() {
        let (expected, actual) = (b"1\n2 30\n", b"1\n2 31\n");
        let difference = find_first_difference(expected, actual, &Comparison::default()).unwrap();
        assert_eq!(
            difference.format_message(expected, actual),
            r#"line 2: expected "30", got "31""#
        );
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 4000, failure_persistence: None, ..Config::default() })]

        #[test]
        fn each_mode_agrees_with_plain_splitting(
            prefix in "[ab \n]{0,80}", expected in "[aA \n]{0,5}", actual in "[aA \n]{0,5}",
        ) {
            let (expected, actual) = (format!("{prefix}{expected}"), format!("{prefix}{actual}"));
            let tokens = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
            let lines = |text: &str| text.trim().lines().map(tokens).collect::<Vec<_>>();
            let trimmed = |text: &str| text.trim_end().lines().map(|line| line.trim_end().to_owned()).collect::<Vec<_>>();
            prop_assert_eq!(is_accepted(CompareMode::Trimmed, &expected, &actual), trimmed(&expected) == trimmed(&actual));
            prop_assert_eq!(is_accepted(CompareMode::Tokens, &expected, &actual), tokens(&expected) == tokens(&actual));
            prop_assert_eq!(is_accepted(CompareMode::Lines, &expected, &actual), lines(&expected) == lines(&actual));
        }
    }
}
