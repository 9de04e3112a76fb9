//! Extracts the code from a model's reply, in time linear in the reply's length.

use std::borrow::Cow;

use super::{
    markdown,
    select::{self, Target},
    tags,
};
use crate::model::LanguageId;

/// The code in a text.
pub enum Extracted<'a> {
    /// The text is itself code, and may continue a prompt in the middle of a line.
    Plain(&'a str),
    /// Code from inside a reply, which starts on a line of its own.
    Embedded(Cow<'a, str>),
}

/// Finds the code in `text`. A reply without a block in `language` is taken as code.
pub fn extract_code<'a>(text: &'a str, language: LanguageId, target: &Target) -> Extracted<'a> {
    let text = tags::strip_end_tokens(text);
    let reply = tags::strip_leading_reasoning(text, language);
    if let Some(code) = find_unfenced_code(reply, language) {
        let is_plain = code.len() == text.len();
        let code = tags::cut_at_special_token(code, language);
        return match is_plain {
            true => Extracted::Plain(code),
            false => Extracted::Embedded(code.into()),
        };
    }
    let (blocks, answer) = markdown::find_blocks(reply, language);
    let code = find_unfenced_code(answer, language)
        .filter(|_| blocks.iter().all(|block| block.tag.is_empty()))
        .filter(|code| blocks.is_empty() || language.get_definition().is_code(code))
        .map(Cow::from)
        .or_else(|| select::select_code(blocks, language, target).map(Cow::from));
    Extracted::Embedded(code.unwrap_or(answer.into()))
}

/// The code that `text` starts with, where no fence opens it: all of a plain program, or the part
/// before the fence that closes a block that the prompt opened.
fn find_unfenced_code(text: &str, language: LanguageId) -> Option<&str> {
    let text = tags::strip_answer_opener(text);
    if markdown::find_fence(text).is_none() && !tags::has_reasoning_end(text) {
        return Some(text);
    }
    let syntax = language.get_definition();
    let mut masker = syntax.create_masker();
    let masked = masker.mask_lines(text);
    let Some(fence_start) = markdown::find_fence(&masked) else {
        return (!tags::has_reasoning_end(&masked) && !masker.is_in_token()).then_some(text);
    };
    let (code, fence) = text.split_at(fence_start);
    let after_fence = fence.trim_start_matches(['`', '~']);
    // A Markdown heading reads as a comment in some languages, and may end with an opening fence.
    let has_opener = code
        .rsplit_once("```")
        .is_some_and(|(_, rest)| markdown::has_tag(rest));
    let opens_code = (after_fence.split_once("```")).is_some_and(|(next, _)| syntax.is_code(next));
    let is_closer = !has_opener
        && !opens_code
        && !markdown::has_tag(after_fence)
        && !tags::has_reasoning_end(&masked[..fence_start])
        && (after_fence.trim().is_empty() && !code.contains("```") || syntax.is_code(code));
    is_closer.then(|| code.trim_end_matches([' ', '\t']))
}
