//! Converts the state behind a guest's WASI calls to plain data, and back.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use serde::{Deserialize, Serialize};

use super::clock::to_nanos;
use super::descriptor::{DescriptorTable, MAX_DESCRIPTORS, Object, OpenFile};
use super::file::File;
use super::host::Host;
use super::saved_files::{MAX_ENTRY_COUNT, SavedFile, SavedFiles};
use super::tree::{Entry, join_path};

/// The part of a [`Host`] that outlasts a call of its guest.
#[derive(Clone, Serialize, Deserialize)]
pub struct HostCheckpoint {
    pub files: SavedFiles,
    /// `None` before the first call.
    descriptors: Option<SavedDescriptors>,
    pub seed: u64,
    /// The number of words that the random generator has produced.
    random_word_count: u64,
    elapsed_nanos: u64,
    cpu_nanos: u64,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedDescriptors {
    open_files: Vec<SavedOpenFile>,
    /// For each descriptor, an index into `open_files`.
    table: Vec<Option<usize>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedOpenFile {
    object: SavedObject,
    is_readable: bool,
    is_writable: bool,
    is_preopen: bool,
    append: bool,
    offset: u64,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedObject {
    /// An index into the saved files.
    File(usize),
    Dir(Arc<str>),
    Capture(usize),
    Null,
    Random,
}

/// Numbers shared values in the order in which they are first seen.
struct Numbering<T>(Vec<Arc<T>>, HashMap<*const T, usize>);

impl<T> Numbering<T> {
    fn new() -> Self {
        Self(Vec::new(), HashMap::new())
    }

    fn get_index(&mut self, value: &Arc<T>) -> usize {
        *self.1.entry(Arc::as_ptr(value)).or_insert_with(|| {
            self.0.push(value.clone());
            self.0.len() - 1
        })
    }
}

impl HostCheckpoint {
    pub fn new(working_directory: &str, seed: u64) -> Self {
        Self {
            files: SavedFiles::new(working_directory),
            descriptors: None,
            seed,
            random_word_count: 0,
            elapsed_nanos: 0,
            cpu_nanos: 0,
        }
    }

    pub fn reset_descriptors(&mut self) {
        self.descriptors = None;
    }

    pub fn get_size_bytes(&self) -> usize {
        let open_files = self.descriptors.iter().flat_map(|it| &it.open_files);
        let open_file_bytes = open_files.map(|open_file| match &open_file.object {
            SavedObject::Dir(path) => size_of::<SavedOpenFile>() + path.len(),
            _ => size_of::<SavedOpenFile>(),
        });
        self.files.get_size_bytes() + open_file_bytes.sum::<usize>()
    }

    /// Checks what [`Host::restore_checkpoint`] relies on, which decoded data may break.
    pub fn validate(&self) -> Result<(), String> {
        self.files.validate()?;
        let Some(SavedDescriptors { open_files, table }) = &self.descriptors else {
            return Ok(());
        };
        let is_valid = |open_file: &SavedOpenFile| match &open_file.object {
            SavedObject::File(index) => *index < self.files.files.len(),
            SavedObject::Dir(path) => join_path("", path).is_ok_and(|joined| *joined == **path),
            _ => true,
        };
        let is_valid = open_files.len().max(table.len()) <= MAX_DESCRIPTORS
            && open_files.iter().all(is_valid)
            && table
                .iter()
                .flatten()
                .all(|index| *index < open_files.len());
        Ok(is_valid.then_some(()).ok_or("a descriptor is invalid")?)
    }
}

impl Host {
    /// Returns the state that outlasts the current call. The guest must have no pipe or mount, and
    /// its random generator must have started from `seed`.
    pub fn create_checkpoint(&self, seed: u64) -> HostCheckpoint {
        let (mut files, mut open_files) = (Numbering::new(), Numbering::new());
        let entries = self.tree.entries.iter().map(|(path, entry)| match entry {
            Entry::Dir => (path.clone(), None),
            Entry::File(file) => (path.clone(), Some(files.get_index(file))),
        });
        let entries = entries.collect();
        let table = self.descriptors.0.iter();
        let table = table
            .map(|slot| Some(open_files.get_index(slot.as_ref()?)))
            .collect();
        let save_open_file = |open_file: &Arc<OpenFile>| SavedOpenFile {
            object: match &open_file.object {
                Object::File(file) => SavedObject::File(files.get_index(file)),
                Object::Dir(path) => SavedObject::Dir(path.clone()),
                Object::Capture(index) => SavedObject::Capture(*index),
                Object::Random => SavedObject::Random,
                _ => SavedObject::Null,
            },
            is_readable: open_file.is_readable,
            is_writable: open_file.is_writable,
            is_preopen: open_file.is_preopen,
            append: open_file.append.load(Relaxed),
            offset: open_file.get_offset(),
        };
        let open_files = open_files.0.iter().map(save_open_file).collect();
        let save_file = |file: &Arc<File>| SavedFile {
            inode: file.inode,
            is_writable: file.is_writable(),
            contents: file.to_bytes(),
        };
        HostCheckpoint {
            files: SavedFiles {
                entries,
                files: files.0.iter().map(save_file).collect(),
                last_inode: self.tree.last_inode,
            },
            descriptors: Some(SavedDescriptors { open_files, table }),
            seed,
            random_word_count: self.random.get_word_pos() as u64,
            elapsed_nanos: to_nanos(self.earlier_time.elapsed + self.clock.get_elapsed_time()),
            cpu_nanos: to_nanos(self.earlier_time.cpu_time + self.clock.get_cpu_time()),
        }
    }

    /// Replaces the state of this new host with `checkpoint`.
    pub fn restore_checkpoint(&mut self, checkpoint: &HostCheckpoint) {
        let restore_file = |file: &SavedFile| {
            let contents = file.contents.clone();
            match file.is_writable {
                true => File::with_counted_contents(contents, file.inode, self.tree.quota.clone()),
                false => File::new(contents, file.inode, None),
            }
        };
        let files = Vec::from_iter(checkpoint.files.files.iter().map(restore_file));
        let entries = checkpoint.files.entries.iter().map(|(path, index)| {
            let entry = index.map_or(Entry::Dir, |index| Entry::File(files[index].clone()));
            (path.clone(), entry)
        });
        self.tree.entries = entries.collect();
        self.tree.remaining_entries = MAX_ENTRY_COUNT - self.tree.entries.len();
        self.tree.last_inode = checkpoint.files.last_inode;
        if let Some(SavedDescriptors { open_files, table }) = &checkpoint.descriptors {
            let restore_open_file = |saved: &SavedOpenFile| OpenFile {
                object: match &saved.object {
                    SavedObject::File(index) => Object::File(files[*index].clone()),
                    SavedObject::Dir(path) => Object::Dir(path.clone()),
                    SavedObject::Capture(index) if *index < self.captures.len() => {
                        Object::Capture(*index)
                    }
                    SavedObject::Capture(_) | SavedObject::Null => Object::Null,
                    SavedObject::Random => Object::Random,
                },
                is_readable: saved.is_readable,
                is_writable: saved.is_writable,
                is_preopen: saved.is_preopen,
                append: saved.append.into(),
                offset: saved.offset.into(),
            };
            let open_files = Vec::from_iter(open_files.iter().map(restore_open_file).map(Arc::new));
            let table = table
                .iter()
                .map(|index| Some(open_files[(*index)?].clone()));
            self.descriptors = DescriptorTable(table.collect());
        }
        self.random = ChaCha8Rng::seed_from_u64(checkpoint.seed);
        (self.random).set_word_pos(checkpoint.random_word_count.into());
        self.earlier_time.elapsed = Duration::from_nanos(checkpoint.elapsed_nanos);
        self.earlier_time.cpu_time = Duration::from_nanos(checkpoint.cpu_nanos);
    }
}
