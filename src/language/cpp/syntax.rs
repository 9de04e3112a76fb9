//! The implementation of [`Syntax`] for C and C++.

use std::collections::HashSet;

use crate::language::masking::{Masker, Token, TokenStart, contains_word, find_called_names};
use crate::language::syntax::{CodePrompt, Outline, Syntax, TestedNames, continue_prompt};
use crate::model::Problem;

pub const C_EXTENSIONS: &[&str] = &["c"];
pub const CPP_EXTENSIONS: &[&str] = &["cpp", "cc", "cxx", "c++"];
/// GCC compiles a file with this extension as C++.
pub const UPPERCASE_CPP_EXTENSION: &str = "C";

const INPUT_NAMES: &[&str] = &["cin", "scanf", "getchar", "stdin", "read"];
const OUTPUT_NAMES: &[&str] = &["cout", "printf", "puts", "putchar", "stdout", "write"];
/// The longest delimiter that C++ allows in a raw string literal.
const MAX_RAW_DELIMITER_BYTES: usize = 16;

/// C or C++.
pub struct CFamily {
    pub is_cpp: bool,
}

impl CFamily {
    /// Returns the language of the source file `name`, or `None` for a header or a data file.
    pub fn from_file_name(name: &str) -> Option<Self> {
        let (_, extension) = name.rsplit_once('.')?;
        let is_one_of = |known: &[&str]| known.iter().any(|it| it.eq_ignore_ascii_case(extension));
        let is_cpp = extension == UPPERCASE_CPP_EXTENSION || is_one_of(CPP_EXTENSIONS);
        (is_cpp || is_one_of(C_EXTENSIONS)).then_some(Self { is_cpp })
    }
}

impl Syntax for CFamily {
    fn create_masker(&self) -> Masker {
        Masker::new(find_token)
    }

    fn is_code(&self, text: &str) -> bool {
        self.mask_source(text).trim_end().ends_with(['}', ';'])
    }

    fn starts_with_import(&self, code: &str) -> bool {
        code.starts_with("#include")
    }

    fn outline_code(&self, code: &str) -> Outline {
        let code = &self.mask_source(code);
        let defined_names: HashSet<_> = find_defined_functions(code).map(str::to_owned).collect();
        let free_names = find_called_names(code).filter(|it| !defined_names.contains(*it));
        Outline {
            free_names: free_names.map(str::to_owned).collect(),
            is_indented: false,
            has_main: defined_names.contains("main"),
            reads_input: contains_word(code, INPUT_NAMES),
            writes_output: contains_word(code, OUTPUT_NAMES),
            defined_names,
        }
    }

    fn list_included_files<'a>(&self, source: &'a [u8]) -> Vec<&'a str> {
        find_includes(source).collect()
    }

    /// Whether `prompt` starts with `#include`, after any comments, and ends as code does.
    fn is_code_prompt(&self, prompt: &str) -> bool {
        prompt.contains("#include") && {
            let masked = self.mask_source(prompt);
            self.starts_with_import(masked.trim()) && masked.trim().ends_with(['{', '}', ';', '>'])
        }
    }

    fn parse_prompt(&self, problem: &Problem, _: &TestedNames<'_>) -> Option<Box<dyn CodePrompt>> {
        Some(Box::new(CPrompt(problem.prompt.clone())))
    }
}

#[derive(Debug)]
struct CPrompt(String);

impl CodePrompt for CPrompt {
    /// A completion that has an `#include`, or that defines the function whose body the prompt
    /// opens, replaces that function. It gets the parts of the prompt that it does not define.
    fn complete_program(&self, code: &str, starts_line: bool) -> String {
        let language = CFamily { is_cpp: true };
        let (prompt, masked_prompt) = (&self.0, language.mask_source(&self.0));
        let masked_code = language.mask_source(code);
        let defined = HashSet::<_>::from_iter(find_defined_functions(&masked_code));
        let mut helpers = Vec::from_iter(find_defined_functions(&masked_prompt));
        let open_function = helpers.pop_if(|_| masked_prompt.trim_end().ends_with('{'));
        let has_include = find_includes(code.as_bytes()).next().is_some();
        if !has_include && !open_function.is_some_and(|name| defined.contains(name)) {
            return continue_prompt(prompt, code, starts_line);
        }
        let lacks_helpers = open_function.is_some()
            && !helpers.is_empty()
            && !helpers.iter().any(|name| defined.contains(name));
        let context = match masked_prompt.rfind('}').filter(|_| lacks_helpers) {
            Some(index) => masked_prompt[index..]
                .find('\n')
                .map_or("", |length| &prompt[..=index + length])
                .to_owned(),
            None if has_include => String::new(),
            None => {
                let is_kept = |line: &&str| line.starts_with('#') || line.starts_with("using ");
                prompt.split_inclusive('\n').filter(is_kept).collect()
            }
        };
        context + code
    }
}

fn find_token(line: &str) -> Option<TokenStart> {
    let bytes = line.as_bytes();
    memchr::memchr3_iter(b'"', b'\'', b'/', bytes).find_map(|offset| {
        let (before, rest) = line.split_at(offset);
        let (token, length) = match rest.as_bytes() {
            [b'/', b'/', ..] => (Token::LineComment, 2),
            [b'/', b'*', ..] => (Token::BlockComment("*/"), 2),
            [b'"', ..] => (before.ends_with('R').then(|| parse_raw_opener(rest)))
                .flatten()
                .unwrap_or((Token::String("\""), 1)),
            // After a digit it is a separator, as in 1'000.
            [b'\'', ..] if !before.ends_with(char::is_numeric) => (Token::String("'"), 1),
            _ => return None,
        };
        Some(token.start_at(offset, length))
    })
}

/// If `text` starts with `"delimiter(`, returns the raw string and the length of that prefix.
fn parse_raw_opener(text: &str) -> Option<(Token, usize)> {
    let mut bytes = text.bytes().take(MAX_RAW_DELIMITER_BYTES + 2);
    let end = bytes.position(|byte| byte == b'(')?;
    Some((Token::RawString(format!("){}\"", &text[1..end])), end + 1))
}

/// Returns the paths in the `#include` lines of `source`.
fn find_includes(source: &[u8]) -> impl Iterator<Item = &str> {
    source.split(|byte| *byte == b'\n').filter_map(|line| {
        let line = str::from_utf8(line).ok()?.trim_start_matches('\u{feff}');
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let quoted = directive.strip_prefix("include")?.trim_start();
        quoted.strip_prefix(['"', '<'])?.split(['"', '>']).next()
    })
}

/// Returns the names of the functions that the masked `code` defines.
fn find_defined_functions(code: &str) -> impl Iterator<Item = &str> {
    let declarations = code.split_inclusive(['{', '}', ';']);
    declarations.filter_map(|declaration| {
        // Preprocessor lines before a definition may have parentheses of their own.
        let lines = declaration.strip_suffix('{')?.lines();
        let mut lines = lines.filter(|line| !line.trim_start().starts_with('#'));
        let name = lines.find_map(|line| find_called_names(line).next())?;
        (!["if", "for", "while", "switch", "catch"].contains(&name)).then_some(name)
    })
}
