//! The HTML report: one self-contained file.
//!
//! The fields that filters and charts need of every sample form a compact index. Sources and failure
//! details are in compressed chunks, which the page decompresses on demand.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{Compression, write::GzEncoder};
use minijinja::{Environment, Value, context};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::assets;
use crate::{
    language::list_languages,
    model::{FailureDetails, GroupResult, Verdict, text},
    results::{ResultRecord, ResultSet, RunComparison, Scores, Summary},
};

const SAMPLES_PER_CHUNK: usize = 200;
/// The maximum total size of the chunks. Later samples are counted and listed, without details.
const MAX_DETAILS_BYTES: usize = 256 << 20;
/// The bytes that are shown from the start, and from the end, of a source or of any other text.
const TEXT_END_BYTES: usize = 32 << 10;
/// The length at which a name or a message is truncated.
const MAX_NAME_BYTES: usize = 200;
/// The maximum number of tests, and of groups, listed for one sample.
const MAX_LISTED_TESTS: usize = 500;
/// The maximum number of points on the pass@k curve.
const MAX_CURVE_POINTS: u32 = 40;

/// A report under construction: add each result, then write it.
#[derive(Default)]
pub struct HtmlReport {
    tasks: StringTable,
    messages: StringTable,
    causes: StringTable,
    rows: Vec<Row>,
    /// The details of the samples of the current chunk, one line of JSON each.
    open_chunk: Vec<u8>,
    chunks: Vec<String>,
    chunk_bytes: usize,
}

/// Task, sample, verdict, whether it passed, message, cause, and the fractions of the time and
/// memory limits used.
type Row = (usize, u64, u8, u8, usize, usize, Option<f32>, Option<f32>);

/// Interned strings, indexed in order of their first occurrence.
#[derive(Default)]
struct StringTable(HashMap<String, usize>);

impl StringTable {
    fn intern_string(&mut self, text: &str) -> usize {
        if let Some(index) = self.0.get(text) {
            return *index;
        }
        self.0.insert(text.to_owned(), self.0.len());
        self.0.len() - 1
    }

    fn list_strings(&self) -> Vec<&str> {
        let mut texts = vec![""; self.0.len()];
        for (text, index) in &self.0 {
            texts[*index] = text;
        }
        texts
    }
}

#[derive(Deserialize)]
struct TestUsage {
    verdict: Verdict,
    time: f32,
    memory: u64,
}

#[derive(Serialize)]
struct Details<'a> {
    source: Option<String>,
    limits: Option<(f64, u64)>,
    /// Verdict, time and memory of the first tests.
    tests: Vec<(u8, f32, u64)>,
    test_count: usize,
    base_passed: Option<bool>,
    message: Option<String>,
    failure: Option<Failure<'a>>,
    /// For a Kattis package: the submission's name and its points.
    title: Option<String>,
    groups: Vec<GroupResult>,
}

#[derive(Serialize)]
struct Failure<'a> {
    index: usize,
    name: Option<&'a str>,
    /// The line of the source at which the program failed.
    error_line: Option<u32>,
    #[serde(flatten)]
    evidence: FailureDetails,
}

fn truncate_text(content: &str) -> String {
    text::truncate_middle(content.as_bytes(), TEXT_END_BYTES)
}

fn truncate_name(name: &str) -> String {
    text::truncate_end(name.as_bytes(), MAX_NAME_BYTES)
}

/// Returns the name and the points of a submission to a Kattis package, if it has either.
fn format_submission_title(record: &ResultRecord<'_>) -> Option<String> {
    let fields = record.package_fields.as_ref()?;
    let points = fields.points.map(|points| match fields.max_points {
        Some(max_points) => format!("{points} of {max_points} points"),
        None => format!("{points} points"),
    });
    let name = record.get_submission_name().as_deref().map(truncate_name);
    (name.into_iter().chain(points)).reduce(|name, points| format!("{name}, {points}"))
}

impl HtmlReport {
    /// Adds the sample of `record`.
    pub fn add_record(&mut self, record: &ResultRecord<'_>) {
        let outcome = record.to_outcome();
        let tests = record.tests.iter();
        let usage = tests.filter_map(|test| serde_json::from_str::<TestUsage>(test.get()).ok());
        let mut tests =
            Vec::from_iter(usage.map(|test| (test.verdict as u8, test.time, test.memory)));
        let has_run = !tests.is_empty() && record.verdict != Verdict::CompileError;
        let limits = record.graded_with.as_ref();
        let limits = limits.filter(|graded_with| graded_with.relative_time.is_none());
        let limits = limits.map(|graded_with| (graded_with.time_limit, graded_with.memory_limit));
        let fractions = limits.filter(|_| has_run).map(|(time, memory)| {
            let max_time = tests.iter().map(|test| test.1).fold(0.0, f32::max);
            let max_memory = tests.iter().map(|test| test.2).max().unwrap_or(0);
            (max_time / time as f32, max_memory as f32 / memory as f32)
        });
        let title = format_submission_title(record);
        let message = outcome.get_failure_message().map(truncate_name);
        let caption = Vec::from_iter(title.clone().into_iter().chain(message)).join(": ");
        self.rows.push((
            self.tasks.intern_string(&record.task_id),
            record.sample_index,
            record.verdict as u8,
            outcome.passed.into(),
            self.messages.intern_string(&caption),
            self.causes
                .intern_string(&outcome.normalize_cause().unwrap_or_default()),
            fractions.map(|fractions| fractions.0),
            fractions.map(|fractions| fractions.1),
        ));
        if self.chunk_bytes > MAX_DETAILS_BYTES {
            return;
        }

        tests.truncate(MAX_LISTED_TESTS);
        let source = record.solution.map(|json| serde_json::from_str(json.get()));
        let details = Details {
            source: source
                .and_then(Result::ok)
                .map(|source: String| truncate_text(&source)),
            limits,
            tests,
            test_count: record.tests.len(),
            base_passed: record.base_passed,
            message: outcome.get_failure_message().map(truncate_text),
            title,
            groups: (record.package_fields.iter())
                .flat_map(|fields| fields.groups.iter().flatten())
                .take(MAX_LISTED_TESTS)
                .cloned()
                .collect(),
            failure: record.failure.as_ref().map(|(index, test)| {
                let details = &test.evidence;
                let truncate = |content: &Option<String>| content.as_deref().map(truncate_text);
                Failure {
                    index: *index,
                    name: test.name.as_deref(),
                    error_line: (details.stderr.as_deref()).and_then(|stderr| {
                        list_languages().find_map(|language| language.find_error_line(stderr))
                    }),
                    evidence: FailureDetails {
                        message: None,
                        input: truncate(&details.input),
                        expected: truncate(&details.expected),
                        actual: truncate(&details.actual),
                        difference: details.find_first_difference(test.verdict),
                        stderr: truncate(&details.stderr),
                        trace: truncate(&details.trace),
                    },
                }
            }),
        };
        serde_json::to_writer(&mut self.open_chunk, &details).expect("details are plain data");
        self.open_chunk.push(b'\n');
        if self.rows.len().is_multiple_of(SAMPLES_PER_CHUNK) {
            self.close_chunk();
        }
    }

    fn close_chunk(&mut self) {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
        let written = encoder.write_all(&self.open_chunk);
        let compressed = written.and_then(|()| encoder.finish());
        let chunk = STANDARD.encode(compressed.expect("writing to memory succeeds"));
        self.open_chunk.clear();
        self.chunk_bytes += chunk.len();
        self.chunks.push(chunk);
    }

    /// Writes the page to `writer`. Every record of `results` must have been added, `summary`
    /// summarizes them, and `comparison` compares them with a baseline.
    ///
    /// # Errors
    ///
    /// Those of `writer`.
    pub fn write_html(
        mut self,
        results: &ResultSet,
        summary: &Summary,
        comparison: Option<&RunComparison>,
        mut writer: impl Write,
    ) -> io::Result<()> {
        if !self.open_chunk.is_empty() {
            self.close_chunk();
        }
        let mut notes = summary.notes.clone();
        if self.chunks.len() * SAMPLES_PER_CHUNK < self.rows.len() {
            let detailed_samples =
                text::format_count((self.chunks.len() * SAMPLES_PER_CHUNK) as u64, "sample");
            notes.push(format!(
                "the page reached its size limit: it has details of the first {detailed_samples} only"
            ));
        }
        let manifests = results.list_manifests();
        let tasks = manifests.iter().flat_map(|manifest| &manifest.tasks);
        let difficulties =
            HashMap::<_, _>::from_iter(tasks.map(|task| (&*task.id, &task.difficulty)));
        let describe_task = |id| (id, difficulties.get(id).copied());
        let difficulty_names = Vec::from_iter(
            summary
                .sort_difficulties()
                .into_iter()
                .map(|(name, _)| name),
        );
        let head = json!({
            "summary": summary,
            "notes": notes,
            "comparison": comparison,
            "curve": compute_curve(results),
            "difficulties": difficulty_names,
            "verdicts": Verdict::ALL,
            "samples_per_chunk": SAMPLES_PER_CHUNK,
            "tasks": Vec::from_iter(self.tasks.list_strings().into_iter().map(describe_task)),
            "messages": self.messages.list_strings(),
            "causes": self.causes.list_strings(),
        });

        let mut templates = Environment::new();
        let template = include_str!("web/report.html");
        let page = templates
            .add_template("report.html", template)
            .and_then(|()| templates.get_template("report.html"))
            .and_then(|template| {
                template.render(context! {
                    title => text::escape_control_chars(&results.format_label()).into_owned(),
                    style => Value::from_safe_string([assets::THEME_CSS, include_str!("web/report.css")].concat()),
                    script => Value::from_safe_string([assets::DOM_SCRIPT, SCRIPT].concat()),
                })
            });
        writer.write_all(page.map_err(io::Error::other)?.as_bytes())?;
        write_json(&mut writer, "head", &head)?;
        write_json(&mut writer, "rows", &self.rows)?;
        for (index, chunk) in self.chunks.iter().enumerate() {
            writeln!(
                writer,
                r#"<script type="text/plain" id="chunk-{index}">{chunk}</script>"#
            )?;
        }
        writer.write_all(b"<div id=\"end\" hidden></div>\n")?;
        writer.flush()
    }
}

/// The scripts that follow `dom.js`. They share one scope.
const SCRIPT: &str = concat!(
    include_str!("web/charts.js"),
    include_str!("web/overview.js"),
    include_str!("web/sample.js"),
    include_str!("web/report.js"),
);

fn write_json(writer: &mut impl Write, id: &str, value: &impl Serialize) -> io::Result<()> {
    // In JSON a `<` occurs only inside strings, and without one no text can close the element.
    let data = serde_json::to_string(value)?.replace('<', "\\u003c");
    writeln!(
        writer,
        r#"<script type="application/json" id="{id}">{data}</script>"#
    )
}

/// Returns pass@k from 1 to the smallest sample count of a task: every k, or a geometric series.
fn compute_curve(results: &ResultSet) -> Scores {
    let tasks = Vec::from_iter(results.counts().iter_tasks().map(|(_, counts)| counts));
    let max_k = tasks
        .iter()
        .map(|task| task.sample_count)
        .min()
        .unwrap_or(1);
    let compute_k = |step: u32| {
        let geometric = (max_k as f64).powf(f64::from(step) / f64::from(MAX_CURVE_POINTS));
        (geometric.round() as u64).max(step.into())
    };
    Scores::new(
        &tasks,
        &Vec::from_iter((1..=MAX_CURVE_POINTS).map(compute_k)),
    )
}
