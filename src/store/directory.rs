//! One directory of the store, with durable operations on its files.

use std::{
    fmt::Display,
    fs::File,
    io::{self, ErrorKind, Write},
    os::unix::fs::{DirEntryExt, FileExt},
};

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use cap_tempfile::TempFile;
use rustix::fs::{AtFlags, FileType, statat};
use serde::de::DeserializeOwned;

use super::{
    StoreError, checksum::decode_record, group_commit::GroupCommit, record::MAX_RECORD_SIZE,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    Create,
}

/// A file's inode number, its size, and the seconds and nanoseconds of its last status change.
pub(super) type FileStamp = (u64, i64, i64, u64);

/// A directory, which reads as empty if it does not exist.
pub(super) struct Directory {
    name: &'static str,
    dir: Option<Dir>,
    syncs: GroupCommit<(), ()>,
}

/// Converts a `NotFound` error into `None`.
fn ignore_not_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn sync_dir(dir: &Dir) -> io::Result<()> {
    // A `Dir` may hold an `O_PATH` descriptor, which cannot be synced.
    dir.open(".")?.sync_all()
}

impl Directory {
    pub fn new(name: &'static str, opened: io::Result<Dir>) -> Result<Self, StoreError> {
        let dir =
            ignore_not_found(opened).map_err(|error| StoreError::from_io("open", name, error))?;
        let syncs = GroupCommit::default();
        Ok(Self { name, dir, syncs })
    }

    pub fn create(parent: &Dir, name: &'static str) -> Result<Self, StoreError> {
        let created = parent.create_dir_all(name).and_then(|()| sync_dir(parent));
        created.map_err(|error| StoreError::from_io("create", name, error))?;
        Self::new(name, parent.open_dir(name))
    }

    fn get_handle(&self) -> io::Result<&Dir> {
        self.dir.as_ref().ok_or(ErrorKind::NotFound.into())
    }

    pub fn to_io_error(
        &self,
        operation: &'static str,
        file_name: &str,
        error: io::Error,
    ) -> StoreError {
        StoreError::from_io(operation, format!("{}/{file_name}", self.name), error)
    }

    pub fn to_damage_error(&self, file_name: &str, cause: impl Display) -> StoreError {
        StoreError::Damaged {
            file: format!("{}/{file_name}", self.name),
            cause: cause.to_string(),
        }
    }

    /// Returns the names of all entries except subdirectories, in inode order, which approximates
    /// their order on the disk.
    pub fn list_files(&self) -> Result<Vec<String>, StoreError> {
        let list = || {
            let mut names = Vec::new();
            for entry in self.get_handle()?.entries()? {
                let entry = entry?;
                if !entry.file_type()?.is_dir() {
                    let name = entry.file_name().into_string();
                    names.extend(name.map(|name| (entry.ino(), name)));
                }
            }
            names.sort_unstable();
            Ok(names.into_iter().map(|(_, name)| name).collect())
        };
        let names =
            ignore_not_found(list()).map_err(|error| self.to_io_error("list", "", error))?;
        Ok(names.unwrap_or_default())
    }

    /// Opens the regular file `file_name`, and returns it with its size in bytes.
    pub fn open_file(&self, file_name: &str, access: Access) -> io::Result<(File, u64)> {
        let mut options = OpenOptions::new();
        options.read(true).write(access != Access::Read);
        options.create(access == Access::Create);
        // Without this flag, opening a named pipe would block forever.
        options.custom_flags(libc::O_NONBLOCK);
        let file = self
            .get_handle()?
            .open_with(file_name, &options)?
            .into_std();
        match file.metadata()? {
            metadata if metadata.is_file() => Ok((file, metadata.len())),
            _ => Err(io::Error::other("not a regular file")),
        }
    }

    /// Returns the size of `file_name` in bytes, or 0 if it is missing or inaccessible.
    pub fn get_size(&self, file_name: &str) -> u64 {
        let metadata = self.get_handle().and_then(|dir| dir.metadata(file_name));
        metadata.map_or(0, |metadata| metadata.len())
    }

    /// Returns a value that differs after any change of the regular file `file_name`, which must be
    /// a single path component.
    pub fn get_stamp(&self, file_name: &str) -> Option<FileStamp> {
        // `Dir::metadata` makes three system calls.
        let stat = statat(self.dir.as_ref()?, file_name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let stamp = (
            stat.st_ino,
            stat.st_size,
            stat.st_ctime,
            stat.st_ctime_nsec as _,
        );
        FileType::from_raw_mode(stat.st_mode)
            .is_file()
            .then_some(stamp)
    }

    /// Reads the file `file_name`, which may have up to `max_bytes`. Returns `None` if it is
    /// missing.
    pub fn read_file(
        &self,
        file_name: &str,
        max_bytes: u64,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        let read = self
            .open_file(file_name, Access::Read)
            .and_then(|(file, size)| {
                if size > max_bytes {
                    return Err(ErrorKind::FileTooLarge.into());
                }
                read_range(&file, 0, size)
            });
        ignore_not_found(read).map_err(|error| self.to_io_error("read", file_name, error))
    }

    /// Decodes the single record in the file `file_name`. Returns `None` if the file is missing.
    pub fn read_record<T: DeserializeOwned>(
        &self,
        file_name: &str,
    ) -> Result<Option<T>, StoreError> {
        let parse = |bytes: Vec<u8>| {
            decode_record(&bytes).map_err(|error| self.to_damage_error(file_name, error))
        };
        self.read_file(file_name, MAX_RECORD_SIZE.0)?
            .map(parse)
            .transpose()
    }

    /// Atomically and durably replaces the contents of the file `file_name` with `bytes`.
    pub fn replace_file(&self, file_name: &str, bytes: &[u8]) -> Result<(), StoreError> {
        let replace = || {
            let mut temporary = TempFile::new(self.get_handle()?)?;
            temporary.write_all(bytes)?;
            temporary.as_file().sync_data()?;
            temporary.replace(file_name)?;
            self.sync()
        };
        replace().map_err(|error| self.to_io_error("write", file_name, error))
    }

    /// Unlinks the file `file_name`, and returns whether it existed. [`Self::sync`] makes that
    /// durable.
    pub fn unlink_file(&self, file_name: &str) -> io::Result<bool> {
        Ok(
            ignore_not_found(self.get_handle().and_then(|dir| dir.remove_file(file_name)))?
                .is_some(),
        )
    }

    /// Makes the directory's entries durable.
    pub fn sync(&self) -> io::Result<()> {
        self.syncs.commit((), |requests| {
            sync_dir(self.get_handle()?).map(|()| requests)
        })
    }
}

/// Reads the bytes of `file` from offset `start` up to offset `end`.
pub(super) fn read_range(file: &File, start: u64, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (end - start) as usize];
    file.read_exact_at(&mut bytes, start)?;
    Ok(bytes)
}
