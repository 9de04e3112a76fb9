//! The patterns of `submissions.yaml`: `*` within one path component, and `{this,that}`.

use globset::{GlobBuilder, GlobSet};

use crate::dataset::{ErrorKind, error::FieldError};

const MAX_PATTERN_BYTES: usize = 1024;

pub struct Glob(GlobSet);

impl Glob {
    pub fn new(pattern: &str) -> Result<Self, ErrorKind> {
        if pattern.len() > MAX_PATTERN_BYTES {
            let reason = format!("is a pattern of more than {MAX_PATTERN_BYTES} bytes: split it");
            return Err(ErrorKind::invalid_value(reason));
        }
        let glob = GlobBuilder::new(&translate_pattern(pattern))
            .literal_separator(true)
            .empty_alternates(true)
            .backslash_escape(true)
            .build();
        // Unlike `compile_matcher`, a set returns an error for a pattern that is nested too deeply.
        let set = glob.and_then(|glob| GlobSet::new([glob]));
        Ok(Self(
            set.map_err(|error| FieldError::Invalid(error.into()))?,
        ))
    }

    /// Returns whether the pattern matches the whole of `path`, with or without a trailing slash.
    pub fn matches_path(&self, path: &str) -> bool {
        // The last test excludes `directory/*`, whose star would match the empty name.
        self.0.is_match(path)
            || self.0.is_match(format!("{path}/")) && !self.0.is_match(format!("{path}/\0"))
    }

    /// Returns whether the pattern matches `path` or a directory that contains it.
    pub fn matches_ancestor(&self, path: &str) -> bool {
        let ends = path.match_indices('/').map(|(index, _)| index);
        ends.chain([path.len()])
            .any(|end| self.matches_path(&path[..end]))
    }
}

/// Converts `pattern` to globset's syntax. In the Kattis format `?`, `[` and unbalanced braces are
/// literal, `**` equals `*`, and the spaces around an alternative are ignored.
fn translate_pattern(pattern: &str) -> String {
    let has_alternatives = pattern.matches('{').count() == pattern.matches('}').count();
    let (mut translated, mut depth) = (String::new(), 0);
    for character in pattern.chars() {
        match character {
            '{' if has_alternatives => depth += 1,
            ',' | '}' if depth > 0 => {
                translated.truncate(translated.trim_end().len());
                depth -= usize::from(character == '}');
            }
            ' ' if depth > 0 && translated.ends_with(['{', ',']) => continue,
            '*' if translated.ends_with('*') => continue,
            '?' | '[' | '\\' | '{' | '}' => translated.push('\\'),
            _ => {}
        }
        translated.push(character);
    }
    translated
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_stars_and_braces_are_special() {
        for (pattern, expected) in [
            ("accepted", true),
            ("accepted/", true),
            ("accepted/*", true),
            ("{ wrong_answer/, accepted/ }", true),
            ("*/s*w*.{cpp,p{y,l}}", true),
            ("accepted/slow{,er}.py", true),
            ("accepted/slow.py", true),
            ("accept", false),
            ("*.py", false),
            ("**/*.py/*", false),
            ("accepted/slo?.py", false),
            ("accepted/[s]low.py", false),
            ("accepted/{slow.py", false),
            ("accepted/slow*w.py", false),
            ("accepted/*.{c,cpp}", false),
        ] {
            let glob = Glob::new(pattern).unwrap();
            assert_eq!(
                glob.matches_ancestor("accepted/slow.py"),
                expected,
                "{pattern}"
            );
        }
        assert!(Glob::new(&"a".repeat(MAX_PATTERN_BYTES + 1)).is_err());
        assert!(Glob::new(&("{a".repeat(300) + &"}".repeat(300))).is_err());
    }
}
