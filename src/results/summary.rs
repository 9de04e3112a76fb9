//! The summary of a run: pass@k, verdict counts, common errors and caveats.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::statistics::{compute_mean, compute_score_interval, estimate_pass_at_k};
use super::{ResultCounts, RunManifest, TaskCounts};
use crate::model::{Verdict, text};

/// The default values of k, of which those up to the largest sample count of a task are used.
const DEFAULT_KS: [u64; 3] = [1, 10, 100];
/// The maximum length of [`Summary::common_errors`].
const MAX_COMMON_ERRORS: usize = 5;

/// The statistics of a set of results. The field names are those of `gradebox grade --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of results.
    pub samples: u64,
    /// The number of tasks that have a result.
    pub tasks: usize,
    /// The number of results with each verdict.
    pub verdicts: BTreeMap<Verdict, u64>,
    /// pass@k over all tasks.
    #[serde(flatten)]
    pub scores: Scores,
    /// pass@k over the tasks of each difficulty.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub by_difficulty: BTreeMap<String, DifficultyScores>,
    /// The most common causes of crashes and of the verdicts `unsupported` and `error`.
    pub common_errors: Vec<CommonError>,
    /// The ids of the tasks that have no sample.
    pub tasks_without_samples: Vec<String>,
    /// The number of samples whose task is unknown. They have no result.
    pub samples_without_task: u64,
    /// The number of results that this run copied from an identical sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duplicates: Option<u64>,
    /// The number of results that this run found in its results file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumed: Option<u64>,
    /// The rules by which outputs were compared.
    pub compare: String,
    /// The engine id, if it is known.
    pub engine: Option<String>,
    /// Caveats that qualify the figures.
    pub notes: Vec<String>,
}

/// The scores of the tasks of one difficulty.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DifficultyScores {
    /// The number of these tasks that have a result.
    pub tasks: usize,
    /// pass@k over these tasks.
    #[serde(flatten)]
    pub scores: Scores,
}

/// pass@k over a set of tasks, by k.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The unbiased estimate. For EvalPlus it is the "plus" score. If any sample is `error`, it
    /// is only the lower end of `pass_at_k_range`.
    pub pass_at_k: BTreeMap<u64, f64>,
    /// If any sample is `error`: the estimates with all such samples failing, and with all passing.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub pass_at_k_range: BTreeMap<u64, [f64; 2]>,
    /// The 95% interval over tasks. It covers both ends of `pass_at_k_range`.
    pub pass_at_k_interval: BTreeMap<u64, [f64; 2]>,
    /// If any sample is `unsupported`: the estimate with every `unsupported` or `error` passing.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub pass_at_k_upper_bound: BTreeMap<u64, f64>,
    /// The estimate on EvalPlus's base tests alone.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub base_pass_at_k: BTreeMap<u64, f64>,
    /// As `pass_at_k_range`, on EvalPlus's base tests alone.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub base_pass_at_k_range: BTreeMap<u64, [f64; 2]>,
}

/// A cause of failure that samples share.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CommonError {
    /// The verdict of these samples.
    pub verdict: Verdict,
    /// The cause, with numbers masked.
    pub message: String,
    /// The number of these samples.
    pub count: u64,
}

impl Scores {
    /// Returns the scores of `tasks`, for each of `ks` that exceeds no task's sample count.
    pub(crate) fn new(tasks: &[TaskCounts], ks: &[u64]) -> Self {
        let min_sample_count = tasks
            .iter()
            .map(|task| task.sample_count)
            .min()
            .unwrap_or(0);
        let has_errors = tasks.iter().any(|task| task.error_count > 0);
        let count_base = |task: &TaskCounts| task.base_passed_count.unwrap_or(task.passed_count);
        let mut scores = Self::default();
        for &k in ks.iter().filter(|k| (1..=min_sample_count).contains(k)) {
            let estimate_tasks = |count_passed: &dyn Fn(&TaskCounts) -> u64| {
                let estimate = |task: &TaskCounts| {
                    estimate_pass_at_k(task.sample_count, count_passed(task), k)
                };
                Vec::from_iter(tasks.iter().map(estimate))
            };
            let estimates = estimate_tasks(&|task| task.passed_count);
            let score = compute_mean(&estimates);
            scores.pass_at_k.insert(k, score);
            let mut interval = compute_score_interval(&estimates);
            if has_errors {
                let maxima = estimate_tasks(&|task| task.passed_count + task.error_count);
                let range = [score, compute_mean(&maxima)];
                scores.pass_at_k_range.insert(k, range);
                interval[1] = interval[1].max(compute_score_interval(&maxima)[1]);
            }
            scores.pass_at_k_interval.insert(k, interval);
            if tasks.iter().any(|task| task.unsupported_count > 0) {
                let bounds = estimate_tasks(&|task| {
                    task.passed_count + task.unsupported_count + task.error_count
                });
                (scores.pass_at_k_upper_bound).insert(k, compute_mean(&bounds));
            }
            if tasks.iter().any(|task| task.base_passed_count.is_some()) {
                let base_score = compute_mean(&estimate_tasks(&count_base));
                scores.base_pass_at_k.insert(k, base_score);
                if has_errors {
                    let maxima = estimate_tasks(&|task| count_base(task) + task.error_count);
                    let range = [base_score, compute_mean(&maxima)];
                    scores.base_pass_at_k_range.insert(k, range);
                }
            }
        }
        scores
    }
}

impl Summary {
    /// Summarizes `counts`, whose results come from the runs in `manifests`, one for each run. An
    /// empty `ks` selects [`DEFAULT_KS`].
    pub(crate) fn new(counts: &ResultCounts, manifests: &[&RunManifest], ks: &[u64]) -> Self {
        let tasks: Vec<TaskCounts> = counts.iter_tasks().map(|(_, task)| task).collect();
        let max_k = tasks
            .iter()
            .map(|task| task.sample_count)
            .max()
            .unwrap_or(0);
        let ks: BTreeSet<u64> = match ks {
            [] => DEFAULT_KS.into_iter().filter(|k| *k <= max_k).collect(),
            specified => specified.iter().copied().collect(),
        };
        let ks = Vec::from_iter(ks);
        let engines = BTreeSet::from_iter(manifests.iter().map(|manifest| &*manifest.engine_id));
        let compare_modes = Vec::from_iter(counts.compare_modes.iter().map(String::as_str));
        let mut summary = Self {
            samples: counts.count_samples(),
            tasks: counts.tasks.len(),
            verdicts: counts.verdicts.clone(),
            scores: Scores::new(&tasks, &ks),
            by_difficulty: score_by_difficulty(counts, manifests, &ks),
            common_errors: list_common_errors(counts),
            tasks_without_samples: list_tasks_without_samples(manifests),
            samples_without_task: manifests
                .iter()
                .map(|manifest| manifest.unknown_task_sample_count)
                .sum(),
            duplicates: None,
            resumed: None,
            compare: compare_modes.join(", "),
            engine: (!engines.is_empty()).then(|| Vec::from_iter(engines).join(", ")),
            notes: Vec::new(),
        };
        summary.notes = summary.list_caveats(counts, &ks);
        summary
    }

    /// Returns the difficulties from easy to hard if their names are known, and otherwise by name.
    pub(crate) fn sort_difficulties(&self) -> Vec<(&String, &DifficultyScores)> {
        const ASCENDING_NAMES: &str = "introductory easy interview medium medium_hard competition hard harder very_hard hardest";
        let mut difficulties = Vec::from_iter(&self.by_difficulty);
        difficulties.sort_by_cached_key(|(name, _)| {
            let rank = ASCENDING_NAMES
                .split(' ')
                .position(|known_name| known_name.eq_ignore_ascii_case(name));
            (rank.unwrap_or(usize::MAX), name.parse::<u64>().ok())
        });
        difficulties
    }

    fn list_caveats(&self, counts: &ResultCounts, ks: &[u64]) -> Vec<String> {
        let mut notes = Vec::new();
        let smallest_task = counts
            .iter_tasks()
            .min_by_key(|(_, task)| task.sample_count);
        for k in ks.iter().filter(|k| !self.scores.pass_at_k.contains_key(k)) {
            notes.push(match smallest_task {
                Some((id, task)) => format!(
                    "pass@{k} is omitted: task {} has only {}",
                    text::truncate_end(id.as_bytes(), 80),
                    text::format_count(task.sample_count, "sample"),
                ),
                None => format!("pass@{k} is omitted: no sample was graded"),
            });
        }
        let mut add_note = |count: u64, noun: &str, predicate: &str| {
            if count > 0 {
                notes.push(format!("{} {predicate}", text::format_count(count, noun)));
            }
        };
        add_note(
            counts.count_verdict(Verdict::Error),
            "sample",
            "could not be graded (verdict `error`): each score is a range, \
             from all of them failing to all of them passing",
        );
        add_note(
            counts.count_verdict(Verdict::Unsupported),
            "sample",
            "needed a feature that the sandbox does not support (verdict `unsupported`): \
             counted as failed, and as passed in the upper bound",
        );
        add_note(
            self.tasks_without_samples.len() as u64,
            "task",
            &format!(
                "had no samples: omitted from every score ({})",
                text::join_truncated(&self.tasks_without_samples, 3)
            ),
        );
        add_note(
            self.samples_without_task,
            "sample",
            "named no known task: not graded",
        );
        add_note(
            counts.irreproducible_count,
            "sample",
            "reached a backstop (`stopped_by`): such a result may differ between machines",
        );
        notes
    }
}

fn score_by_difficulty(
    counts: &ResultCounts,
    manifests: &[&RunManifest],
    ks: &[u64],
) -> BTreeMap<String, DifficultyScores> {
    let difficulties: HashMap<&str, &str> = manifests
        .iter()
        .flat_map(|manifest| &manifest.tasks)
        .filter_map(|task| Some((&*task.id, task.difficulty.as_deref()?)))
        .collect();
    let mut tasks_by_difficulty = BTreeMap::<&str, Vec<TaskCounts>>::new();
    for (id, task) in counts.iter_tasks() {
        if let Some(difficulty) = difficulties.get(id) {
            tasks_by_difficulty
                .entry(difficulty)
                .or_default()
                .push(task);
        }
    }
    let score_tasks = |tasks: &[TaskCounts]| DifficultyScores {
        tasks: tasks.len(),
        scores: Scores::new(tasks, ks),
    };
    let tasks_by_difficulty = tasks_by_difficulty.into_iter();
    tasks_by_difficulty
        .map(|(name, tasks)| (name.to_owned(), score_tasks(&tasks)))
        .collect()
}

fn list_common_errors(counts: &ResultCounts) -> Vec<CommonError> {
    let mut causes = Vec::from_iter(&counts.causes);
    causes.sort_unstable_by_key(|(cause, count)| (u64::MAX - **count, *cause));
    let most_common = causes.into_iter().take(MAX_COMMON_ERRORS);
    most_common
        .map(|((verdict, message), count)| CommonError {
            verdict: *verdict,
            message: message.clone(),
            count: *count,
        })
        .collect()
}

fn list_tasks_without_samples(manifests: &[&RunManifest]) -> Vec<String> {
    let iter_tasks = || manifests.iter().flat_map(|manifest| &manifest.tasks);
    let tasks_with_samples = iter_tasks().filter(|task| task.sample_count > 0);
    let mut seen = BTreeSet::from_iter(tasks_with_samples.map(|task| &task.id));
    let remaining = iter_tasks().filter(|task| seen.insert(&task.id));
    remaining.map(|task| task.id.clone()).collect()
}
