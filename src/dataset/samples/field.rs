//! Selects the field of a sample's row that contains the code to grade.

/// The fields that are graded by default, and whether each continues the prompt.
const CODE_FIELDS: &[(&str, bool)] = &[
    ("solution", false),
    ("completion", true),
    ("code_list", false),
    ("solution_candidates", false),
    ("code", false),
    ("output", true),
    ("predict", true),
];

/// The fields that are graded, in a row with none of `CODE_FIELDS`, as the changes to a repository.
/// `files` is an object, and the others are unified diffs.
pub const CHANGE_FIELDS: [&str; 4] = ["model_patch", "patch", "diff", "files"];

/// Other fields in which data sets and harnesses store a model's reply. If a row has one, a
/// default field may contain the reference solution.
const REPLY_FIELDS: &[&str] = &[
    "response",
    "responses",
    "reply",
    "completions",
    "generation",
    "generations",
    "generated_code",
    "prediction",
    "model_output",
    "gpt_solution",
];

/// The error for a sample with different code in the two named fields.
#[derive(Debug, thiserror::Error)]
#[error("the sample has both `{0}` and `{1}`, and either may be a reference solution")]
pub struct AmbiguousSample(&'static str, &'static str);

/// The fields that are graded by default, in order of precedence.
pub(super) fn list_code_fields() -> impl Iterator<Item = &'static str> {
    CODE_FIELDS.iter().map(|(name, _)| *name)
}

/// Returns whether the field `name` contains a completion or a reply, and not a whole program.
pub fn is_completion_field(name: &str) -> bool {
    !CODE_FIELDS.contains(&(name, false)) && !CHANGE_FIELDS.contains(&name)
}

/// Selects the field to grade when the user has specified none. Returns `None` if the sample has
/// no field that is graded by default.
///
/// `get_code` returns a field's value if that is a string or a list of strings. `is_result` is true
/// for a row of a results file, whose `solution` is the program that was graded.
///
/// # Errors
///
/// If two fields that may contain a model's code have different values.
pub fn select_sample_field<T: PartialEq>(
    get_code: impl Fn(&str) -> Option<T>,
    is_result: bool,
) -> Result<Option<&'static str>, AmbiguousSample> {
    let Some((field, code)) = list_code_fields().find_map(|name| Some((name, get_code(name)?)))
    else {
        return Ok(None);
    };
    if is_result && field == "solution" {
        return Ok(Some(field));
    }
    // No data set stores reference solutions in these lists, so a reply in the same row is the text
    // that the programs were extracted from.
    let is_extracted = ["code_list", "solution_candidates"].contains(&field);
    let mut others = list_code_fields().chain(REPLY_FIELDS.iter().copied());
    match others.find(|name| *name != field && get_code(name).is_some_and(|other| other != code)) {
        Some(other) if !is_extracted => Err(AmbiguousSample(field, other)),
        _ => Ok(Some(field)),
    }
}
