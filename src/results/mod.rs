//! Results files: their format, how they are written and read, and the statistics over them.

mod checksum;
mod counts;
mod graded_with;
mod journal;
mod line_reader;
mod manifest;
mod reader;
mod record;
mod run_comparison;
mod shard;
mod statistics;
mod summary;

pub use counts::{ResultCounts, TaskCounts};
pub(crate) use graded_with::{AppliedSettings, GradedWith};
pub use journal::{Journal, JournalError};
pub(crate) use manifest::TaskManifest;
pub use manifest::{ManifestError, RunManifest};
pub use reader::{ReadError, ResultSet, ResultsFile};
pub use record::ResultRecord;
pub(crate) use record::{NewRecord, SubmissionResult};
pub use run_comparison::{RunComparison, TaskChange};
pub use shard::Shard;
pub use summary::{Scores, Summary};
