//! Recognises a misspelt or misplaced grading option among fields that are otherwise free-form.

use super::OptionOverrides;
use std::sync::LazyLock;

/// The settings that are not in [`OptionOverrides`], but that a user may try to set beside its
/// options.
const OTHER_SETTINGS: &str = "limits language checker interactor packages partial options";
/// Other names that users commonly give an option.
const SYNONYMS: [(&str, &str); 3] = [
    ("timeout", "time_limit"),
    ("run_timeout", "time_limit"),
    ("comparison", "compare"),
];
/// Each name and synonym without its underscores, paired with the option that it refers to.
static SPELLINGS: LazyLock<Vec<(String, &str)>> = LazyLock::new(|| {
    let options = OptionOverrides::NAMES
        .iter()
        .copied()
        .chain(OTHER_SETTINGS.split(' '));
    let options = options.map(|option| (option, option));
    let spellings = options.chain(SYNONYMS);
    Vec::from_iter(spellings.map(|(spelling, option)| (spelling.replace('_', ""), option)))
});
/// Longer fields are not compared, so that the cost of a field is bounded.
const MAX_NAME_BYTES: usize = 32;

/// Returns the option, or the item of `other_names`, that the unknown field `name` probably refers
/// to: one that differs only in letter case, in separators, by a typo or by a unit after a limit's
/// name.
pub fn find_intended_option(name: &str, other_names: &[&'static str]) -> Option<&'static str> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    let name = name.to_ascii_lowercase().replace(['_', '-', ' '], "");
    let others = Vec::from_iter(
        other_names
            .iter()
            .map(|other| (other.replace('_', ""), *other)),
    );
    let matches = SPELLINGS
        .iter()
        .chain(&others)
        .filter_map(|(spelling, option)| {
            // Short words are one edit away from unrelated ones, as `seed` is from `speed`.
            let max_distance = match spelling.len() {
                ..=5 => 0,
                6..=8 => 1,
                _ => 2,
            };
            let has_unit = spelling.ends_with("limit") && name.starts_with(spelling);
            if !has_unit && name.len().abs_diff(spelling.len()) > max_distance {
                return None;
            }
            let distance = strsim::osa_distance(&name, spelling);
            (distance <= max_distance || has_unit).then_some((distance, *option))
        });
    matches.min().map(|(_, option)| option)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misspelt_options_are_recognised() {
        for (name, option) in [
            ("time_limt", "time_limit"),
            ("timeLimit", "time_limit"),
            ("time_limit_ms", "time_limit"),
            ("timeout", "time_limit"),
            ("keep-going", "keep_going"),
            ("tolerence", "tolerance"),
            ("limit", "limits"),
            ("Seed", "seed"),
        ] {
            assert_eq!(find_intended_option(name, &[]), Some(option), "{name}");
        }
    }

    #[test]
    fn labels_are_not_options() {
        for name in [
            "model", "speed", "test", "time", "step", "metadata", "output", "origin",
        ] {
            assert_eq!(find_intended_option(name, &[]), None, "{name}");
        }
    }
}
