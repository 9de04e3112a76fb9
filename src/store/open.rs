//! Opens a store, and builds its in-memory state from its files.

use std::fs::{File, TryLockError};

use cap_std::fs::{Dir, OpenOptions};

use super::{Store, StoreError, directory::Directory};

impl Store {
    /// Opens the store in `directory` for writing, and locks it against other writers.
    ///
    /// # Errors
    ///
    /// [`StoreError::Locked`] if another writer has the store open, or [`StoreError::Io`].
    pub fn open(directory: &Dir) -> Result<Self, StoreError> {
        let to_error = |error| StoreError::from_io("open", "lock", error);
        let opened = directory.open_with("lock", OpenOptions::new().create(true).write(true));
        let lock_file = opened.map_err(to_error)?.into_std();
        lock_file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StoreError::Locked,
            TryLockError::Error(error) => to_error(error),
        })?;
        let store = Self::load_indices(
            directory,
            |name| Directory::create(directory, name),
            Some(lock_file),
        )?;
        store.count_stored_bytes()?;
        store.count_interpreter_bytes()?;
        Ok(store)
    }

    /// Opens the store in `directory` for reading, even while a server writes to it.
    ///
    /// # Errors
    ///
    /// [`StoreError::Io`] if a subdirectory cannot be opened or listed.
    pub fn open_read_only(directory: &Dir) -> Result<Self, StoreError> {
        Self::load_indices(
            directory,
            |name| Directory::new(name, directory.open_dir(name)),
            None,
        )
    }

    fn load_indices(
        root: &Dir,
        open_subdirectory: impl Fn(&'static str) -> Result<Directory, StoreError>,
        lock_file: Option<File>,
    ) -> Result<Self, StoreError> {
        let mut store = Self {
            root: Directory::new(".", root.try_clone())?,
            sessions: open_subdirectory("sessions")?,
            episodes: open_subdirectory("episodes")?,
            assistants: open_subdirectory("assistants")?,
            outcomes: open_subdirectory("outcomes")?,
            interpreters: open_subdirectory("interpreters")?,
            outcome_writers: Default::default(),
            session_index: Default::default(),
            uncached_sessions: Default::default(),
            assistant_index: Default::default(),
            accounts: Default::default(),
            load_errors: Vec::new(),
            episode_start_lock: Default::default(),
            lock_file,
        };
        store.load_errors = store.index_sessions()?;
        store.load_errors.extend(store.index_assistants()?);
        Ok(store)
    }
}
