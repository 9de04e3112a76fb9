//! `gradebox report`: summarizes, merges and compares results files.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::cli::destinations::{self, AtomicFile};
use crate::cli::error::{CliError, CliResult, ExitStatus};
use crate::cli::{output, paths};
use crate::model::Verdict;
use crate::report::{HtmlReport, terminal};
use crate::results::{JournalError, ReadError, ResultSet, ResultsFile, RunComparison, Summary};

/// Summarize, merge or compare the results of `gradebox grade`
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gradebox report results.jsonl --html report.html
  gradebox report new.jsonl --against old.jsonl
  gradebox report part-*.jsonl --out results.jsonl")]
pub struct Args {
    /// A results file, or the shards of one run
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// Write an HTML report of the results
    #[arg(long, alias = "report", value_name = "FILE")]
    html: Option<PathBuf>,
    /// Compare with this baseline, task by task. Repeat it for a baseline in shards
    #[arg(long, value_name = "OTHER")]
    against: Vec<PathBuf>,
    /// Write the merged results to this file
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the content of --out
    #[arg(long, requires = "out")]
    overwrite: bool,
    /// Pool files even if their inputs, settings or engines differ
    #[arg(long)]
    mixed: bool,
    #[command(flatten)]
    summary: SummaryArgs,
}

/// The flags that select the summary's scores and format.
#[derive(clap::Args)]
pub struct SummaryArgs {
    /// The values of k for pass@k [default: 1,10,100 as far as there are samples]
    #[arg(long, short, value_name = "K,...", value_delimiter = ',', value_parser = parse_k)]
    pub k: Vec<u64>,
    /// Print the summary as one JSON document
    #[arg(long)]
    pub json: bool,
}

fn parse_k(text: &str) -> Result<u64, &'static str> {
    let k = text.trim().parse().ok().filter(|k| *k > 0);
    k.ok_or("expected positive integers, as in 1,10")
}

impl SummaryArgs {
    /// Prints `summary` and `comparison`, and returns the exit status for the summary's verdicts.
    pub fn print_summary(
        &self,
        summary: &Summary,
        comparison: Option<&RunComparison>,
    ) -> CliResult {
        #[derive(Serialize)]
        struct Document<'a> {
            #[serde(flatten)]
            summary: &'a Summary,
            #[serde(rename = "against", skip_serializing_if = "Option::is_none")]
            comparison: Option<&'a RunComparison>,
        }
        if self.json {
            output::print_json(&Document {
                summary,
                comparison,
            })?;
        } else {
            let mut paragraphs = vec![terminal::format_summary(summary)];
            paragraphs.extend(comparison.map(terminal::format_comparison));
            output::print_styled(&paragraphs.join("\n"))?;
        }
        Ok(match summary.verdicts.contains_key(&Verdict::Error) {
            true => ExitStatus::Fault,
            false => ExitStatus::Success,
        })
    }
}

impl From<ReadError> for CliError {
    fn from(error: ReadError) -> Self {
        Self::invalid_input(error)
    }
}

/// Opens the results file at `path`, which messages call `label`.
pub fn open_results_file(path: &Path, label: &Path) -> CliResult<ResultsFile> {
    let (directory, name) = paths::locate_file(path)?;
    Ok(ResultsFile::open(
        &directory,
        &name,
        &label.to_string_lossy(),
    )?)
}

/// Opens results files. A pattern such as `part-*` also matches their manifests, which are skipped.
fn open_results_files(paths: &[PathBuf]) -> CliResult<Vec<ResultsFile>> {
    let is_manifest = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "run")
            && paths.contains(&path.with_extension(""))
    };
    let results = paths.iter().filter(|path| !is_manifest(path));
    results.map(|path| open_results_file(path, path)).collect()
}

pub fn execute(args: Args) -> CliResult {
    let inputs = Vec::from_iter(
        args.results
            .iter()
            .chain(&args.against)
            .map(PathBuf::as_path),
    );
    let outputs = Vec::from_iter(args.out.iter().chain(&args.html).map(PathBuf::as_path));
    destinations::check_distinct(&inputs, &outputs)?;
    let report_file = args.html.as_deref().map(AtomicFile::new_html).transpose()?;

    let mut report = HtmlReport::default();
    let results = ResultSet::read(open_results_files(&args.results)?, args.mixed, |record| {
        if report_file.is_some() {
            report.add_record(record);
        }
    })?;
    let summary = results.summarize(&args.summary.k);
    let comparison = match args.against.is_empty() {
        true => None,
        false => Some(compare_with_baseline(&args, &results, &summary)?),
    };
    if let Some(out) = &args.out {
        write_merged_results(&results, out, args.overwrite)?;
    }
    if let Some(file) = report_file {
        file.write_contents(|writer| {
            report.write_html(&results, &summary, comparison.as_ref(), writer)
        })?;
    }
    args.summary.print_summary(&summary, comparison.as_ref())
}

fn compare_with_baseline(
    args: &Args,
    results: &ResultSet,
    summary: &Summary,
) -> CliResult<RunComparison> {
    let baseline = ResultSet::read(open_results_files(&args.against)?, args.mixed, |_| ())?;
    let ks = Vec::from_iter(summary.scores.pass_at_k.keys().copied());
    RunComparison::new(results, &baseline, &ks).ok_or_else(|| {
        CliError::invalid_input(format_args!(
            "{} and {} have no graded task in common: compare runs over the same problems",
            results.format_label(),
            baseline.format_label()
        ))
    })
}

fn write_merged_results(results: &ResultSet, path: &Path, overwrite: bool) -> CliResult<()> {
    let mut journal =
        destinations::open_journal(path, &results.build_merged_manifest()?, overwrite)?;
    if !journal.is_empty() {
        return Err(destinations::to_input_error(path, JournalError::NotEmpty));
    }
    let merged = results.merge_into(&mut journal);
    merged.map_err(|error| destinations::to_write_error(path, error))
}
