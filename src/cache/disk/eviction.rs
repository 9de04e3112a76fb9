//! Lists, locks and evicts the entries of the cache directory.
//!
//! An entry `NAME` is in use while a process holds a shared lock on it, or holds the exclusive lock
//! on `NAME.lock` to build it. Its access time is its last use. Other files are never removed.

use std::fs::{File, FileTimes, TryLockError};
use std::io;
use std::time::{Duration, SystemTime};

use cap_std::fs::{Dir, OpenOptions};
use cap_tempfile::TempFile;
use serde::Serialize;

use crate::model::ByteSize;

/// The end of a compiled module's name.
pub(super) const MODULE_SUFFIX: &str = ".cwasm";
/// An entry that has not been used for this long is evicted, whatever the cache's size.
const MAX_IDLE_TIME: Duration = Duration::from_hours(30 * 24);

/// The contents of a cache directory.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CacheUsage {
    /// The number of compiled modules.
    pub modules: usize,
    /// The size of all entries, in bytes.
    pub bytes: u64,
    /// Whether a new entry could be stored.
    pub writable: bool,
}

/// The result of removing entries from a cache directory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CacheCleanup {
    /// The number of files that were removed.
    pub removed_files: usize,
    /// The total size of the removed files, in bytes.
    pub removed_bytes: u64,
    /// The number of files that were kept because a process is using them.
    pub files_in_use: usize,
}

struct Entry {
    name: String,
    size: u64,
    last_used: SystemTime,
}

fn format_lock_name(name: &str) -> String {
    format!("{name}.lock")
}

/// Waits for the exclusive lock for building the entry `name`.
pub(super) fn lock_cache_entry(directory: &Dir, name: &str) -> io::Result<File> {
    let mut options = OpenOptions::new();
    let file = directory.open_with(format_lock_name(name), options.create(true).write(true))?;
    let file = file.into_std();
    file.lock()?;
    Ok(file)
}

/// Records a use of `file`, and protects it from eviction for as long as it is open.
pub(super) fn mark_in_use(file: &File) {
    // Both fail on some file systems. Removing an open file is harmless, so neither is required.
    let _ = file.try_lock_shared();
    let _ = file.set_times(FileTimes::new().set_accessed(SystemTime::now()));
}

/// Whether the file `name` is a cache entry. A toolchain that version 0.1.0 installed has the name
/// of an entry, but no lock file.
fn is_entry(directory: &Dir, name: &str) -> bool {
    let module_stem = name.strip_suffix(MODULE_SUFFIX);
    let hash = module_stem
        .unwrap_or(name)
        .rsplit_once('-')
        .map_or("", |(_, hash)| hash);
    hash.len() == 16
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (module_stem.is_some() || directory.exists(format_lock_name(name)))
}

fn list_entries(directory: &Dir) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for file in directory.entries()? {
        let file = file?;
        // Another process may remove a file at any time.
        if let Ok(name) = file.file_name().into_string()
            && is_entry(directory, &name)
            && let Ok(metadata) = file.metadata()
            && metadata.is_file()
        {
            let (size, last_used) = (metadata.len(), metadata.accessed()?.into_std());
            entries.push(Entry {
                name,
                size,
                last_used,
            });
        }
    }
    Ok(entries)
}

/// Removes `entry` with its lock file, unless it is in use, and counts it in `cleanup`.
fn remove_entry(directory: &Dir, entry: &Entry, cleanup: &mut CacheCleanup) -> io::Result<()> {
    let names = [entry.name.clone(), format_lock_name(&entry.name)];
    let files = names
        .each_ref()
        .map(|name| directory.open(name).map(|file| file.into_std()));
    let is_locked = |file: &File| matches!(file.try_lock(), Err(TryLockError::WouldBlock));
    if files.iter().flatten().any(is_locked) {
        cleanup.files_in_use += 1;
        return Ok(());
    }
    for name in &names {
        match directory.remove_file(name) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    cleanup.removed_files += 1;
    cleanup.removed_bytes += entry.size;
    Ok(())
}

/// Removes idle entries, and then the least recently used until the rest fit in `max_size`. With a
/// `max_size` of 0, removes every entry that is not in use.
pub fn evict_entries(directory: &Dir, max_size: ByteSize) -> io::Result<CacheCleanup> {
    let mut entries = list_entries(directory)?;
    entries.sort_by_key(|entry| entry.last_used);
    let total_bytes: u64 = entries.iter().map(|entry| entry.size).sum();
    let mut cleanup = CacheCleanup::default();
    for entry in &entries {
        let is_idle = entry
            .last_used
            .elapsed()
            .is_ok_and(|age| age > MAX_IDLE_TIME);
        if is_idle || max_size.0 == 0 || total_bytes - cleanup.removed_bytes > max_size.0 {
            remove_entry(directory, entry, &mut cleanup)?;
        }
    }
    Ok(cleanup)
}

/// Counts the entries in `directory`.
pub fn measure_usage(directory: &Dir) -> io::Result<CacheUsage> {
    let entries = list_entries(directory)?;
    let modules = entries
        .iter()
        .filter(|entry| entry.name.ends_with(MODULE_SUFFIX));
    Ok(CacheUsage {
        modules: modules.count(),
        bytes: entries.iter().map(|entry| entry.size).sum(),
        writable: TempFile::new_anonymous(directory).is_ok(),
    })
}
