//! Formats results as feedback for an agent, and redacts the data of hidden tests.

use serde_json::{Map, Value, json};

use super::pass_fail::selects_hidden_tests;
use crate::interpreter::CellResult;
use crate::model::{
    FailureDetails, Grade, GradeOptions, Problem, RunResult, Termination, TestGroup, TestKind,
    TestResult, Verdict, is_within, text,
};

/// The number of bytes shown from the start, and from the end, of an output.
const EXCERPT_BYTES: usize = 4096;
/// The maximum number of public tests in an observation.
const MAX_EXAMPLES: usize = 10;
/// The maximum number of failed tests that are named after the first.
const MAX_LISTED_FAILURES: usize = 20;

/// Removes from `grade` everything about the hidden tests of `problem` except their verdicts, and
/// the verdicts and points of a package's groups. If `options`, with which it was graded, select no
/// hidden test, those are removed too.
///
/// A candidate controls what it prints, raises and imports, and how much fuel and memory it uses,
/// so any of those could encode a hidden input.
pub fn redact_hidden_tests(problem: &Problem, options: &GradeOptions, mut grade: Grade) -> Grade {
    let groups = problem.tests.iter().map(|test| test.group);
    let public: Vec<bool> = groups.map(|group| group == TestGroup::Public).collect();
    if !selects_hidden_tests(problem, options) {
        // A package's grade also lists the unselected tests and groups, as skipped.
        (grade.tests).retain(|test| public.get(test.source_index) == Some(&true));
        if let Some(groups) = &mut grade.groups {
            groups.retain(|group| is_within(&group.name, "sample"));
        }
    }
    let is_visible = |test: &TestResult| {
        public.get(test.source_index) == Some(&true) && test.verdict != Verdict::Error
    };
    let has_visible_failure = grade.find_deciding_test().is_some_and(is_visible);
    if grade.verdict == Verdict::Error {
        grade.message =
            Some("the sample could not be graded: the server's log has the cause".into());
    } else if !(grade.passed || has_visible_failure || grade.verdict == Verdict::CompileError) {
        // With partial points, the sample's own verdict may be `accepted`.
        let test = grade.find_deciding_test();
        grade.message = test.map(|test| format!("{} on a hidden test", test.verdict));
    }
    // The number of tests in a hidden pytest file is hidden too.
    grade.tests.dedup_by(|next, kept| {
        let is_merged =
            next.source_index == kept.source_index && public.get(kept.source_index) != Some(&true);
        if is_merged && !kept.is_failure() && next.verdict != Verdict::Skipped {
            kept.verdict = next.verdict;
        }
        is_merged
    });
    for test in &mut grade.tests {
        if !is_visible(test) {
            let original = std::mem::replace(test, TestResult::not_run(test.verdict));
            // Compiler diagnostics depend only on the source, and not on any test.
            if original.verdict == Verdict::CompileError {
                test.evidence.message = original.evidence.message;
                test.evidence.stderr = original.evidence.stderr;
            }
        }
    }
    grade
}

/// Returns the first public tests of `problem`, as they appear in an observation.
pub(super) fn format_examples(problem: &Problem) -> Vec<Value> {
    let truncate = |bytes: &[u8]| text::truncate_end(bytes, 2 * EXCERPT_BYTES);
    let public = problem
        .tests
        .iter()
        .filter(|test| test.group == TestGroup::Public);
    let format_example = |kind: &TestKind| match kind {
        TestKind::Stdin { input, output } => {
            json!({"input": truncate(input), "output": truncate(output)})
        }
        TestKind::Call { args, expected } => json!({
            "function": problem.entry_point,
            "args": truncate(args.as_bytes()),
            "expected": expected.as_ref().map(|value| truncate(value.as_bytes())),
        }),
        TestKind::Code { code } => json!({"code": truncate(code.as_bytes())}),
    };
    public
        .take(MAX_EXAMPLES)
        .map(|test| format_example(&test.kind))
        .collect()
}

pub(super) fn count_passed_tests(grade: &Grade) -> usize {
    grade
        .tests
        .iter()
        .filter(|test| test.verdict == Verdict::Accepted)
        .count()
}

/// A result as text for a model, and as structured data. Neither contains a timing.
#[derive(Default)]
pub struct Feedback {
    pub text: String,
    pub info: Map<String, Value>,
}

impl Feedback {
    pub fn from_text(text: String) -> Self {
        let info = Map::new();
        Self { text, info }
    }

    pub fn from_run(run: &RunResult) -> Self {
        let mut feedback = Self::default();
        feedback.push_termination(run);
        feedback.push_output(run, None);
        feedback
    }

    pub fn from_cell(cell: &CellResult) -> Self {
        let mut feedback = Self::default();
        if cell.rolled_back {
            feedback.push_termination(&cell.run);
            feedback.push_line("Its changes to variables and files were undone.");
        }
        feedback.push_output(&cell.run, cell.value.as_deref());
        if !cell.images.is_empty() {
            feedback.push_line("Images are not shown.");
        }
        feedback.insert_info("rolled_back", cell.rolled_back);
        feedback
    }

    fn push_termination(&mut self, run: &RunResult) {
        self.push_line(&match (run.termination, run.exit_code) {
            (Termination::Exited, code) => format!("Exited with status {}.", code.unwrap_or(0)),
            (Termination::Trapped, _) => "The program crashed.".into(),
            (Termination::TimeLimit, _) => "The program ran past the time limit.".into(),
            (Termination::MemoryLimit, _) => "The program ran out of memory.".into(),
            (Termination::OutputLimit, _) => "The program printed too much.".into(),
            (Termination::CompileError, _) => "The program did not compile.".into(),
        });
    }

    /// Adds the output of `run`, and the `value` of a cell's final expression.
    fn push_output(&mut self, run: &RunResult, value: Option<&str>) {
        let (stdout, stderr) = (
            text::truncate_middle(&run.stdout, EXCERPT_BYTES),
            text::truncate_middle(&run.stderr, EXCERPT_BYTES),
        );
        self.push_section("Not available here", run.unsupported.as_deref());
        if stdout.is_empty() && value.is_none() {
            self.push_line("It printed nothing.");
        }
        self.push_section("Output", Some(&stdout));
        self.push_section("Value", value);
        self.push_section("Errors", Some(&stderr));
        self.push_section("Trace", run.trace.as_deref());
        self.insert_info("termination", json!(run.termination));
        self.insert_info("exit_code", run.exit_code);
        self.insert_info("stdout", stdout);
        self.insert_info("stderr", stderr);
    }

    pub fn from_public_tests(grade: &Grade) -> Self {
        let (passed, total) = (count_passed_tests(grade), grade.tests.len());
        let headline = format!("Passed {passed} of {total} public tests.");
        let mut feedback = Self::from_grade(&headline, grade);
        let later_failures = grade.tests.iter().filter(|test| test.is_failure()).skip(1);
        let names = Vec::from_iter(later_failures.filter_map(|test| test.name.clone()));
        let names = text::join_truncated(&names, MAX_LISTED_FAILURES);
        feedback.push_section("Also failed", Some(&names));
        feedback
    }

    /// `grade` must have passed through [`redact_hidden_tests`].
    pub fn from_submission(grade: &Grade) -> Self {
        match grade.passed {
            // A package's groups can accept a submission that fails some tests.
            true if grade.find_first_failure().is_some() => Self::from_grade("Accepted.", grade),
            true => Self::from_grade("Accepted: every test passed.", grade),
            false => Self::from_grade("Not accepted.", grade),
        }
    }

    fn from_grade(headline: &str, grade: &Grade) -> Self {
        let mut feedback = Self::default();
        feedback.push_line(headline);
        if let Some((index, test)) = grade.find_first_failure() {
            let FailureDetails {
                message,
                input,
                expected,
                actual,
                stderr,
                trace,
                ..
            } = &test.evidence;
            let message = message.as_ref().or(grade.message.as_ref());
            let cause = message.map(|text| format!(": {text}")).unwrap_or_default();
            let name = test.name.clone().unwrap_or_else(|| (index + 1).to_string());
            feedback.push_line(&format!("Test {name} failed ({}){cause}", test.verdict));
            feedback.push_section("Input", input.as_deref());
            feedback.push_section("Expected", expected.as_deref());
            feedback.push_section("Got", actual.as_deref());
            feedback.push_section("Errors", stderr.as_deref());
            feedback.push_section("Trace", trace.as_deref());
        }
        feedback.insert_info("verdict", json!(grade.verdict));
        feedback.insert_info("passed", grade.passed);
        feedback.insert_info("tests_passed", count_passed_tests(grade));
        feedback.insert_info("tests_total", grade.tests.len());
        feedback
    }

    pub fn push_line(&mut self, line: &str) {
        self.text.push_str(line);
        if !line.ends_with('\n') {
            self.text.push('\n');
        }
    }

    fn push_section(&mut self, title: &str, body: Option<&str>) {
        if let Some(body) = body.filter(|body| !body.is_empty()) {
            // The limit exceeds the length of a truncated output, so that none is truncated twice.
            self.push_line(&format!(
                "{title}:\n{}",
                text::truncate_middle(body.as_bytes(), 2 * EXCERPT_BYTES)
            ));
        }
    }

    fn insert_info(&mut self, name: &str, value: impl Into<Value>) {
        self.info.insert(name.to_owned(), value.into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn redaction_reports_the_hidden_verdict_and_omits_unselected_tests_and_groups() {
        let test = |public: bool| json!({"input": "", "output": "", "public": public});
        let row = json!({"tests": [test(true), test(false)]});
        let problem = crate::dataset::parse_problem(&row.to_string()).unwrap();
        let mut grade = Grade::from_verdict(Verdict::Accepted);
        grade.tests = Vec::from([Verdict::Accepted, Verdict::WrongAnswer].map(TestResult::not_run));
        grade.tests[1].source_index = 1;
        grade.groups = serde_json::from_str(r#"[{"name": "secret", "verdict": "skipped"}]"#).ok();

        let mut options = GradeOptions::default();
        let redacted = redact_hidden_tests(&problem, &options, grade.clone());
        assert_eq!(redacted.message.unwrap(), "wrong_answer on a hidden test");
        options.tests = vec![TestGroup::Public];
        let redacted = redact_hidden_tests(&problem, &options, grade);
        assert_eq!((redacted.tests.len(), redacted.groups), (1, Some(vec![])));
    }
}
