//! Reads a problem's prompt and entry point, and assembles its reference solutions.

use super::{fields, test_code::DEFAULT_TEST_LANGUAGE};
use crate::{
    dataset::{
        Answer, ErrorKind,
        answer::PromptContext,
        expansion,
        json::Json,
        row::{self, Row},
    },
    model::{LanguageId, Problem},
};

/// The prefix of a method name in LeetCodeDataset's entry points.
const SOLUTION_PREFIX: &str = "Solution().";

/// Reads the fields that the reading of the tests depends on. The prompt is in `prompt_field`.
pub fn read_header(row: &Row<'_>, prompt_field: &str) -> Result<Problem, ErrorKind> {
    let prompt = row.read_or_default(prompt_field, read_prompt)?;
    Ok(Problem {
        difficulty: row.read_or_default("difficulty", fields::read_difficulty)?,
        module: row.read_or_default("module", fields::read_module_name)?,
        entry_point: row.read_optional("entry_point", |value| match get_method_name(value) {
            Some(name) => Ok(name),
            None => fields::read_identifier(value),
        })?,
        test_language: row.read_or_default("test_language", row::read_language)?,
        prompt_language: LanguageId::from_prompt(&prompt),
        prompt,
        ..Problem::default()
    })
}

/// Reads text, or the last message of a conversation.
pub fn read_prompt(prompt: Json<'_>) -> Result<String, ErrorKind> {
    match row::is_conversation(prompt) {
        true => row::read_string(row::read_last_message(prompt)?),
        false => row::read_string(prompt),
    }
}

/// Returns `name` if `entry_point` has the form `Solution().name`.
pub fn get_method_name(entry_point: Json<'_>) -> Option<String> {
    let text = entry_point.decode_string()?;
    let name = text.trim().strip_prefix(SOLUTION_PREFIX)?;
    DEFAULT_TEST_LANGUAGE
        .get_definition()
        .is_identifier(name)
        .then(|| name.to_owned())
}

/// Calls [`add_references`] with the row's `completion_field`, `solution` and `solutions`.
pub fn read_references(
    problem: &mut Problem,
    row: &Row<'_>,
    completion_field: &str,
) -> Result<(), ErrorKind> {
    let completion = row.read_optional(completion_field, row::read_string)?;
    let mut programs = Vec::from_iter(row.read_optional("solution", row::read_string)?);
    programs.extend(row.read_or_default("solutions", row::read_embedded_strings)?);
    let answers = (completion.as_deref().map(Answer::Completion).into_iter())
        .chain(programs.iter().map(|code| Answer::Solution(code)));
    // `language` describes the solutions. In a row without solutions it is an arbitrary label.
    let language = match completion.is_some() || !programs.is_empty() {
        true => row.read_optional("language", row::read_language)?,
        false => None,
    };
    add_references(problem, answers, language.unwrap_or(problem.test_language))
}

/// Sets the helpers of `problem`, and its reference solutions to `answers` in `language`. Both
/// depend on its prompt, its entry point and its tests.
pub fn add_references<'a>(
    problem: &mut Problem,
    answers: impl IntoIterator<Item = Answer<'a>>,
    language: LanguageId,
) -> Result<(), ErrorKind> {
    let context = PromptContext::new(problem);
    problem.helpers = context.get_test_helpers().to_owned();
    for answer in answers {
        let (Answer::Solution(text) | Answer::Completion(text)) = answer;
        expansion::report_chunk(text.as_bytes())?;
        (problem.solutions).push(context.assemble_program(answer, language));
    }
    Ok(())
}
