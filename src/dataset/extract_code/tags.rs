//! Finds and removes the markup of chat templates: reasoning tags and special tokens.

use std::ops::Range;

use crate::{language::STRING_MASK, model::LanguageId};

/// The tags that start and end a model's reasoning, matched in any letter case.
const REASONING_TAGS: &[[&str; 2]] = &[
    ["<think>", "</think>"],
    ["<thinking>", "</thinking>"],
    ["<thought>", "</thought>"],
    ["<thoughts>", "</thoughts>"],
    ["<reason>", "</reason>"],
    ["<reasoning>", "</reasoning>"],
    ["<analysis>", "</analysis>"],
    ["<reflection>", "</reflection>"],
    ["<scratchpad>", "</scratchpad>"],
    ["<seed:think>", "</seed:think>"],
    ["[think]", "[/think]"],
    ["◁think▷", "◁/think▷"],
    ["<|begin_of_thought|>", "<|end_of_thought|>"],
    ["<|start_thinking|>", "<|end_thinking|>"],
    [
        "<|channel|>analysis<|message|>",
        "<|channel|>final<|message|>",
    ],
];

/// The tags around an answer.
const ANSWER_TAGS: &[[&str; 2]] = &[
    ["<answer>", "</answer>"],
    ["<solution>", "</solution>"],
    ["<code>", "</code>"],
    ["[PYTHON]", "[/PYTHON]"],
];

/// The end-of-turn tokens that do not have the form `<|name|>`.
const END_TOKENS: &[&str] = &["</s>", "<eos>", "<end_of_turn>", "<pad>"];
/// The maximum length of the name in a token of the form `<|name|>`.
const MAX_TOKEN_NAME_BYTES: usize = 48;

pub struct ReasoningTag {
    pub range: Range<usize>,
    pub is_end: bool,
}

/// The reasoning tags of `text`, except those that are quoted or are inline code.
pub fn find_reasoning_tags(text: &str) -> impl Iterator<Item = ReasoningTag> {
    let bytes = text.as_bytes();
    let starts = memchr::memchr3_iter(b'<', b'[', "◁".as_bytes()[0], bytes);
    starts.filter_map(move |start| {
        let (index, tag) = REASONING_TAGS
            .as_flattened()
            .iter()
            .enumerate()
            .find(|(_, tag)| {
                let found = bytes.get(start..start + tag.len());
                found.is_some_and(|found| found.eq_ignore_ascii_case(tag.as_bytes()))
            })?;
        let range = start..start + tag.len();
        let (before, after) = (&text[..start], &text[range.end..]);
        let is_quoted = ['`', '"', '\''].iter().any(|quote| {
            before.ends_with(*quote) && after.starts_with(*quote) && !after.starts_with("```")
        });
        let is_end = index % 2 == 1;
        (!is_quoted).then_some(ReasoningTag { range, is_end })
    })
}

/// Whether `text` has a tag that ends reasoning. No such tag is valid code.
pub fn has_reasoning_end(text: &str) -> bool {
    // This fast path rejects most programs without examining each of their brackets.
    ["</", "[/", "◁", "<|"]
        .iter()
        .any(|start| text.contains(start))
        && find_reasoning_tags(text).any(|tag| tag.is_end)
}

/// Removes the reasoning that `text` starts with. Fences in it need not be paired.
pub fn strip_leading_reasoning(text: &str, language: LanguageId) -> &str {
    let trimmed = text.trim_start();
    if !trimmed.starts_with(['<', '[', '◁'])
        || !find_reasoning_tags(trimmed)
            .next()
            .is_some_and(|tag| tag.range.start == 0 && !tag.is_end)
    {
        return text;
    }
    let (mut offset, mut first_end) = (0, None);
    for line in text.split_inclusive('\n') {
        let mut masked = None;
        for tag in find_reasoning_tags(line).filter(|tag| tag.is_end) {
            let end = offset + tag.range.end;
            // A draft may have the tag in a string. So may prose, between two apostrophes.
            let masked = masked.get_or_insert_with(|| language.get_definition().mask_source(line));
            if !masked[tag.range].starts_with(STRING_MASK) {
                return &text[end..];
            }
            first_end.get_or_insert(end);
        }
        offset += line.len();
    }
    &text[first_end.unwrap_or(0)..]
}

/// Removes everything up to the last tag that ends reasoning.
pub fn strip_reasoning(text: &str) -> &str {
    let last_tag = find_reasoning_tags(text).filter(|tag| tag.is_end).last();
    &text[last_tag.map_or(0, |tag| tag.range.end)..]
}

/// Removes the tag that opens an answer from the start of `text`.
pub fn strip_answer_opener(text: &str) -> &str {
    let mut openers = ANSWER_TAGS.iter().map(|[opener, _]| opener);
    let rest = openers.find_map(|opener| text.trim_start().strip_prefix(opener));
    rest.unwrap_or(text)
}

/// Removes the first token of the form `<|name|>` from `code`, and all that follows it.
pub fn cut_at_special_token(code: &str, language: LanguageId) -> &str {
    let find_token = || language.get_definition().mask_source(code).find("<|");
    let start = code.contains("|>").then(find_token).flatten();
    &code[..start.unwrap_or(code.len())]
}

/// Removes special tokens and closing answer tags from the end of `text`.
pub fn strip_end_tokens(mut text: &str) -> &str {
    while let Some(rest) = strip_end_token(text.trim_end()) {
        text = rest;
    }
    text
}

fn strip_end_token(text: &str) -> Option<&str> {
    let closers = ANSWER_TAGS.iter().map(|[_, closer]| closer);
    let mut tokens = END_TOKENS.iter().chain(closers);
    tokens
        .find_map(|token| text.strip_suffix(token))
        .or_else(|| {
            [("<|", "|>"), ("<｜", "｜>")]
                .iter()
                .find_map(|(opener, closer)| {
                    let rest = text.strip_suffix(closer)?;
                    let start =
                        rest.floor_char_boundary(rest.len().saturating_sub(MAX_TOKEN_NAME_BYTES));
                    let token = &text[start + rest[start..].rfind(opener)?..];
                    // The end of reasoning with no answer after it must still hide the drafts.
                    let is_removable = !token.contains('\n') && !has_reasoning_end(token);
                    is_removable.then(|| &text[..text.len() - token.len()])
                })
        })
}
