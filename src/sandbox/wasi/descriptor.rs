//! Open files, and a guest's file descriptor table.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use cap_std::fs::Dir;
use wasmtime_wasi::p1::types::{Errno, Filetype};

use super::file::File;
use super::pipe::{PipeReader, PipeWriter};

/// The maximum number of open descriptors of a guest.
pub const MAX_DESCRIPTORS: usize = 1024;

/// The target of a path or a descriptor.
#[derive(Clone)]
pub enum Object {
    File(Arc<File>),
    Dir(Arc<str>),
    /// A file in a mounted directory. It is opened for each read, so that a guest holds none of the
    /// host's descriptors.
    MountedFile {
        dir: Arc<Dir>,
        path: Arc<str>,
        size: u64,
    },
    /// An index into the host's captures.
    Capture(usize),
    Reader(Arc<PipeReader>),
    Writer(Arc<PipeWriter>),
    Null,
    Random,
}

impl Object {
    pub fn get_filetype(&self) -> Filetype {
        match self {
            Self::File(_) | Self::MountedFile { .. } => Filetype::RegularFile,
            Self::Dir(_) => Filetype::Directory,
            // libc takes a character device for a terminal, and then flushes every line.
            _ => Filetype::Unknown,
        }
    }

    pub fn is_readable(&self) -> bool {
        !matches!(self, Self::Capture(_) | Self::Writer(_))
    }

    pub fn is_writable(&self) -> bool {
        match self {
            Self::File(file) => file.is_writable(),
            Self::Capture(_) | Self::Writer(_) | Self::Null => true,
            Self::Dir(_) | Self::MountedFile { .. } | Self::Reader(_) | Self::Random => false,
        }
    }
}

/// An open file. Duplicated descriptors share one.
pub struct OpenFile {
    pub object: Object,
    pub is_readable: bool,
    pub is_writable: bool,
    pub is_preopen: bool,
    pub append: AtomicBool,
    pub offset: AtomicU64,
}

impl OpenFile {
    /// Opens `object` with every access mode that it supports.
    pub fn new(object: Object) -> Self {
        Self {
            is_readable: object.is_readable(),
            is_writable: object.is_writable(),
            object,
            is_preopen: false,
            append: AtomicBool::new(false),
            offset: AtomicU64::new(0),
        }
    }

    pub fn get_offset(&self) -> u64 {
        self.offset.load(Relaxed)
    }

    pub fn set_offset(&self, offset: u64) {
        self.offset.store(offset, Relaxed);
    }
}

#[derive(Default)]
pub struct DescriptorTable(pub(super) Vec<Option<Arc<OpenFile>>>);

impl DescriptorTable {
    pub fn get(&self, fd: u32) -> Result<Arc<OpenFile>, Errno> {
        self.0
            .get(fd as usize)
            .cloned()
            .flatten()
            .ok_or(Errno::Badf)
    }

    /// Inserts `open_file` at the lowest free descriptor, and returns that descriptor.
    pub fn insert(&mut self, open_file: Arc<OpenFile>) -> Result<u32, Errno> {
        let fd = self
            .0
            .iter()
            .position(Option::is_none)
            .unwrap_or(self.0.len());
        self.insert_at(fd as u32, open_file)
            .map_err(|_| Errno::Mfile)?;
        Ok(fd as u32)
    }

    fn insert_at(&mut self, fd: u32, open_file: Arc<OpenFile>) -> Result<(), Errno> {
        let fd = fd as usize;
        if fd >= MAX_DESCRIPTORS {
            return Err(Errno::Badf);
        }
        self.0.resize(self.0.len().max(fd + 1), None);
        self.0[fd] = Some(open_file);
        Ok(())
    }

    pub fn close(&mut self, fd: u32) -> Result<(), Errno> {
        self.0
            .get_mut(fd as usize)
            .and_then(Option::take)
            .map(drop)
            .ok_or(Errno::Badf)
    }

    /// Moves the descriptor `from` to the number `to`, closing any file that was open there.
    pub fn renumber(&mut self, from: u32, to: u32) -> Result<(), Errno> {
        self.insert_at(to, self.get(from)?)?;
        if from == to { Ok(()) } else { self.close(from) }
    }
}
