//! An immutable copy of the library packages that a user supplies. `language` reads and uses it.

use std::sync::Arc;
use std::{fmt, io};

use bytes::Bytes;
use bytesize::ByteSize;

/// Pure-Python packages that every Python program can import, in the layout of
/// `pip install --target`. Later changes to the directory do not affect this copy. Clones share it.
#[derive(Clone, Default)]
pub struct Packages {
    files: Arc<[(String, Bytes)]>,
    id: Option<Arc<str>>,
}

/// The error of [`Packages::read`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PackagesError {
    /// A file or a subdirectory cannot be read.
    #[error("{path}: {cause}")]
    Unreadable {
        /// The path, relative to the directory.
        path: String,
        /// The operating system's error.
        cause: io::Error,
    },
    /// The directory exceeds [`Packages::MAX_FILES`] or [`Packages::MAX_SIZE`].
    #[error(
        "packages are limited to {} files and {}",
        Packages::MAX_FILES,
        Packages::MAX_SIZE
    )]
    TooLarge,
    /// The directory is a single package instead of a directory of packages.
    #[error("this directory is itself a package: specify its parent directory")]
    IsPackage,
}

impl Packages {
    /// The maximum number of files and directories.
    pub const MAX_FILES: usize = 50_000;
    /// The maximum total size of the files.
    pub const MAX_SIZE: ByteSize = ByteSize::mib(256);

    /// Returns the packages that consist of `files`, which are pairs of a path and contents.
    pub(crate) fn from_files(mut files: Vec<(String, Bytes)>) -> Self {
        files.sort();
        let mut hasher = blake3::Hasher::new();
        for (path, contents) in &files {
            hasher.update(format!("{path}\0{}\0", contents.len()).as_bytes());
            hasher.update(contents);
        }
        let id = format!("{:.16}", hasher.finalize().to_hex());
        Self {
            id: (!files.is_empty()).then(|| id.into()),
            files: files.into(),
        }
    }

    /// A hash of every file's path and contents, or `None` if there are no files.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The files, sorted by their path relative to the directory.
    pub(crate) fn files(&self) -> &[(String, Bytes)] {
        &self.files
    }
}

impl fmt::Debug for Packages {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Packages").field(&self.id).finish()
    }
}
