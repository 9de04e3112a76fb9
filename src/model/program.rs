//! A program's source files and the id of its language.

use std::fmt;
use std::hash::{Hash, Hasher};

use bytes::Bytes;
use serde::Serialize;

use super::is_within;

/// Identifies a language of the registry. It is parsed from any of the language's names, and
/// displayed and serialized as the canonical one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct LanguageId {
    name: &'static str,
    #[serde(skip)]
    number: u8,
}

impl LanguageId {
    /// Returns the id of a language in the registry. `name` is its canonical name. `number` must be
    /// unique and must never change, because a results file stores a checker's hash.
    pub(crate) const fn new(name: &'static str, number: u8) -> Self {
        Self { name, number }
    }

    /// The canonical name, which results show.
    pub const fn name(self) -> &'static str {
        self.name
    }
}

impl Hash for LanguageId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_isize(self.number.into());
    }
}

impl fmt::Display for LanguageId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name)
    }
}

/// The source files of a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Program {
    /// The language of `source`.
    pub language: LanguageId,
    /// The name of the main file, as the program and its diagnostics see it.
    pub name: String,
    /// The contents of the main file: source text or a binary module.
    pub source: Bytes,
    /// Other sources and headers, by path relative to the main file's directory.
    pub files: Vec<(String, Bytes)>,
}

impl Program {
    /// Returns the program whose main file is `files[main_index]`.
    pub(crate) fn from_files(
        language: LanguageId,
        mut files: Vec<(String, Bytes)>,
        main_index: usize,
    ) -> Self {
        let (name, source) = files.remove(main_index);
        Self {
            language,
            name,
            source,
            files,
        }
    }

    /// Returns the total size of `source` and `files`, in bytes.
    pub fn get_size_bytes(&self) -> usize {
        let file_sizes = self.files.iter().map(|(_, contents)| contents.len());
        self.source.len() + file_sizes.sum::<usize>()
    }
}

/// Adds the file `path` to `files`, and removes each file whose path conflicts with it.
pub fn overlay_file(files: &mut Vec<(String, Bytes)>, path: String, contents: Bytes) {
    files.retain(|(other, _)| !is_within(other, &path) && !is_within(&path, other));
    files.push((path, contents));
}
