//! The errors of the store.

use std::io;

use crate::episode::{Id, Owner};
use bytesize::ByteSize;

/// An error of the store. File paths are relative to the store's directory.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// There is no session with this id.
    #[error("Session not found: {0}")]
    SessionNotFound(Id),
    /// A session's file exists and could not be unlinked.
    #[error("could not delete session {id}: {source}")]
    SessionDelete {
        /// The session's id.
        id: Id,
        /// The error of the operating system.
        source: io::Error,
    },
    /// The file system is case-insensitive, and the first id differs only in case from the second,
    /// which exists.
    #[error("session {0} would overwrite session {1}, since this file system ignores case")]
    SessionClash(Id, Id),
    /// The session has not been reset yet.
    #[error("session {0} has no episode yet: reset it first")]
    NoEpisode(Id),
    /// There is no episode with this id.
    #[error("Episode not found: {0}")]
    EpisodeNotFound(String),
    /// There is no interpreter with this id.
    #[error("Interpreter not found: {0}")]
    InterpreterNotFound(Id),
    /// There is no outcome with this id.
    #[error("Outcome not found: {0}")]
    OutcomeNotFound(String),
    /// The assistant does not exist, or belongs to another owner.
    #[error("You don't own the assistant {0}")]
    AssistantNotOwned(Id),
    /// The contents of a file are invalid.
    #[error("{file} is damaged: {cause}")]
    Damaged {
        /// The file's path.
        file: String,
        /// A description of the damage.
        cause: String,
    },
    /// A record or an episode exceeds a limit on size, count or nesting depth.
    #[error("{0}")]
    TooLarge(String),
    /// The write would exceed a named owner's storage quota. Nothing was stored.
    #[error(
        "storage quota exceeded: token {} stores {stored}, and this write would exceed its quota \
         of {quota}: delete sessions, or raise --storage-quota",
        owner.name()
    )]
    QuotaExceeded {
        /// The owner of the write.
        owner: Owner,
        /// The bytes that the owner stores already.
        stored: ByteSize,
        /// The maximum that the owner may store.
        quota: ByteSize,
    },
    /// Another process has the store open for writing.
    #[error("the store is in use by another gradebox process")]
    Locked,
    /// The store was opened with [`Store::open_read_only`](crate::store::Store::open_read_only).
    #[error("the store is open for reading only")]
    ReadOnly,
    /// A file operation failed. The records that were stored earlier are unchanged.
    #[error("could not {operation} {file}: {source}")]
    Io {
        /// The operation that failed, such as `read`.
        operation: &'static str,
        /// The file's path.
        file: String,
        /// The error of the operating system.
        source: io::Error,
    },
}

impl StoreError {
    pub(super) fn from_io(
        operation: &'static str,
        file: impl Into<String>,
        source: io::Error,
    ) -> Self {
        let file = file.into();
        Self::Io {
            operation,
            file,
            source,
        }
    }
}
