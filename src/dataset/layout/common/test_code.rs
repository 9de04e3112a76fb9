//! Validates the test code of a problem row, and adds the call of its test function.

use crate::dataset::{ErrorKind, error::truncate_value};
use crate::language::get_unsupported_title;
use crate::model::{LanguageId, TestKind};

/// The language of test code unless a row specifies one, and of entry points and starter code.
pub const DEFAULT_TEST_LANGUAGE: LanguageId = LanguageId::PYTHON;

/// Validates `code`, which is in `language`. If it never calls its test function, appends a call
/// with `entry_point`.
pub fn read_test_code(
    mut code: String,
    language: LanguageId,
    entry_point: Option<&str>,
) -> Result<TestKind, ErrorKind> {
    if code.trim().is_empty() {
        return Err(ErrorKind::invalid_value(
            "is empty, so every program would pass: write the test or remove it",
        ));
    }
    check_language(&code, language)?;
    (language.get_definition())
        .append_test_call(&mut code, entry_point)
        .map_err(|error| ErrorKind::invalid_value(error.to_string()))?;
    Ok(TestKind::Code { code })
}

/// Fails if `code` is recognisably in another language than `expected`.
pub fn check_language(code: &str, expected: LanguageId) -> Result<(), ErrorKind> {
    match expected.get_definition().detect_other_language(code) {
        None => Ok(()),
        Some(actual) => Err(ErrorKind::invalid_value(format!(
            "is {actual} code, but the problem's `test_language` is {expected}: set \
             `test_language`, or give tests with `input` and `output`"
        ))),
    }
}

/// Returns the language of a data set's translation, given its name or its file extension.
pub fn find_translation_language(name: &str) -> Result<LanguageId, ErrorKind> {
    let create_error = |_| ErrorKind::Language(truncate_value(get_unsupported_title(name)));
    name.parse().map_err(create_error)
}
