//! Stores a set's problems: the first in memory, the others on disk behind a bounded cache.

use std::{
    fs::File,
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, Weak},
};

use bytesize::ByteSize;
use cap_std::fs::Dir;

use super::{Error, ErrorKind, container::Record, kattis, layout};
use crate::{cache::MemoryCache, model::Problem, sync::lock};

/// The size of the problems that stay in memory, and also of the cache of reloaded problems.
pub const DEFAULT_MEMORY_BUDGET: ByteSize = ByteSize::mib(96);

/// The path of an uncompressed file of rows, or of a problem's directory. It is opened for each read, because a
/// directory may contain more files than the process's descriptor limit.
pub struct Origin {
    pub dir: Arc<Dir>,
    pub path: PathBuf,
}

/// Reads the problem that is the directory `path` in `dir`.
pub type ReadDirectory = fn(dir: &Dir, path: &Path) -> Result<Problem, Error>;

enum Slot {
    Resident(Arc<Problem>),
    Stored(Box<StoredProblem>),
}

struct StoredProblem {
    source: Source,
    /// Detects a source that has been modified.
    hash: blake3::Hash,
    /// Locked during a reload, so that all callers share one copy, even after its eviction.
    in_use: Mutex<Weak<Problem>>,
}

enum Source {
    Row(StoredRow),
    Directory(Origin, ReadDirectory),
}

struct StoredRow {
    /// `None` if the row is in the spill file.
    origin: Option<Arc<Origin>>,
    offset: u64,
    length: usize,
    task_id: String,
}

pub struct ProblemCache {
    slots: Vec<Slot>,
    remaining_resident_bytes: usize,
    /// An unnamed temporary file and its length.
    spill_file: Option<(File, u64)>,
    /// Keeps recently used problems alive, by their index in `slots`.
    recent: MemoryCache<usize, Arc<Problem>>,
}

impl ProblemCache {
    pub fn new(budget: ByteSize) -> Self {
        Self {
            slots: Vec::new(),
            remaining_resident_bytes: budget.0 as usize,
            spill_file: None,
            recent: MemoryCache::new(budget.0 as usize),
        }
    }

    /// Adds the `problem` that was read from `record`, whose text has `hash`.
    pub fn push_row(
        &mut self,
        problem: Problem,
        record: &Record<'_>,
        hash: blake3::Hash,
        origin: Option<&Arc<Origin>>,
    ) -> Result<(), ErrorKind> {
        let Some(problem) = self.try_push_resident(problem) else {
            return Ok(());
        };
        let (origin, offset) = match origin.zip(record.offset) {
            Some((origin, offset)) => (Some(origin.clone()), offset),
            None => (None, self.spill_row(record.text).map_err(ErrorKind::Spill)?),
        };
        let row = StoredRow {
            origin,
            offset,
            length: record.text.len(),
            task_id: problem.task_id,
        };
        self.push_stored(Source::Row(row), hash, Weak::new());
        Ok(())
    }

    /// Adds the `problem` that `read` gave for `origin`. `hash` is its [`kattis::hash_package`].
    pub fn push_directory(
        &mut self,
        problem: Problem,
        hash: blake3::Hash,
        origin: Origin,
        read: ReadDirectory,
    ) {
        if let Some(problem) = self.try_push_resident(problem).map(Arc::new) {
            // Caching it now means that a set of one large package is read only once.
            self.recent
                .insert(self.slots.len(), problem.clone(), problem.estimate_size());
            self.push_stored(
                Source::Directory(origin, read),
                hash,
                Arc::downgrade(&problem),
            );
        }
    }

    /// Returns `problem` if it exceeds the remaining budget.
    fn try_push_resident(&mut self, problem: Problem) -> Option<Problem> {
        let Some(remaining_bytes) = self
            .remaining_resident_bytes
            .checked_sub(problem.estimate_size())
        else {
            return Some(problem);
        };
        self.remaining_resident_bytes = remaining_bytes;
        self.slots.push(Slot::Resident(Arc::new(problem)));
        None
    }

    fn push_stored(&mut self, source: Source, hash: blake3::Hash, in_use: Weak<Problem>) {
        let in_use = Mutex::new(in_use);
        self.slots.push(Slot::Stored(Box::new(StoredProblem {
            source,
            hash,
            in_use,
        })));
    }

    /// Appends `text` to the spill file, and returns its offset.
    fn spill_row(&mut self, text: &str) -> io::Result<u64> {
        let (file, end) = match &mut self.spill_file {
            Some(spill) => spill,
            none => none.insert((tempfile::tempfile()?, 0)),
        };
        file.write_all_at(text.as_bytes(), *end)?;
        Ok(std::mem::replace(end, *end + text.len() as u64))
    }

    pub fn get(&self, index: usize) -> Result<Arc<Problem>, ErrorKind> {
        let stored = match &self.slots[index] {
            Slot::Resident(problem) => return Ok(problem.clone()),
            Slot::Stored(stored) => stored,
        };
        let mut in_use = lock(&stored.in_use);
        if let Some(problem) = self.recent.get(&index).or_else(|| in_use.upgrade()) {
            return Ok(problem);
        }
        let problem = Arc::new(match &stored.source {
            Source::Row(row) => self.reload_row(row, stored.hash)?,
            Source::Directory(origin, read) => reload_directory(origin, *read, stored.hash)?,
        });
        *in_use = Arc::downgrade(&problem);
        self.recent
            .insert(index, problem.clone(), problem.estimate_size());
        Ok(problem)
    }

    fn reload_row(
        &self,
        stored: &StoredRow,
        expected_hash: blake3::Hash,
    ) -> Result<Problem, ErrorKind> {
        let mut bytes = vec![0; stored.length];
        if let Some(origin) = &stored.origin {
            let file = origin.dir.open(&origin.path)?.into_std();
            match file.read_exact_at(&mut bytes, stored.offset) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    return Err(ErrorKind::Changed);
                }
                result => result?,
            }
        } else if let Some((file, _)) = &self.spill_file {
            file.read_exact_at(&mut bytes, stored.offset)
                .map_err(ErrorKind::Spill)?;
        }
        if blake3::hash(&bytes) != expected_hash {
            return Err(ErrorKind::Changed);
        }
        let text = str::from_utf8(&bytes).map_err(|_| ErrorKind::Encoding)?;
        let row = Record::parse(text, None)?.row;
        layout::detect_layout(&row)?.read_problem(&row, stored.task_id.clone())
    }
}

fn reload_directory(
    origin: &Origin,
    read: ReadDirectory,
    expected_hash: blake3::Hash,
) -> Result<Problem, ErrorKind> {
    match read(&origin.dir, &origin.path) {
        Ok(problem) if kattis::hash_package(&problem) == expected_hash => Ok(problem),
        Err(error) if matches!(error.kind, ErrorKind::Io(_)) => Err(error.kind),
        _ => Err(ErrorKind::Changed),
    }
}
