//! A plain directory of sessions, each in the file `<id>.json`.

use std::io;

use cap_std::fs::Dir;
use serde_json::Value;

use super::{StoreError, StoredSession, directory::Directory, record::encode_without_checksum};
use crate::episode::Id;

/// Deletes a session's file with one unlink, so that exactly one concurrent caller gets `true`.
pub(super) fn unlink_session(
    directory: &Directory,
    id: &Id,
    file_name: &str,
) -> Result<bool, StoreError> {
    let unlink = || Ok(directory.unlink_file(file_name)? && directory.sync().map(|()| true)?);
    unlink().map_err(|source| StoreError::SessionDelete {
        id: id.clone(),
        source,
    })
}

/// A directory of sessions with no lock, index or owners. Any number of threads and processes may
/// share it.
pub struct SessionFolder(Directory);

fn format_file_name(id: &Id) -> String {
    format!("{id}.json")
}

impl SessionFolder {
    /// Wraps `opened`, the result of opening the directory. A missing directory has no sessions.
    ///
    /// # Errors
    ///
    /// [`StoreError::Io`] if `opened` is any other error.
    pub fn new(opened: io::Result<Dir>) -> Result<Self, StoreError> {
        Directory::new(".", opened).map(Self)
    }

    /// Writes `session` atomically and durably, replacing any session with the same id.
    ///
    /// # Errors
    ///
    /// [`StoreError::SessionClash`], [`StoreError::TooLarge`] or [`StoreError::Io`].
    pub fn save(&self, session: &StoredSession) -> Result<(), StoreError> {
        let id = &session.session_id;
        match self.find_case_conflict(id) {
            Some(conflicting_id) => Err(StoreError::SessionClash(id.clone(), conflicting_id)),
            None => self.0.replace_file(
                &format_file_name(id),
                &encode_without_checksum(session, &session.messages)?,
            ),
        }
    }

    /// Reads the session `id`.
    ///
    /// # Errors
    ///
    /// [`StoreError::SessionNotFound`], [`StoreError::Damaged`] or [`StoreError::Io`].
    pub fn load(&self, id: &Id) -> Result<StoredSession, StoreError> {
        let session = self.0.read_record::<StoredSession>(&format_file_name(id))?;
        session
            .filter(|session| !differs_in_case(&session.session_id, id))
            .ok_or_else(|| StoreError::SessionNotFound(id.clone()))
    }

    /// Returns the sorted ids of all sessions. Other files are ignored.
    ///
    /// # Errors
    ///
    /// [`StoreError::Io`] if the directory cannot be listed.
    pub fn list(&self) -> Result<Vec<Id>, StoreError> {
        let files = self.0.list_files()?;
        let parse_id = |name: &String| name.strip_suffix(".json")?.parse().ok();
        let mut ids: Vec<Id> = files.iter().filter_map(parse_id).collect();
        ids.retain(|id| self.exists(id));
        ids.sort();
        Ok(ids)
    }

    /// Whether the session `id` exists. A damaged file counts, so that it stays listed. Valid JSON
    /// that is not a session does not.
    pub fn exists(&self, id: &Id) -> bool {
        match self.read_stored_id(id) {
            Ok(stored_id) => stored_id.is_some_and(|stored_id| !differs_in_case(&stored_id, id)),
            Err(error) => matches!(error, StoreError::Damaged { .. }),
        }
    }

    /// Deletes the session `id`, and returns whether it existed.
    ///
    /// # Errors
    ///
    /// [`StoreError::SessionDelete`] if the file exists and cannot be unlinked.
    pub fn delete(&self, id: &Id) -> Result<bool, StoreError> {
        Ok(self.find_case_conflict(id).is_none()
            && unlink_session(&self.0, id, &format_file_name(id))?)
    }

    fn read_stored_id(&self, id: &Id) -> Result<Option<Id>, StoreError> {
        let record = self.0.read_record::<Value>(&format_file_name(id))?;
        Ok(record.and_then(|record| record.get("session_id")?.as_str()?.parse().ok()))
    }

    /// Returns the id of another session that a case-insensitive file system finds under `id`.
    fn find_case_conflict(&self, id: &Id) -> Option<Id> {
        self.read_stored_id(id)
            .ok()?
            .filter(|stored_id| differs_in_case(stored_id, id))
    }
}

fn differs_in_case(a: &Id, b: &Id) -> bool {
    a != b && a.as_str().eq_ignore_ascii_case(b.as_str())
}
