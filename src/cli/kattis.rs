//! The arguments and the output that are particular to a Kattis package and a class.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use serde::Serialize;

use super::error::{CliError, CliResult, ExitStatus};
use super::{output, paths};
use crate::dataset::{self, ProblemSet, Samples};
use crate::model::{Problem, TimeLimit, TimeLimitBasis, Verdict};
use crate::report::terminal;
use crate::results::SubmissionResult;

/// Returns the directory of the package that `path` or its `problem.yaml` names, if it is one.
pub fn locate_package(path: &Path) -> CliResult<Option<(Dir, PathBuf)>> {
    let extension = path.extension().unwrap_or_default();
    if path.is_file() && (extension == "kpp" || extension == "zip") {
        return Err(CliError::invalid_input(format_args!(
            "{}: gradebox does not read ZIP archives: unpack it, and specify the directory",
            path.display()
        )));
    }
    let path = match path.parent().filter(|_| path.ends_with("problem.yaml")) {
        Some(parent) => Path::new(".").join(parent),
        None => path.to_owned(),
    };
    let directory = paths::open_directory(&path).ok();
    Ok(directory.filter(dataset::is_package).zip(Some(path)))
}

/// Reads the package at `path`, if it is one, and prints its warnings.
pub fn read_package(path: &Path) -> CliResult<Option<Arc<Problem>>> {
    let Some((directory, path)) = locate_package(path)? else {
        return Ok(None);
    };
    let package = dataset::read_package(&directory, &path)?;
    let warnings = package.kattis.iter().flat_map(|kattis| &kattis.warnings);
    warnings.for_each(output::print_warning);
    Ok(Some(Arc::new(package)))
}

/// Returns the error for a `path` that had to be a package and is not.
pub fn create_not_a_package_error(path: &Path) -> CliError {
    paths::open_file(path).err().unwrap_or_else(|| {
        CliError::invalid_input(format_args!(
            "{} is not a package: specify a directory that has problem.yaml",
            path.display()
        ))
    })
}

/// Reads each file and each subdirectory of `path` as a submission to the one problem of `problems`.
/// The `outputs` of an earlier run of the command are skipped.
pub fn read_class(
    path: &Path,
    problems: Arc<ProblemSet>,
    outputs: &[PathBuf],
) -> CliResult<Samples> {
    let to_cli_error = |error: dataset::Error| CliError::from_source(path.display(), error);
    let mut submissions =
        dataset::read_class(&paths::open_directory(path)?).map_err(to_cli_error)?;
    let outputs = Vec::from_iter(outputs.iter().flat_map(|output| output.canonicalize()));
    submissions.retain(|submission| {
        let resolved = path.join(&submission.name).canonicalize();
        !resolved.is_ok_and(|resolved| outputs.contains(&resolved))
    });
    Samples::from_submissions(problems, submissions).map_err(to_cli_error)
}

/// Prints the `results` of a class, and fails if any has the verdict `error`. `initial_limit` is
/// shown unless some submission made the grader derive the time limit.
pub fn print_class(
    results: &[SubmissionResult],
    initial_limit: &TimeLimit,
    is_json: bool,
) -> CliResult {
    #[derive(Serialize)]
    struct Document<'a> {
        submissions: &'a [SubmissionResult],
        #[serde(flatten)]
        time_limit: &'a TimeLimit,
    }
    let mut limits = results.iter().map(|result| &result.time_limit);
    let time_limit = limits.find(|limit| limit.basis != TimeLimitBasis::AtLeast);
    let time_limit = time_limit.unwrap_or(initial_limit);
    match is_json {
        true => output::print_json(&Document {
            submissions: results,
            time_limit,
        })?,
        false => output::print_styled(&terminal::format_class(results, time_limit))?,
    }
    match results
        .iter()
        .find(|result| result.grade.verdict == Verdict::Error)
    {
        Some(result) => Err(CliError::internal(format_args!(
            "a submission with the verdict `error` is not graded: {}",
            result.grade.message.as_deref().unwrap_or_default()
        ))),
        None => Ok(ExitStatus::Success),
    }
}
