//! The output of `gradebox check`.

use super::style::{BOLD, FAILURE, PLAIN, WARNING, to_single_line};
use super::table::Table;
use crate::batch::check::{Finding, ProblemStatus};
use crate::model::text;

/// Formats a line for each problem that is not usable, and the number with each status.
pub fn format_findings(findings: &[Finding]) -> String {
    let mut table = Table::new("<<<");
    for finding in findings.iter().filter(|it| !it.status.is_usable()) {
        let style = match finding.status {
            ProblemStatus::Broken => FAILURE,
            _ => WARNING,
        };
        let message = finding.message.as_deref().unwrap_or_default();
        table.rows.push(vec![
            (finding.status.to_string(), style),
            (to_single_line(&finding.task_id, 80), PLAIN),
            (to_single_line(message, 200), PLAIN),
        ]);
    }
    let counts = ProblemStatus::ALL.into_iter().filter_map(|status| {
        let count = findings.iter().filter(|it| it.status == status).count() as u64;
        (count > 0).then(|| format!("{} {status}", text::format_thousands(count)))
    });
    let counts = Vec::from_iter(counts).join(", ");
    let total = text::format_count(findings.len() as u64, "problem");
    let separator = if table.rows.is_empty() { "" } else { "\n" };
    format!("{table}{separator}{BOLD}{total}: {counts}{BOLD:#}\n")
}
