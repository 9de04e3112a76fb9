//! Counts the bytes that each named owner stores. The default owner is neither counted nor limited.

use std::{collections::HashMap, sync::Mutex};

use bytesize::ByteSize;

use super::StoreError;
use crate::episode::Owner;
use crate::sync::lock;

/// Files are counted in whole blocks, so that the quota also bounds the number of files.
const BLOCK_BYTES: u64 = 4096;

/// Returns the bytes that a session, log or assistant file of `size` bytes counts for.
pub(super) fn round_to_blocks(size: u64) -> u64 {
    size.next_multiple_of(BLOCK_BYTES)
}

#[derive(Default)]
struct Account {
    /// The total size of the owner's files and of the writes that are in progress.
    stored_bytes: u64,
    /// The part of `stored_bytes` in each outcome file. An operator may remove these files while
    /// the store is open.
    outcome_files: HashMap<String, u64>,
}

/// The account of every named owner.
#[derive(Default)]
pub(super) struct Accounts {
    pub quota: Option<ByteSize>,
    by_owner: Mutex<HashMap<Owner, Account>>,
}

impl Accounts {
    /// Applies `update` to the account of `owner`. Returns `None` for the default owner.
    fn update_account<T>(
        &self,
        owner: &Owner,
        update: impl FnOnce(&mut Account) -> T,
    ) -> Option<T> {
        owner
            .is_named()
            .then(|| update(lock(&self.by_owner).entry(owner.clone()).or_default()))
    }

    pub fn add_bytes(&self, owner: &Owner, bytes: u64) {
        self.update_account(owner, |account| account.stored_bytes += bytes);
    }

    pub fn release_bytes(&self, owner: &Owner, bytes: u64) {
        self.update_account(owner, |account| {
            account.stored_bytes = account.stored_bytes.saturating_sub(bytes);
        });
    }

    pub fn get_stored_bytes(&self, owner: &Owner) -> Option<ByteSize> {
        self.update_account(owner, |account| ByteSize(account.stored_bytes))
    }

    pub fn list_outcome_files(&self, owner: &Owner) -> Vec<String> {
        let list_files = |account: &mut Account| account.outcome_files.keys().cloned().collect();
        self.update_account(owner, list_files).unwrap_or_default()
    }

    /// Reserves the growth of a write that changes files of `owner` from `old_bytes` to
    /// `new_bytes`.
    pub fn reserve_bytes<'a>(
        &'a self,
        owner: &'a Owner,
        old_bytes: u64,
        new_bytes: u64,
    ) -> Result<Reservation<'a>, StoreError> {
        let reserved_bytes = new_bytes.saturating_sub(old_bytes);
        if reserved_bytes > 0 {
            self.try_add_bytes(owner, reserved_bytes)?;
        }
        Ok(Reservation {
            accounts: self,
            owner,
            reserved_bytes,
            freed_bytes: old_bytes.saturating_sub(new_bytes),
        })
    }

    /// Records that the outcome file `file_name` has `size` bytes, of which `reserved_bytes` are
    /// already counted by a [`Reservation`].
    pub fn set_outcome_file_size(
        &self,
        owner: &Owner,
        file_name: &str,
        size: u64,
        reserved_bytes: u64,
    ) {
        self.update_account(owner, |account| {
            let old_size = match size {
                0 => account.outcome_files.remove(file_name),
                _ => account.outcome_files.insert(file_name.to_owned(), size),
            };
            let counted_bytes = old_size.unwrap_or(0) + reserved_bytes;
            account.stored_bytes = (account.stored_bytes + size).saturating_sub(counted_bytes);
        });
    }

    fn try_add_bytes(&self, owner: &Owner, bytes: u64) -> Result<(), StoreError> {
        let add = |account: &mut Account| match self.quota {
            Some(quota) if account.stored_bytes + bytes > quota.0 => {
                Err(StoreError::QuotaExceeded {
                    owner: owner.clone(),
                    stored: ByteSize(account.stored_bytes),
                    quota,
                })
            }
            _ => {
                account.stored_bytes += bytes;
                Ok(())
            }
        };
        self.update_account(owner, add).unwrap_or(Ok(()))
    }
}

/// Bytes counted for a write in progress. They are released on drop, unless committed.
pub(super) struct Reservation<'a> {
    accounts: &'a Accounts,
    owner: &'a Owner,
    reserved_bytes: u64,
    /// The amount by which the write shrinks the owner's files.
    freed_bytes: u64,
}

impl Reservation<'_> {
    /// Records that the write succeeded.
    pub fn commit(mut self) {
        self.reserved_bytes = self.freed_bytes;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.accounts.release_bytes(self.owner, self.reserved_bytes);
    }
}
