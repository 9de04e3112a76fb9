//! Durable storage of sessions, episode logs, assistants and grading outcomes in one directory.
//!
//! Calls block, and one that changes the store returns only once the change is on disk.

mod accounts;
mod assistant_record;
mod assistants;
mod checksum;
mod directory;
mod error;
mod group_commit;
pub(crate) mod index;
mod interpreter_record;
mod interpreters;
pub(crate) mod key;
mod lines;
mod log;
mod open;
mod outcome_id;
pub(crate) mod outcomes;
mod quota;
mod record;
mod record_sizes;
mod session_directory;
mod session_record;
mod session_scan;
pub(crate) mod sessions;
mod state;
mod summary;

pub(crate) use assistant_record::Assistant;
pub use error::StoreError;
pub(crate) use index::{ListQuery, OrderBy, Page};
pub(crate) use interpreter_record::{InterpreterEvent, LogPosition};
pub(crate) use key::RecordKey;
pub(crate) use outcomes::Outcome;
pub use session_directory::SessionFolder;
pub(crate) use session_record::EpisodeSeries;
pub use session_record::StoredSession;
pub(crate) use sessions::{Session, SessionLabels};
pub use state::Store;
pub(crate) use summary::SessionSummary;

pub use crate::episode::id::Id;
