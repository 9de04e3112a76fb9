//! Splits C or C++ into words and punctuation. Nothing is preprocessed.

use super::syntax::CFamily;
use crate::language::masking::is_identifier_character;
use crate::language::syntax::Syntax;

/// A word, `++`, `--`, `->`, `::` or any other single character.
#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    /// The offset in the source, in bytes.
    pub start: usize,
}

impl Token<'_> {
    pub fn get_end(self) -> usize {
        self.start + self.text.len()
    }
}

/// Returns `source` as ASCII of the same length, with its comments and literals masked.
pub fn mask_bytes(source: &[u8]) -> String {
    let to_ascii = |byte: &u8| if byte.is_ascii() { *byte as char } else { '_' };
    CFamily { is_cpp: true }.mask_source(&String::from_iter(source.iter().map(to_ascii)))
}

/// Returns the tokens of `masked`, the result of [`mask_bytes`].
pub fn split_tokens(masked: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = masked;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let length = match rest.as_bytes() {
            [] => return None,
            [b'+', b'+', ..] | [b'-', b'-' | b'>', ..] | [b':', b':', ..] => 2,
            _ => (rest.len() - rest.trim_start_matches(is_identifier_character).len()).max(1),
        };
        let (start, text) = (masked.len() - rest.len(), &rest[..length]);
        rest = &rest[length..];
        Some(Token { text, start })
    })
}
