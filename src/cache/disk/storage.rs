//! The directories of a sandbox, and the toolchain files in them. Unlike cache entries, toolchains
//! cannot be rebuilt offline.

use std::io;
use std::sync::Arc;

use bytes::Bytes;
use cap_std::fs::Dir;

use super::artifact::{open_artifact, read_verified, write_artifact};
use super::artifact_cache::ArtifactCache;

/// Everything that a sandbox keeps on disk. The default keeps nothing.
#[derive(Default)]
pub struct Storage {
    pub cache: ArtifactCache,
    pub toolchains: ToolchainStore,
}

/// Toolchain files in the data directory, or else in the cache directory, where version 0.1.0
/// installed them.
#[derive(Default)]
pub struct ToolchainStore {
    pub data_directory: Option<Arc<Dir>>,
    pub cache_directory: Option<Arc<Dir>>,
}

impl ToolchainStore {
    fn list_directories(&self) -> impl Iterator<Item = &Dir> {
        let directories = [&self.data_directory, &self.cache_directory];
        directories.into_iter().filter_map(Option::as_deref)
    }

    /// Whether the file `name` is installed.
    pub fn contains(&self, name: &str) -> bool {
        self.list_directories()
            .any(|directory| directory.is_file(name))
    }

    /// Returns the verified content of the file `name`.
    pub fn read_file(&self, name: &str) -> io::Result<Bytes> {
        let directory = self
            .list_directories()
            .find(|directory| directory.is_file(name));
        read_verified(&open_artifact(
            directory.ok_or(io::ErrorKind::NotFound)?,
            name,
        )?)
    }

    /// Installs the file `name`.
    pub fn write_file(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let directory = self.list_directories().next().ok_or_else(|| {
            io::Error::other(
                "there is no data directory: set GRADEBOX_DATA to a writable directory",
            )
        })?;
        write_artifact(directory, name, content)
    }

    /// Copies the file `name` to the data directory if only the cache directory has it. The
    /// original stays, for any older gradebox that shares the cache.
    pub fn migrate_file(&self, name: &str) -> io::Result<()> {
        match &self.data_directory {
            Some(directory) if !directory.is_file(name) && self.contains(name) => {
                self.write_file(name, &self.read_file(name)?)
            }
            _ => Ok(()),
        }
    }

    /// Removes the file `name` from the cache directory once the data directory has a valid copy.
    /// Returns the size of the removed file.
    pub fn remove_cached_file(&self, name: &str) -> io::Result<Option<u64>> {
        use cap_std::fs::MetadataExt;
        let (Some(data), Some(cache)) = (&self.data_directory, &self.cache_directory) else {
            return Ok(None);
        };
        let identify = |directory: &Dir| {
            directory
                .dir_metadata()
                .map(|metadata| (metadata.dev(), metadata.ino()))
        };
        if !cache.is_file(name) || identify(data)? == identify(cache)? {
            return Ok(None);
        }
        if self
            .migrate_file(name)
            .and_then(|()| self.read_file(name))
            .is_err()
        {
            return Ok(None);
        }
        let size = cache.metadata(name)?.len();
        cache.remove_file(name).map(|()| Some(size))
    }
}
