//! Grades one program against one problem.

mod checker;
mod context;
mod failure;
mod function;
mod grader;
mod group_score;
mod install;
mod reference;
mod runner;
mod scoring;
mod settings;
mod single_test;
mod stdin_case;
mod stdin_test;
mod submission;
mod test_outcome;
mod test_sequence;
mod time_limit;
mod user_cache;

pub use grader::{Config, Grader};
pub use scoring::reject_submission;
pub use settings::{resolve_comparison, resolve_limits, resolve_relative_time};
pub use submission::{REPOSITORY_MAIN_STEM, add_included_files};
