//! Reads a package's problem statement, which becomes the problem's prompt.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use cap_std::fs::Dir;

use super::constants::Constants;
use crate::dataset::Error;
use crate::dataset::files::{self, ByteBudget, has_extension};

/// The directory's name in the later formats, and in the legacy format.
const STATEMENT_DIRECTORIES: [&str; 2] = ["statement", "problem_statement"];
const MAX_STATEMENT_SIZE: ByteSize = ByteSize::mib(1);

/// Returns the source of `problem[.LANGUAGE].md` or `.tex`, or an empty string if there is none.
/// English is preferred to other languages, and then Markdown to LaTeX.
pub fn read_statement(dir: &Dir, constants: &Constants) -> Result<String, Error> {
    let mut paths = Vec::new();
    for directory in STATEMENT_DIRECTORIES.iter().filter(|name| dir.is_dir(name)) {
        paths.extend(files::list_directory(dir, directory.as_ref())?);
    }
    let is_statement = |path: &PathBuf| {
        path.file_prefix() == Some("problem".as_ref()) && has_extension(path, &["md", "tex"])
    };
    let is_english = |path: &Path| {
        let stem = path.with_extension("");
        stem.extension().is_none() || has_extension(&stem, &["en"])
    };
    let get_rank = |path: &PathBuf| (!is_english(path), has_extension(path, &["tex"]));
    let Some(path) = paths.into_iter().filter(is_statement).min_by_key(get_rank) else {
        return Ok(String::new());
    };
    let mut budget = ByteBudget::with_subject("the statement", MAX_STATEMENT_SIZE);
    let source = constants.substitute_in(files::read_file(dir, &path, &mut budget)?);
    let source = source.map_err(|kind| kind.at_path(&path))?;
    Ok(String::from_utf8_lossy_owned(source))
}
