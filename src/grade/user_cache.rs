//! The user's cache and data directories: the only paths that the library opens by itself, and only
//! when asked.

use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::Arc;

use cap_std::{ambient_authority, fs::Dir};

use super::{Config, Grader};
use crate::cache::{
    ArtifactCache, CacheCleanup, Storage, ToolchainStore, evict_entries, open_precompiled_directory,
};
use crate::language::list_languages;
use crate::model::{ByteSize, Fault};
use crate::native;
use crate::pool::Job;
use crate::sandbox::read_variable;

/// Returns the directory in the environment variable `variable`, or else `gradebox` in `base`.
fn resolve_root(variable: &str, base: Option<PathBuf>) -> Option<PathBuf> {
    let specified = std::env::var_os(variable).filter(|path| !path.is_empty());
    specified
        .map(PathBuf::from)
        .or_else(|| Some(base?.join("gradebox")))
}

fn open_private_directory(path: PathBuf) -> Option<Arc<Dir>> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&path)
        .ok()?;
    Dir::open_ambient_dir(path, ambient_authority())
        .ok()
        .map(Arc::new)
}

impl Config {
    /// The default of [`Config::max_cache_size`].
    pub const DEFAULT_MAX_CACHE_SIZE: ByteSize = ByteSize::gib(4);

    /// The default configuration, with compiled code in [`Config::user_cache_path`] and toolchains
    /// in [`Config::user_data_path`]. [`Config::precompiled`] is `gradebox-precompiled` next to the
    /// running binary. A directory that cannot be opened is not used.
    pub fn with_user_cache() -> Self {
        let max_cache_size = Self::read_max_cache_size().unwrap_or_else(|error| {
            tracing::warn!("{error}");
            Self::DEFAULT_MAX_CACHE_SIZE
        });
        let precompiled =
            native::find_own_binary().and_then(|path| open_precompiled_directory(&path));
        Self {
            precompiled: precompiled.ok().map(Arc::new),
            cache: Self::user_cache_path().and_then(open_private_directory),
            data: Self::user_data_path().and_then(open_private_directory),
            max_cache_size,
            ..Self::default()
        }
    }

    /// `compiled` in `$GRADEBOX_CACHE`, or else in `gradebox` in the platform's cache directory.
    pub fn user_cache_path() -> Option<PathBuf> {
        Some(resolve_root("GRADEBOX_CACHE", dirs::cache_dir())?.join("compiled"))
    }

    /// `toolchains` in `$GRADEBOX_DATA`, or else in `gradebox` in the platform's data directory.
    pub fn user_data_path() -> Option<PathBuf> {
        Some(resolve_root("GRADEBOX_DATA", dirs::data_local_dir())?.join("toolchains"))
    }

    /// Returns the size in `$GRADEBOX_CACHE_SIZE`, or else the default.
    pub(crate) fn read_max_cache_size() -> Result<ByteSize, Fault> {
        let size = read_variable("GRADEBOX_CACHE_SIZE", str::parse::<ByteSize>)?;
        Ok(size.unwrap_or(Self::DEFAULT_MAX_CACHE_SIZE))
    }

    pub(super) fn create_storage(&self) -> Storage {
        Storage {
            cache: ArtifactCache::new(self.cache.clone(), self.max_cache_size, self.is_short_lived)
                .with_precompiled(self.precompiled.clone()),
            toolchains: ToolchainStore {
                data_directory: self.data.clone(),
                cache_directory: self.cache.clone(),
            },
        }
    }
}

impl Grader {
    /// Writes the compiled built-in interpreters to `directory`, for [`Config::precompiled`] on other
    /// machines, with any installed toolchain that this grader has used. The job returns the number
    /// of modules.
    ///
    /// # Errors
    ///
    /// The job fails with `Fault::Host` if there is no writable [`Config::cache`] or `directory`
    /// cannot be written.
    pub fn export_precompiled(&self, directory: Dir) -> Job<usize> {
        self.submit(move |worker| {
            for guest in list_languages().filter_map(|language| language.get_embedded_guest()) {
                (guest.load_snapshots)(worker)?;
            }
            let result = worker.get_storage().cache.export_modules(&directory);
            result.map_err(|error| Fault::from_host_error("export the compiled modules", error))
        })
    }

    /// Removes every cache entry that no process is using. A toolchain in the cache directory is
    /// moved to the data directory, or kept if that fails.
    ///
    /// # Errors
    ///
    /// The I/O error if the cache directory cannot be listed or a file cannot be removed.
    pub fn clean_cache(&self) -> io::Result<CacheCleanup> {
        let config = self.get_config();
        let Some(directory) = &config.cache else {
            return Ok(CacheCleanup::default());
        };
        let mut cleanup = evict_entries(directory, ByteSize(0))?;
        let toolchains = config.create_storage().toolchains;
        let installers = list_languages().filter_map(|language| language.get_installer());
        for name in installers.flat_map(|installer| (installer.list_files)()) {
            if let Some(size) = toolchains.remove_cached_file(&name)? {
                cleanup.removed_files += 1;
                cleanup.removed_bytes += size;
            }
        }
        Ok(cleanup)
    }
}
