//! Rejects, by name, the fields that would change a verdict and that no reader supports.

use crate::dataset::{ErrorKind, error::FieldError, json::Json, row::Row};

/// Field names, separated by spaces, with the fix that the error message gives for them.
type FieldTable = &'static [(&'static str, &'static str)];

/// The unsupported fields of one test.
pub const TEST_FIELDS: FieldTable = &[
    (
        "files setup module isolation entry_point checker interactor compare case_sensitive \
         tolerance time_limit memory_limit output_limit",
        "set it on the problem, where it applies to every test",
    ),
    (
        "timeout time_limit_ms memory_limit_mb",
        "set `time_limit` and `memory_limit` on the problem",
    ),
    ("atol rtol", "set `tolerance` on the problem"),
    ("score max_score", "give the test a `weight`"),
    (
        "kwargs raises exception",
        "write the test as Python in `code`",
    ),
    (
        "argv env exit_code stderr output_files",
        "a test gives the program only stdin, and checks only stdout",
    ),
];

/// The fields that a test with `args` would ignore.
pub const CALL_TEST_FIELDS: FieldTable = &[
    (
        "input stdin code",
        "give a test only one of `args`, `input` and `code`",
    ),
    (
        "output expected_output expect result returns answer",
        "give the value of a call in `expected`",
    ),
];

/// The fields that a test with `code` would ignore.
pub const CODE_TEST_FIELDS: FieldTable = &[(
    "input stdin output expected expected_output",
    "test code passes when it runs to its end, so put the values in an `assert`",
)];

/// The fields that a test would ignore if the problem has a checker, which makes `output` optional.
pub const CHECKED_TEST_FIELDS: FieldTable = &[(
    "expected expected_output answer",
    "give the checker's answer in `output`",
)];

/// The unsupported fields of a problem in any layout.
pub const PROBLEM_FIELDS: FieldTable = &[
    (
        "limits timeout time_limit_ms memory_limit_mb",
        "give `time_limit` and `memory_limit`",
    ),
    ("wall_limit", "give it as an option of the run"),
    ("weights", "give each test a `weight`"),
    (
        "generated_checker",
        "give a `checker` that follows one of gradebox's protocols",
    ),
    (
        "argv env",
        "a problem cannot set arguments or environment variables",
    ),
];

/// The fields of other data sets that gradebox's own layout would ignore.
pub const NATIVE_FIELDS: FieldTable = &[
    (
        "hidden_tests private_tests public_tests generated_tests official_tests test_cases",
        "move its tests into `tests`",
    ),
    (
        "test_setup test_setup_code test_imports import_prefix",
        "move the code into `setup` or `prompt`",
    ),
    ("atol rtol", "give `tolerance`"),
    ("memory_limit_bytes", "give `memory_limit`"),
];

/// Returns whether `value` is not empty. Tables fill unused cells with empty values.
pub fn is_specified(value: Json<'_>) -> bool {
    const EMPTY_VALUES: &[&str] = &[
        "null", "NaN", "false", "0", "0.0", "\"\"", "[]", "{}", "\"[]\"", "\"{}\"",
    ];
    !EMPTY_VALUES.contains(&value.as_raw())
}

/// Fails if `row` specifies a field of `table`.
pub fn reject_fields(row: &Row<'_>, table: FieldTable) -> Result<(), ErrorKind> {
    for (name, _) in row.iter_fields().filter(|(_, value)| is_specified(*value)) {
        let has_name =
            |names: &str| names.contains(name) && names.split(' ').any(|known| known == name);
        if let Some((_, fix)) = table.iter().find(|(names, _)| has_name(names)) {
            return Err(ErrorKind::invalid_field(
                name,
                FieldError::Unsupported { fix },
            ));
        }
    }
    Ok(())
}
