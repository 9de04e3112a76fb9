//! Enforces the storage quota of named owners.
//!
//! The counts are derived from file sizes when the store is opened, so no crash can leave them
//! out of date.

use bytesize::ByteSize;

use super::{
    EpisodeSeries, RecordKey, Store, StoreError,
    accounts::{Reservation, round_to_blocks},
    log::LogFile,
    outcome_id,
};
use crate::episode::Owner;

impl Store {
    /// The storage quota that `gradebox serve` gives each named token by default.
    pub const DEFAULT_QUOTA: ByteSize = ByteSize::gib(10);

    /// Limits the bytes that each named owner may store. A write that exceeds `quota` fails with
    /// [`StoreError::QuotaExceeded`] and changes nothing. `None`, the initial value, is unlimited.
    pub fn set_quota(&mut self, quota: Option<ByteSize>) {
        self.accounts.quota = quota;
    }

    /// Returns the bytes that count towards the quota of `owner`, or `None` for the default owner
    /// and in a read-only store.
    pub fn get_stored_bytes(&self, owner: &Owner) -> Option<ByteSize> {
        self.check_writable().ok()?;
        self.accounts.get_stored_bytes(owner)
    }

    /// Checks that `owner` can store `bytes` more, so that a request can be rejected before its
    /// work.
    ///
    /// # Errors
    ///
    /// [`StoreError::QuotaExceeded`] if `bytes` more would exceed the quota.
    pub fn check_quota(&self, owner: &Owner, bytes: u64) -> Result<(), StoreError> {
        self.reserve_bytes(owner, 0, bytes).map(drop)
    }

    /// Like [`Accounts::reserve_bytes`], but first releases any removed files if the quota is
    /// exceeded.
    pub(super) fn reserve_bytes<'a>(
        &'a self,
        owner: &'a Owner,
        old_bytes: u64,
        new_bytes: u64,
    ) -> Result<Reservation<'a>, StoreError> {
        let reserve = || self.accounts.reserve_bytes(owner, old_bytes, new_bytes);
        reserve().or_else(|_| {
            self.release_removed_outcome_files(owner);
            reserve()
        })
    }

    fn release_removed_outcome_files(&self, owner: &Owner) {
        for file_name in self.accounts.list_outcome_files(owner) {
            if self.outcomes.get_size(&file_name) == 0 {
                self.accounts.set_outcome_file_size(owner, &file_name, 0, 0);
            }
        }
    }

    /// Initialises the accounts from the file sizes. The session index must be built.
    pub(super) fn count_stored_bytes(&self) -> Result<(), StoreError> {
        for directory in [&self.sessions, &self.assistants] {
            for file_name in directory.list_files()? {
                if file_name.contains('@')
                    && let Some(key) = RecordKey::from_file_name(&file_name)
                {
                    let bytes = round_to_blocks(directory.get_size(&file_name));
                    self.accounts.add_bytes(&key.owner, bytes);
                }
            }
        }
        let series_by_owner: Vec<_> = self.session_index.filter_map_rows(|session| {
            let episode_id = session
                .episode_id
                .as_ref()
                .filter(|_| session.owner.is_named())?;
            let (series, count) = EpisodeSeries::split_id(episode_id)?;
            Some((session.owner.clone(), series.to_owned(), count))
        });
        for (owner, series, count) in series_by_owner {
            for number in 1..=count.min(EpisodeSeries::MAX_COUNT) {
                let log = LogFile::new(&self.episodes, &format!("{series}-{number}"));
                self.accounts
                    .add_bytes(&owner, round_to_blocks(log.get_size()));
            }
        }
        for file_name in self.outcomes.list_files()? {
            if let Some(owner) = outcome_id::parse_file_owner(&file_name) {
                let size = self.outcomes.get_size(&file_name);
                self.accounts
                    .set_outcome_file_size(&owner, &file_name, size, 0);
            }
        }
        Ok(())
    }
}
