//! Reads problems and samples from users' files.
//!
//! Every container (JSON Lines, a JSON array, gzip, Parquet, Arrow, the directories of APPS and
//! Exercism) becomes a stream of JSON rows, and the layout of each row is detected from its fields. A Kattis package and a
//! directory of tests each become one problem.

pub(crate) mod answer;
mod container;
mod encoding;
mod entries;
pub(crate) mod error;
mod expansion;
pub(crate) mod export;
mod extract_code;
mod files;
mod fingerprint;
mod json;
pub(crate) mod kattis;
mod layout;
mod limits;
mod literal;
pub(crate) mod locate;
mod parse;
mod pickle;
mod problem_cache;
mod problem_set;
pub(crate) mod program_directory;
mod row;
pub(crate) mod samples;
pub(crate) mod selection;
pub(crate) mod test_directory;

pub(crate) use answer::{Answer, assemble_program};
pub use error::Error;
pub(crate) use error::{ErrorKind, Location};
pub(crate) use files::has_extension;
pub(crate) use fingerprint::Fingerprint;
pub(crate) use kattis::{is_package, read_package};
pub(crate) use locate::{locate_dataset, locate_file};
pub use parse::parse_problem;
pub(crate) use parse::parse_problem_observed;
pub use problem_set::ProblemSet;
pub(crate) use problem_set::Task;
pub(crate) use program_directory::{ProgramHints, read_class, read_program};
#[cfg(test)]
pub(crate) use samples::PANIC_TRIGGER;
pub use samples::Samples;
pub(crate) use samples::{CHANGE_FIELDS, RawSample, is_completion_field, select_sample_field};
pub(crate) use selection::{Date, Prediction, Selection};
pub(crate) use test_directory::{is_test_directory, read_test_directory};
