//! Compares two runs task by task.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::{ResultSet, TaskCounts, statistics};
use crate::model::text;

/// A difference is significant if its p-value is below this.
const SIGNIFICANCE_LEVEL: f64 = 0.05;

/// The differences between a run and a baseline, over the tasks that have results in both.
#[derive(Clone, Debug, Serialize)]
pub struct RunComparison {
    /// The names of the baseline's files.
    pub baseline: String,
    /// The number of tasks that have results in both runs.
    pub tasks: usize,
    /// The change in pass@k, by k.
    pub pass_at_k: BTreeMap<u64, ScoreChange>,
    /// The tasks with a higher pass rate than in the baseline, the greatest change first.
    pub gained: Vec<TaskChange>,
    /// The tasks with a lower pass rate, the greatest change first.
    pub lost: Vec<TaskChange>,
    /// Caveats that qualify the figures.
    pub notes: Vec<String>,
}

/// The change in one score.
#[derive(Clone, Debug, Serialize)]
pub struct ScoreChange {
    pub score: f64,
    pub baseline: f64,
    /// `score` minus `baseline`.
    pub difference: f64,
    /// The 95% confidence interval of `difference`.
    pub interval: [f64; 2],
    /// The two-sided p-value of a paired permutation test over tasks.
    pub p_value: f64,
    /// Whether `p_value` is below 0.05.
    pub significant: bool,
}

/// The counts of one task in both runs.
#[derive(Clone, Debug, Serialize)]
pub struct TaskChange {
    pub task_id: String,
    /// The counts in the run.
    #[serde(flatten)]
    pub counts: TaskCounts,
    /// The counts in the baseline.
    pub baseline: TaskCounts,
}

impl TaskChange {
    /// Returns the task's pass@k in the run and in the baseline.
    fn estimate_scores(&self, k: u64) -> (f64, f64) {
        let estimate_score = |counts: TaskCounts| {
            statistics::estimate_pass_at_k(counts.sample_count, counts.passed_count, k)
        };
        (estimate_score(self.counts), estimate_score(self.baseline))
    }

    fn compute_difference(&self) -> f64 {
        let (score, baseline_score) = self.estimate_scores(1);
        score - baseline_score
    }
}

impl ScoreChange {
    fn new(tasks: &[TaskChange], k: u64) -> Self {
        let (scores, baseline_scores): (Vec<f64>, Vec<f64>) =
            tasks.iter().map(|task| task.estimate_scores(k)).unzip();
        let differences = Vec::from_iter(scores.iter().zip(&baseline_scores).map(|(a, b)| a - b));
        let p_value = statistics::compute_paired_p_value(&differences);
        Self {
            score: statistics::compute_mean(&scores),
            baseline: statistics::compute_mean(&baseline_scores),
            difference: statistics::compute_mean(&differences),
            interval: statistics::compute_difference_interval(&differences),
            p_value,
            significant: p_value < SIGNIFICANCE_LEVEL,
        }
    }
}

impl RunComparison {
    /// Compares `run` with `baseline` at pass@1 and at each of `ks` that their sample counts allow.
    /// Returns `None` if no task has results in both.
    pub fn new(run: &ResultSet, baseline: &ResultSet, ks: &[u64]) -> Option<Self> {
        let baseline_counts = HashMap::<_, _>::from_iter(baseline.counts().iter_tasks());
        let pair_task = |(id, counts): (&str, TaskCounts)| {
            Some(TaskChange {
                task_id: id.to_owned(),
                counts,
                baseline: *baseline_counts.get(id)?,
            })
        };
        let mut tasks = Vec::from_iter(run.counts().iter_tasks().filter_map(pair_task));
        let sample_count =
            |task: &TaskChange| task.counts.sample_count.min(task.baseline.sample_count);
        let min_sample_count = tasks.iter().map(sample_count).min()?;
        let ks = ks
            .iter()
            .copied()
            .filter(|k| (2..=min_sample_count).contains(k));
        let pass_at_k = ks
            .chain([1])
            .map(|k| (k, ScoreChange::new(&tasks, k)))
            .collect();

        let label = baseline.format_label();
        let mut notes = Vec::new();
        for (manifest, baseline_manifest) in run
            .list_manifests()
            .into_iter()
            .zip(baseline.list_manifests())
        {
            let differences = baseline_manifest
                .list_setting_differences(manifest)
                .join("; ");
            if !differences.is_empty() {
                notes.push(format!(
                    "different settings: {label} was graded with {differences}"
                ));
            }
        }
        notes.extend(
            baseline
                .notes()
                .iter()
                .map(|note| format!("baseline: {note}")),
        );
        let count_errors = |select_counts: fn(&TaskChange) -> TaskCounts| -> u64 {
            tasks
                .iter()
                .map(|task| select_counts(task).error_count)
                .sum()
        };
        let (run_error_count, baseline_error_count) = (
            count_errors(|task| task.counts),
            count_errors(|task| task.baseline),
        );
        if run_error_count + baseline_error_count > 0 {
            notes.push(format!(
                "samples with the verdict `error` count as not passed: {run_error_count} in this run and \
                 {baseline_error_count} in the baseline"
            ));
        }
        let unpaired_count =
            run.counts().iter_tasks().count() + baseline_counts.len() - 2 * tasks.len();
        if unpaired_count > 0 {
            let tasks = text::format_count(unpaired_count as u64, "task");
            notes.push(format!(
                "{tasks} graded in only one of the two runs: omitted from the comparison"
            ));
        }

        let paired_count = tasks.len();
        tasks.retain(|task| task.compute_difference() != 0.0);
        tasks.sort_by(|a, b| {
            b.compute_difference()
                .abs()
                .total_cmp(&a.compute_difference().abs())
        });
        let (gained, lost) = tasks
            .into_iter()
            .partition(|task| task.compute_difference() > 0.0);
        Some(Self {
            baseline: label,
            tasks: paired_count,
            pass_at_k,
            gained,
            lost,
            notes,
        })
    }
}
