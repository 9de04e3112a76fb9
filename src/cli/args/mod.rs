//! The groups of flags that several subcommands share.

mod checkers;
mod engine;
mod environments;
mod grading;
mod program;
mod selection;
mod store;

pub use engine::{EngineArgs, PackageArgs};
pub use environments::{EnvironmentSettings, EnvironmentSources};
pub use grading::GradeArgs;
pub use program::ProgramArgs;
pub use selection::SelectionArgs;
pub use store::StoreArgs;
