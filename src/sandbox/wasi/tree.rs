//! A guest's file system: its own files, its read-only archive, and mounted host directories.
//!
//! A path here is relative to the root, with no empty, `.` or `..` component. The root is `""`.
//! There are no links, so paths are resolved lexically.

use std::collections::BTreeMap;
use std::io;
use std::ops::Bound;
use std::sync::Arc;

use bytes::Bytes;
use cap_std::fs::Dir;
use wasmtime_wasi::p1::types::{Errno, Filetype};

use super::archive::{Archive, Member};
use super::descriptor::Object;
use super::file::{File, Quota};
use crate::model::{ByteSize, Fault};
use crate::sandbox::memory_budget::MemoryAccount;

/// The maximum number of files and directories that a guest may create.
pub const MAX_ENTRIES: usize = 4096;
const MAX_PATH_BYTES: usize = 4096;

pub struct FileTree {
    /// Every entry except the contents of the archive and of mounted directories.
    pub(super) entries: BTreeMap<String, Entry>,
    archive: Option<Arc<Archive>>,
    mounts: Vec<(String, Arc<Dir>)>,
    pub(super) quota: Arc<Quota>,
    pub(super) remaining_entries: usize,
    pub(super) last_inode: u64,
}

pub(super) enum Entry {
    Dir,
    File(Arc<File>),
}

/// Resolves `relative` against the directory `base`. As on Unix, the root is its own parent.
pub fn join_path(base: &str, relative: &str) -> Result<String, Errno> {
    if base.len() + relative.len() > MAX_PATH_BYTES {
        return Err(Errno::Nametoolong);
    }
    if relative.contains('\0') {
        return Err(Errno::Inval);
    }
    let mut path = base.to_owned();
    for component in relative.split('/') {
        match component {
            "" | "." => {}
            ".." => path.truncate(get_parent(&path).len()),
            name if path.is_empty() => path.push_str(name),
            name => path.extend(["/", name]),
        }
    }
    Ok(path)
}

pub fn get_parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// Returns `path` relative to `directory`, or `None` if it is neither `directory` nor inside it.
pub fn strip_directory<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    match path.strip_prefix(directory)? {
        rest if rest.is_empty() || directory.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// Derives an inode number from `path`, outside the range of the guest's own files.
pub fn derive_inode(path: &str) -> u64 {
    1 << 32 | u64::from(crc32fast::hash(path.as_bytes()))
}

/// Returns the entries at any depth under `directory`, with their paths relative to it.
fn list_descendants<'a, T>(
    entries: &'a BTreeMap<String, T>,
    directory: &str,
) -> impl Iterator<Item = (&'a str, &'a T)> + use<'a, T> {
    let prefix = if directory.is_empty() {
        String::new()
    } else {
        format!("{directory}/")
    };
    let range = entries.range::<str, _>((Bound::Excluded(prefix.as_str()), Bound::Unbounded));
    range.map_while(move |(path, entry)| Some((path.strip_prefix(&prefix)?, entry)))
}

impl FileTree {
    /// Creates a tree whose writable files may total `quota`, and are charged to `memory`.
    pub fn new(
        archive: Option<Arc<Archive>>,
        working_directory: &str,
        quota: ByteSize,
        memory: Arc<MemoryAccount>,
    ) -> Self {
        let archive_root = archive.as_ref().map(|_| Archive::ROOT);
        let directories = ["", "dev", "tmp", working_directory]
            .into_iter()
            .chain(archive_root);
        Self {
            entries: directories
                .map(|path| (path.to_owned(), Entry::Dir))
                .collect(),
            archive,
            mounts: Vec::new(),
            quota: Arc::new(Quota::new(quota.0, memory)),
            remaining_entries: MAX_ENTRIES,
            last_inode: 0,
        }
    }

    /// Adds the initial `files` and the read-only `mounts`, with their parent directories.
    ///
    /// # Errors
    ///
    /// [`Fault::Invalid`] if a path is invalid or conflicts with another.
    pub fn add_initial_entries(
        &mut self,
        files: Vec<(String, Bytes)>,
        mounts: Vec<(String, Arc<Dir>)>,
    ) -> Result<(), Fault> {
        let to_fault = |path: &str, errno| {
            Fault::Invalid(format!(
                "the guest cannot have a file or directory at {path:?} ({errno:?})"
            ))
        };
        for (path, contents) in files {
            let result =
                join_path("", &path).and_then(|path| self.add_initial_file(path, contents));
            result.map_err(|errno| to_fault(&path, errno))?;
        }
        for (path, directory) in mounts {
            let result =
                join_path("", &path).and_then(|path| self.mount_directory(path, directory));
            result.map_err(|errno| to_fault(&path, errno))?;
        }
        Ok(())
    }

    fn add_initial_file(&mut self, path: String, contents: Bytes) -> Result<(), Errno> {
        self.create_dir_all(get_parent(&path))?;
        if let Some(Entry::Dir) = self.entries.get(&path) {
            return Err(Errno::Isdir);
        }
        let file = self.allocate_file(contents);
        self.entries.insert(path, Entry::File(file));
        Ok(())
    }

    /// Mounts the host directory `dir` read-only at `path`. Existing entries under `path` take
    /// precedence.
    fn mount_directory(&mut self, path: String, dir: Arc<Dir>) -> Result<(), Errno> {
        self.create_dir_all(&path)?;
        self.mounts.push((path, dir));
        Ok(())
    }

    fn create_dir_all(&mut self, path: &str) -> Result<(), Errno> {
        match self.entries.get(path) {
            Some(Entry::Dir) => Ok(()),
            Some(Entry::File(_)) => Err(Errno::Notdir),
            None => {
                self.create_dir_all(get_parent(path))?;
                self.entries.insert(path.to_owned(), Entry::Dir);
                Ok(())
            }
        }
    }

    fn allocate_file(&mut self, contents: Bytes) -> Arc<File> {
        self.last_inode += 1;
        File::new(contents, self.last_inode, Some(self.quota.clone()))
    }

    fn get_archive_members(&self, path: &str) -> Option<&BTreeMap<String, Member>> {
        strip_directory(path, Archive::ROOT)
            .and(self.archive.as_deref())
            .map(Archive::get_members)
    }

    fn find_mount<'a>(&self, path: &'a str) -> Option<(&Arc<Dir>, &'a str)> {
        let (dir, rest) = self
            .mounts
            .iter()
            .find_map(|(mount_point, dir)| Some((dir, strip_directory(path, mount_point)?)))?;
        Some((dir, if rest.is_empty() { "." } else { rest }))
    }

    pub fn find_object(&self, path: &str) -> Result<Object, Errno> {
        let directory = || Ok(Object::Dir(path.into()));
        match self.entries.get(path) {
            Some(Entry::Dir) => return directory(),
            Some(Entry::File(file)) => return Ok(Object::File(file.clone())),
            None => {}
        }
        match self
            .get_archive_members(path)
            .and_then(|members| members.get(path))
        {
            Some(Member::Dir) => return directory(),
            Some(Member::File(bytes)) => {
                return Ok(Object::File(File::new(
                    bytes.clone(),
                    derive_inode(path),
                    None,
                )));
            }
            None => {}
        }
        if let Some((dir, rest)) = self.find_mount(path) {
            return match dir.metadata(rest).map_err(to_errno)? {
                metadata if metadata.is_dir() => directory(),
                // Opening a FIFO or a device could block the worker.
                metadata if !metadata.is_file() => Err(Errno::Acces),
                metadata => Ok(Object::MountedFile {
                    dir: dir.clone(),
                    path: rest.into(),
                    size: metadata.len(),
                }),
            };
        }
        match self.entries.get(get_parent(path)) {
            Some(Entry::File(_)) => Err(Errno::Notdir),
            _ => Err(Errno::Noent),
        }
    }

    /// Returns the sorted names in `directory`, and the number of entries visited to find them.
    pub fn list_directory(
        &self,
        directory: &str,
    ) -> Result<(BTreeMap<String, Filetype>, u64), Errno> {
        let to_filetype = |is_dir| {
            if is_dir {
                Filetype::Directory
            } else {
                Filetype::RegularFile
            }
        };
        let (mut names, mut visited_count) = (BTreeMap::new(), 0);
        let mut visit = |name: &str, is_dir| {
            visited_count += 1;
            if !name.contains('/') {
                names.insert(name.to_owned(), to_filetype(is_dir));
            }
        };
        if let Some((dir, rest)) = self.find_mount(directory)
            && dir.is_dir(rest)
        {
            let dir = dir.open_dir(rest).map_err(to_errno)?;
            for entry in dir.entries().map_err(to_errno)? {
                let name = entry.map_err(to_errno)?.file_name();
                visit(&name.to_string_lossy(), dir.is_dir(&name));
            }
        }
        for (name, member) in self
            .get_archive_members(directory)
            .into_iter()
            .flat_map(|members| list_descendants(members, directory))
        {
            visit(name, matches!(member, Member::Dir));
        }
        for (name, entry) in list_descendants(&self.entries, directory) {
            visit(name, matches!(entry, Entry::Dir));
        }
        Ok((names, visited_count))
    }

    /// Checks that the guest may add or remove the name `path`.
    fn check_modifiable(&self, path: &str) -> Result<(), Errno> {
        let is_read_only = path.is_empty()
            || strip_directory(path, "dev").is_some()
            || self.get_archive_members(path).is_some();
        match self.entries.get(get_parent(path)) {
            _ if is_read_only => Err(Errno::Rofs),
            Some(Entry::Dir) if self.entries.contains_key(path) => Ok(()),
            Some(Entry::Dir) => self.find_object(path).map_or(Ok(()), |_| Err(Errno::Rofs)),
            Some(Entry::File(_)) => Err(Errno::Notdir),
            None => self.find_object(get_parent(path)).and(Err(Errno::Rofs)),
        }
    }

    fn add_entry(&mut self, path: &str, entry: Entry) -> Result<(), Errno> {
        if self.find_object(path).is_ok() {
            return Err(Errno::Exist);
        }
        self.check_modifiable(path)?;
        self.remaining_entries = self.remaining_entries.checked_sub(1).ok_or(Errno::Nospc)?;
        self.entries.insert(path.to_owned(), entry);
        Ok(())
    }

    pub fn create_file(&mut self, path: &str) -> Result<Object, Errno> {
        let file = self.allocate_file(Bytes::new());
        self.add_entry(path, Entry::File(file.clone()))?;
        Ok(Object::File(file))
    }

    pub fn create_dir(&mut self, path: &str) -> Result<(), Errno> {
        self.add_entry(path, Entry::Dir)
    }

    /// Removes a file or, if `is_dir` is set, an empty directory.
    pub fn remove_entry(&mut self, path: &str, is_dir: bool) -> Result<(), Errno> {
        self.check_modifiable(path)?;
        match (self.entries.get(path).ok_or(Errno::Noent)?, is_dir) {
            (Entry::Dir, false) => return Err(Errno::Isdir),
            (Entry::File(_), true) => return Err(Errno::Notdir),
            _ if list_descendants(&self.entries, path).next().is_some() => {
                return Err(Errno::Notempty);
            }
            _ => {}
        }
        self.entries.remove(path);
        self.remaining_entries += 1;
        Ok(())
    }

    /// Moves a file or a directory, and returns the number of entries that moved.
    pub fn rename_entry(&mut self, from: &str, to: &str) -> Result<u64, Errno> {
        self.check_modifiable(from)?;
        self.check_modifiable(to)?;
        let is_dir = matches!(self.entries.get(from).ok_or(Errno::Noent)?, Entry::Dir);
        match strip_directory(to, from) {
            Some("") => return Ok(0),
            Some(_) => return Err(Errno::Inval),
            None if strip_directory(from, to).is_some() => return Err(Errno::Notempty),
            None => {}
        }
        let moves = list_descendants(&self.entries, from)
            .map(|(rest, _)| rest)
            .chain([""]);
        let moves = moves.map(|rest| Ok((join_path(from, rest)?, join_path(to, rest)?)));
        let moves = moves.collect::<Result<Vec<_>, Errno>>()?;
        if self.entries.contains_key(to) {
            self.remove_entry(to, is_dir)?;
        }
        let moved_count = moves.len() as u64;
        for (old_path, new_path) in moves {
            if let Some(entry) = self.entries.remove(&old_path) {
                self.entries.insert(new_path, entry);
            }
        }
        Ok(moved_count)
    }
}

/// Converts an error from a mounted directory into the guest's error number.
pub fn to_errno(error: io::Error) -> Errno {
    match error.kind() {
        io::ErrorKind::NotFound => Errno::Noent,
        io::ErrorKind::NotADirectory => Errno::Notdir,
        io::ErrorKind::PermissionDenied => Errno::Acces,
        _ => Errno::Io,
    }
}
