//! The public API, plus what this repository's bindings, tests, benchmarks and fuzz targets need.
//!
//! Nothing that is exported only here is stable.

pub use crate::cache::MemoryCache;
#[cfg(feature = "cli")]
pub use crate::cli::main as run_cli;
pub use crate::compare::{Difference, tokens::find_first_difference};
pub use crate::pool::create_unpark_waker;
pub use crate::{CancellationToken, Config, Grader, Job, batch, cap_std, interpreter};

pub mod model {
    pub use crate::model::comparison::Comparison;
    pub use crate::model::difference::Diff;
    pub use crate::model::limits::{parse_duration, parse_size};
    pub use crate::model::options::{OptionError, OptionOverrides};
    pub use crate::model::problem::Sample;
    pub use crate::model::*;
}

pub mod dataset {
    pub use crate::dataset::answer::{Answer, assemble_program};
    pub use crate::dataset::error::{ErrorKind, Location};
    pub use crate::dataset::kattis::read_package;
    pub use crate::dataset::locate::locate_dataset;
    pub use crate::dataset::program_directory::read_class;
    pub use crate::dataset::samples::{CHANGE_FIELDS, is_completion_field, select_sample_field};
    pub use crate::dataset::selection::{Date, Prediction, Selection};
    pub use crate::dataset::test_directory::{is_test_directory, read_test_directory};
    pub use crate::dataset::*;
}

pub mod episode {
    pub use crate::episode::code::CodeEnvironment;
    pub use crate::episode::id::Owner;
    pub use crate::episode::log::{EpisodeStart, FormatVersion, LogEntry, MAX_JSON_DEPTH, Time};
    pub use crate::episode::play::generate_seed;
    pub use crate::episode::problems::Problems;
    pub use crate::episode::replay::Replay;
    pub use crate::episode::script::ScriptEnvironment;
    pub use crate::episode::step_context::TaskSettings;
    pub use crate::episode::types::Progress;
    pub use crate::episode::*;
}

pub mod store {
    pub use crate::store::index::ListQuery;
    pub use crate::store::key::RecordKey;
    pub use crate::store::outcomes::Outcome;
    pub use crate::store::sessions::{Session, SessionLabels};
    pub use crate::store::*;
}
