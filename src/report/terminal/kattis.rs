//! The output for a Kattis package: one program's groups, a class, and the jury's submissions.

use super::style::{
    BOLD, DIM, FAILURE, PLAIN, SUCCESS, WARNING, get_verdict_style, to_single_line,
};
use super::table::{Cell, Table};
use crate::batch::kattis::{Verification, VerificationStatus};
use crate::model::{Grade, TimeLimit, Verdict, text};
use crate::results::SubmissionResult;

/// Formats the groups and the points of `grade` if it has points, and then `time_limit`.
pub fn format_groups(grade: &Grade, time_limit: &TimeLimit) -> String {
    let time_limit = format_time_limit(time_limit);
    if grade.points.is_none() {
        return time_limit;
    }
    let mut table = Table::new("<<>");
    for group in grade.groups.iter().flatten() {
        table.rows.push(vec![
            (to_single_line(&group.name, 80), PLAIN),
            format_verdict(group.verdict),
            (format_points(group.points, group.max_points), PLAIN),
        ]);
    }
    let total = format_points(grade.points, grade.max_points);
    format!("\n{table}\n{BOLD}{total} points{BOLD:#}\n{time_limit}")
}

/// Formats a line for each submission of a class, the number that passed, and `time_limit`.
pub fn format_class(results: &[SubmissionResult], time_limit: &TimeLimit) -> String {
    let mut table = Table::new("<<>><");
    for SubmissionResult { name, grade, .. } in results {
        let mut row = Vec::from(format_result(name, grade));
        row.push((to_single_line(&format_cause(grade), 160), PLAIN));
        table.rows.push(row);
    }
    let passed_count = results.iter().filter(|result| result.grade.passed).count();
    let total = text::format_count(results.len() as u64, "submission");
    let time_limit = format_time_limit(time_limit);
    format!("{table}\n{BOLD}{passed_count} of {total} passed{BOLD:#}\n{time_limit}")
}

/// Formats a line for each of the jury's submissions, and the number with each status.
pub fn format_verification(verification: &Verification) -> String {
    use VerificationStatus::{Error, Mismatch, Ok, Unchecked};
    let format_status = |status| match status {
        Ok => ("ok".to_owned(), SUCCESS),
        Mismatch => ("mismatch".to_owned(), FAILURE),
        Unchecked => ("unchecked".to_owned(), WARNING),
        Error => format_verdict(Verdict::Error),
    };
    let mut table = Table::new("<<<>><");
    for submission in &verification.submissions {
        let mut row = vec![format_status(submission.status)];
        row.extend(format_result(&submission.name, &submission.grade));
        let mut note = submission.note.clone().unwrap_or_default();
        if submission.status == Mismatch && !submission.grade.passed {
            note += &format!(" ({})", format_cause(&submission.grade));
        }
        row.push((to_single_line(&note, 240), PLAIN));
        table.rows.push(row);
    }
    let counts = [Ok, Mismatch, Unchecked, Error]
        .into_iter()
        .filter_map(|status| {
            let count = verification.count_status(status);
            (count > 0).then(|| format!("{count} {}", format_status(status).0))
        });
    let counts = Vec::from_iter(counts).join(", ");
    let time_limit = format_time_limit(&verification.time_limit);
    format!("{table}\n{BOLD}{counts}{BOLD:#}\n{time_limit}")
}

fn format_time_limit(limit: &TimeLimit) -> String {
    format!("{DIM}{}{DIM:#}\n", to_single_line(&limit.to_string(), 400))
}

fn format_verdict(verdict: Verdict) -> Cell {
    (verdict.to_string(), get_verdict_style(verdict))
}

fn format_points(points: Option<f64>, max_points: Option<f64>) -> String {
    match (points, max_points) {
        (Some(points), Some(max_points)) => format!("{points} of {max_points}"),
        (Some(points), None) => points.to_string(),
        (None, _) => String::new(),
    }
}

/// Formats `name`, and the verdict, the points and the slowest test's time of `grade`.
fn format_result(name: &str, grade: &Grade) -> [Cell; 4] {
    let time = grade.get_max_test_time();
    [
        (to_single_line(name, 80), PLAIN),
        format_verdict(grade.verdict),
        (format_points(grade.points, grade.max_points), PLAIN),
        (
            time.map_or(String::new(), |seconds| format!("{seconds:.3}s")),
            DIM,
        ),
    ]
}

/// Formats the name of the deciding test, if that ran, and the failure message.
fn format_cause(grade: &Grade) -> String {
    let test = grade.find_deciding_test().filter(|test| test.fuel.0 > 0);
    let parts = [
        test.and_then(|test| test.name.as_deref()),
        grade.message.as_deref(),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(": ")
}
