//! Selects the solution among a reply's blocks, which may also be drafts or usage examples.

use std::collections::HashSet;

use super::markdown::{Block, parse_tag};
use crate::{language::Outline, model::LanguageId};

/// The definitions that a problem's tests require of a solution.
#[derive(Debug, Default)]
pub struct Target {
    /// The entry point, or else the names that test code calls. It is empty for stdin tests.
    pub names: HashSet<String>,
}

impl Outline {
    fn depends_on(&self, other: &Self) -> bool {
        !self.free_names.is_disjoint(&other.defined_names)
    }

    /// Whether this block can replace `earlier` as a whole program.
    fn supersedes(&self, earlier: &Self) -> bool {
        let is_complete = self.has_main && self.reads_input && self.writes_output;
        let loses_part = earlier.has_main && !self.has_main
            || earlier.reads_input && !self.reads_input
            || earlier.writes_output && !self.writes_output
            || self.is_indented && !earlier.is_indented;
        is_complete && !self.is_indented || !loses_part && !self.depends_on(earlier)
    }
}

/// Ranks how well the tag of `block` matches `language`. Higher is better, and `None` excludes it.
fn rank_block(block: &Block, language: LanguageId) -> Option<u8> {
    match parse_tag(&block.tag) {
        // An interactive session is an example, whatever its tag.
        _ if block.code.trim_start().starts_with(">>>") => None,
        Some(tagged) if tagged == language => Some(2),
        Some(tagged) if tagged.is_compatible_with(language) => Some(1),
        _ => block.tag.is_empty().then_some(0),
    }
}

/// The solution among `blocks`, if any of them can be in `language`.
pub fn select_code(blocks: Vec<Block>, language: LanguageId, target: &Target) -> Option<String> {
    let ranked = blocks
        .into_iter()
        .filter_map(|block| Some((rank_block(&block, language)?, block.code)));
    let mut ranked = Vec::from_iter(ranked);
    if ranked.len() <= 1 {
        return ranked.pop().map(|(_, code)| code);
    }
    let outlined = ranked.into_iter().map(|(rank, code)| {
        let outline = language.get_definition().outline_code(&code);
        let defined_count = outline.defined_names.intersection(&target.names).count();
        // A block that uses a tested name without defining it is a usage example.
        let is_usage = defined_count == 0
            && !outline.is_indented
            && !outline.free_names.is_disjoint(&target.names);
        // An untagged block that is a whole program is code, and not sample input or output.
        let is_program = outline.has_main && outline.reads_input && outline.writes_output;
        let rank = if is_program && rank == 0 && language.get_definition().is_code(&code) {
            2
        } else {
            rank
        };
        ((defined_count, !is_usage, rank), code, outline)
    });
    let mut candidates = Vec::from_iter(outlined);
    let best = candidates.iter().map(|(priority, ..)| *priority).max()?;
    if !target.names.is_empty() {
        let index = candidates
            .iter()
            .rposition(|(priority, ..)| *priority == best)?;
        let (_, solution, outline) = &candidates[index];
        // An earlier block may define a helper that the solution calls.
        let helpers = candidates[..index]
            .iter()
            .filter(|((defined_count, ..), _, earlier)| {
                *defined_count == 0 && !earlier.has_main && outline.depends_on(earlier)
            });
        return Some(
            helpers
                .map(|(_, code, _)| code.as_str())
                .chain([solution.as_str()])
                .collect(),
        );
    }
    candidates.retain(|(priority, ..)| *priority == best);
    let programs = candidates
        .into_iter()
        .map(|(_, code, outline)| (code, outline));
    programs.reduce(merge_programs).map(|(code, _)| code)
}

/// Combines the program selected so far with the next block, for a problem with stdin tests.
fn merge_programs(earlier: (String, Outline), later: (String, Outline)) -> (String, Outline) {
    let ((mut code, mut outline), (later_code, later_outline)) = (earlier, later);
    if !outline.has_main && later_outline.depends_on(&outline) {
        // The definitions and the code that calls them are in separate blocks.
        code.extend(["\n", &later_code]);
        outline.defined_names.extend(later_outline.defined_names);
        outline.has_main = later_outline.has_main;
        outline.reads_input |= later_outline.reads_input;
        outline.writes_output |= later_outline.writes_output;
    } else if later_outline.supersedes(&outline) {
        return (later_code, later_outline);
    }
    (code, outline)
}
