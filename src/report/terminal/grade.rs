//! The output of `gradebox test`: a line for each test, and the details of the first failure.

use anstyle::Style;

use super::style::{BOLD, DIM, FAILURE, PLAIN, SUCCESS, get_verdict_style, to_single_line};
use super::table::Table;
use crate::model::{ByteSize, DiffLocation, FailureDetails, Grade, Verdict, text};

/// The maximum number of lines shown of an input or an output.
const MAX_EXCERPT_LINES: usize = 12;

/// Formats a line for each test, the details of the first failure, and the sample's verdict.
pub fn format_grade(grade: &Grade) -> String {
    let format_name = |index: usize| match &grade.tests[index].name {
        Some(name) => format!("test {}", to_single_line(name, 80)),
        None => format!("test {}", index + 1),
    };
    let mut table = Table::new("<<>>");
    for (index, test) in grade.tests.iter().enumerate() {
        let verdict = (test.verdict.to_string(), get_verdict_style(test.verdict));
        let mut row = vec![(format_name(index), PLAIN), verdict];
        if test.verdict != Verdict::Skipped {
            row.push((format!("{:.2} ms", test.time * 1000.0), DIM));
            row.push((ByteSize(test.memory).to_string(), DIM));
        }
        table.rows.push(row);
    }
    let mut output = table.to_string();

    let failure = grade.find_first_failure();
    let test_message = failure.and_then(|(_, test)| test.evidence.message.as_ref());
    let message = test_message.or(grade.message.as_ref());
    let message = message.map_or(String::new(), |message| {
        format!(": {}", to_single_line(message, 1000))
    });
    let verdict_suffix = match failure {
        Some((index, test)) => {
            output += &format!("\n{BOLD}{}{BOLD:#}{message}\n", format_name(index));
            output += &format_failure_details(&test.evidence, test.verdict);
            String::new()
        }
        None => message,
    };
    let is_accepted = |verdict: &Verdict| *verdict == Verdict::Accepted;
    let passed = grade
        .tests
        .iter()
        .map(|test| test.verdict)
        .filter(is_accepted);
    let style = get_verdict_style(grade.verdict).bold();
    output
        + &format!(
            "\n{style}{}{style:#}{verdict_suffix} ({} of {} passed)\n",
            grade.verdict,
            passed.count(),
            text::format_count(grade.tests.len() as u64, "test"),
        )
}

fn format_failure_details(details: &FailureDetails, verdict: Verdict) -> String {
    let mut output = format_block("input", &details.input, MAX_EXCERPT_LINES);
    match details.find_first_difference(verdict) {
        Some(difference) => {
            output += &format_diff_location("expected", &difference.expected, SUCCESS);
            output += &format_diff_location("actual", &difference.actual, FAILURE);
        }
        None => {
            output += &format_block("expected", &details.expected, MAX_EXCERPT_LINES);
            output += &format_block("actual", &details.actual, MAX_EXCERPT_LINES);
        }
    }
    output
        + &format_block("stderr", &details.stderr, usize::MAX)
        + &format_block("trace", &details.trace, usize::MAX)
}

fn format_block(title: &str, content: &Option<String>, max_line_count: usize) -> String {
    let Some(content) = content.as_ref().filter(|content| !content.is_empty()) else {
        return String::new();
    };
    let mut output = format!("{DIM}{title}{DIM:#}\n");
    for line in content.lines().take(max_line_count) {
        output += &format!("  {}\n", text::escape_control_chars(line));
    }
    if content.lines().nth(max_line_count).is_some() {
        output += &format!("  {DIM}…{DIM:#}\n");
    }
    output
}

/// Formats the numbered lines around the token at `location`, with carets under the token.
fn format_diff_location(title: &str, location: &DiffLocation, style: Style) -> String {
    let escape = |part: &str| text::escape_control_chars(part).replace('\t', " ");
    let token = escape(&location.token).replace('\n', "\\n");
    let (before, after) = (escape(&location.before), escape(&location.after));
    let mut above = Vec::from_iter(before.split('\n'));
    let left = above.pop().unwrap_or_default();
    let mut below = after.lines();
    let right = below.next().unwrap_or_default();

    let width = (location.line + 1).to_string().len();
    let format_gutter = |number: &str| format!("  {DIM}{number:>width$} |{DIM:#} ");
    let format_line =
        |number: u64, line: &str| format!("{}{line}\n", format_gutter(&number.to_string()));
    let mut output = format!("{DIM}{title}{DIM:#}\n");
    for (number, line) in (location.line.saturating_sub(above.len() as u64)..).zip(above) {
        output += &format_line(number, line);
    }
    let style = style.bold();
    output += &format_line(
        location.line,
        &format!("{left}{style}{token}{style:#}{right}"),
    );
    let carets = match token.chars().count() {
        0 => "^ nothing more".to_owned(),
        length => "^".repeat(length),
    };
    let indent = " ".repeat(left.chars().count());
    output += &format!("{}{indent}{style}{carets}{style:#}\n", format_gutter(""));
    for (number, line) in (location.line + 1..).zip(below) {
        output += &format_line(number, line);
    }
    output
}
