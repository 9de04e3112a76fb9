//! `gradebox verify`: checks a Kattis package against its own submissions.

use std::path::PathBuf;

use crate::batch::kattis::{VerificationStatus, verify_package};
use crate::cli::args::{EngineArgs, GradeArgs};
use crate::cli::error::{CliError, CliResult, ExitStatus};
use crate::cli::{kattis, output, progress};
use crate::report::terminal;

/// Check that each submission of a Kattis package gets its directory's verdict
#[derive(clap::Args)]
#[command(after_help = "Example:
  gradebox verify examples/packages/divisor")]
pub struct Args {
    /// The package's directory
    package: PathBuf,
    /// Print the results as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    grading: GradeArgs,
}

pub fn execute(args: Args) -> CliResult {
    let package = kattis::read_package(&args.package)?;
    let package = package.ok_or_else(|| kattis::create_not_a_package_error(&args.package))?;
    let create_submissions_error =
        |reason: &str| CliError::from_source(args.package.join("submissions").display(), reason);
    let settings = (package.kattis.as_ref()).filter(|kattis| !kattis.submissions.is_empty());
    let settings = settings.ok_or_else(|| {
        create_submissions_error("there is nothing to verify: put a correct program in `accepted`")
    })?;
    let options = args.grading.resolve_options()?;
    if options.relative_time.is_some() {
        return Err(CliError::invalid_input(
            "verify checks one time limit for all tests: specify --time-limit in seconds",
        ));
    }
    let grader = args.engine.create_grader()?;
    let verification =
        progress::run_with_spinner(|| verify_package(&grader, &package, settings, &options))?;
    match args.json {
        true => output::print_json(&verification)?,
        false => output::print_styled(&terminal::format_verification(&verification))?,
    }
    let has_status = |status| verification.count_status(status) > 0;
    let mut submissions = verification.submissions.iter();
    let error = submissions.find(|submission| submission.status == VerificationStatus::Error);
    match error.and_then(|submission| submission.note.as_ref()) {
        Some(cause) => Err(CliError::internal(cause)),
        None if has_status(VerificationStatus::Mismatch) => Ok(ExitStatus::ProgramFailed),
        None if has_status(VerificationStatus::Ok) => Ok(ExitStatus::Success),
        None => Err(create_submissions_error("no submission could be checked")),
    }
}
