//! The `--store` flag.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use crate::cli::error::{CliError, CliResult};
use crate::cli::{output, paths};
use crate::store::{Store, StoreError};

/// The location of the store.
#[derive(clap::Args)]
pub struct StoreArgs {
    /// The directory that contains sessions, episodes and outcomes
    #[arg(long, global = true, value_name = "DIR", default_value = ".gradebox")]
    store: PathBuf,
}

impl StoreArgs {
    pub fn from_path(store: PathBuf) -> Self {
        Self { store }
    }

    /// Opens the store for writing. A new directory gets mode 0700, because logs contain
    /// environments' private state.
    ///
    /// # Errors
    ///
    /// If the directory cannot be created or read, or another process has locked the store.
    pub fn open_or_create(&self) -> CliResult<Store> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.store)
            .map_err(|error| CliError::from_source(self.store.display(), error))?;
        self.open_with(Store::open)
    }

    /// Opens the store without locking it.
    ///
    /// # Errors
    ///
    /// If the directory is missing or unreadable.
    pub fn open_read_only(&self) -> CliResult<Store> {
        self.open_with(Store::open_read_only)
    }

    pub fn exists(&self) -> bool {
        self.store.exists()
    }

    fn open_with(
        &self,
        open: fn(&cap_std::fs::Dir) -> Result<Store, StoreError>,
    ) -> CliResult<Store> {
        let store = open(&paths::open_directory(&self.store)?).map_err(|error| {
            let hint = match error {
                StoreError::Locked => {
                    ": stop that server, use its HTTP API, or pass another --store"
                }
                _ => "",
            };
            CliError::invalid_input(format_args!("{}: {error}{hint}", self.store.display()))
        })?;
        for error in store.load_errors() {
            output::print_warning(format_args!("{}: {error}", self.store.display()));
        }
        Ok(store)
    }
}
