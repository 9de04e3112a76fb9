//! The summary and the comparison that `gradebox grade` and `gradebox report` print.

use std::collections::BTreeMap;

use super::style::{
    BOLD, DIM, FAILURE, PLAIN, SUCCESS, WARNING, get_verdict_style, to_single_line,
};
use super::table::Table;
use crate::{
    model::text,
    results::{RunComparison, Scores, Summary, TaskChange},
};

/// The maximum number of gained tasks, and of lost tasks, that are listed.
const MAX_LISTED_TASKS: usize = 10;
const MAX_LISTED_DIFFICULTIES: usize = 40;

fn format_percent(fraction: f64) -> String {
    // Halves round up, as they do in the HTML report.
    format!("{:.1}%", (fraction * 1000.0).round() / 10.0)
}

/// Formats `score`, or its `range` if some samples have the verdict `error`.
fn format_score(score: f64, range: Option<&[f64; 2]>) -> String {
    range.map_or_else(
        || format_percent(score),
        |range| range.map(format_percent).join(" to "),
    )
}

/// Formats pass@k with its intervals, the verdicts, the most common errors and the notes.
pub fn format_summary(summary: &Summary) -> String {
    let parts = [
        format_heading(summary),
        format_scores(&summary.scores),
        format_difficulties(summary),
        format_verdicts(summary),
        format_common_errors(summary),
        format_notes(&summary.notes),
    ];
    join_paragraphs(parts)
}

fn join_paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
}

fn format_heading(summary: &Summary) -> String {
    let mut details = Vec::new();
    if !summary.compare.is_empty() {
        details.push(format!(
            "compared by {}",
            to_single_line(&summary.compare, 80)
        ));
    }
    if let Some(count @ 1..) = summary.duplicates {
        details.push(format!(
            "{} not run again",
            text::format_count(count, "duplicate")
        ));
    }
    if let Some(count @ 1..) = summary.resumed {
        details.push(format!("{} resumed", text::format_count(count, "result")));
    }
    if let Some(engine) = &summary.engine {
        details.push(format!("engine {}", to_single_line(engine, 200)));
    }
    format!(
        "{BOLD}{} of {}{BOLD:#}  {DIM}{}{DIM:#}\n",
        text::format_count(summary.samples, "sample"),
        text::format_count(summary.tasks as u64, "task"),
        details.join(", "),
    )
}

fn format_scores(scores: &Scores) -> String {
    if scores.pass_at_k.is_empty() {
        return String::new();
    }
    let has_base = !scores.base_pass_at_k.is_empty();
    let extra_columns = [
        ("base", &scores.base_pass_at_k, &scores.base_pass_at_k_range),
        (
            "upper bound",
            &scores.pass_at_k_upper_bound,
            &BTreeMap::new(),
        ),
    ];
    let extra_columns = || extra_columns.iter().filter(|(_, by_k, _)| !by_k.is_empty());
    let titles = ["", if has_base { "plus" } else { "score" }, "95% interval"];
    let titles = titles
        .into_iter()
        .chain(extra_columns().map(|column| column.0));
    let mut table = Table::new("<>>>>");
    let titles = titles.map(|title| (title.to_owned(), DIM));
    table.rows.push(titles.collect());
    for (k, score) in &scores.pass_at_k {
        let [low, high] = scores.pass_at_k_interval[k].map(format_percent);
        let mut row = vec![
            (format!("pass@{k}"), PLAIN),
            (format_score(*score, scores.pass_at_k_range.get(k)), BOLD),
            (format!("{low} to {high}"), PLAIN),
        ];
        row.extend(
            extra_columns().map(|(_, by_k, ranges)| (format_score(by_k[k], ranges.get(k)), PLAIN)),
        );
        table.rows.push(row);
    }
    table.to_string()
}

fn format_difficulties(summary: &Summary) -> String {
    let difficulties = summary.sort_difficulties();
    if difficulties.is_empty() {
        return String::new();
    }
    let all_scores = difficulties
        .iter()
        .flat_map(|difficulty| &difficulty.1.scores.pass_at_k);
    let ks = BTreeMap::from_iter(all_scores);
    let titles = ["difficulty".to_owned(), "tasks".to_owned()].into_iter();
    let titles = titles.chain(ks.keys().map(|k| format!("pass@{k}")));
    let mut table = Table::new("<>>>>>>>>>");
    table.rows.push(titles.map(|title| (title, DIM)).collect());
    for (name, difficulty) in difficulties.iter().take(MAX_LISTED_DIFFICULTIES) {
        let Scores {
            pass_at_k,
            pass_at_k_range,
            ..
        } = &difficulty.scores;
        let score = |k| Some(format_score(*pass_at_k.get(k)?, pass_at_k_range.get(k)));
        let cells = [
            to_single_line(name, 40),
            text::format_thousands(difficulty.tasks as u64),
        ]
        .into_iter();
        let cells = cells.chain(ks.keys().map(|k| score(*k).unwrap_or_default()));
        table.rows.push(cells.map(|cell| (cell, PLAIN)).collect());
    }
    table.to_string()
        + &format_omitted_count(difficulties.len().saturating_sub(MAX_LISTED_DIFFICULTIES))
}

fn format_omitted_count(count: usize) -> String {
    match count {
        0 => String::new(),
        _ => format!("{DIM}and {count} more: --json lists all{DIM:#}\n"),
    }
}

fn format_verdicts(summary: &Summary) -> String {
    let mut table = Table::new("<>>");
    for (verdict, count) in &summary.verdicts {
        table.rows.push(vec![
            (verdict.to_string(), get_verdict_style(*verdict)),
            (text::format_thousands(*count), PLAIN),
            (format_percent(*count as f64 / summary.samples as f64), DIM),
        ]);
    }
    table.to_string()
}

fn format_common_errors(summary: &Summary) -> String {
    if summary.common_errors.is_empty() {
        return String::new();
    }
    let mut table = Table::new(">");
    for error in &summary.common_errors {
        table.rows.push(vec![
            (text::format_thousands(error.count), PLAIN),
            (error.verdict.to_string(), get_verdict_style(error.verdict)),
            (to_single_line(&error.message, 400), PLAIN),
        ]);
    }
    format!("{DIM}most common errors{DIM:#}\n{table}")
}

fn format_notes(notes: &[String]) -> String {
    let note =
        |note: &String| format!("{WARNING}note:{WARNING:#} {}\n", to_single_line(note, 1000));
    notes.iter().map(note).collect()
}

/// Formats the change in pass@k, its significance, and the tasks gained and lost.
pub fn format_comparison(comparison: &RunComparison) -> String {
    let heading = format!(
        "{BOLD}against {}{BOLD:#}  {DIM}on the {} that both have{DIM:#}\n",
        to_single_line(&comparison.baseline, 400),
        text::format_count(comparison.tasks as u64, "task"),
    );
    let mut table = Table::new("<>>>>>");
    let titles = ["", "baseline", "this run", "change", "95% interval", "p"];
    let titles = titles.map(|title| (title.to_owned(), DIM));
    table.rows.push(titles.into());
    for (k, change) in &comparison.pass_at_k {
        let format_change = |fraction: f64| format!("{:+.1}", fraction * 100.0);
        let [low, high] = change.interval.map(format_change);
        let (conclusion, style) = match (change.significant, change.difference > 0.0) {
            (false, _) => ("within noise", PLAIN),
            (true, true) => ("better: more than noise", SUCCESS),
            (true, false) => ("worse: more than noise", FAILURE),
        };
        let p = match change.p_value {
            ..0.001 => "<0.001".to_owned(),
            p => format!("{p:.3}"),
        };
        table.rows.push(vec![
            (format!("pass@{k}"), PLAIN),
            (format_percent(change.baseline), PLAIN),
            (format_percent(change.score), PLAIN),
            (format_change(change.difference), BOLD),
            (format!("{low} to {high}"), PLAIN),
            (p, PLAIN),
            (conclusion.to_owned(), style),
        ]);
    }
    join_paragraphs([
        heading,
        table.to_string(),
        format_changed_tasks(&format!("{SUCCESS}gained{SUCCESS:#}"), &comparison.gained),
        format_changed_tasks(&format!("{FAILURE}lost{FAILURE:#}"), &comparison.lost),
        format_notes(&comparison.notes),
    ])
}

fn format_changed_tasks(title: &str, tasks: &[TaskChange]) -> String {
    let mut table = Table::new("<<><>");
    for task in tasks.iter().take(MAX_LISTED_TASKS) {
        let [before, after] = [task.baseline, task.counts]
            .map(|counts| format!("{}/{}", counts.passed_count, counts.sample_count));
        let id = to_single_line(&task.task_id, 60);
        let cells = [String::new(), id, before, "to".to_owned(), after];
        table.rows.push(cells.map(|cell| (cell, PLAIN)).into());
    }
    format!(
        "{title} on {}\n{table}{}",
        text::format_count(tasks.len() as u64, "task"),
        format_omitted_count(tasks.len().saturating_sub(MAX_LISTED_TASKS)),
    )
}
