//! `gradebox grade`: grades many samples against their problems.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::report::{self, SummaryArgs};
use crate::batch::{Batch, BatchError};
use crate::cli::args::{EngineArgs, GradeArgs, SelectionArgs};
use crate::cli::destinations::{self, AtomicFile};
use crate::cli::error::{CliError, CliResult};
use crate::cli::progress::Progress;
use crate::cli::{kattis, output, paths};
use crate::dataset::{ProblemSet, Samples};
use crate::model::{Fault, text};
use crate::report::{CsvReport, HtmlReport};
use crate::results::{JournalError, ResultSet, RunManifest, Shard, SubmissionResult, Summary};

/// Grade many samples and report pass@k, or grade a class
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gradebox grade problems.jsonl samples.jsonl --out results.jsonl --k 1,10
  gradebox grade HumanEval.jsonl.gz samples.jsonl --report report.html
  gradebox grade problems.jsonl samples.jsonl --shard 0/8 --out part-0.jsonl
  gradebox grade PACKAGE DIRECTORY --csv marks.csv")]
pub struct Args {
    /// The problems: JSON Lines, JSON, gzip of either, Parquet, Arrow, a Kattis package, or a
    /// directory of such files, packages, exercises or tests
    problems: PathBuf,
    /// The samples: a file or a directory, which for a package holds submissions [default: the solutions inside
    /// PROBLEMS]
    samples: Option<PathBuf>,
    /// The field of each sample to grade if a row has several, as in completion
    #[arg(long, value_name = "NAME", requires = "samples")]
    sample_field: Option<String>,
    /// For a package: write a row for each submission to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Write each result to this file. The same command resumes an interrupted run
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Start from the beginning, whatever --out holds
    #[arg(long, requires = "out")]
    overwrite: bool,
    /// Write an HTML report of the results
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    summary: SummaryArgs,
    /// Grade one of several shards, numbered from 0. A task's samples stay together, but a class is
    /// split by submission
    #[arg(long, value_name = "INDEX/COUNT")]
    shard: Option<Shard>,
    #[command(flatten)]
    selection: SelectionArgs,
    /// Run identical samples again instead of copying their result, for timing
    #[arg(long)]
    run_duplicates: bool,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    grading: GradeArgs,
}

/// The reports that are built from the results file once it is complete.
struct Reports {
    html: Option<(AtomicFile, HtmlReport)>,
    csv: Option<(AtomicFile, CsvReport)>,
    /// The results, if the samples are a class.
    class: Option<Vec<SubmissionResult>>,
}

pub fn execute(args: Args) -> CliResult {
    let package_path = kattis::locate_package(&args.problems)?.map(|(_, path)| path);
    let problems_path = package_path.as_deref().unwrap_or(&args.problems);
    let is_class = package_path.is_some() && args.samples.as_deref().is_some_and(Path::is_dir);
    check_arguments(&args, package_path.as_deref(), is_class)?;
    let html_file = args
        .report
        .as_deref()
        .map(AtomicFile::new_html)
        .transpose()?;
    let csv_file = args.csv.as_deref().map(AtomicFile::new).transpose()?;
    let (problems, samples) = read_inputs(&args, problems_path, is_class)?;
    let needs_package = is_class || csv_file.is_some();
    let package = needs_package
        .then(|| problems.load_problem(0))
        .transpose()?;
    let reports = Reports {
        html: html_file.zip(Some(HtmlReport::default())),
        csv: csv_file.zip(package.as_deref().map(CsvReport::new)),
        class: is_class.then(Vec::new),
    };
    let batch = Batch {
        problems: &problems,
        samples: &samples,
        options: args.grading.resolve_options()?,
        shard: args.shard.unwrap_or(Shard::WHOLE),
        reuse_duplicates: !args.run_duplicates,
        ks: args.summary.k.clone(),
    };

    // Reports are built from a results file, whether or not the user keeps one.
    let has_reports = needs_package || reports.html.is_some();
    let temporary = (has_reports && args.out.is_none()).then(tempfile::tempdir);
    let temporary = temporary.transpose().map_err(CliError::internal)?;
    let temporary_path =
        (temporary.as_ref()).map(|directory| directory.path().join("results.jsonl"));
    let results_path = args.out.as_deref().or(temporary_path.as_deref());
    let grader = args.engine.create_grader()?;
    let manifest = batch.build_manifest(&grader);
    let open_journal = |path| destinations::open_journal(path, &manifest, args.overwrite);
    let mut journal = results_path.map(open_journal).transpose()?;

    let sample_count = manifest.count_expected_samples();
    let mut progress = Progress::start(sample_count)?;
    let result = batch.run(&grader, journal.as_mut(), |counts| {
        progress.update_counts(counts)
    });
    let (finished_count, signal_status) = progress.finish();
    let results_path = results_path.unwrap_or(Path::new(""));
    let summary = match result {
        Ok(summary) => summary,
        Err(BatchError::Fault(Fault::Cancelled)) => {
            let finished = text::format_thousands(finished_count);
            let total = text::format_count(sample_count, "sample");
            let hint = match args.out {
                Some(_) => "the same command resumes",
                None => "with --out, a run can be resumed",
            };
            output::print_diagnostic(format_args!("stopped after {finished} of {total}: {hint}"));
            return Ok(signal_status);
        }
        Err(error) => return Err(convert_batch_error(error, results_path)),
    };
    let title = args.out.as_ref().or(args.samples.as_ref());
    let write_reports =
        || reports.write_files(results_path, title.unwrap_or(&args.problems), &summary);
    match package.filter(|_| is_class) {
        Some(package) => {
            let results = write_reports()?;
            let initial_limit = grader.get_initial_time_limit(&package, &batch.options);
            kattis::print_class(&results, &initial_limit, args.summary.json)
        }
        None => {
            let exit_status = args.summary.print_summary(&summary, None)?;
            has_reports.then(write_reports).transpose()?;
            Ok(exit_status)
        }
    }
}

/// Rejects flags that do not apply to the inputs, and outputs that would replace an input.
fn check_arguments(args: &Args, package_path: Option<&Path>, is_class: bool) -> CliResult<()> {
    if args.csv.is_some() && package_path.is_none() {
        return Err(kattis::create_not_a_package_error(&args.problems));
    }
    let dataset_flags = [
        ("--k", !args.summary.k.is_empty()),
        ("--sample-field", args.sample_field.is_some()),
        ("--since", args.selection.since.is_some()),
        ("--until", args.selection.until.is_some()),
        ("--predict", args.selection.predict.is_some()),
    ];
    if let Some((flag, _)) = (dataset_flags.iter()).find(|(_, is_given)| is_class && *is_given) {
        return Err(CliError::invalid_input(format_args!(
            "{flag} does not apply to a directory of submissions"
        )));
    }
    let inputs = Vec::from_iter([&*args.problems].into_iter().chain(args.samples.as_deref()));
    let outputs = [&args.out, &args.report, &args.csv].into_iter().flatten();
    let outputs = Vec::from_iter(outputs.map(PathBuf::as_path));
    destinations::check_distinct(&inputs, &outputs)?;
    let class_path = args.samples.as_deref().filter(|_| is_class);
    for directory in package_path.into_iter().chain(class_path) {
        destinations::check_not_an_input_in(directory, args.out.as_deref(), None)?;
        destinations::check_not_an_input_in(directory, args.report.as_deref(), Some("html"))?;
        destinations::check_not_an_input_in(directory, args.csv.as_deref(), Some("csv"))?;
    }
    Ok(())
}

fn read_inputs(
    args: &Args,
    problems_path: &Path,
    is_class: bool,
) -> CliResult<(Arc<ProblemSet>, Samples)> {
    let selection = args.selection.to_selection();
    let problems = paths::read_problems(paths::locate_dataset(problems_path)?, &selection)?;
    let samples = match &args.samples {
        Some(path) if is_class => {
            let manifest_path = args.out.as_deref().map(RunManifest::get_path);
            let outputs = [&args.out, &manifest_path, &args.report, &args.csv];
            let outputs = Vec::from_iter(outputs.into_iter().flatten().cloned());
            kattis::read_class(path, problems.clone(), &outputs)?
        }
        Some(path) if path.is_dir() => {
            let (directory, name) = paths::locate_dataset(path)?;
            let sample_field = args.sample_field.as_deref();
            Samples::open_with_field(&directory, name, problems.clone(), sample_field)?
        }
        Some(path) => Samples::from_file_with_field(
            paths::open_file(path)?,
            &path.to_string_lossy(),
            problems.clone(),
            args.sample_field.as_deref(),
        )?,
        None => Samples::from_reference_solutions(problems.clone())?,
    };
    samples.warnings().iter().for_each(output::print_warning);
    Ok((problems, samples))
}

fn convert_batch_error(error: BatchError, results_path: &Path) -> CliError {
    match error {
        BatchError::Input(error) => error.into(),
        BatchError::Fault(fault) => fault.into(),
        BatchError::Journal(JournalError::Io(cause)) => CliError::internal(format_args!(
            "{}: {cause}. The results so far are kept, and the same command resumes",
            results_path.display()
        )),
        BatchError::Journal(cause) => destinations::to_input_error(results_path, cause),
    }
}

impl Reports {
    /// Reads `results_path` and writes the reports, the HTML one under `title`. Returns the results
    /// of a class.
    fn write_files(
        mut self,
        results_path: &Path,
        title: &Path,
        summary: &Summary,
    ) -> CliResult<Vec<SubmissionResult>> {
        let file = report::open_results_file(results_path, title)?;
        let results = ResultSet::read(vec![file], false, |record| {
            if let Some((_, html)) = &mut self.html {
                html.add_record(record);
            }
            if let Some(result) = record.to_submission_result() {
                if let Some((_, csv)) = &mut self.csv {
                    csv.add_result(&result);
                }
                if let Some(class) = &mut self.class {
                    class.push(result);
                }
            }
        })?;
        if let Some((file, csv)) = self.csv {
            file.write_contents(|writer| csv.write_csv(writer))?;
        }
        if let Some((file, html)) = self.html {
            file.write_contents(|writer| html.write_html(&results, summary, None, writer))?;
        }
        Ok(self.class.unwrap_or_default())
    }
}
