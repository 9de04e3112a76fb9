//! Grades many samples, with duplicates run once, shards, resuming and pass@k.
//!
//! [`Batch`] grades a samples file into a results file. [`grade_many`] and [`grade_iter`] grade pairs
//! in memory.

mod blocking;
pub(crate) mod check;
mod driver;
mod in_memory;
pub(crate) mod kattis;
mod run;

#[cfg(feature = "server")]
pub(crate) use driver::{BatchItem, Driver, DriverLimits, GradedItem, Work};
pub use in_memory::{grade_iter, grade_many};
pub use run::{Batch, BatchError};

pub use crate::results::{Journal, JournalError, Shard, Summary};
