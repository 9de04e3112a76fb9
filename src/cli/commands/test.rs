//! `gradebox test`: grades one program against one problem.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::cli::args::{GradeArgs, PackageArgs, ProgramArgs};
use crate::cli::error::{CliError, CliResult, ExitStatus};
use crate::cli::{kattis, output, paths, progress};
use crate::dataset::{self, Selection};
use crate::model::{Grade, Problem, TimeLimit, Verdict};
use crate::report::terminal;

/// Test one program against one problem
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gradebox test solve.py tests/
  gradebox test solve.py problems.jsonl --task add --all-tests")]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,
    /// A directory of .in files with their .ans or .out files, a Kattis package, or a problem file
    tests: PathBuf,
    /// The problem to test against, if the file has several
    #[arg(long, value_name = "TASK_ID")]
    task: Option<String>,
    /// Print the result as one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    packages: PackageArgs,
    #[command(flatten)]
    grading: GradeArgs,
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    grade: &'a Grade,
    /// Only for a Kattis package.
    #[serde(flatten)]
    time_limit: Option<TimeLimit>,
}

pub fn execute(args: Args) -> CliResult {
    let program = args.program.read_program()?;
    let options = args.grading.resolve_options()?;
    let problem = read_problem(&args)?;
    let grader = args.packages.with_jobs(None).create_grader()?;
    let job = grader.grade(problem.clone(), program, options.clone());
    let (grade, time_limit) = &match problem.kattis {
        None => (job.wait()?, None),
        Some(_) => {
            let grade = progress::run_with_spinner(|| job.wait())?;
            let limit = grade.time_limit.as_deref().cloned();
            let limit = limit.unwrap_or_else(|| grader.get_initial_time_limit(&problem, &options));
            (grade, Some(limit))
        }
    };
    if args.json {
        let time_limit = time_limit.clone();
        output::print_json(&Document { grade, time_limit })?;
    } else {
        let groups = (time_limit.as_ref()).map(|limit| terminal::format_groups(grade, limit));
        output::print_styled(&(terminal::format_grade(grade) + &groups.unwrap_or_default()))?;
    }
    Ok(match grade.verdict {
        Verdict::Accepted if !grade.passed => ExitStatus::ProgramFailed,
        verdict => verdict.into(),
    })
}

fn read_problem(args: &Args) -> CliResult<Arc<Problem>> {
    if let Some(package) = kattis::read_package(&args.tests)? {
        return Ok(package);
    }
    let (directory, name) = paths::locate_dataset(&args.tests)?;
    if args.task.is_none() && dataset::is_test_directory(&directory, &name) {
        return Ok(Arc::new(dataset::read_test_directory(&directory, &name)?));
    }
    let problems = paths::read_problems((directory, name), &Selection::default())?;
    let (path, tasks) = (args.tests.display(), problems.tasks());
    let index = match &args.task {
        Some(task) => problems.find_index(task),
        None => (tasks.len() == 1).then_some(0),
    };
    let index = index.ok_or_else(|| {
        let (count, first_id) = (tasks.len(), &tasks[0].id);
        CliError::invalid_input(format_args!(
            "{path} has {count} problems: select one of them, as in --task {first_id}"
        ))
    })?;
    Ok(problems.load_problem(index)?)
}
