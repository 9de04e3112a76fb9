//! Publishes a process's claims on a budget to other processes, as record locks on an empty file.
//!
//! The length of a lock is the size of a claim. The kernel removes a process's locks when it exits
//! and a forked child inherits none, so no claim outlives its memory. A file offset has these bits:
//!
//! | Bits | Field |
//! |---|---|
//! | 42 to 61 | A hash of the budget's [`Capacity`] |
//! | 28 to 41 | The slot of a process |
//! | 26 to 27 | The [`ClaimKind`], or [`OWNER_FIELD`] |
//! | 0 to 25 | MiB |

use std::fs::{File, OpenOptions};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;

use super::capacity::Capacity;
use super::claims::{ClaimKind, Claims};
use crate::native;

const UNIT_BYTES: u64 = 1 << 20;
const FIELD_LENGTH: u64 = 1 << 26;
const SLOT_LENGTH: u64 = 1 << 28;
const BUDGET_LENGTH: u64 = 1 << 42;
const BUDGET_COUNT: u64 = 1 << 20;
/// The field whose first byte a process locks to own the slot.
const OWNER_FIELD: u64 = 3;

/// This process's slot in the file. Closing any descriptor of the file would release its locks, so
/// a process opens the file once.
pub struct ClaimFile {
    file: File,
    budget_range: Range<u64>,
    slot_start: u64,
    published: Claims,
}

impl ClaimFile {
    /// Opens this user's file and takes a free slot of the budget that `capacity` identifies.
    pub fn open(capacity: Capacity) -> io::Result<Self> {
        let user_id = rustix::process::geteuid().as_raw();
        let directory = match cfg!(target_os = "linux") {
            true => PathBuf::from("/dev/shm"),
            false => std::env::temp_dir(),
        };
        let path = directory.join(format!("gradebox-memory-budget-{user_id}"));
        let file = (OpenOptions::new().write(true).create(true).truncate(false))
            .mode(0o600)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK)
            .open(&path)?;
        let metadata = file.metadata()?;
        if metadata.uid() != user_id || metadata.mode() & 0o077 != 0 {
            let message = format!("other users can open {}", path.display());
            return Err(io::Error::other(message));
        }
        let identity = [capacity.bytes, capacity.cgroup_inode].map(u64::to_le_bytes);
        let hash = u64::from(crc32fast::hash(identity.as_flattened()));
        let start = hash % BUDGET_COUNT * BUDGET_LENGTH;
        let budget_range = start..start + BUDGET_LENGTH;
        let try_own = |slot_start: &u64| {
            let owner_byte = slot_start + OWNER_FIELD * FIELD_LENGTH;
            native::lock_range(&file, owner_byte..owner_byte + 1).is_ok()
        };
        let mut slots = budget_range.clone().step_by(SLOT_LENGTH as usize);
        let slot_start = slots.find(try_own).ok_or_else(io::Error::last_os_error)?;
        Ok(Self {
            file,
            budget_range,
            slot_start,
            published: Claims::default(),
        })
    }

    /// Replaces this process's published claims.
    pub fn publish_claims(&mut self, claims: Claims) -> io::Result<()> {
        for kind in ClaimKind::ALL {
            let start = self.slot_start + kind as u64 * FIELD_LENGTH;
            let [old_end, new_end] = [self.published[kind], claims[kind]]
                .map(|bytes| start + bytes.div_ceil(UNIT_BYTES).min(FIELD_LENGTH - 1));
            if new_end > old_end {
                native::lock_range(&self.file, old_end..new_end)?;
            } else if new_end < old_end {
                native::unlock_range(&self.file, new_end..old_end)?;
            }
            self.published[kind] = claims[kind];
        }
        Ok(())
    }

    /// Returns `claims` plus the claims of all other processes.
    pub fn add_other_claims(&self, mut claims: Claims) -> io::Result<Claims> {
        let mut unsearched = vec![self.budget_range.clone()];
        while let Some(range) = unsearched.pop() {
            let Some(locked) = native::find_foreign_lock(&self.file, range.clone())? else {
                continue;
            };
            let field = locked.start % SLOT_LENGTH / FIELD_LENGTH;
            if let Some(&kind) = ClaimKind::ALL.get(field as usize) {
                claims[kind] += (locked.end - locked.start).min(FIELD_LENGTH) * UNIT_BYTES;
            }
            let rest = [range.start..locked.start, locked.end..range.end];
            unsearched.extend(rest.into_iter().filter(|range| !range.is_empty()));
        }
        Ok(claims)
    }
}
