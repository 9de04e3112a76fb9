//! Detects calls whose result depends on the order in which their arguments are evaluated. GCC on
//! x86-64 goes from right to left, and clang from left to right.

use super::tokens::split_tokens;
use crate::language::masking::is_identifier;

/// The name of the difference in an `unsupported` result.
pub const FEATURE: &str = "GCC's right-to-left evaluation of a call's arguments";
/// The side effects that are remembered for each pair of brackets.
const MAX_EFFECTS: usize = 8;
/// clang rejects deeper brackets.
const MAX_DEPTH: usize = 2048;
const NOT_FUNCTIONS: &[&str] = &["for", "if", "while", "switch", "return", "else", "do"];

/// An open pair of brackets. An effect is the name of a function that is called without arguments,
/// or of a variable that is incremented or decremented.
#[derive(Default)]
struct Group<'a> {
    is_call: bool,
    effects: Vec<&'a str>,
    /// How many of `effects` belong to the call's previous arguments.
    previous_count: usize,
}

impl<'a> Group<'a> {
    /// Adds `effect`, and returns whether a previous argument has it too.
    fn add_effect(&mut self, effect: &'a str) -> bool {
        let index = self.effects.iter().position(|known| *known == effect);
        if index.is_none() && self.effects.len() < MAX_EFFECTS {
            self.effects.push(effect);
        }
        index.is_some_and(|index| index < self.previous_count)
    }
}

/// Whether two arguments of one call in `masked` have the same side effect, as in
/// `add_edge(read(), read())` or `f(a[i++], a[i++])`.
pub fn has_order_dependent_call(masked: &str) -> bool {
    let mut groups = vec![Group::default()];
    let mut recent = [""; 5];
    for token in split_tokens(masked) {
        recent.rotate_left(1);
        recent[4] = token.text;
        let mut effects = Vec::new();
        match recent {
            [.., "(" | "[" | "{"] if groups.len() > MAX_DEPTH => return false,
            [.., name, "("] => groups.push(Group {
                is_call: name == ">" || is_identifier(name) && !NOT_FUNCTIONS.contains(&name),
                ..Group::default()
            }),
            [.., "[" | "{"] => groups.push(Group::default()),
            [.., ")" | "]" | "}"] if groups.len() > 1 => {
                effects = groups.pop().unwrap_or_default().effects;
            }
            [.., name, "++" | "--"] | [.., "++" | "--", name] if is_identifier(name) => {
                effects.push(name);
            }
            _ => {}
        }
        if let [_, before, name, "(", ")"] = recent
            && is_identifier(name)
            && !matches!(before, "." | "->" | "::" | "new")
        {
            effects.push(name);
        }
        let Some(group) = groups.last_mut() else {
            break;
        };
        match token.text {
            "," if group.is_call => group.previous_count = group.effects.len(),
            // A statement in a lambda's body is not a part of the argument's evaluation.
            ";" => *group = Group::default(),
            _ => {}
        }
        if effects.into_iter().any(|effect| group.add_effect(effect)) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_repeated_effect_in_separate_arguments_is_detected() {
        for (code, expected) in [
            ("add_edge(read(), read());", true),
            ("v.emplace_back(read() - 1, 2 * (read() - 1));", true),
            ("f(a[i++], a[++i]);", true),
            ("int a = read(), b = read();", false),
            ("v.push_back({read(), read()});", false),
            ("sort(a.begin(), b.begin());", false),
            ("f(read() + read(), 1);", false),
            ("f(i++, j++);", false),
            ("for (a = read(), b = read();; i++, i++) {}", false),
            ("f([&] { i++; }, [&] { i++; });", false),
        ] {
            assert_eq!(has_order_dependent_call(code), expected, "{code}");
        }
    }
}
