//! Splits Python source into logical lines. The source may be unfinished, invalid or prose.

use crate::language::masking::{
    self, Masker, Token, TokenStart, is_identifier, is_identifier_character,
};

/// Returns the first string literal or comment in `line`.
pub fn find_token(line: &str) -> Option<TokenStart> {
    let offset = memchr::memchr3(b'#', b'"', b'\'', line.as_bytes())?;
    Some(match line.as_bytes()[offset..] {
        [b'#', ..] => Token::LineComment.start_at(offset, 1),
        [b'"', b'"', b'"', ..] => Token::MultilineString("\"\"\"").start_at(offset, 3),
        [b'\'', b'\'', b'\'', ..] => Token::MultilineString("'''").start_at(offset, 3),
        [b'"', ..] => Token::String("\"").start_at(offset, 1),
        _ => Token::String("'").start_at(offset, 1),
    })
}

/// A source whose strings and comments are masked.
pub struct Module(String);

/// A logical line that is not blank.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    /// The offset of its first line in the source.
    pub offset: usize,
    /// Its masked text, with its indentation and without trailing whitespace.
    pub code: &'a str,
    /// Whether it closes every bracket that it opens.
    pub is_balanced: bool,
}

impl Module {
    pub fn new(source: &str) -> Self {
        Self(Masker::new(find_token).mask_lines(source))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn iter_statements(&self) -> impl Iterator<Item = Statement<'_>> {
        let mut lines = self.0.split_inclusive('\n').peekable();
        let mut end = 0;
        let logical_lines = std::iter::from_fn(move || {
            let (offset, mut depth) = (end, 0_usize);
            loop {
                let line = lines.next()?;
                end += line.len();
                depth = line.bytes().fold(depth, |depth, byte| match byte {
                    b'(' | b'[' | b'{' => depth + 1,
                    b')' | b']' | b'}' => depth.saturating_sub(1),
                    _ => depth,
                });
                let is_continued = depth > 0 || line.trim_end().ends_with('\\');
                // A definition cannot be inside brackets, so it recovers from an unclosed one.
                if !is_continued
                    || lines
                        .peek()
                        .is_none_or(|next| parse_definition(next).is_some())
                {
                    return Some(Statement {
                        offset,
                        code: self.0[offset..end].trim_end(),
                        is_balanced: depth == 0,
                    });
                }
            }
        });
        logical_lines.filter(|statement| !statement.code.is_empty())
    }

    pub fn iter_top_level(&self) -> impl Iterator<Item = Statement<'_>> {
        self.iter_statements().filter(|it| !it.is_indented())
    }

    /// Returns the names of its functions, methods and classes.
    pub fn iter_defined_names(&self) -> impl Iterator<Item = &str> {
        self.iter_statements()
            .filter_map(Statement::get_defined_name)
    }

    /// Returns the names that it calls, in order, except for attributes.
    pub fn iter_called_names(&self) -> impl Iterator<Item = &str> {
        self.iter_statements().flat_map(|statement| {
            let code = parse_definition(statement.code).map_or(statement.code, |(_, rest)| rest);
            masking::find_called_names(code).filter(|name| !is_keyword(name))
        })
    }

    /// Whether the first statement is not indented.
    pub fn starts_unindented(&self) -> bool {
        self.iter_statements()
            .next()
            .is_some_and(|it| !it.is_indented())
    }

    /// Returns the offset after its last `from __future__` statement, or 0.
    pub fn find_future_imports_end(&self) -> usize {
        let statements = self.iter_top_level();
        let imports = statements.filter(|it| it.code.starts_with("from __future__ "));
        let line_end = imports.last().and_then(|last| {
            let end = last.offset + last.code.len();
            Some(end + self.0[end..].find('\n')? + 1)
        });
        line_end.unwrap_or(0)
    }
}

impl<'a> Statement<'a> {
    pub fn is_indented(self) -> bool {
        self.code.starts_with([' ', '\t'])
    }

    /// Returns the name of the function or class that it starts.
    pub fn get_defined_name(self) -> Option<&'a str> {
        parse_definition(self.code).map(|(name, _)| name)
    }

    /// Returns the name that it assigns to, as in `name = 1` or `name: int = 1`.
    pub fn get_assigned_name(self) -> Option<&'a str> {
        let (target, value) = self.code.split_once('=')?;
        let name = target.split(':').next()?.trim();
        (is_identifier(name) && !is_keyword(name) && !value.starts_with('=')).then_some(name)
    }

    pub fn is_import(self) -> bool {
        let code = self.code.trim_start();
        code.starts_with("import ") || code.starts_with("from ") && code.contains(" import")
    }

    pub fn is_decorator(self) -> bool {
        self.code.trim_start().starts_with('@')
    }

    /// Whether it starts with a string literal, as a docstring does.
    pub fn is_string(self) -> bool {
        let code = self.code.trim_start().trim_start_matches(['r', 'u']);
        code.starts_with(masking::STRING_MASK)
    }

    /// Whether it is a definition, an assignment, an import, a decorator or a docstring.
    pub fn is_declarative(self) -> bool {
        self.is_binding() || self.is_import() || self.is_decorator() || self.is_string()
    }

    /// Whether it is a definition or an assignment to a name.
    pub fn is_binding(self) -> bool {
        self.get_defined_name().is_some() || self.get_assigned_name().is_some()
    }

    /// Whether it has a form that is common in prose and is never Python.
    pub fn is_prose(self) -> bool {
        const SOFT_KEYWORDS: [&str; 3] = ["match", "case", "type"];
        let code = self.code.trim_start();
        let is_operand = |word: &str| !is_keyword(word) && !SOFT_KEYWORDS.contains(&word);
        let next_tokens = code.split_whitespace().skip(1);
        let has_adjacent_operands =
            code.split_whitespace()
                .zip(next_tokens)
                .any(|(left, right)| {
                    let last = left.rsplit(|it| !is_identifier_character(it)).next();
                    let first = right.split(|it| !is_identifier_character(it)).next();
                    [last, first]
                        .iter()
                        .all(|word| word.is_some_and(|word| !word.is_empty() && is_operand(word)))
                });
        let is_label =
            code.ends_with(':') && masking::split_words(code).next().is_none_or(is_operand);
        let is_sentence = code
            .strip_suffix('.')
            .is_some_and(|rest| rest.ends_with(|last: char| last.is_alphabetic() || last == ')'));
        has_adjacent_operands
            || is_label
            || is_sentence
            || code.starts_with(['<', '>'])
            || code.starts_with("**")
            || code.ends_with('!')
            || code
                .contains(|it: char| "`?$".contains(it) || !it.is_ascii() && !it.is_alphanumeric())
    }
}

/// If `code` starts a function or a class, returns its name and the code after the name.
fn parse_definition(code: &str) -> Option<(&str, &str)> {
    let code = code.trim_start();
    let rest = ["def ", "class ", "async def "]
        .iter()
        .find_map(|keyword| code.strip_prefix(keyword))?
        .trim_start();
    let (name, rest) = rest.split_at(rest.find(|it| !is_identifier_character(it))?);
    (!name.is_empty() && rest.trim_start().starts_with(['(', ':', '['])).then_some((name, rest))
}

pub fn is_keyword(word: &str) -> bool {
    const KEYWORDS: &str = "False None True and as assert async await break class continue def del \
        elif else except finally for from global if import in is lambda nonlocal not or pass raise \
        return try while with yield";
    KEYWORDS.split(' ').any(|keyword| keyword == word)
}

/// Whether `name` is a builtin function, type or exception.
pub fn is_builtin(name: &str) -> bool {
    const BUILTINS: &str = "abs aiter all anext any ascii bin bool bytearray bytes callable chr \
        classmethod compile complex delattr dict dir divmod enumerate eval exec exit filter float \
        format frozenset getattr globals hasattr hash hex id input int isinstance issubclass iter \
        len list locals map max memoryview min next object oct open ord pow print property quit \
        range repr reversed round set setattr slice sorted staticmethod str sum super tuple type \
        vars zip Exception SystemExit StopIteration";
    BUILTINS.split(' ').any(|builtin| builtin == name) || name.ends_with("Error")
}
