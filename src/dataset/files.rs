//! Lists directories in natural order, and reads files within a size limit.

use std::{
    ffi::{OsStr, OsString},
    io::{self, Read},
    path::{Path, PathBuf},
};

use bytesize::ByteSize;
use cap_std::fs::Dir;

pub(super) use super::error::display_path;
use super::{Error, ErrorKind, limits::MAX_DIRECTORY_DEPTH, locate::check_link};
use crate::model::text::BOM;

/// Returns whether `path` has one of `extensions`, in any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|actual| {
        extensions
            .iter()
            .any(|expected| actual.eq_ignore_ascii_case(expected))
    })
}

/// Returns every file in or below `directory` that is not hidden, in natural order.
pub fn walk_directory(dir: &Dir, directory: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut files = Vec::new();
    collect_files(dir, directory, None, |_, _, _| false, 0, &mut files)?;
    Ok(files)
}

/// Returns whether a walk lists `directory`, which contains `entries`, instead of its files.
pub type IsLeaf = fn(dir: &Dir, directory: &Path, entries: &[PathBuf]) -> bool;

/// As [`walk_directory`], but a symbolic link that points outside `directory` is an error.
pub fn walk_confined(dir: &Dir, directory: &Path, is_leaf: IsLeaf) -> Result<Vec<PathBuf>, Error> {
    let root = dir.canonicalize(directory);
    let root = root.map_err(|error| ErrorKind::from(error).at_path(directory))?;
    let mut files = Vec::new();
    collect_files(dir, directory, Some(&root), is_leaf, 0, &mut files)?;
    Ok(files)
}

fn collect_files(
    dir: &Dir,
    directory: &Path,
    link_root: Option<&Path>,
    is_leaf: IsLeaf,
    depth: usize,
    files: &mut Vec<PathBuf>,
) -> Result<(), Error> {
    if depth > MAX_DIRECTORY_DEPTH {
        return Err(ErrorKind::TooDeep.at_path(directory));
    }
    let entries = list_directory(dir, directory)?;
    if is_leaf(dir, directory, &entries) {
        files.push(directory.to_owned());
        return Ok(());
    }
    for path in entries {
        if let Some(root) = link_root {
            check_link(dir, root, &path).map_err(|kind| kind.at_path(&path))?;
        }
        match dir.is_dir(&path) {
            true => collect_files(dir, &path, link_root, is_leaf, depth + 1, files)?,
            false => files.push(path),
        }
    }
    Ok(())
}

/// Returns the entries of `directory` that are not hidden, in natural order.
pub fn list_directory(dir: &Dir, directory: &Path) -> Result<Vec<PathBuf>, Error> {
    let names: Result<Vec<_>, _> = dir
        .read_dir(directory)
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let mut names = names.map_err(|error| ErrorKind::from(error).at_path(directory))?;
    // macOS's archiver adds a copy of each file's attributes under `__MACOSX`.
    names.retain(|name| !name.as_encoded_bytes().starts_with(b".") && name != "__MACOSX");
    sort_naturally(&mut names);
    Ok(names.into_iter().map(|name| directory.join(name)).collect())
}

/// Sorts `names` with runs of digits compared as numbers, so that `2` precedes `10`.
fn sort_naturally(names: &mut Vec<OsString>) {
    let keyed = names.drain(..).map(|name| (create_sort_key(&name), name));
    let mut keyed = Vec::from_iter(keyed);
    keyed.sort_unstable_by(|(left_key, left), (right_key, right)| {
        alphanumeric_sort::compare_str(left_key, right_key).then_with(|| left.cmp(right))
    });
    names.extend(keyed.into_iter().map(|(_, name)| name));
}

/// Returns `name` in lower case and without leading zeros, which only break ties. A dot becomes
/// the lowest character, so that `a.in` precedes `a-2.in`.
fn create_sort_key(name: &OsStr) -> String {
    let mut key = String::with_capacity(name.len());
    for byte in name.as_encoded_bytes() {
        let is_digit = |character: char| character.is_ascii_digit();
        if byte.is_ascii_digit()
            && key
                .strip_suffix('0')
                .is_some_and(|rest| !rest.ends_with(is_digit))
        {
            key.pop();
        }
        key.push(match byte {
            b'.' => '\0',
            _ => byte.to_ascii_lowercase().into(),
        });
    }
    key
}

/// Returns the file's contents without a byte order mark, and subtracts its size from `budget`.
pub fn read_file(dir: &Dir, path: &Path, budget: &mut ByteBudget) -> Result<Vec<u8>, Error> {
    let mut read = || {
        let metadata = dir.metadata(path)?;
        if !metadata.is_file() {
            // Opening a FIFO would block indefinitely.
            return Err(io::Error::other("not a regular file").into());
        }
        budget.check_size(metadata.len())?;
        let file = dir.open(path)?;
        let mut bytes = Vec::new();
        file.take(budget.remaining_bytes + 1)
            .read_to_end(&mut bytes)?;
        budget.check_size(bytes.len() as u64)?;
        budget.remaining_bytes -= bytes.len() as u64;
        if bytes.starts_with(BOM) {
            bytes.drain(..BOM.len());
        }
        Ok(bytes)
    };
    read().map_err(|kind: ErrorKind| kind.at_path(path))
}

/// As [`read_file`], for a file that must be UTF-8.
pub fn read_text_file(dir: &Dir, path: &Path, budget: &mut ByteBudget) -> Result<String, Error> {
    String::from_utf8(read_file(dir, path, budget)?).map_err(|_| ErrorKind::Encoding.at_path(path))
}

/// The remaining size that a group of files may have.
pub struct ByteBudget {
    subject: &'static str,
    limit: ByteSize,
    remaining_bytes: u64,
}

impl ByteBudget {
    pub fn new(limit: ByteSize) -> Self {
        Self::with_subject("the problem's directory", limit)
    }

    /// Creates a budget of `limit`. Error messages refer to the files as `subject`.
    pub fn with_subject(subject: &'static str, limit: ByteSize) -> Self {
        Self {
            subject,
            limit,
            remaining_bytes: limit.0,
        }
    }

    fn check_size(&self, size: u64) -> Result<(), ErrorKind> {
        match size <= self.remaining_bytes {
            true => Ok(()),
            false => Err(ErrorKind::TooLarge {
                subject: self.subject,
                limit: self.limit,
            }),
        }
    }
}
