//! The comparators of `--compare published`, which reproduce each upstream harness with its defects.

use std::{borrow::Cow, collections::HashMap, hash::Hash};

use foldhash::fast::RandomState;
use memchr::memmem;

use super::decimal::{Decimal, parse_python_float};
use super::short_text_cache::ShortTextCache;
use crate::model::{Fault, OutputComparator};
use crate::sandbox::CancellationToken;

/// Returns whether `comparator` accepts `actual` for `expected`.
///
/// # Errors
///
/// [`Fault::Cancelled`] once `cancel` is set.
pub fn is_match(
    comparator: OutputComparator,
    expected: &[u8],
    actual: &[u8],
    cancel: &CancellationToken,
) -> Result<bool, Fault> {
    let [expected, actual] = &[expected, actual].map(String::from_utf8_lossy);
    let is_match = match comparator {
        OutputComparator::Apps => matches_apps(expected, actual, cancel),
        OutputComparator::Verl => matches_verl(expected, actual, cancel),
        OutputComparator::Taco => matches_taco(expected, actual, cancel),
        OutputComparator::LiveCodeBench => matches_live_code_bench(expected, actual),
        OutputComparator::CodeContests => matches_code_contests(expected, actual),
    };
    // A cancelled comparison stops early, so its result is meaningless.
    cancel.check()?;
    Ok(is_match)
}

/// Requires each line to be equal, or to have exactly equal decimals.
fn matches_live_code_bench(expected: &str, actual: &str) -> bool {
    let split = |text| strip_whitespace(text).split('\n').map(strip_whitespace);
    are_pairwise_equal(split(expected), split(actual), |expected, actual| {
        let is_equal = |left, right| {
            Decimal::parse(left).is_some_and(|left| Decimal::parse(right) == Some(left))
        };
        expected == actual
            || are_pairwise_equal(split_tokens(expected), split_tokens(actual), is_equal)
    })
}

/// Requires equal tokens in any letter case. All numbers are doubles, within 1e-5 absolute.
fn matches_code_contests(expected: &str, actual: &str) -> bool {
    let is_separator = |c| matches!(c, ' ' | '\n' | '\t' | '\r' | '\x0b');
    let tokenize = |text| split_fields(text, is_separator, is_separator);
    are_pairwise_equal(tokenize(expected), tokenize(actual), |left, right| {
        let difference = || Some(left.parse::<f64>().ok()? - right.parse::<f64>().ok()?);
        left.eq_ignore_ascii_case(right)
            || difference().is_some_and(|difference| difference.abs() < 1e-5)
    })
}

/// Requires equal stripped lines, approximately equal numbers, or equal sets of tokens.
fn matches_apps(expected: &str, actual: &str, cancel: &CancellationToken) -> bool {
    let actual = replace_crlf(actual);
    let nonblank_lines = split_fields(&actual, is_space, is_line_break);
    are_same_lines(&actual, expected, cancel)
        || are_close(split_nonempty_lines(&actual, cancel), expected)
        || are_same_token_sets(
            skip_repeats(nonblank_lines, cancel).map(split_tokens),
            expected,
            cancel,
        )
}

/// As [`matches_apps`], without sets of tokens, and with no tolerance if all lines are digits.
fn matches_verl(expected: &str, actual: &str, cancel: &CancellationToken) -> bool {
    let actual = replace_crlf(actual);
    let is_digits = |line: &str| line.bytes().all(|byte| byte.is_ascii_digit());
    let are_integers = || {
        split_expected_lines(expected).all(is_digits)
            && actual
                .chars()
                .all(|c| c.is_ascii_digit() || is_line_break(c))
    };
    are_same_lines(&actual, expected, cancel)
        || (are_close(split_nonempty_lines(&actual, cancel), expected) && !are_integers())
}

/// Returns whether the lines are equal after any of the normalisations of APPS's harness.
fn are_same_lines(actual: &str, expected: &str, cancel: &CancellationToken) -> bool {
    let (stripped_actual, stripped_expected) =
        (strip_whitespace(actual), strip_whitespace(expected));
    // `strip(lines.join("\n")) == strip(expected)`, which stops at the first difference.
    let is_same = |normalize: fn(&str) -> &str| {
        let lines = split_lines(stripped_actual, cancel).map(normalize);
        lines.eq(stripped_expected.split_terminator('\n'))
    };
    is_same(|line| line)
        || is_same(strip_whitespace)
        || split_lines(actual, cancel).eq(split_expected_lines(expected))
        || split_nonempty_lines(actual, cancel).eq(split_expected_lines(expected))
}

/// As [`matches_apps`], but upstream passes one string where a list of lines is expected. So each
/// character is treated as a line, and then each token as a line of one-character tokens.
fn matches_taco(expected: &str, actual: &str, cancel: &CancellationToken) -> bool {
    let actual = replace_crlf(actual);
    let with_line_feeds = strip_whitespace(&actual)
        .bytes()
        .map(|byte| if byte == b'\r' { b'\n' } else { byte });
    with_line_feeds.eq(strip_whitespace(expected).bytes())
        || are_close(split_characters(&actual), expected)
        || are_same_token_sets(
            skip_repeats(split_tokens(&actual), cancel).map(split_characters),
            expected,
            cancel,
        )
}

/// Replaces each CRLF with a line feed, at a cost that does not depend on how many there are.
fn replace_crlf(text: &str) -> Cow<'_, str> {
    if memmem::find(text.as_bytes(), b"\r\n").is_none() {
        return text.into();
    }
    let mut bytes = text.as_bytes().to_vec();
    let mut next_bytes = text.bytes().skip(1);
    bytes.retain(|byte| (*byte, next_bytes.next()) != (b'\r', Some(b'\n')));
    String::from_utf8_lossy_owned(bytes).into()
}

/// Splits `text` as Python's `splitlines` does, and stops early once `cancel` is set.
fn split_lines<'a>(text: &'a str, cancel: &CancellationToken) -> impl Iterator<Item = &'a str> {
    (text.split_terminator(is_line_break)).take_while(|_| cancel.check().is_ok())
}

fn split_nonempty_lines<'a>(
    text: &'a str,
    cancel: &CancellationToken,
) -> impl Iterator<Item = &'a str> {
    split_fields(text, is_line_break, is_line_break).take_while(|_| cancel.check().is_ok())
}

/// Returns the fields of `text`. Each starts at a character that fails `is_skipped`, and ends before
/// one that passes `is_end`, which must imply `is_skipped`.
fn split_fields(
    mut text: &str,
    is_skipped: impl Fn(char) -> bool + Copy,
    is_end: impl Fn(char) -> bool + Copy,
) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let rest = text.trim_start_matches(is_skipped);
        let field;
        (field, text) = rest.split_at(rest.find(is_end).unwrap_or(rest.len()));
        (!field.is_empty()).then_some(field)
    })
}

/// Omits most repeats of short `lines`, which add nothing to a set. Stops once `cancel` is set.
fn skip_repeats<'a>(
    lines: impl Iterator<Item = &'a str>,
    cancel: &CancellationToken,
) -> impl Iterator<Item = &'a str> {
    let mut seen = ShortTextCache::new();
    lines
        .take_while(|_| cancel.check().is_ok())
        .filter(move |line| {
            let mut is_new = false;
            seen.get_or_insert_with(line, || is_new = true);
            is_new
        })
}

fn split_expected_lines(expected: &str) -> impl Iterator<Item = &str> {
    expected
        .split('\n')
        .filter(|line| !line.is_empty())
        .map(strip_whitespace)
}

/// Returns whether each line is one number that passes numpy's `allclose` with the expected one.
fn are_close<'a>(lines: impl Iterator<Item = &'a str>, expected: &'a str) -> bool {
    are_pairwise_equal(split_expected_lines(expected), lines, |expected, actual| {
        parse_python_float(expected)
            .zip(parse_python_float(strip_whitespace(actual)))
            .is_some_and(|(expected, actual)| {
                actual == expected
                    || expected.is_finite()
                        && (actual - expected).abs() <= 1e-8 + 1e-5 * expected.abs()
            })
    })
}

/// Returns whether `lines` equals `expected` as a set of sets of tokens: as text, or as numbers
/// rounded to three decimals. Order and repetition are ignored.
fn are_same_token_sets<'a>(
    lines: impl Iterator<Item = impl Iterator<Item = &'a str>>,
    expected: &'a str,
    cancel: &CancellationToken,
) -> bool {
    let lines = lines.map(|line| line.take_while(|_| cancel.check().is_ok()));
    let expected_tokens = split_expected_lines(expected).map(split_tokens);
    // Sets of numbers that are equal as text are equal when rounded, so one pass decides.
    match split_tokens(expected).all(|token| round_token(token).is_some()) {
        true => are_equal_sets(expected_tokens, lines, round_token),
        false => are_equal_sets(expected_tokens, lines, Some),
    }
}

/// Compares sets of sets of tokens by their keys. A token without a key matches nothing.
///
/// It stops at the first token or line that is not in `expected`, so `actual` causes no allocation.
fn are_equal_sets<'a, K: Eq + Hash>(
    expected: impl Iterator<Item = impl Iterator<Item = &'a str>>,
    actual: impl Iterator<Item = impl Iterator<Item = &'a str>>,
    get_key: impl Fn(&'a str) -> Option<K>,
) -> bool {
    // Only `expected` is inserted, so a fast hash is safe.
    let mut token_ids = HashMap::with_hasher(RandomState::default());
    let mut is_seen_by_line = HashMap::with_hasher(RandomState::default());
    for line in expected {
        let assign_id = |token| {
            let next_id = token_ids.len();
            Some(*token_ids.entry(get_key(token)?).or_insert(next_id))
        };
        let Some(mut ids) = line.map(assign_id).collect::<Option<Vec<_>>>() else {
            return false;
        };
        ids.sort_unstable();
        ids.dedup();
        is_seen_by_line.insert(ids, false);
    }
    let mut last_line_by_id = vec![usize::MAX; token_ids.len()];
    let (mut ids, mut id_cache) = (Vec::new(), ShortTextCache::new());
    for (line_index, line) in actual.enumerate() {
        ids.clear();
        for token in line {
            let find_id = || token_ids.get(&get_key(token)?).copied();
            let Some(id) = id_cache.get_or_insert_with(token, find_id) else {
                return false;
            };
            if std::mem::replace(&mut last_line_by_id[id], line_index) != line_index {
                ids.push(id);
            }
        }
        ids.sort_unstable();
        match is_seen_by_line.get_mut(&ids) {
            Some(is_seen) => *is_seen = true,
            None => return false,
        }
    }
    is_seen_by_line.into_values().all(|is_seen| is_seen)
}

/// Returns the bits of a number rounded to three decimals, as Python's `round` gives them.
fn round_token(token: &str) -> Option<u64> {
    if let Ok(integer) = token.parse::<i32>() {
        return Some(f64::from(integer).to_bits());
    }
    let number = parse_python_float(strip_whitespace(token)).filter(|number| !number.is_nan())?;
    let scaled = number * 1000.0;
    // From 2^43 on, doubles are more than 0.001 apart, so rounding returns the same one.
    let rounded = if number.abs() >= 2f64.powi(43) {
        number
    } else {
        // The product's rounding error, which `mul_add` gives exactly, decides an apparent tie.
        let nearest = scaled.round_ties_even();
        let error = || number.mul_add(1000.0, -scaled);
        match (scaled - nearest).abs() == 0.5 && error() != 0.0 {
            true => (scaled + 0.5f64.copysign(error())) / 1000.0,
            false => nearest / 1000.0,
        }
    };
    // Adding zero turns -0.0 into 0.0.
    Some((rounded + 0.0).to_bits())
}

/// Returns whether `left` and `right` have the same length, and each pair passes `is_equal`.
fn are_pairwise_equal<T>(
    mut left: impl Iterator<Item = T>,
    mut right: impl Iterator<Item = T>,
    is_equal: impl Fn(T, T) -> bool,
) -> bool {
    left.all(|left| right.next().is_some_and(|right| is_equal(left, right)))
        && right.next().is_none()
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

/// Returns whether Python's `splitlines` splits at `c`.
fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn strip_whitespace(text: &str) -> &str {
    text.trim_matches(is_space)
}

fn split_tokens(text: &str) -> impl Iterator<Item = &str> {
    split_fields(text, is_space, is_space)
}

fn split_characters(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_agrees_with_exact_decimal_formatting() {
        for step in -20_000..20_000 {
            for base in [
                0.0,
                1.0,
                123_456.0,
                999_999_999.0,
                4.4e12,
                8.7e12,
                8.8e12,
                1e15,
            ] {
                let number = base + f64::from(step) * 0.000_05;
                let expected = format!("{number:.3}").parse::<f64>().unwrap() + 0.0;
                assert_eq!(round_token(&number.to_string()), Some(expected.to_bits()));
            }
        }
    }

    #[test]
    fn set_comparison_stops_at_the_first_unexpected_token_or_line() {
        for unexpected_line in ["1 3", "1"] {
            let unread = std::iter::repeat_with(|| panic!("read past {unexpected_line:?}"));
            let lines = ["2 1 1", unexpected_line].into_iter().chain(unread);
            assert!(!are_same_token_sets(
                lines.map(split_tokens),
                "1 2",
                &CancellationToken::default()
            ));
        }
    }

    #[test]
    fn a_cancelled_comparison_stops_reading_an_endless_output() {
        let cancel = CancellationToken::default();
        let lines = (0..).map(|index| {
            if index == 1000 {
                cancel.cancel();
            }
            split_tokens("1")
        });
        assert!(!are_same_token_sets(lines, "1\n2", &cancel));
    }

    #[test]
    fn each_comparator_reproduces_its_upstream_defects() {
        // Whether APPS, TACO, LiveCodeBench and CodeContests accept the output.
        for (expected, actual, verdicts) in [
            ("1 2\nab\n", "1 2\nab", "yyyy"),
            ("ab\ncd", " ab \ncd\n\n", "ynyy"),
            ("YES", "yes\n", "nnny"),
            ("ab cd", "ab  cd\n", "ynny"),
            ("10 20", "1e1  20.0\n", "ynyy"),
            ("10 20", "10\n20\n", "nnny"),
            ("10 20\n30", "30\n20 10 10\n", "ynnn"),
            ("0.5", "0.5004\n", "ynnn"),
            ("0.5", "0.500001\n", "ynny"),
            ("1000000", "1000001\n", "ynnn"),
            ("50000000000000000", "50000000000000001\n", "ynny"),
            ("0", "-0.00\n", "ynyy"),
            ("1", "11\n", "nynn"),
            ("1\n2", "2\n1\n", "yynn"),
            ("nan", "NaN\n", "nnny"),
            ("1", "", "nnnn"),
            ("a\nb", "a\r\nb\r\n", "yyyy"),
            ("1\n2", "1\n1\n \n2\n1\n2\n", "yynn"),
            ("1\n2", "1\n1\n1\n", "nnnn"),
            ("1000", "1_000", "ynyn"),
        ] {
            use OutputComparator::{Apps, CodeContests, LiveCodeBench, Taco};
            let results = [Apps, Taco, LiveCodeBench, CodeContests].map(|comparator| {
                let cancel = CancellationToken::default();
                let result = is_match(comparator, expected.as_bytes(), actual.as_bytes(), &cancel);
                if result.unwrap() { 'y' } else { 'n' }
            });
            assert_eq!(
                String::from_iter(results),
                verdicts,
                "{actual:?} for {expected:?}"
            );
        }
    }

    #[test]
    fn verl_keeps_order_and_compares_unsigned_integers_exactly() {
        for (expected, actual, is_accepted) in [
            ("1 2\nab\n", " 1 2 \nab", true),
            ("1\n2", "1\n\n2\n", true),
            ("0.5", "0.500001\n", true),
            ("1000000", "1000001.0\n", true),
            ("-1000000", "-1000001\n", true),
            ("1000000", "1000001\n", false),
            ("1 2 3", "3 2 1\n", false),
            ("1\n2", "2\n1\n", false),
            ("1 2", "1  2\n", false),
            ("0.5", "0.5004\n", false),
            ("YES", "yes\n", false),
        ] {
            assert_eq!(
                matches_verl(expected, actual, &CancellationToken::default()),
                is_accepted,
                "{actual:?} for {expected:?}"
            );
        }
    }
}
