//! Environments, the episodes that agents run in them, and replays.
//!
//! Nothing here needs a store or a particular executor. Dropping a future cancels its work.

mod built_in;
pub(crate) mod code;
mod environment;
mod feedback;
pub(crate) mod id;
mod interpreter;
pub(crate) mod log;
mod nested;
mod pass_fail;
pub(crate) mod play;
pub(crate) mod problems;
pub(crate) mod replay;
mod repository;
pub(crate) mod script;
pub(crate) mod step_context;
mod task;
pub(crate) mod types;

pub use environment::{Environment, EpisodeError, Pending, Scenario, Turn};
pub(crate) use feedback::redact_hidden_tests;
pub(crate) use id::{Id, Owner};
pub(crate) use log::{
    EpisodeLog, EpisodeStart, FormatVersion, LogEntry, MAX_JSON_DEPTH, Time, exceeds_max_depth,
};
pub(crate) use pass_fail::{reduce_to_pass_fail, selects_hidden_tests};
pub(crate) use play::generate_seed;
pub use play::{Environments, Episode};
pub(crate) use problems::Problems;
pub(crate) use replay::{Replay, Verification, verify_replay};
pub(crate) use script::ScriptEnvironment;
pub(crate) use step_context::TaskSettings;
pub(crate) use task::{PASS_FAIL_OPTION, get_submitted_task_id};
pub(crate) use types::Progress;
pub use types::{Setup, StepResult, Usage};
