//! `gradebox check`: finds the problems that cannot tell correct programs from incorrect ones.

use std::path::{Path, PathBuf};

use serde_json::{Map, json};

use crate::batch::BatchError;
use crate::batch::check::{Finding, ProblemStatus, check_problems};
use crate::cli::args::{EngineArgs, GradeArgs, SelectionArgs};
use crate::cli::destinations::{self, AtomicFile};
use crate::cli::error::{CliError, CliResult, ExitStatus};
use crate::cli::progress::Progress;
use crate::cli::{output, paths};
use crate::dataset::export::{ExportError, check_exportable, export_rows};
use crate::dataset::has_extension;
use crate::model::Fault;
use crate::report::terminal;

/// List the problems that are broken, unsupported, too slow, or passed by a trivial program
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gradebox check problems.jsonl
  gradebox check train.parquet --time-limit 2 --out sound.jsonl")]
pub struct Args {
    /// The problems, in any form that `gradebox grade` reads
    problems: PathBuf,
    /// Write the rows of the problems that are not listed to this file, as JSON Lines
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print every problem's status as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    grading: GradeArgs,
}

pub fn execute(args: Args) -> CliResult {
    let create_file = |path| create_output_file(&args.problems, path);
    let output_file = args.out.as_deref().map(create_file).transpose()?;
    let (selection, options) = (
        args.selection.to_selection(),
        args.grading.resolve_options()?,
    );
    let problems = paths::read_problems(paths::locate_dataset(&args.problems)?, &selection)?;
    if output_file.is_some() {
        check_exportable(&problems)?;
    }
    let grader = args.engine.create_grader()?;
    let mut progress = Progress::start(problems.tasks().len() as u64)?;
    let result = check_problems(&grader, &problems, options, |count| {
        progress.update_position(count)
    });
    let (_, signal_status) = progress.finish();
    let findings = match result {
        Ok(findings) => findings,
        Err(BatchError::Fault(Fault::Cancelled)) => return Ok(signal_status),
        Err(BatchError::Input(error)) => return Err(error.into()),
        Err(error) => return Err(CliError::internal(error)),
    };
    match args.json {
        true => output::print_json(&build_document(&findings))?,
        false => output::print_styled(&terminal::format_findings(&findings))?,
    }
    if let Some(file) = output_file {
        let (directory, name) = paths::locate_dataset(&args.problems)?;
        let is_kept = |index: usize| findings[index].status.is_usable();
        file.write_contents(|writer| {
            let result = export_rows(&problems, (&directory, &name), &selection, is_kept, writer);
            result.map_err(|error| match error {
                ExportError::Write(cause) => cause,
                ExportError::Read(cause) => std::io::Error::other(cause),
            })
        })?;
    }
    Ok(match findings.iter().all(|it| it.status.is_usable()) {
        true => ExitStatus::Success,
        false => ExitStatus::ProgramFailed,
    })
}

/// Validates `path` as the destination for the rows of `problems`.
fn create_output_file(problems: &Path, path: &Path) -> CliResult<AtomicFile> {
    if has_extension(path, &["parquet", "arrow", "feather", "gz"]) {
        let reason = "--out writes JSON Lines: specify a .jsonl file";
        return Err(CliError::from_source(path.display(), reason));
    }
    if !problems.is_file() && !problems.is_dir() && problems.exists() {
        let reason = "--out reads the problems twice: save the pipe's contents to a file";
        return Err(CliError::from_source(problems.display(), reason));
    }
    destinations::check_distinct(&[problems], &[path])?;
    destinations::check_not_an_input_in(problems, Some(path), None)?;
    AtomicFile::new(path)
}

fn build_document(findings: &[Finding]) -> serde_json::Value {
    let counts = ProblemStatus::ALL.map(|status| {
        let count = findings.iter().filter(|it| it.status == status).count();
        (status.to_string(), count.into())
    });
    json!({"statuses": Map::from_iter(counts), "problems": findings})
}
