//! Divides a Python prompt into its helpers and its target, and joins a completion to it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use super::scanner::{self, Module, Statement};
use crate::language::masking;
use crate::language::syntax::{CodePrompt, TestedNames, continue_prompt};

/// Whether `prompt` is a Python module with a definition or an import, rather than prose.
pub fn is_code_prompt(prompt: &str) -> bool {
    if !["def ", "class ", "import"]
        .iter()
        .any(|word| prompt.contains(word))
    {
        return false;
    }
    let module = Module::new(prompt);
    let statements = Vec::from_iter(module.iter_top_level());
    let (Some(first), Some(last)) = (statements.first(), statements.last()) else {
        return false;
    };
    let has_code = match statements.iter().any(|it| it.get_defined_name().is_some()) {
        // Prose may follow the code, as in "Complete the function above."
        true => last.get_defined_name().is_some() || !last.is_prose(),
        false => {
            statements.iter().any(|it| it.is_import()) && !statements.iter().any(|it| it.is_prose())
        }
    };
    first.is_declarative() && has_code
}

/// A Python prompt, divided by the role of each top-level statement.
#[derive(Debug)]
pub struct PythonPrompt {
    text: String,
    /// The imports and helpers that precede a completion that repeats the target's definition.
    candidate_context: String,
    /// The imports and helpers that the test runner defines for itself.
    test_helpers: String,
    /// Whether the prompt has a target: a part that a completion must finish.
    has_target: bool,
    /// The entry point, or else the name of the target.
    target_name: Option<String>,
}

/// A top-level statement with its decorators and its body.
struct Block<'a> {
    range: Range<usize>,
    statements: Vec<Statement<'a>>,
}

impl<'a> Block<'a> {
    /// Returns its first statement that is not a decorator.
    fn get_header(&self) -> Option<Statement<'a>> {
        self.statements
            .iter()
            .copied()
            .find(|it| !it.is_decorator())
    }

    fn get_name(&self) -> Option<&'a str> {
        self.get_header()?.get_defined_name()
    }

    /// Whether it cannot compile without a continuation.
    fn is_incomplete(&self) -> bool {
        self.statements.last().is_some_and(|last| {
            !last.is_balanced || last.is_decorator() || last.code.ends_with([':', '=', '+', '\\'])
        })
    }

    /// Whether it is a function whose body is only a docstring or a placeholder.
    fn is_stub(&self) -> bool {
        let is_placeholder = |code: &str| {
            ["", "pass", "..."].contains(&code) || code.starts_with("raise NotImplemented")
        };
        let Some(header) = self
            .get_header()
            .filter(|it| it.get_defined_name().is_some())
        else {
            return false;
        };
        let inline_body = header.code.rsplit(':').next().unwrap_or_default();
        let mut body = self.statements.iter().filter(|it| it.is_indented());
        !header.code.starts_with("class ")
            && is_placeholder(inline_body.trim())
            && body.all(|it| it.is_string() || is_placeholder(it.code.trim()))
    }

    /// Whether it is a stub whose name is in `tested_names`.
    fn is_tested_stub(&self, tested_names: &TestedNames<'_>) -> bool {
        self.is_stub() && self.get_name().is_some_and(|it| tested_names.contains(it))
    }

    /// Whether it can run before `target_name` is defined, and consumes no input.
    fn is_declaration(&self, target_name: Option<&str>) -> bool {
        self.get_header().is_some_and(|header| {
            let has_dependency = masking::split_words(header.code)
                .any(|word| Some(word) == target_name || ["input", "stdin"].contains(&word));
            (header.is_import() || header.is_binding() && !has_dependency) && !self.is_incomplete()
        })
    }
}

fn split_blocks(module: &Module) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block<'_>> = Vec::new();
    for statement in module.iter_statements() {
        if let Some(block) = blocks.last_mut() {
            let is_decorated = block.statements.last().is_some_and(|it| it.is_decorator());
            if statement.is_indented() || is_decorated {
                block.statements.push(statement);
                continue;
            }
            block.range.end = statement.offset;
        }
        blocks.push(Block {
            range: statement.offset..module.as_str().len(),
            statements: vec![statement],
        });
    }
    blocks
}

/// Returns the index of the block that a completion must finish or replace.
fn find_target(
    module: &Module,
    blocks: &[Block<'_>],
    entry_point: Option<&str>,
    tested_names: &TestedNames<'_>,
) -> Option<usize> {
    let contains_entry_point = |block: &Block<'_>| {
        let name = block.get_name();
        name == Some("Solution") || name.is_some() && name == entry_point
    };
    let last = blocks.last()?;
    let index = (blocks.iter().rposition(contains_entry_point))
        .or((last.is_incomplete() || last.is_stub()).then_some(blocks.len() - 1));
    if index.is_some() || entry_point.is_some() {
        return index;
    }
    // Without an entry point it is a stub that the tests call, or else the last definition unless
    // the tests call a name that is not in the prompt.
    let words: HashSet<_> = masking::split_words(module.as_str()).collect();
    let calls_other_name = (tested_names.iter())
        .any(|name| !words.contains(name.as_str()) && !scanner::is_builtin(name));
    let is_tested_stub = |block: &Block<'_>| block.is_tested_stub(tested_names);
    let last_definition = blocks.iter().rposition(|block| block.get_name().is_some());
    (blocks.iter().rposition(is_tested_stub)).or(last_definition.filter(|_| !calls_other_name))
}

impl PythonPrompt {
    pub fn new(prompt: &str, entry_point: Option<&str>, tested_names: &TestedNames<'_>) -> Self {
        let module = Module::new(prompt);
        let blocks = split_blocks(&module);
        let target = find_target(&module, &blocks, entry_point, tested_names);
        let target_name = entry_point.or_else(|| blocks[target?].get_name());
        let leading_comments = &prompt[..blocks.first().map_or(0, |block| block.range.start)];
        let mut parts = Self {
            text: prompt.to_owned(),
            candidate_context: leading_comments.to_owned(),
            test_helpers: leading_comments.to_owned(),
            has_target: target.is_some(),
            target_name: target_name.map(str::to_owned),
        };
        for (index, block) in blocks.iter().enumerate() {
            if target.is_some_and(|target| {
                index == target || index > target && !block.is_declaration(target_name)
            }) {
                continue;
            }
            let source = &prompt[block.range.clone()];
            let source = [source, if source.ends_with('\n') { "" } else { "\n" }];
            parts.candidate_context.extend(source);
            // The candidate must implement every stub that the tests call.
            if !block.is_tested_stub(tested_names) {
                parts.test_helpers.extend(source);
            }
        }
        parts
    }
}

impl CodePrompt for PythonPrompt {
    fn complete_program(&self, code: &str, starts_line: bool) -> String {
        let stripped = strip_leading_space(code);
        let module = Module::new(&stripped);
        let is_target = |name| Some(name) == self.target_name.as_deref();
        if !module.starts_unindented()
            || self.has_target && !module.iter_defined_names().any(is_target)
        {
            return continue_prompt(&self.text, code, starts_line);
        }
        // The completion replaces the target, so it needs only the prompt's imports and helpers.
        let (future_imports, rest) = stripped.split_at(module.find_future_imports_end());
        [future_imports, &self.candidate_context, rest].concat()
    }

    fn get_test_helpers(&self) -> &str {
        &self.test_helpers
    }
}

/// Removes the single space that some tokenizers put before `code`, or before each line of it.
pub fn strip_leading_space(code: &str) -> Cow<'_, str> {
    let has_one_space = |line: &str| {
        let rest = line.strip_prefix(' ');
        rest.is_some_and(|rest| rest.starts_with(|first: char| !first.is_whitespace()))
    };
    if !has_one_space(code) {
        return code.into();
    }
    let lines = || code.split_inclusive('\n');
    if lines().skip(1).any(has_one_space)
        && lines().all(|line| line.starts_with(' ') || line.trim().is_empty())
    {
        return lines()
            .map(|line| line.strip_prefix(' ').unwrap_or(line))
            .collect();
    }
    code[1..].into()
}
