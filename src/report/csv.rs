//! The results of a Kattis package as CSV, in cells that a spreadsheet shows and does not evaluate.

use std::io::{self, Write};

use crate::model::{Problem, Verdict, text};
use crate::results::SubmissionResult;

const COLUMNS: [&str; 11] = [
    "submission",
    "language",
    "verdict",
    "score",
    "points",
    "max_points",
    "tests_passed",
    "tests",
    "time",
    "failed_test",
    "message",
];

/// A table with a row for each submission. In a scoring problem, each group of `secret` has a column.
pub struct CsvReport {
    group_names: Vec<String>,
    test_count: usize,
    rows: Vec<Vec<String>>,
}

impl CsvReport {
    pub fn new(package: &Problem) -> Self {
        let scoring = (package.kattis.iter()).filter(|kattis| kattis.objective.is_some());
        let groups = scoring
            .flat_map(|kattis| kattis.root.iter_subgroups())
            .filter(|group| group.name == "secret")
            .flat_map(|secret| secret.iter_subgroups());
        let group_names = Vec::from_iter(groups.map(|group| group.name.clone()));
        let titles = COLUMNS
            .into_iter()
            .chain(group_names.iter().map(String::as_str));
        Self {
            rows: vec![titles.map(escape_cell).collect()],
            group_names,
            test_count: package.tests.len(),
        }
    }

    pub fn add_result(&mut self, result: &SubmissionResult) {
        let grade = &result.grade;
        let format_number =
            |number: Option<f64>| number.map_or(String::new(), |number| number.to_string());
        let format_text =
            |text: Option<&String>| text.map_or(String::new(), |text| escape_cell(text));
        let passed_tests = (grade.tests.iter()).filter(|test| test.verdict == Verdict::Accepted);
        let failed_test = grade.find_deciding_test().filter(|test| test.fuel.0 > 0);
        let cells = [
            escape_cell(&result.name),
            format_text(result.language.as_ref()),
            grade.verdict.to_string(),
            format_number(grade.score.map(|score| (score * 1e6).round() / 1e6)),
            format_number(grade.points),
            format_number(grade.max_points),
            format_number((grade.verdict != Verdict::Error).then(|| passed_tests.count() as f64)),
            self.test_count.to_string(),
            (grade.get_max_test_time()).map_or(String::new(), |seconds| format!("{seconds:.3}")),
            format_text(failed_test.and_then(|test| test.name.as_ref())),
            format_text(grade.message.as_ref()),
        ];
        let group_points = self.group_names.iter().map(|name| {
            let group = (grade.groups.iter().flatten()).find(|group| group.name == *name);
            format_number(group.and_then(|group| group.points))
        });
        let row = cells.into_iter().chain(group_points).collect();
        self.rows.push(row);
    }

    pub fn write_csv(&self, writer: &mut dyn Write) -> io::Result<()> {
        if !self.rows.iter().flatten().all(|cell| cell.is_ascii()) {
            // Without a byte order mark, Excel reads the file in the machine's own code page.
            writer.write_all(text::BOM)?;
        }
        let mut writer = csv::Writer::from_writer(writer);
        (self.rows.iter()).try_for_each(|row| writer.write_record(row))?;
        writer.flush()
    }
}

/// Returns `cell` as one line, with an apostrophe before anything that a spreadsheet would evaluate
/// or reformat.
fn escape_cell(cell: &str) -> String {
    let cell = text::truncate_end(cell.as_bytes(), text::MAX_EXCERPT_BYTES);
    let cell = text::escape_control_chars(&cell).replace(['\n', '\t'], " ");
    // In many European locales a spreadsheet starts a new cell at each semicolon.
    let segments = cell.split(';').map(|segment| {
        let trimmed = segment.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula = trimmed.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        match is_formula || is_reformatted_number(segment) {
            true => format!("'{segment}"),
            false => segment.to_owned(),
        }
    });
    Vec::from_iter(segments).join(";")
}

/// Whether `cell` would be read as a date, or as a number that is shown differently: `007`, `1e5`.
fn is_reformatted_number(cell: &str) -> bool {
    let is_numeric = |c: char| c.is_ascii_digit() || "-+/.,: eE%".contains(c);
    let is_canonical = cell.len() < 12
        && cell
            .parse::<u64>()
            .is_ok_and(|number| number.to_string() == cell);
    cell.starts_with(|c: char| c.is_ascii_digit()) && cell.chars().all(is_numeric) && !is_canonical
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cells_that_a_spreadsheet_would_change_are_escaped() {
        for cell in ["ada.py", "20240017", "007.py", "a-b", "x = 1; y", "Åsa", ""] {
            assert_eq!(escape_cell(cell), cell);
        }
        for cell in ["=1+1", " +1", "-2", "@SUM(A1)", "\"=1", "007", "3-4", "1e5"] {
            assert_eq!(escape_cell(cell), format!("'{cell}"));
        }
        assert_eq!(escape_cell("a;=1\n=2\r"), "a;'=1 =2\\r");
    }
}
