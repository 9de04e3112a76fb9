//! Selects a guest's files by path, by directory or by glob pattern.

use std::collections::HashSet;

use bytes::Bytes;
use globset::{GlobBuilder, GlobSet};

use super::saved_files::{FileError, resolve_name};
use super::tree::{get_parent, join_path, strip_directory};

const MAX_PATTERN_COUNT: usize = 256;

/// A set of paths and patterns. A directory selects every file below it. In a pattern, `*` stays
/// within one component and `**` does not.
pub struct FileSelector {
    working_directory: &'static str,
    paths: HashSet<String>,
    patterns: GlobSet,
}

impl FileSelector {
    /// Selects `name`, which is absolute or inside `working_directory`.
    pub fn new(working_directory: &'static str, name: &str) -> Result<Self, FileError> {
        let path = resolve_name(working_directory, name)?;
        Self::from_paths(working_directory, HashSet::from([path]))
    }

    /// Selects `names`, all of which are relative to `working_directory`.
    pub fn for_fetch(working_directory: &'static str, names: &[String]) -> Result<Self, FileError> {
        let paths = (names.iter()).filter_map(|name| join_path(working_directory, name).ok());
        Self::from_paths(working_directory, paths.collect())
    }

    fn from_paths(
        working_directory: &'static str,
        paths: HashSet<String>,
    ) -> Result<Self, FileError> {
        let (mut builder, mut pattern_count) = (GlobSet::builder(), 0);
        for path in paths
            .iter()
            .filter(|path| path.contains(['*', '?', '[', '{']))
        {
            pattern_count += 1;
            if pattern_count > MAX_PATTERN_COUNT {
                let reason = format!("there are more than {MAX_PATTERN_COUNT} patterns");
                return Err(FileError::invalid_path(path, reason));
            }
            // A malformed pattern is still the path of a file such as `a[`.
            if let Ok(pattern) = GlobBuilder::new(path).literal_separator(true).build() {
                builder.add(pattern);
            }
        }
        let patterns = builder.build();
        let to_error = |error: globset::Error| {
            FileError::invalid_path(error.glob().unwrap_or_default(), error.kind())
        };
        Ok(Self {
            working_directory,
            paths,
            patterns: patterns.map_err(to_error)?,
        })
    }

    fn is_selected(&self, path: &str) -> bool {
        let mut ancestors = std::iter::successors(Some(path), |path| {
            (!path.is_empty()).then(|| get_parent(path))
        });
        ancestors.any(|path| self.paths.contains(path)) || self.patterns.is_match(path)
    }

    /// Appends to `selected` those of `files` that this selects and that it does not have yet. A
    /// path in `files` is from the root. One in `selected` is relative to the working directory, or
    /// absolute if it is outside.
    pub fn add_selected_files<'a>(
        &self,
        selected: &mut Vec<(String, Bytes)>,
        files: impl Iterator<Item = (&'a str, Bytes)>,
    ) {
        let resolve = |(name, _): &(String, _)| join_path(self.working_directory, name).ok();
        let known_paths = HashSet::<_>::from_iter(selected.iter().filter_map(resolve));
        for (path, contents) in files {
            if self.is_selected(path) && !known_paths.contains(path) {
                let name = strip_directory(path, self.working_directory);
                selected.push((
                    name.map_or_else(|| format!("/{path}"), str::to_owned),
                    contents,
                ));
            }
        }
    }
}
