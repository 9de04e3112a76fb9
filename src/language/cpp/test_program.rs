//! Generates the source that surrounds a candidate to run C++ test code on it.
//!
//! The translation unit is a prefix, the candidate, and the test code with an entry point. That
//! entry point returns only if the test's `main` has returned 0, and WebAssembly cannot jump into a
//! function, so no call of `exit` passes. The candidate's macros do not reach the test code.

use std::collections::BTreeSet;

use bytes::Bytes;

use super::tokens::{mask_bytes, split_tokens};
use crate::language::masking::{is_identifier, split_words};
use crate::model::{Problem, Program};

/// The name of the test code in diagnostics.
const TEST_FILE_NAME: &str = "test.cpp";
/// The names that the expansion of `assert` depends on.
const ASSERT_NAMES: &str = "assert NDEBUG __assert_fail __func__ __FILE__ __LINE__ void _Pragma";

/// The candidate uses a pragma with which its macros could outlast it.
#[derive(Debug, thiserror::Error)]
#[error("a program for a function test cannot use `#pragma push_macro` or `#pragma pop_macro`")]
pub struct MacroStackError;

/// The generated part of a test program.
pub struct TestProgram {
    /// The prefix and the suffix, by path.
    pub files: [(String, Bytes); 2],
    pub entry_name: String,
}

impl TestProgram {
    /// Generates the files that run the `test_code` of `problem` on `candidate`.
    ///
    /// # Errors
    ///
    /// [`MacroStackError`] if `candidate` has either pragma.
    pub fn new(
        candidate: &Program,
        problem: &Problem,
        test_code: &str,
    ) -> Result<Self, MacroStackError> {
        let mut hasher = blake3::Hasher::new();
        for source in [&candidate.source]
            .into_iter()
            .chain(candidate.files.iter().map(|file| &file.1))
        {
            // A backslash at the end of a line can split a word.
            let is_kept = |byte: &u8| *byte != b'\\' && byte.is_ascii_graphic();
            let joined = String::from_iter(source.iter().copied().filter(is_kept).map(char::from));
            if joined.contains("push_macro") || joined.contains("pop_macro") {
                return Err(MacroStackError);
            }
            hasher.update(source);
        }
        // A candidate cannot contain its own hash, so it cannot declare or define these names.
        let hash = hasher.finalize().to_hex();
        let (entry_name, fail_name) = (
            format!("__gb_test_{hash:.32}"),
            format!("__gb_fail_{hash:.32}"),
        );
        let test_source = format!(
            r#"#define __assert_fail {fail_name}
#define assert(...) ((void)((__VA_ARGS__) || (__assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__), 0)))
#line 1 "{TEST_FILE_NAME}"
{test_code}
extern "C" void {entry_name}() {{
  try {{
    __gb_initialize();
    int __status = [](auto __main) {{
      char *__arguments[] = {{(char *)"test", nullptr}};
      if constexpr (__is_same(decltype(__main), decltype(0) (*)())) return __main();
      else return __main(1, __arguments);
    }}(&main);
    if (__status) __builtin_abort();
  }} catch (...) {{
    __gb_terminate();
  }}
}}
"#
        );
        let (masked_test, masked_prompt) = (
            mask_bytes(test_source.as_bytes()),
            mask_bytes(problem.prompt.as_bytes()),
        );
        let mut names =
            BTreeSet::from_iter(split_words(&masked_test).filter(|word| is_identifier(word)));
        for name in find_defined_macros(&masked_prompt) {
            names.remove(name);
        }
        names.extend(ASSERT_NAMES.split(' '));
        let format_pragmas = |pragma: &str| {
            String::from_iter(
                names
                    .iter()
                    .map(|name| format!("#pragma {pragma}(\"{name}\")\n")),
            )
        };
        // Without `optnone`, a candidate's own `__assert_fail` could make a failure unreachable.
        let prefix = format!(
            r#"{}
#include <assert.h>
extern "C" void __gb_initialize();
[[noreturn]] void __gb_terminate() __asm__("_ZSt9terminatev");
extern "C" [[noreturn, clang::optnone]] void {fail_name}(const char *__a, const char *__b, decltype(0) __c, const char *__d) {{
  __assert_fail(__a, __b, __c, __d);
}}
{}#define _Pragma(text)
#define main __gb_candidate_main
"#,
            problem.preamble,
            format_pragmas("push_macro")
        );
        let suffix = format_pragmas("pop_macro") + &test_source;
        let files = [("gradebox/prefix.h", prefix), ("gradebox/test.cpp", suffix)];
        Ok(Self {
            files: files.map(|(path, text)| (path.to_owned(), text.into())),
            entry_name,
        })
    }
}

/// Returns the names that follow `#define` in `masked`.
fn find_defined_macros(masked: &str) -> impl Iterator<Item = &str> {
    masked.lines().filter_map(|line| {
        let mut words = split_tokens(line).map(|token| token.text);
        (words.next()? == "#" && words.next()? == "define").then(|| words.next())?
    })
}

/// Returns the message of the assertion in the test code that ends `stderr`, if one does.
pub fn find_failed_assertion(stderr: &[u8]) -> Option<String> {
    let stderr = String::from_utf8_lossy(stderr);
    let line = stderr.lines().next_back()?;
    let message = &line[line.rfind(&format!("{TEST_FILE_NAME}:"))?..];
    message.ends_with("' failed.").then(|| message.to_owned())
}
