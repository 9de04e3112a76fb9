//! Locates and describes the first difference between an expected and an actual output.

use std::ops::Range;

use crate::model::{Diff, DiffLocation, FailureDetails, Verdict, text};

/// The maximum length of a token in a [`Diff`], and of its line on each side of it.
const MAX_CONTEXT_BYTES: usize = 40;
/// How many preceding lines a [`Diff`] includes, and the maximum length of each.
const CONTEXT_LINE_COUNT: usize = 2;
const MAX_LINE_BYTES: usize = 100;
/// The maximum length of a token in a message.
const MAX_QUOTED_BYTES: usize = 60;

/// The byte ranges at which two outputs first differ. An empty range is the end of that output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The token, or under `exact` the byte, of the expected output.
    pub expected: Range<usize>,
    /// The corresponding token or byte of the actual output.
    pub actual: Range<usize>,
}

impl Difference {
    /// Returns a one-line message with the line number in `actual`, and the tokens of both outputs.
    pub fn format_message(&self, expected: &[u8], actual: &[u8]) -> String {
        let quote = |token: &[u8]| match token {
            [] => "the end of the output".to_owned(),
            [b'\n'] => "the end of the line".to_owned(),
            _ => format!("{:?}", text::truncate_end(token, MAX_QUOTED_BYTES)),
        };
        let line = get_line_number(actual, self.actual.start);
        let expected = quote(&expected[self.expected.clone()]);
        let actual = quote(&actual[self.actual.clone()]);
        format!("line {line}: expected {expected}, got {actual}")
    }
}

impl Diff {
    /// Returns the tokens of `expected` and `actual` at `ranges`, with their context.
    pub fn from_ranges(expected: &[u8], actual: &[u8], ranges: &Difference) -> Self {
        let (expected_token, actual_token) = (&ranges.expected, &ranges.actual);
        let prefix_length = get_common_prefix_length(
            &expected[expected_token.clone()],
            &actual[actual_token.clone()],
        );
        let skipped_length = match prefix_length < MAX_CONTEXT_BYTES {
            true => 0,
            false => prefix_length,
        };
        let locate = |text, token: &Range<usize>| {
            let start = token.start + skipped_length;
            build_location(text, start..token.end.min(start + MAX_CONTEXT_BYTES))
        };
        Self {
            expected: locate(expected, expected_token),
            actual: locate(actual, actual_token),
        }
    }

    /// Returns the words that contain the first differing byte, or `None` for equal outputs.
    fn from_outputs(expected: &[u8], actual: &[u8]) -> Option<Self> {
        let mut start = get_common_prefix_length(expected, actual);
        let is_word_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
        let mut differing_bytes = expected.get(start).into_iter().chain(actual.get(start));
        if differing_bytes.any(|byte| is_word_byte(&byte)) {
            start -= expected[..start]
                .iter()
                .rev()
                .take_while(is_word_byte)
                .count();
        }
        let find_word = |text: &[u8]| match text[start..].iter().take_while(is_word_byte).count() {
            0 => get_byte_range(text, start),
            length => start..start + length,
        };
        let ranges = Difference {
            expected: find_word(expected),
            actual: find_word(actual),
        };
        (expected != actual).then(|| Self::from_ranges(expected, actual, &ranges))
    }
}

impl FailureDetails {
    /// Returns `difference`. For a test whose `verdict` is `wrong_answer` and that has none, returns
    /// the first difference between the texts `expected` and `actual`.
    pub fn find_first_difference(&self, verdict: Verdict) -> Option<Box<Diff>> {
        if self.difference.is_some() || verdict != Verdict::WrongAnswer {
            return self.difference.clone();
        }
        let (expected, actual) = (self.expected.as_ref()?, self.actual.as_ref()?);
        Diff::from_outputs(expected.as_bytes(), actual.as_bytes()).map(Box::new)
    }
}

pub fn get_common_prefix_length(left: &[u8], right: &[u8]) -> usize {
    let chunks = std::iter::zip(left.as_chunks::<64>().0, right.as_chunks::<64>().0);
    let offset = 64 * chunks.take_while(|(left, right)| left == right).count();
    let bytes = std::iter::zip(&left[offset..], &right[offset..]);
    offset + bytes.take_while(|(left, right)| left == right).count()
}

/// Returns the range of the byte at `offset`, which is empty at the end of `text`.
pub fn get_byte_range(text: &[u8], offset: usize) -> Range<usize> {
    offset..text.len().min(offset + 1)
}

fn get_line_number(text: &[u8], offset: usize) -> u64 {
    memchr::memchr_iter(b'\n', &text[..offset]).count() as u64 + 1
}

fn build_location(text: &[u8], token: Range<usize>) -> DiffLocation {
    // Moves an offset back to the start of its UTF-8 sequence.
    let align = |offset: usize| {
        let is_boundary = |it: &usize| text.get(*it).is_none_or(|byte| byte & 0xc0 != 0x80);
        (offset.saturating_sub(3)..=offset)
            .rfind(is_boundary)
            .unwrap_or(offset)
    };
    let start = align(token.start);
    let end = align(token.end).max(start);
    let find_line_start = |end: usize| memchr::memrchr(b'\n', &text[..end]).map_or(0, |it| it + 1);
    let line_end = memchr::memchr(b'\n', &text[end..]).map_or(text.len(), |it| end + it);
    let decode = |range: Range<usize>| String::from_utf8_lossy(&text[range]).replace("\r\n", "\n");

    let mut context_start = find_line_start(start);
    let before = if start - context_start > MAX_CONTEXT_BYTES {
        format!("…{}", decode(align(start - MAX_CONTEXT_BYTES)..start))
    } else {
        for _ in 0..CONTEXT_LINE_COUNT {
            let previous_start = find_line_start(context_start.saturating_sub(1));
            if context_start - previous_start <= MAX_LINE_BYTES {
                context_start = previous_start;
            }
        }
        decode(context_start..start)
    };
    let after = if line_end - end > MAX_CONTEXT_BYTES {
        format!("{}…", decode(end..align(end + MAX_CONTEXT_BYTES)))
    } else if text[start..end].ends_with(b"\n") {
        String::new()
    } else {
        decode(end..line_end).trim_end_matches('\r').to_owned()
    };
    DiffLocation {
        line: get_line_number(text, start),
        before,
        token: String::from_utf8_lossy(&text[start..end]).into_owned(),
        after,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn mark_actual(expected: &str, actual: &str) -> (u64, String) {
        let difference = Diff::from_outputs(expected.as_bytes(), actual.as_bytes());
        let location = difference.unwrap().actual;
        let marked = format!("{}<{}>{}", location.before, location.token, location.after);
        (location.line, marked)
    }

    #[test]
    fn the_differing_word_is_shown_under_the_lines_before_it() {
        let marked = mark_actual("a\nb\nc\n1 234 5\n", "a\nb\nc\n1 294 5\n");
        assert_eq!(marked, (4, "b\nc\n1 <294> 5".to_owned()));
        assert_eq!(mark_actual("[1, 2]", "[1]"), (1, "[1<]>".to_owned()));
        assert_eq!(mark_actual("1 2", "1"), (1, "1<>".to_owned()));
    }

    #[test]
    fn a_long_token_is_shown_where_it_differs() {
        let digits = "7".repeat(100_000);
        let marked = mark_actual(&format!("{digits}12"), &format!("{digits}34"));
        assert_eq!(marked.1, format!("…{}<34>", &digits[..MAX_CONTEXT_BYTES]));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(0),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_bytes_give_a_bounded_difference(
            prefix in prop::collection::vec(any::<u8>(), 0..300),
            suffixes in any::<[Vec<u8>; 2]>(),
        ) {
            let [expected, actual] = suffixes.map(|suffix| [prefix.clone(), suffix].concat());
            let difference = Diff::from_outputs(&expected, &actual);
            prop_assert_eq!(difference.is_some(), expected != actual);
            if let Some(Diff { actual, .. }) = difference {
                let excerpt = [actual.before, actual.token, actual.after].concat();
                prop_assert!(excerpt.chars().count() <= CONTEXT_LINE_COUNT * MAX_LINE_BYTES + 4 * MAX_CONTEXT_BYTES);
            }
        }
    }
}
