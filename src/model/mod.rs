//! Plain data: the inputs and the results of a run or a grading.

mod checker;
mod comparison;
mod content_hash;
mod debug_hash;
mod difference;
mod fault;
mod grade;
mod grade_options;
mod group;
mod isolation;
mod jury;
mod kattis;
mod limits;
mod option_names;
mod options;
mod packages;
mod path;
mod problem;
mod program;
mod relative;
mod rules;
mod run;
pub mod text;
mod time_limit;
mod validator;
mod value;
mod value_json;
mod verdict;

pub use bytesize::ByteSize;
pub use checker::{Checker, CheckerConfig, Protocol};
pub use comparison::{CompareMode, CompareOverrides, Comparison};
pub(crate) use content_hash::ContentHash;
pub use difference::{Diff, DiffLocation};
pub use fault::Fault;
pub use grade::{FailureDetails, Grade, GroupResult, TestResult};
pub use grade_options::{GradeOptions, StopPolicy};
pub(crate) use group::{Aggregation, DefaultGrader, Group, GroupItem, PointsMode, VerdictMode};
pub use isolation::Isolation;
pub(crate) use jury::{Expectation, JurySubmission, TestRule};
pub use jury::{Submission, SubmissionLoadError};
pub(crate) use kattis::{KattisSettings, Objective, TestPoints, TestSettings};
pub use limits::{
    InvalidLimit, LimitOverrides, Limits, parse_duration, parse_memory_size, parse_size,
};
pub(crate) use option_names::find_intended_option;
#[cfg(any(feature = "cli", feature = "server"))]
pub(crate) use options::RunOverrides;
pub use options::{OptionError, OptionOverrides};
pub use packages::{Packages, PackagesError};
pub(crate) use path::is_within;
pub use problem::{Problem, Sample, Test, TestGroup, TestKind, Weight};
pub(crate) use program::overlay_file;
pub use program::{LanguageId, Program};
pub use relative::RelativeTime;
pub(crate) use rules::{CallRule, GradingRules, OutputComparator, PublishedRules, TaskIdAlias};
pub use run::{Fuel, Run, RunResult, StoppedBy, Termination};
pub(crate) use time_limit::TimeLimitPolicy;
pub use time_limit::{TimeLimit, TimeLimitBasis};
pub(crate) use validator::{DefaultValidator, ValidatorFlagError};
pub(crate) use value::{DecodeError, ObjectKind, Value};
pub use verdict::Verdict;
