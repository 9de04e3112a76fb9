//! Assembles a whole program from a model's answer and the problem's prompt.

use std::cell::LazyCell;

use super::extract_code::{
    Extracted, Target, extract_code, strip_leading_reasoning, strip_reasoning,
};
use crate::language::CodePrompt;
use crate::model::{AnswerFormat, AnswerTags, LanguageId, Problem, Program};

/// The text of a sample.
#[derive(Clone, Copy, Debug)]
pub enum Answer<'a> {
    /// A whole program.
    Solution(&'a str),
    /// The continuation of the prompt, or a chat reply with a fenced block.
    Completion(&'a str),
}

/// Returns the program in `language` that `answer` gives for `problem`.
///
/// A completion's program contains a copy of the prompt. To limit memory use, assemble each program
/// only when it is about to be graded.
pub fn assemble_program(problem: &Problem, answer: Answer<'_>, language: LanguageId) -> Program {
    PromptContext::new(problem).assemble_program(answer, language)
}

/// The parts of a problem that are needed to assemble its programs.
#[derive(Debug)]
pub struct PromptContext {
    /// The parsed prompt and its language, or `None` if the prompt is prose.
    code_prompt: Option<(Box<dyn CodePrompt>, LanguageId)>,
    target: Target,
    /// Whether an answer is a repository's changes, which are applied when it is graded.
    is_repository: bool,
    format: AnswerFormat,
    /// The language of a sample that specifies none.
    pub default_language: LanguageId,
}

impl PromptContext {
    pub fn new(problem: &Problem) -> Self {
        let test_language = problem.test_language.get_definition();
        let tested_names = LazyCell::new(|| test_language.find_tested_names(problem));
        let code_prompt = (problem.prompt_language)
            .and_then(|language| {
                language
                    .get_definition()
                    .parse_prompt(problem, &tested_names)
            })
            .zip(problem.prompt_language);
        let names = match &problem.entry_point {
            Some(entry_point) => [entry_point.clone()].into(),
            None => (*tested_names).clone(),
        };
        Self {
            code_prompt,
            target: Target { names },
            is_repository: problem.is_repository(),
            format: problem.answer_format.clone(),
            default_language: problem.test_language,
        }
    }

    /// Returns the prompt's imports and helpers that the test runner defines for itself.
    pub fn get_test_helpers(&self) -> &str {
        (self.code_prompt.as_ref()).map_or("", |(prompt, _)| prompt.get_test_helpers())
    }

    /// Returns the program in `language` that `answer` gives.
    pub fn assemble_program(&self, answer: Answer<'_>, language: LanguageId) -> Program {
        let (Answer::Solution(text) | Answer::Completion(text)) = answer;
        if self.is_repository {
            return Program::new(language, strip_leading_reasoning(text, language).to_owned());
        }
        let is_completion = matches!(answer, Answer::Completion(_));
        let text = (self.format.tags).map_or(text, |tags| find_tagged_text(text, tags));
        let (code, starts_line) = match extract_code(text, language, &self.target) {
            Extracted::Plain(code) if is_completion => (self.cut_at_stop_token(code).into(), false),
            Extracted::Plain(code) => (code.into(), false),
            Extracted::Embedded(code) => (code, true),
        };
        let prompt = (self.code_prompt.as_ref())
            .filter(|(_, prompt_language)| language.is_compatible_with(*prompt_language))
            .map(|(prompt, _)| prompt);
        let lacks_helpers =
            self.format.completes_solutions && !code.starts_with(self.get_test_helpers());
        let mut source = match prompt {
            Some(prompt) if is_completion || lacks_helpers => {
                prompt.complete_program(&code, starts_line)
            }
            _ if !is_completion && !starts_line => code.into_owned(),
            _ => language.get_definition().normalize_code(&code).into_owned(),
        };
        if self.format.may_omit_closing_brace && has_open_brace(&source, language) {
            source.push_str("\n}\n");
        }
        Program::new(language, source)
    }

    /// Cuts a `completion` that continues a function's body. A whole program is unchanged, since
    /// a stop token may end one of its helper functions.
    fn cut_at_stop_token<'a>(&self, completion: &'a str) -> &'a str {
        match (completion.trim_start_matches(['\r', '\n'])).starts_with([' ', '\t']) {
            true => cut_at_first(completion, &self.format.stop_tokens),
            false => completion,
        }
    }
}

/// Returns the part of `text` before the first occurrence of any of `markers`.
fn cut_at_first<'a>(text: &'a str, markers: &[impl AsRef<str>]) -> &'a str {
    let offsets = markers.iter().filter_map(|it| text.find(it.as_ref()));
    &text[..offsets.min().unwrap_or(text.len())]
}

/// Returns the answer that `tags` enclose in `reply`.
///
/// A closing tag before any opening tag closes the one that the prompt ended with. A base model may
/// go on to invent further problems after it.
fn find_tagged_text(reply: &str, tags: AnswerTags) -> &str {
    let reply = strip_reasoning(reply);
    let first_part = cut_at_first(reply, tags.closing);
    match reply.rsplit_once(tags.opening) {
        Some((_, last)) if first_part.contains(tags.opening) => cut_at_first(last, tags.closing),
        _ => first_part,
    }
}

fn has_open_brace(source: &str, language: LanguageId) -> bool {
    let masked = language.get_definition().mask_source(source);
    masked.matches('{').count() > masked.matches('}').count()
}
