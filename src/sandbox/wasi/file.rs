//! A file in memory, and the quota that a guest's files share.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use wasmtime_wasi::p1::types::Errno;

use super::clock::Clock;
use super::error::WasiResult;
use crate::sandbox::memory_budget::MemoryAccount;
use crate::sync::lock;

/// The limit on the total size of a guest's files.
pub struct Quota {
    limit_bytes: u64,
    used_bytes: AtomicU64,
    peak_bytes: Mutex<u64>,
    memory: Arc<MemoryAccount>,
}

impl Quota {
    /// Creates a quota of `limit_bytes` whose peak use is charged to `memory`.
    pub fn new(limit_bytes: u64, memory: Arc<MemoryAccount>) -> Self {
        Self {
            limit_bytes,
            used_bytes: AtomicU64::new(0),
            peak_bytes: Mutex::new(0),
            memory,
        }
    }
}

enum Contents {
    /// The initial contents. They are copied, and counted, on the first change.
    Initial(Bytes),
    Written(Vec<u8>),
    /// Written contents that [`File::to_bytes`] has returned. They are copied on the next change.
    Shared(Bytes),
}

/// A regular file. Its bytes are released from the quota once it has no name and no descriptor.
pub struct File {
    contents: Mutex<Contents>,
    /// A file without a quota is read-only.
    quota: Option<Arc<Quota>>,
    pub inode: u64,
}

impl File {
    pub fn new(contents: Bytes, inode: u64, quota: Option<Arc<Quota>>) -> Arc<Self> {
        let contents = Mutex::new(Contents::Initial(contents));
        Arc::new(Self {
            contents,
            quota,
            inode,
        })
    }

    /// Creates a writable file whose `contents` already count toward `quota`.
    pub fn with_counted_contents(contents: Bytes, inode: u64, quota: Arc<Quota>) -> Arc<Self> {
        quota.used_bytes.fetch_add(contents.len() as u64, Relaxed);
        Arc::new(Self {
            contents: Mutex::new(Contents::Shared(contents)),
            quota: Some(quota),
            inode,
        })
    }

    pub fn is_writable(&self) -> bool {
        self.quota.is_some()
    }

    fn with_contents<T>(&self, read: impl FnOnce(&[u8]) -> T) -> T {
        match &*lock(&self.contents) {
            Contents::Initial(bytes) | Contents::Shared(bytes) => read(bytes),
            Contents::Written(bytes) => read(bytes),
        }
    }

    pub fn len(&self) -> u64 {
        self.with_contents(|bytes| bytes.len() as u64)
    }

    /// Returns the contents without a copy, so that fetching a file under many names allocates
    /// nothing.
    pub fn to_bytes(&self) -> Bytes {
        let mut contents = lock(&self.contents);
        match &mut *contents {
            Contents::Initial(bytes) | Contents::Shared(bytes) => bytes.clone(),
            Contents::Written(written) => {
                let bytes = Bytes::from(std::mem::take(written));
                *contents = Contents::Shared(bytes.clone());
                bytes
            }
        }
    }

    pub fn read_at(&self, offset: u64, destination: &mut [u8]) -> usize {
        self.with_contents(|bytes| {
            let rest = &bytes[offset.min(bytes.len() as u64) as usize..];
            let byte_count = rest.len().min(destination.len());
            destination[..byte_count].copy_from_slice(&rest[..byte_count]);
            byte_count
        })
    }

    pub fn write_at(&self, offset: u64, bytes: &[u8], clock: &mut Clock) -> WasiResult {
        if bytes.is_empty() {
            return Ok(());
        }
        let end = offset.checked_add(bytes.len() as u64).ok_or(Errno::Fbig)?;
        self.resize_and_edit(end.max(self.len()), clock, |contents| {
            contents[offset as usize..end as usize].copy_from_slice(bytes);
        })
    }

    pub fn set_len(&self, length: u64, clock: &mut Clock) -> WasiResult {
        self.resize_and_edit(length, clock, Vec::shrink_to_fit)
    }

    /// Resizes the file to `length` bytes, within the quota, and then applies `edit` to its
    /// contents.
    fn resize_and_edit(
        &self,
        length: u64,
        clock: &mut Clock,
        edit: impl FnOnce(&mut Vec<u8>),
    ) -> WasiResult {
        let quota = self.quota.as_ref().ok_or(Errno::Rofs)?;
        let mut contents = lock(&self.contents);
        let counted_bytes = contents.get_counted_bytes();
        let used_bytes = (quota.used_bytes.load(Relaxed) - counted_bytes).saturating_add(length);
        if used_bytes > quota.limit_bytes {
            return Err(Errno::Nospc.into());
        }
        clock.charge_bytes(length.saturating_sub(counted_bytes))?;
        (quota.memory).raise_peak(&mut lock(&quota.peak_bytes), used_bytes)?;
        quota.used_bytes.store(used_bytes, Relaxed);
        let mut bytes = match &mut *contents {
            Contents::Initial(shared) | Contents::Shared(shared) => {
                shared[..shared.len().min(length as usize)].to_vec()
            }
            Contents::Written(written) => std::mem::take(written),
        };
        bytes.resize(length as usize, 0);
        edit(&mut bytes);
        *contents = Contents::Written(bytes);
        Ok(())
    }
}

impl Contents {
    fn get_counted_bytes(&self) -> u64 {
        match self {
            Self::Initial(_) => 0,
            Self::Written(bytes) => bytes.len() as u64,
            Self::Shared(bytes) => bytes.len() as u64,
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        if let Some(quota) = &self.quota {
            (quota.used_bytes).fetch_sub(lock(&self.contents).get_counted_bytes(), Relaxed);
        }
    }
}
