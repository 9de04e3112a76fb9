//! Edits a source that clang has rejected for a construct that GCC accepts. Only the construct that
//! a diagnostic names is changed, and line numbers are kept.

use std::collections::HashSet;
use std::ops::Range;

use super::tokens::{Token, mask_bytes, split_tokens};

/// clang's error for `int counts[n] = {0};`.
pub const VARIABLE_ARRAY_ERROR: &str = "variable-sized object may not be initialized";
/// The tokens that are examined from the start of a declarator.
const MAX_DECLARATOR_TOKENS: usize = 256;
/// The tokens that are examined on the lines that have errors.
const MAX_EXAMINED_TOKENS: usize = 4096;

/// A range of the source, and its replacement.
type Edit = (Range<usize>, Vec<u8>);
/// Returns the edit for the construct at the start of the tokens, if they have one.
type Repair = fn(source: &[u8], tokens: &[Token<'_>]) -> Option<Edit>;

/// A substring of an error, whether the repair is for C++ rather than C, and the repair.
const REPAIRS: [(&str, bool, Repair); 3] = [
    (VARIABLE_ARRAY_ERROR, true, initialize_array_separately),
    ("a type specifier is required", true, add_type_to_main),
    ("parameter of 'main'", false, move_parameters_of_main),
];

/// Returns `source`, the file at `path`, with the repairs that `diagnostics` call for, if any.
pub fn repair_source(
    source: &[u8],
    path: &str,
    diagnostics: &[u8],
    is_cpp: bool,
) -> Option<Vec<u8>> {
    let diagnostics = String::from_utf8_lossy(diagnostics);
    let mut repairs = REPAIRS.iter().filter(|repair| repair.1 == is_cpp);
    let (error_lines, repair) = repairs.find_map(|(error, _, repair)| {
        let parse_line_number = |line: &str| -> Option<usize> {
            let location = line.trim_start_matches("./").strip_prefix(path)?;
            location.split(':').nth(1)?.parse().ok()
        };
        let errors = diagnostics.lines().filter(|line| line.contains(error));
        let numbers = HashSet::<_>::from_iter(errors.filter_map(parse_line_number));
        (!numbers.is_empty()).then_some((numbers, repair))
    })?;
    let masked = mask_bytes(source);
    let (mut line_number, mut counted_bytes) = (1, 0);
    let examined = split_tokens(&masked).filter(|token| {
        line_number += memchr::memchr_iter(b'\n', &source[counted_bytes..token.start]).count();
        counted_bytes = token.start;
        error_lines.contains(&line_number)
    });
    let (mut output, mut copied_bytes) = (Vec::new(), 0);
    for Token { start, .. } in examined.take(MAX_EXAMINED_TOKENS) {
        let tokens = split_tokens(&masked[start..]).take(MAX_DECLARATOR_TOKENS);
        let is_pointer = masked[..start].trim_ascii_end().ends_with('*');
        if start >= copied_bytes
            && !is_pointer
            && let Some((range, replacement)) = repair(&source[start..], &Vec::from_iter(tokens))
        {
            output.extend_from_slice(&source[copied_bytes..start + range.start]);
            output.extend(replacement);
            copied_bytes = start + range.end;
        }
    }
    (copied_bytes > 0).then(|| [&output, &source[copied_bytes..]].concat())
}

/// Returns the index of the token that closes the bracket at `index`.
fn find_closing_bracket(tokens: &[Token<'_>], index: usize) -> Option<usize> {
    let mut depth = 0;
    (index..tokens.len()).find(|index| {
        match tokens[*index].text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}

/// `main() {` has no type, which GCC allows in C++ too.
fn add_type_to_main(_: &[u8], tokens: &[Token<'_>]) -> Option<Edit> {
    let is_main = matches!(tokens, [name, next, ..] if (name.text, next.text) == ("main", "("));
    // A source may define `int` as a macro.
    is_main.then(|| (0..tokens[0].get_end(), b"signed main".to_vec()))
}

/// `main(a, b) {` in C declares integers, where clang requires `char **`.
fn move_parameters_of_main(source: &[u8], tokens: &[Token<'_>]) -> Option<Edit> {
    let ["main", "(", _, ",", ..] = Vec::from_iter(tokens.iter().map(|token| token.text))[..]
    else {
        return None;
    };
    let close = find_closing_bracket(tokens, 1)?;
    let body = tokens.get(close + 1).filter(|token| token.text == "{")?;
    let names = &source[tokens[3].get_end()..tokens[close].start];
    let spacing = &source[tokens[close].get_end()..body.start];
    let replacement = [b") { int ", names, b";", spacing].concat();
    Some((tokens[3].start..body.get_end(), replacement))
}

/// `name[n] = {value}` becomes two declarators. The second has the type of an element, and its
/// initialiser clears the array and assigns the first element. Several values are not supported.
fn initialize_array_separately(source: &[u8], tokens: &[Token<'_>]) -> Option<Edit> {
    let get_text = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let mut bounds_end = 0;
    while get_text(bounds_end + 1) == "[" {
        bounds_end = find_closing_bracket(tokens, bounds_end + 1)?;
    }
    let open = bounds_end + 1 + usize::from(get_text(bounds_end + 1) == "=");
    let name = get_text(0);
    if bounds_end == 0 || name == "]" || get_text(open) != "{" {
        return None;
    }
    let close = find_closing_bracket(tokens, open)?;
    if (open..close).any(|index| get_text(index) == ",") {
        return None;
    }
    let extra_braces = (open + 1..).take_while(|it| get_text(*it) == "{").count();
    let value = tokens[open + extra_braces].start..tokens[close - extra_braces].get_end();
    let first = format!("__gb_first_{name}");
    let element = format!("decltype({first})");
    let cleared_size = format!("__is_trivially_copyable({element}) * sizeof {name}");
    let assignment =
        format!(", {first} = (*({element} *)__builtin_memset({name}, 0, {cleared_size}) = ");
    let replacement = [assignment.as_bytes(), &source[value], b")"].concat();
    Some((
        tokens[bounds_end].get_end()..tokens[close].get_end(),
        replacement,
    ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn repair_line(source: &str, line_number: usize, error: &str) -> Option<String> {
        let diagnostics = format!("src/a.cpp:{line_number}:1: error: {error}");
        let repaired = repair_source(
            source.as_bytes(),
            "src/a.cpp",
            diagnostics.as_bytes(),
            error != REPAIRS[2].0,
        )?;
        Some(String::from_utf8(repaired).unwrap())
    }

    #[test]
    fn only_the_line_of_the_diagnostic_is_repaired() {
        let source = "int f() { main(); } // é\nmain() {}";
        let expected = "int f() { main(); } // é\nsigned main() {}";
        assert_eq!(repair_line(source, 2, REPAIRS[1].0).unwrap(), expected);
        assert_eq!(repair_line(source, 2, "another error"), None);
        let repaired = repair_line("main(a,b,c)\n{}", 1, REPAIRS[2].0).unwrap();
        assert_eq!(repaired, "main(a) { int b,c;\n}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn no_source_causes_a_panic(source in r#"(main|a|[(){}\[\],="'é\n*]|/\*){0,24}"#) {
            for (error, ..) in REPAIRS {
                repair_line(&source, 1, error);
            }
        }
    }
}
