//! The files of a repository while they are edited.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::path::{InvalidPath, normalize_file_path};
use super::text;

/// The maximum number of files in a workspace.
const MAX_FILE_COUNT: usize = 2000;
/// The maximum number of components in the path of a written file. It bounds the number of
/// directories.
const MAX_PATH_DEPTH: usize = 32;

/// The new text of each changed file by path, or `None` for a deleted file.
pub type FileChanges = BTreeMap<String, Option<String>>;

/// The reason a file cannot be read, written or deleted.
#[derive(Debug, thiserror::Error)]
#[error("{path:?} {kind}")]
pub struct WorkspaceError {
    path: String,
    kind: ErrorKind,
}

#[derive(Debug, thiserror::Error)]
enum ErrorKind {
    #[error(transparent)]
    InvalidPath(InvalidPath),
    #[error("is not a file in the repository")]
    NotFound,
    #[error("conflicts with {0:?}: a path cannot be both a file and a directory")]
    Conflict(String),
    #[error("has more than {MAX_PATH_DEPTH} components")]
    TooDeep,
    #[error("would exceed the limit of {MAX_FILE_COUNT} files")]
    TooManyFiles,
}

impl ErrorKind {
    fn at_path(self, path: &str) -> WorkspaceError {
        let path = text::truncate_end(path.as_bytes(), 200);
        WorkspaceError { path, kind: self }
    }
}

/// Files by normalized relative path. No path is the directory of another.
pub struct Workspace(BTreeMap<String, Bytes>);

impl Workspace {
    pub fn new(files: &[(String, Bytes)]) -> Self {
        Self(files.iter().cloned().collect())
    }

    /// Returns the files in path order.
    pub fn into_files(self) -> Vec<(String, Bytes)> {
        self.0.into_iter().collect()
    }

    /// Iterates over the files in path order.
    pub fn iter_files(&self) -> impl Iterator<Item = (&String, &Bytes)> {
        self.0.iter()
    }

    /// Returns the normalized `path` and the contents of its file.
    pub fn read_file(&self, path: &str) -> Result<(String, Bytes), WorkspaceError> {
        let path = normalize_path(path)?;
        match self.0.get(&path) {
            Some(contents) => Ok((path, contents.clone())),
            None => Err(ErrorKind::NotFound.at_path(&path)),
        }
    }

    /// Creates or replaces the file `path`, and returns the normalized path.
    pub fn write_file(&mut self, path: &str, contents: Bytes) -> Result<String, WorkspaceError> {
        let path = normalize_path(path)?;
        if !self.0.contains_key(&path) {
            (self.check_new_path(&path)).map_err(|kind| kind.at_path(&path))?;
        }
        self.0.insert(path.clone(), contents);
        Ok(path)
    }

    /// Deletes the file `path`, and returns the normalized path.
    pub fn delete_file(&mut self, path: &str) -> Result<String, WorkspaceError> {
        let (path, _) = self.read_file(path)?;
        self.0.remove(&path);
        Ok(path)
    }

    /// Applies the deletions in `changes`, and then the writes. A deleted file need not exist.
    pub fn apply_changes(&mut self, changes: &FileChanges) -> Result<(), WorkspaceError> {
        for (path, _) in changes.iter().filter(|(_, text)| text.is_none()) {
            self.0.remove(&normalize_path(path)?);
        }
        for (path, text) in changes {
            if let Some(text) = text {
                self.write_file(path, text.clone().into())?;
            }
        }
        Ok(())
    }

    fn check_new_path(&self, path: &str) -> Result<(), ErrorKind> {
        let mut directories = path.match_indices('/').map(|(index, _)| &path[..index]);
        if directories.clone().count() >= MAX_PATH_DEPTH {
            return Err(ErrorKind::TooDeep);
        }
        if self.0.len() >= MAX_FILE_COUNT {
            return Err(ErrorKind::TooManyFiles);
        }
        let prefix = format!("{path}/");
        let next = self.0.range(prefix.clone()..).next();
        let descendant = next.map(|(other, _)| &**other);
        let conflict = (descendant.filter(|other| other.starts_with(&prefix)))
            .or_else(|| directories.find(|directory| self.0.contains_key(*directory)));
        conflict.map_or(Ok(()), |other| Err(ErrorKind::Conflict(other.to_owned())))
    }
}

fn normalize_path(path: &str) -> Result<String, WorkspaceError> {
    normalize_file_path(path).map_err(|error| ErrorKind::InvalidPath(error).at_path(path))
}
