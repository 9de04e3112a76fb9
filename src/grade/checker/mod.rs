//! A problem's own programs that decide a stdin test: checkers and interactors.

mod attribution;
mod failure;
mod process;
mod set;

pub use failure::RunFailure;
pub use process::{Role, compile_problem_program, get_default_limits};
pub use set::{CheckedRun, CheckerSet, MAX_SOLUTIONS_TRIED};
