//! The fenced blocks of a reply.
//!
//! Models break CommonMark's rules in regular ways: prose before an opening fence, text after a
//! closing one, a fence inside a string literal, code that is indented less than its list item,
//! and tags that would make a fence part of an HTML block. So each block is first delimited by the
//! language's rules and rewritten as valid Markdown, and then parsed.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::tags;
use crate::{language::list_languages, model::LanguageId};

/// The maximum number of blocks of one reply that are considered.
const MAX_BLOCKS: usize = 10_000;
/// The maximum length of the block quote and list markers before a fence.
const MAX_CONTAINER_BYTES: usize = 32;
const BACKTICKS: &str = "```";
const TILDES: &str = "~~~";

/// A fenced block.
pub struct Block {
    /// The first word of its info string.
    pub tag: String,
    pub code: String,
}

/// The language that a tag names, as in `python3.12`, `c++` or `main.py`.
pub fn parse_tag(tag: &str) -> Option<LanguageId> {
    let without_version =
        || tag.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.');
    (tag.parse().ok())
        .or_else(|| without_version().parse().ok())
        .or_else(|| LanguageId::from_file_name(tag))
}

/// The first word of an info string, as in `python title=a.py`, `{.python}` or `py:a.py`.
fn get_tag(info: &str) -> &str {
    let info = info.trim_start_matches([' ', '\t', '{', '.']);
    let mut words =
        info.split(|character: char| character.is_whitespace() || ":,{}".contains(character));
    words.next().unwrap_or_default()
}

/// Whether the text after a fence starts with a tag, so that the fence cannot be a closing one.
pub fn has_tag(after_fence: &str) -> bool {
    let line = after_fence.lines().next().unwrap_or_default().trim_end();
    parse_tag(get_tag(line)).is_some() && !line.trim_start().contains(' ')
        || !line.is_empty() && line.chars().all(|character| character.is_ascii_lowercase())
}

/// The offset of the first fence. Tildes count only where they are not an operator.
pub fn find_fence(text: &str) -> Option<usize> {
    text.find(BACKTICKS).or_else(|| {
        let mut offset = 0;
        text.contains(TILDES).then_some(())?;
        text.split_inclusive('\n').find_map(|line| {
            offset += line.len();
            let fence = line.trim_start();
            let info = fence.strip_prefix(TILDES)?.trim_start_matches('~').trim();
            (info.is_empty() || parse_tag(get_tag(info)).is_some()).then(|| offset - fence.len())
        })
    })
}

/// Returns the blocks of `reply` that are outside its reasoning, and the text after the reasoning.
pub fn find_blocks(reply: &str, language: LanguageId) -> (Vec<Block>, &str) {
    let mut scanner = Scanner {
        reply,
        language,
        line_start: 0,
        line_end: 0,
        last_backticks: reply.rfind(BACKTICKS),
        trusts_strings: true,
        blocks: Vec::new(),
        blocks_before_reasoning: None,
        answer_start: 0,
    };
    scanner.scan_reply();
    let blocks = scanner.blocks.iter().map(RawBlock::parse).collect();
    (blocks, &reply[scanner.answer_start..])
}

/// A line that opens a block.
#[derive(Clone, Copy)]
struct Opener<'a> {
    indent: usize,
    /// The block quote and list markers before the fence.
    container: &'a str,
    fence: &'a str,
    info: &'a str,
}

impl<'a> Opener<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let start = find_fence(line)?;
        let (before, rest) = line.split_at(start);
        let marker = if rest.starts_with('`') { '`' } else { '~' };
        let info = rest.trim_start_matches(marker);
        if let Some(inline_end) = info.rfind(BACKTICKS) {
            // Fences within a line pair up, and only an unpaired last one opens a block.
            let fence_count = rest
                .split(|character| character != '`')
                .filter(|run| run.len() >= 3)
                .count();
            let info = info[inline_end..].trim_start_matches('`').trim();
            return (fence_count % 2 == 1 && parse_tag(info).is_some()).then_some(Self {
                indent: 0,
                container: "",
                fence: BACKTICKS,
                info,
            });
        }
        let container = before.trim_start_matches([' ', '\t']);
        let opener = Self {
            indent: before.len() - container.len(),
            container,
            fence: &rest[..rest.len() - info.len()],
            info: info.trim(),
        };
        if is_container(container) {
            return Some(opener);
        }
        let follows_prose = match opener.info {
            "" => before.trim_end().ends_with([':', '：', '>', '*']),
            info => {
                info.chars()
                    .all(|character| character.is_alphanumeric() || "+.".contains(character))
                    && info.ends_with(|last| last != '.')
            }
        };
        follows_prose.then_some(Self {
            indent: 0,
            container: "",
            ..opener
        })
    }
}

/// Splits a line on which code follows the opening fence into the opener and the code's offset.
fn split_opener_from_code(line: &str, language: LanguageId) -> Option<(Opener<'_>, usize)> {
    let rest = line.strip_prefix(BACKTICKS)?.trim_start_matches('`');
    let tagged = rest
        .split_once(' ')
        .filter(|(tag, _)| parse_tag(tag).is_some());
    let (info, code) = tagged.unwrap_or(("", rest));
    let is_inline_in_prose = code.contains(BACKTICKS) && !code.trim_end().ends_with(BACKTICKS);
    // A remark such as `text (output)` has a space before its parenthesis.
    let has_call = |masked: &str| {
        masked
            .split_once('(')
            .is_some_and(|(name, _)| !name.ends_with(' '))
    };
    let is_code = list_languages().any(|language| language.starts_with_import(code))
        || code.starts_with(char::is_alphabetic)
            && has_call(&language.get_definition().mask_source(code));
    let opener = Opener {
        indent: 0,
        container: "",
        fence: BACKTICKS,
        info,
    };
    (is_code && !is_inline_in_prose).then_some((opener, line.len() - code.len()))
}

/// Whether `text` is a run of block quote and list markers, which may be empty.
fn is_container(text: &str) -> bool {
    let is_marker = |word: &str| {
        let number = word
            .strip_suffix(['.', ')'])
            .filter(|digits| (1..=9).contains(&digits.len()));
        [">", "-", "*", "+"].contains(&word)
            || number.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
    };
    text.len() <= MAX_CONTAINER_BYTES
        && text.split_terminator(' ').all(is_marker)
        && (text.is_empty() || text.ends_with([' ', '>']))
}

/// A block's source text in the reply.
struct RawBlock<'a> {
    opener: Opener<'a>,
    body: &'a str,
}

impl RawBlock<'_> {
    /// Rewrites the block as CommonMark in which only the end of the text closes the fence.
    fn to_valid_markdown(&self) -> String {
        let get_indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
        let lines = || self.body.split_inclusive('\n');
        let filled_lines = || lines().filter(|line| !line.trim().is_empty());
        let indent = filled_lines()
            .map(get_indent)
            .fold(self.opener.indent, usize::min);
        let continuation = (self.opener.container).replace(|character| character != '>', " ");
        let continues_container = lines().all(|line| {
            let line = &line[get_indent(line).min(indent)..];
            line.starts_with(&continuation) || line.trim_end() == continuation.trim_end()
        });
        let longest_run = self
            .body
            .split(|character| character != '~')
            .map(str::len)
            .max();
        let mut markdown = format!(
            "{}{} {}\n",
            if continues_container {
                self.opener.container
            } else {
                ""
            },
            "~".repeat(longest_run.unwrap_or(0) + TILDES.len()),
            self.opener.info,
        );
        markdown.extend(lines().map(|line| &line[get_indent(line).min(indent)..]));
        markdown
    }

    fn parse(&self) -> Block {
        let (mut tag, mut code) = (String::new(), String::new());
        for event in Parser::new(&self.to_valid_markdown()) {
            match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                    tag = get_tag(&info).to_owned();
                }
                Event::Text(text) => code += &text,
                Event::End(_) => break,
                _ => {}
            }
        }
        Block { tag, code }
    }
}

/// Scans a reply in one pass. At most one block's lines are read twice.
struct Scanner<'a> {
    reply: &'a str,
    language: LanguageId,
    /// The start of the unread part of the current line.
    line_start: usize,
    line_end: usize,
    last_backticks: Option<usize>,
    /// Cleared once a string or a comment has run to the end of the reply.
    trusts_strings: bool,
    blocks: Vec<RawBlock<'a>>,
    /// The number of blocks before the reasoning tag that is open.
    blocks_before_reasoning: Option<usize>,
    answer_start: usize,
}

impl<'a> Scanner<'a> {
    /// Moves to the next line, and returns whether there is one.
    fn advance_line(&mut self) -> bool {
        self.line_start = self.line_end;
        let rest = &self.reply[self.line_start..];
        self.line_end += rest.find('\n').map_or(rest.len(), |index| index + 1);
        !rest.is_empty()
    }

    fn get_line(&self) -> &'a str {
        &self.reply[self.line_start..self.line_end]
    }

    fn scan_reply(&mut self) {
        while self.line_start < self.line_end || self.advance_line() {
            self.skip_reasoning();
            let line = self.get_line();
            let opening = split_opener_from_code(line, self.language).or_else(|| {
                let opener = Opener::parse(line).filter(|opener| self.is_code_fence(opener))?;
                Some((opener, line.len()))
            });
            match opening {
                Some((opener, opener_length)) => {
                    self.line_end = self.line_start + opener_length;
                    let body = self.read_body(opener);
                    if self.blocks.len() < MAX_BLOCKS && !body.trim().is_empty() {
                        self.blocks.push(RawBlock { opener, body });
                    }
                }
                None => self.line_start = self.line_end,
            }
        }
    }

    /// False for a block that wraps the reply itself, and for tildes that underline a heading.
    fn is_code_fence(&self, opener: &Opener<'_>) -> bool {
        match get_tag(opener.info) {
            "markdown" | "md" => false,
            "" => opener.fence.starts_with('`') || self.last_backticks.is_none(),
            _ => true,
        }
    }

    /// Applies the reasoning tags of a line of prose, and moves past the last that ends reasoning.
    fn skip_reasoning(&mut self) {
        let (line, offset) = (self.get_line(), self.line_start);
        let (text_start, text_end) = (line.len() - line.trim_start().len(), line.trim_end().len());
        for tag in tags::find_reasoning_tags(line) {
            if !tag.is_end {
                self.blocks_before_reasoning
                    .get_or_insert(self.blocks.len());
                continue;
            }
            // The prompt may have opened the reasoning. But prose after the last block may also
            // mention the tag.
            let is_mention = !self.blocks.is_empty()
                && (text_start < tag.range.start && tag.range.end < text_end)
                && self
                    .last_backticks
                    .is_none_or(|last| last < offset + tag.range.end);
            match self.blocks_before_reasoning.take() {
                None if is_mention => continue,
                kept_count => self.blocks.truncate(kept_count.unwrap_or(0)),
            }
            self.answer_start = offset + tag.range.end;
            self.line_start = self.answer_start;
        }
    }

    /// Reads from the line after `opener` up to the end of its block.
    fn read_body(&mut self, opener: Opener<'a>) -> &'a str {
        let body_start = self.line_end;
        let mut masker = match get_tag(opener.info) {
            "" => Some(self.language),
            tag => parse_tag(tag),
        }
        .map(|language| language.get_definition().create_masker());
        while self.advance_line() {
            let line = self.get_line();
            let closer = match &mut masker {
                Some(masker) => {
                    let masked = masker.mask_lines(line);
                    let is_outdented = line.find(opener.fence).is_some_and(|start| {
                        start <= opener.indent && line[..start].trim().is_empty()
                    });
                    // A fence that is attached to a statement's trailing comment.
                    let ends_comment = !masked.trim().is_empty()
                        && !masker.is_in_token()
                        && line
                            .trim_end()
                            .split_once(BACKTICKS)
                            .is_some_and(|(code, rest)| rest.is_empty() && !code.ends_with(' '));
                    match is_outdented && !self.trusts_strings || ends_comment {
                        true => find_closer_in_code(line, opener),
                        false => find_closer_in_code(&masked, opener),
                    }
                }
                None => find_closer_in_text(line, opener),
            };
            if let Some((code_end, resume)) = closer {
                let is_blank = line[..code_end].trim_matches([' ', '\t', '>']).is_empty();
                let body_end = self.line_start + if is_blank { 0 } else { code_end };
                self.line_start += resume;
                return &self.reply[body_start..body_end];
            }
        }
        if self.trusts_strings && masker.is_some_and(|masker| masker.is_in_token()) {
            self.trusts_strings = false;
            self.line_end = body_start;
            return self.read_body(opener);
        }
        &self.reply[body_start..]
    }
}

/// If the masked `line` closes the block, returns the offsets at which the code ends and prose
/// resumes. Backticks and closing tags are not valid code, so they count anywhere in the line.
fn find_closer_in_code(line: &str, opener: Opener<'_>) -> Option<(usize, usize)> {
    let fence = match opener.fence.starts_with('`') {
        true => line.find(BACKTICKS),
        false => (line.trim().len() >= TILDES.len()
            && line
                .trim()
                .trim_start_matches(['>', ' '])
                .trim_matches('~')
                .is_empty())
        .then(|| line.find(TILDES))
        .flatten(),
    };
    let code = &line[..fence.unwrap_or(line.len())];
    if tags::has_reasoning_end(code) {
        let start = tags::find_reasoning_tags(code)
            .find(|tag| tag.is_end)?
            .range
            .start;
        return Some((start, start));
    }
    let rest = line[fence?..].trim_start_matches(['`', '~']);
    // A tagged fence opens the next block: the model left this one unclosed.
    let resume = if has_tag(rest) {
        fence?
    } else {
        line.len() - rest.len()
    };
    Some((fence?, resume))
}

/// As [`find_closer_in_code`], for a block whose syntax is unknown.
fn find_closer_in_text(line: &str, opener: Opener<'_>) -> Option<(usize, usize)> {
    let text = line.trim().trim_start_matches(['>', ' ']);
    let starts_with_tag = tags::find_reasoning_tags(text)
        .next()
        .is_some_and(|tag| tag.range.start == 0);
    let has_fence = text.starts_with(opener.fence) || text.ends_with(opener.fence);
    (starts_with_tag || has_fence).then(|| find_closer_in_code(line, opener))?
}
