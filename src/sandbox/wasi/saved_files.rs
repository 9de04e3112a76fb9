//! A guest's files as plain data, which the host can read and write while the guest is idle.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::archive::Archive;
use super::tree::{MAX_ENTRIES, get_parent, join_path, strip_directory};
use crate::model::{ByteSize, text};

/// The maximum number of entries, including the directories that every guest starts with.
pub(super) const MAX_ENTRY_COUNT: usize = MAX_ENTRIES + 5;
const READ_ONLY_DIRECTORIES: [&str; 2] = ["dev", Archive::ROOT];
const MAX_SHOWN_PATH_BYTES: usize = 256;

/// A file operation on an idle guest that failed, and has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// No file has this path.
    #[error("there is no file {0:?}")]
    NotFound(String),
    /// The path is that of a directory.
    #[error("{0:?} is a directory")]
    IsDirectory(String),
    /// The path or the pattern is malformed, or no file can have it.
    #[error("invalid path {path:?}: {reason}")]
    InvalidPath {
        /// The path as it was given.
        path: String,
        /// The cause.
        reason: String,
    },
    /// The file would exceed the limit on the size or on the number of all files.
    #[error(
        "the file {path:?} of {size} does not fit: an interpreter has at most {MAX_ENTRIES} files \
         and directories, of {} in total",
        SavedFiles::MAX_SIZE
    )]
    TooLarge {
        /// The path as it was given.
        path: String,
        /// The size of the file.
        size: ByteSize,
    },
}

impl FileError {
    pub(super) fn invalid_path(path: &str, reason: impl ToString) -> Self {
        Self::InvalidPath {
            path: text::truncate_end(path.as_bytes(), MAX_SHOWN_PATH_BYTES),
            reason: reason.to_string(),
        }
    }
}

/// A file that has a name or an open descriptor.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedFile {
    pub(super) inode: u64,
    pub(super) is_writable: bool,
    #[serde(skip)]
    pub contents: Bytes,
}

/// A guest's own files and directories.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedFiles {
    /// By path from the root: an index into `files`, or `None` for a directory.
    pub(super) entries: BTreeMap<String, Option<usize>>,
    pub files: Vec<SavedFile>,
    pub(super) last_inode: u64,
}

/// Returns the path from the root of `name`, which is absolute or inside `working_directory`.
pub fn resolve_name(working_directory: &str, name: &str) -> Result<String, FileError> {
    let base = if name.starts_with('/') {
        ""
    } else {
        working_directory
    };
    let path = join_path(base, name).map_err(|_| {
        FileError::invalid_path(name, "it is longer than 4,096 bytes or has a NUL character")
    })?;
    match strip_directory(&path, base) {
        Some(_) => Ok(path),
        None => Err(FileError::invalid_path(
            name,
            "it leaves the working directory",
        )),
    }
}

impl SavedFiles {
    /// The maximum total size of the files.
    pub const MAX_SIZE: ByteSize = ByteSize::mib(256);

    pub(super) fn new(working_directory: &str) -> Self {
        let directories = ["", "tmp", working_directory]
            .into_iter()
            .chain(READ_ONLY_DIRECTORIES);
        Self {
            entries: directories.map(|path| (path.to_owned(), None)).collect(),
            files: Vec::new(),
            last_inode: 0,
        }
    }

    /// Returns the path from the root and the contents of each file, in order of the paths.
    pub fn list_files(&self) -> impl Iterator<Item = (&str, Bytes)> {
        let entries = self.entries.iter();
        entries.filter_map(|(path, index)| Some((&**path, self.files[(*index)?].contents.clone())))
    }

    /// Returns the contents of the file `name`, which is absolute or inside `working_directory`.
    pub fn read_file(&self, working_directory: &str, name: &str) -> Result<Bytes, FileError> {
        match self.entries.get(&resolve_name(working_directory, name)?) {
            Some(Some(index)) => Ok(self.files[*index].contents.clone()),
            Some(None) => Err(FileError::IsDirectory(name.to_owned())),
            None => Err(FileError::NotFound(name.to_owned())),
        }
    }

    /// Creates or overwrites the file `name`, and creates its missing parent directories.
    pub fn write_file(
        &mut self,
        working_directory: &str,
        name: &str,
        contents: Bytes,
    ) -> Result<(), FileError> {
        let path = resolve_name(working_directory, name)?;
        let is_inside = |directory: &&str| strip_directory(&path, directory).is_some();
        if let Some(directory) = READ_ONLY_DIRECTORIES.into_iter().find(is_inside) {
            return Err(FileError::invalid_path(
                name,
                format!("/{directory} is read-only"),
            ));
        }
        let (mut missing_paths, mut existing_path) = (Vec::new(), path.as_str());
        while !self.entries.contains_key(existing_path) {
            missing_paths.push(existing_path);
            existing_path = get_parent(existing_path);
        }
        let old_index = self.entries[existing_path];
        if name.ends_with('/') || (missing_paths.is_empty() && old_index.is_none()) {
            return Err(FileError::IsDirectory(name.to_owned()));
        }
        if !missing_paths.is_empty() && old_index.is_some() {
            return Err(FileError::invalid_path(
                name,
                format!("/{existing_path} is a file"),
            ));
        }
        let old_bytes = old_index.map_or(0, |index| self.files[index].contents.len());
        if (self.get_counted_bytes() - old_bytes + contents.len()) as u64 > Self::MAX_SIZE.0
            || self.entries.len() + missing_paths.len() > MAX_ENTRY_COUNT
        {
            let (path, size) = (name.to_owned(), ByteSize(contents.len() as u64));
            return Err(FileError::TooLarge { path, size });
        }
        if let Some(index) = old_index {
            self.files[index].contents = contents;
            return Ok(());
        }
        (self.entries).extend(
            missing_paths
                .into_iter()
                .map(|path| (path.to_owned(), None)),
        );
        self.entries.insert(path, Some(self.files.len()));
        self.last_inode += 1;
        self.files.push(SavedFile {
            inode: self.last_inode,
            is_writable: true,
            contents,
        });
        Ok(())
    }

    /// Returns the bytes that count toward [`Self::MAX_SIZE`].
    fn get_counted_bytes(&self) -> usize {
        let files = self.files.iter().filter(|file| file.is_writable);
        files.map(|file| file.contents.len()).sum()
    }

    pub(super) fn get_size_bytes(&self) -> usize {
        const ITEM_BYTES: usize = 64;
        let paths = self.entries.keys().map(String::len);
        let contents = self.files.iter().map(|file| file.contents.len());
        paths.chain(contents).map(|bytes| bytes + ITEM_BYTES).sum()
    }

    /// Checks the invariants of a file tree, which decoded data may break.
    pub(super) fn validate(&self) -> Result<(), String> {
        let is_directory = |path| self.entries.get(path) == Some(&None);
        if !is_directory("")
            || self.entries.len() > MAX_ENTRY_COUNT
            || self.get_counted_bytes() as u64 > Self::MAX_SIZE.0
            || self.last_inode > u64::MAX / 2
        {
            return Err("the files have no root or exceed their limits".into());
        }
        for (path, index) in &self.entries {
            let is_writable = |index: usize| self.files.get(index).is_some_and(|it| it.is_writable);
            if join_path("", path).as_ref() != Ok(path)
                || !is_directory(get_parent(path))
                || !index.is_none_or(is_writable)
            {
                return Err(FileError::invalid_path(path, "it is not in the tree").to_string());
            }
        }
        Ok(())
    }
}
