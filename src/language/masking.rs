//! Masks string literals and comments in linear time, and finds the words of masked code.
//!
//! Masked text has the length of its source, so an offset is valid in both. The source need not be
//! complete or valid: prompts are unfinished, and replies mix code with prose.

use std::iter;

/// Replaces each byte of a string literal, including its line breaks.
pub const STRING_MASK: char = '"';
/// Replaces each byte of a comment.
const COMMENT_MASK: char = ' ';

/// A string literal or a comment. The payload is its closing delimiter.
#[derive(Clone)]
pub enum Token {
    LineComment,
    BlockComment(&'static str),
    /// A string with backslash escapes, which spans lines only after a backslash.
    String(&'static str),
    /// A string with backslash escapes that may span lines.
    MultilineString(&'static str),
    /// A string without escapes that may span lines.
    RawString(String),
}

/// The opening delimiter of a token.
pub struct TokenStart {
    pub token: Token,
    /// The byte offset of the delimiter in its line.
    pub offset: usize,
    /// The length of the delimiter in bytes.
    pub length: usize,
}

/// Masks a source line by line.
#[derive(Clone)]
pub struct Masker {
    find_token: fn(&str) -> Option<TokenStart>,
    /// The token that continues on the next line.
    open_token: Option<Token>,
}

impl Masker {
    /// `find_token` returns the first token in a line, or in the rest of a line.
    pub fn new(find_token: fn(&str) -> Option<TokenStart>) -> Self {
        Self {
            find_token,
            open_token: None,
        }
    }

    /// Whether the last line ended inside a string literal or a comment.
    pub fn is_in_token(&self) -> bool {
        self.open_token.is_some()
    }

    /// Masks `text`, the next lines of the source.
    pub fn mask_lines(&mut self, text: &str) -> String {
        let mut masked = String::with_capacity(text.len());
        for line in text.split_inclusive('\n') {
            self.mask_line(line, &mut masked);
        }
        masked
    }

    fn mask_line(&mut self, mut line: &str, masked: &mut String) {
        loop {
            let (token, opener_length) = match self.open_token.take() {
                Some(token) => (token, 0),
                None => {
                    let Some(start) = (self.find_token)(line) else {
                        return masked.push_str(line);
                    };
                    masked.push_str(&line[..start.offset]);
                    line = &line[start.offset..];
                    (start.token, start.length)
                }
            };
            let filler = match token {
                Token::LineComment | Token::BlockComment(_) => COMMENT_MASK,
                _ => STRING_MASK,
            };
            let length = match token.find_end(&line[opener_length..]) {
                Some(end) => opener_length + end,
                // An unpaired quote is an apostrophe in prose, or a syntax error.
                None if !token.continues_after(line) => return masked.push_str(line),
                None => {
                    masked.extend(iter::repeat_n(filler, line.len()));
                    self.open_token = Some(token);
                    return;
                }
            };
            masked.extend(iter::repeat_n(filler, length));
            line = &line[length..];
        }
    }
}

impl Token {
    /// Returns the start of this token, whose opening delimiter has `length` bytes at `offset`.
    pub fn start_at(self, offset: usize, length: usize) -> TokenStart {
        TokenStart {
            token: self,
            offset,
            length,
        }
    }

    /// Returns the offset after the closing delimiter in `text`, the rest of a line.
    fn find_end(&self, text: &str) -> Option<usize> {
        let closer: &str = match self {
            Self::LineComment => return Some(text.trim_end_matches('\n').len()),
            Self::BlockComment(closer) => closer,
            Self::RawString(closer) => closer,
            Self::String(quotes) | Self::MultilineString(quotes) => {
                let (bytes, quotes) = (text.as_bytes(), quotes.as_bytes());
                let mut index = 0;
                loop {
                    index += memchr::memchr2(quotes[0], b'\\', bytes.get(index..)?)?;
                    if bytes[index..].starts_with(quotes) {
                        return Some(index + quotes.len());
                    }
                    index += if bytes[index] == b'\\' { 2 } else { 1 };
                }
            }
        };
        text.find(closer).map(|start| start + closer.len())
    }

    /// Whether the token continues on the next line when `line` does not close it.
    fn continues_after(&self, line: &str) -> bool {
        !matches!(self, Self::String(_)) || line.trim_end_matches(['\r', '\n']).ends_with('\\')
    }
}

pub fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_numeric()) && text.chars().all(is_identifier_character)
}

/// Returns the identifiers, keywords and numbers of the masked `code`.
pub fn split_words(code: &str) -> impl Iterator<Item = &str> {
    let words = code.split(|character| !is_identifier_character(character));
    words.filter(|word| !word.is_empty())
}

/// Whether the masked `code` contains any of `words`.
pub fn contains_word(code: &str, words: &[&str]) -> bool {
    split_words(code).any(|word| words.contains(&word))
}

/// Returns the names that precede an opening parenthesis in the masked `code`, in order, except
/// for attributes.
pub fn find_called_names(code: &str) -> impl Iterator<Item = &str> {
    code.split_inclusive('(').filter_map(|part| {
        let part = part.strip_suffix('(')?.trim_end();
        let prefix = part.trim_end_matches(is_identifier_character);
        let name = &part[prefix.len()..];
        let is_name = name.starts_with(|first: char| !first.is_numeric());
        (is_name && !prefix.ends_with('.')).then_some(name)
    })
}
