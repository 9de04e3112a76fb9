//! The flags for limits and grading.

use super::checkers::CheckerArgs;
use crate::cli::error::CliResult;
use crate::model::{GradeOptions, OptionOverrides};

/// The options of a command that grades. Each flag overrides the problem's own field.
#[derive(clap::Args)]
#[command(next_help_heading = "Grading")]
pub struct GradeArgs {
    #[command(flatten)]
    overrides: OptionOverrides,
    #[command(flatten)]
    checkers: CheckerArgs,
}

impl GradeArgs {
    /// Validates the flags, and reads the checker and the interactor.
    ///
    /// # Errors
    ///
    /// If two flags contradict each other, or a program is unreadable.
    pub fn resolve_options(&self) -> CliResult<GradeOptions> {
        let mut options = self.overrides.apply_to(GradeOptions::default())?;
        options.checking = self.checkers.read_checkers()?;
        Ok(options)
    }
}
