//! Creates, lists and deletes assistants.

use super::{
    Assistant, ListQuery, Page, RecordKey, Store, StoreError, accounts::round_to_blocks,
    index::Row, record::encode_record,
};
use crate::episode::{FormatVersion, Id, Owner, Time};

impl Store {
    /// Creates an assistant of `owner` called `name`, with a random id.
    ///
    /// # Errors
    ///
    /// [`StoreError::ReadOnly`], [`StoreError::QuotaExceeded`] or [`StoreError::Io`].
    pub fn create_assistant(&self, owner: Owner, name: String) -> Result<Assistant, StoreError> {
        self.check_writable()?;
        let assistant = Assistant {
            version: FormatVersion,
            id: Id::random(),
            owner,
            name,
            create_time: Time::now(),
        };
        let record = encode_record(&assistant, [])?;
        let reservation =
            self.reserve_bytes(&assistant.owner, 0, round_to_blocks(record.len() as u64))?;
        self.assistants
            .replace_file(&assistant.to_key().format_file_name(), &record)?;
        reservation.commit();
        self.assistant_index.insert(assistant.clone());
        Ok(assistant)
    }

    /// Returns the assistant with the id and owner in `key`.
    ///
    /// # Errors
    ///
    /// [`StoreError::AssistantNotOwned`] if the owner has no such assistant.
    pub fn get_assistant(&self, key: &RecordKey) -> Result<Assistant, StoreError> {
        let assistant = self.assistant_index.get(key);
        assistant.ok_or_else(|| StoreError::AssistantNotOwned(key.id.clone()))
    }

    /// Returns the page of assistants that `query` selects.
    pub fn list_assistants(&self, query: &ListQuery) -> Page<Assistant> {
        self.assistant_index.list_page(query)
    }

    /// Deletes the assistant `key`, and returns whether it existed. Its sessions are kept.
    ///
    /// # Errors
    ///
    /// [`StoreError::ReadOnly`] or [`StoreError::Io`].
    pub fn delete_assistant(&self, key: &RecordKey) -> Result<bool, StoreError> {
        self.check_writable()?;
        let file_name = key.format_file_name();
        let to_error = |error| self.assistants.to_io_error("delete", &file_name, error);
        let size = self.assistants.get_size(&file_name);
        let was_deleted = self.assistants.unlink_file(&file_name).map_err(to_error)?;
        if was_deleted {
            self.accounts
                .release_bytes(&key.owner, round_to_blocks(size));
        }
        self.assistant_index.remove(key);
        self.assistants.sync().map_err(to_error)?;
        Ok(was_deleted)
    }

    /// Builds the index of assistants, and returns the errors of the files that could not be read.
    pub(super) fn index_assistants(&self) -> Result<Vec<StoreError>, StoreError> {
        let mut errors = Vec::new();
        for file_name in self.assistants.list_files()? {
            match RecordKey::from_file_name(&file_name)
                .map(|_| self.assistants.read_record(&file_name))
            {
                Some(Ok(Some(assistant))) => self.assistant_index.insert(assistant),
                Some(Err(error)) => errors.push(error),
                _ => {}
            }
        }
        Ok(errors)
    }
}
