//! The [`Syntax`] trait: how prompts, replies and test code in a language become source code.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Debug;
use std::ops::Deref;

use super::masking::{self, Masker};
use crate::model::Problem;

/// The names that a problem's tests call. Few prompts need them, so they are computed on demand.
pub type TestedNames<'a> = dyn Deref<Target = HashSet<String>> + 'a;

/// Analysis of source text on the host. With the defaults, a reply's last block in the language is
/// the whole program.
///
/// The text is untrusted, and may be unfinished, invalid or prose. Every method must take time that
/// is linear in its length, and must not recurse.
pub trait Syntax: Sync {
    /// Returns a masker for the language's string literals and comments.
    fn create_masker(&self) -> Masker {
        Masker::new(|_| None)
    }

    /// Returns `source` with its string literals and comments masked.
    fn mask_source(&self, source: &str) -> String {
        self.create_masker().mask_lines(source)
    }

    /// Whether `text` is recognisable as complete statements rather than prose.
    fn is_code(&self, _text: &str) -> bool {
        false
    }

    /// Whether `code` starts with an import or a similar directive.
    fn starts_with_import(&self, _code: &str) -> bool {
        false
    }

    /// Returns what the fenced block `code` defines and does.
    fn outline_code(&self, _code: &str) -> Outline {
        Outline::default()
    }

    /// Removes a tokenizer's artefacts from `code`, which starts on a line of its own.
    fn normalize_code<'a>(&self, code: &'a str) -> Cow<'a, str> {
        code.into()
    }

    /// Returns the paths of the files that `source` includes textually.
    fn list_included_files<'a>(&self, _source: &'a [u8]) -> Vec<&'a str> {
        Vec::new()
    }

    /// Whether `prompt` is code in this language, which a completion continues.
    fn is_code_prompt(&self, _prompt: &str) -> bool {
        false
    }

    /// Parses the prompt of `problem`, which is code in this language.
    fn parse_prompt(
        &self,
        _problem: &Problem,
        _tested_names: &TestedNames<'_>,
    ) -> Option<Box<dyn CodePrompt>> {
        None
    }

    /// Whether `text` has the form of an identifier. Keywords have it too.
    fn is_identifier(&self, text: &str) -> bool {
        masking::is_identifier(text)
    }

    /// Whether `word` is a reserved word.
    fn is_keyword(&self, _word: &str) -> bool {
        false
    }

    /// Returns the names that the test code of `problem` calls and the candidate must define.
    fn find_tested_names(&self, _problem: &Problem) -> HashSet<String> {
        HashSet::new()
    }

    /// Returns the first function that `test_code` calls among those that `reference` defines.
    fn find_entry_point(&self, _reference: &str, _test_code: &str) -> Option<String> {
        None
    }

    /// Returns a program that prints `text`. A language with an interpreter must implement it.
    fn create_print_program(&self, _text: &str) -> String {
        String::new()
    }

    /// Whether a test framework collects tests from the file `path` of a repository.
    fn is_test_file(&self, _path: &str) -> bool {
        false
    }

    /// Whether the file `path` of a repository is code that configures a test framework.
    fn is_test_configuration(&self, _path: &str) -> bool {
        false
    }

    /// Returns the preamble with which the file `main_path` of a repository can import the others.
    fn create_repository_preamble(&self, _main_path: &str) -> String {
        String::new()
    }

    /// Returns programs that solve nothing, and that the tests of `problem` must reject.
    fn list_trivial_programs(&self, _problem: &Problem) -> Vec<TrivialProgram> {
        Vec::new()
    }

    /// Returns the title of another language that `test_code` is recognisably written in.
    fn detect_other_language(&self, _test_code: &str) -> Option<&'static str> {
        None
    }

    /// If `test_code` defines a test function and leaves its call to the harness, appends the call,
    /// with `entry_point` as the argument.
    ///
    /// # Errors
    ///
    /// [`MissingEntryPointError`] if the call is needed and `entry_point` is `None`.
    fn append_test_call(
        &self,
        _test_code: &mut String,
        _entry_point: Option<&str>,
    ) -> Result<(), MissingEntryPointError> {
        Ok(())
    }
}

/// Test code defines a test function that cannot be called without an entry point.
#[derive(Debug, thiserror::Error)]
#[error("defines `{function_name}`, which nothing would call: add `entry_point` to the problem")]
pub struct MissingEntryPointError {
    pub function_name: &'static str,
}

/// The source of a program that solves nothing.
pub enum TrivialProgram {
    /// Its result does not depend on its input.
    Constant(String),
    /// Its result is its input, or its first argument.
    Echo(String),
}

/// A parsed prompt that is code.
pub trait CodePrompt: Debug + Send + Sync {
    /// Returns the whole program for the completion `code`. `starts_line` is false if `code` may
    /// continue the prompt in the middle of a line.
    fn complete_program(&self, code: &str, starts_line: bool) -> String;

    /// Returns the prompt's imports and helpers that the test runner defines for itself.
    fn get_test_helpers(&self) -> &str {
        ""
    }
}

/// Returns `prompt` followed by `code`, which is on a new line if `starts_line` is true.
pub fn continue_prompt(prompt: &str, code: &str, starts_line: bool) -> String {
    if !starts_line {
        return [prompt, code].concat();
    }
    let prompt = prompt.trim_end_matches([' ', '\t']);
    let line_break = if prompt.ends_with('\n') { "" } else { "\n" };
    [prompt, line_break, code].concat()
}

/// What a fenced block defines and does, which distinguishes a solution from a usage example.
#[derive(Default)]
pub struct Outline {
    pub defined_names: HashSet<String>,
    /// The names that the block calls and does not bind.
    pub free_names: HashSet<String>,
    /// Whether the block is a function body or another indented excerpt.
    pub is_indented: bool,
    /// Whether running the block does more than define names.
    pub has_main: bool,
    pub reads_input: bool,
    pub writes_output: bool,
}
