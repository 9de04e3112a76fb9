//! Checks a set of problems against their reference solutions and against trivial programs.

mod finding;
mod run;

pub use finding::{Finding, ProblemStatus};
pub use run::check_problems;
