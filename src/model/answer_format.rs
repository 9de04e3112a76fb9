//! How a data set's harness turns the text of a sample into a program.

use super::Program;

/// A data set's additions to the default assembly of a program.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct AnswerFormat {
    /// The tags around the answer in a reply.
    pub tags: Option<AnswerTags>,
    /// A raw completion ends before the first of these.
    pub stop_tokens: Vec<String>,
    /// Whether a program may lack its last closing brace, which the harness supplies.
    pub may_omit_closing_brace: bool,
    /// Whether the prompt's imports and helpers also precede a whole program.
    pub completes_solutions: bool,
    /// The name that the candidate's main file gets, if it is in that name's language.
    pub file_name: Option<String>,
    /// The program that runs instead of the candidate, for an answer that is an expression or a
    /// snippet. It reads the answer from [`Self::ANSWER_FILE`].
    pub driver: Option<Program>,
}

impl AnswerFormat {
    /// The file in the working directory of [`Self::driver`] that contains the answer.
    pub const ANSWER_FILE: &str = "answer.txt";
}

/// The markup that a data set's prompt asks for. Either side may be missing from a reply.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct AnswerTags {
    /// The answer follows the last occurrence of this tag.
    pub opening: &'static str,
    /// The answer ends before the first of these.
    pub closing: &'static [&'static str],
}
