//! Runs one checker or interactor: passes it the test's files, and reads its verdict.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use super::failure::{CheckerFailure, FailureKind};
use crate::compare::parse_finite;
use crate::grade::failure::describe_failure;
use crate::grade::stdin_case::StdinCase;
use crate::language::{self, Executable};
use crate::model::{
    ByteSize, Checker, Fault, Limits, Program, Protocol, RunResult, TestPoints, text,
};
use crate::sandbox::{Capture, GuestSpec, Stream, Worker};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);
const DEFAULT_MEMORY_LIMIT: ByteSize = ByteSize::gib(2);
/// How much of the start, and of the end, of a checker's message is retained.
const FEEDBACK_RETAINED_BYTES: usize = 4 * text::MAX_EXCERPT_BYTES;
const MAX_SCORE_FILE_BYTES: usize = 400;

// The leading dot avoids collisions with the checker's own files.
const INPUT_FILE: &str = ".test/input";
const ANSWER_FILE: &str = ".test/answer";
const OUTPUT_FILE: &str = ".test/output";
const FEEDBACK_DIRECTORY: &str = ".test/feedback/";
const JUDGE_MESSAGE_FILE: &str = ".test/feedback/judgemessage.txt";
const TEAM_MESSAGE_FILE: &str = ".test/feedback/teammessage.txt";
const JUDGE_ERROR_FILE: &str = ".test/feedback/judgeerror.txt";
const SCORE_FILE: &str = ".test/feedback/score.txt";
const MULTIPLIER_FILE: &str = ".test/feedback/score_multiplier.txt";
const MESSAGE_FILES: [&str; 3] = [JUDGE_MESSAGE_FILE, JUDGE_ERROR_FILE, TEAM_MESSAGE_FILE];

/// The job of one of the problem's own programs.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    Checker,
    Interactor,
    Grader,
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Checker => "checker",
            Self::Interactor => "interactor",
            Self::Grader => "grader",
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the {role} {name} does not compile: {diagnostics}")]
struct CompileError<'a> {
    role: Role,
    name: &'a str,
    diagnostics: &'a str,
}

/// Compiles one of the problem's own programs, once for all samples.
///
/// # Errors
///
/// [`Fault::Invalid`] if `program` does not compile.
pub fn compile_problem_program(
    worker: &Worker<'_>,
    role: Role,
    program: &Program,
) -> Result<Arc<dyn Executable>, Fault> {
    let compiled = language::compile_cached(worker, program, "")?;
    compiled.as_ref().clone().map_err(|run| {
        let details = describe_failure(&run);
        let diagnostics = details.stderr.or(details.message).unwrap_or_default();
        Fault::from_invalid(CompileError {
            role,
            name: &program.name,
            diagnostics: diagnostics.trim_end(),
        })
    })
}

/// Returns the default limits of the problem's own programs.
pub fn get_default_limits() -> Limits {
    Limits {
        time: DEFAULT_TIME_LIMIT,
        memory: DEFAULT_MEMORY_LIMIT,
        ..Limits::default()
    }
}

/// A checker or an interactor that is ready to run.
pub struct CompiledChecker<'a> {
    pub role: Role,
    pub config: &'a Checker,
    executable: Arc<dyn Executable>,
}

#[derive(PartialEq)]
pub enum CheckerVerdict {
    /// The output is accepted, with these points.
    Accepted(f64),
    Rejected,
    Failed(CheckerFailure),
}

/// The result of one run of a checker or an interactor.
pub struct CheckerResult<'a> {
    pub checker: &'a CompiledChecker<'a>,
    pub verdict: CheckerVerdict,
    /// The checker's message.
    pub feedback: String,
}

impl PartialEq for CheckerResult<'_> {
    fn eq(&self, other: &Self) -> bool {
        (&self.verdict, &self.feedback) == (&other.verdict, &other.feedback)
    }
}

impl CheckerResult<'_> {
    pub fn is_accepted(&self) -> bool {
        matches!(self.verdict, CheckerVerdict::Accepted(_))
    }

    pub fn get_failure_kind(&self) -> Option<FailureKind> {
        match &self.verdict {
            CheckerVerdict::Failed(failure) => Some(failure.get_kind()),
            _ => None,
        }
    }

    /// Returns `feedback` under a heading, unless it is one line that is already the test's message.
    pub fn format_feedback(&self) -> Option<String> {
        let message_line_count = usize::from(self.get_failure_kind().is_none());
        (self.feedback.lines().count() > message_line_count).then(|| {
            format!(
                "[message from the {}]\n{}\n",
                self.checker.role, self.feedback
            )
        })
    }
}

impl<'a> CompiledChecker<'a> {
    pub fn compile(worker: &Worker<'_>, role: Role, config: &'a Checker) -> Result<Self, Fault> {
        Ok(Self {
            role,
            config,
            executable: compile_problem_program(worker, role, &config.program)?,
        })
    }

    /// Returns a command that checks `output`. The caller connects an interactor's pipes.
    pub fn create_command(&self, case: &StdinCase<'_>, output: Bytes) -> GuestSpec {
        let limits = self.config.limits.apply_to(get_default_limits());
        let mut spec = self.executable.create_command(&[], limits);
        let guest = spec.guest.clone();
        let to_absolute = |name| {
            let path = guest.resolve_in_working_directory(name);
            format!("/{}", path.trim_start_matches('/'))
        };
        let mut files = vec![
            (INPUT_FILE, case.input.clone()),
            (ANSWER_FILE, case.answer.clone()),
        ];
        let paths = match self.config.protocol {
            Protocol::Kattis => {
                // A directory exists only if it contains a file.
                files.push((JUDGE_MESSAGE_FILE, Bytes::new()));
                spec.stdin = Stream::Input(output);
                let fetched = MESSAGE_FILES
                    .into_iter()
                    .chain([SCORE_FILE, MULTIPLIER_FILE]);
                spec.fetch = fetched.map(str::to_owned).collect();
                [INPUT_FILE, ANSWER_FILE, FEEDBACK_DIRECTORY]
            }
            Protocol::Testlib => {
                files.push((OUTPUT_FILE, output));
                spec.fetch = vec![OUTPUT_FILE.to_owned()];
                [INPUT_FILE, OUTPUT_FILE, ANSWER_FILE]
            }
            Protocol::OpenR1 => {
                files[1].1 = remove_blank_lines(&case.answer);
                files.push((OUTPUT_FILE, remove_blank_lines(&output)));
                [INPUT_FILE, ANSWER_FILE, OUTPUT_FILE]
            }
        };
        spec.args.extend(paths.map(to_absolute));
        (spec.args).extend(self.config.args.iter().chain(case.checker_args).cloned());
        (spec.files).extend(files.into_iter().map(|(name, it)| (to_absolute(name), it)));
        spec.stdout = Stream::Capture(Capture::with_head_and_tail(Limits::STDERR_RETAINED_SIZE));
        spec
    }

    /// Interprets the exit status and the files of the checker's `run` on `case`.
    pub fn read_result(&'a self, case: &StdinCase<'_>, run: &RunResult) -> CheckerResult<'a> {
        use CheckerVerdict::{Accepted, Failed, Rejected};
        let verdict = match (self.config.protocol, run.exit_code) {
            (Protocol::Kattis, Some(42)) | (Protocol::Testlib, Some(0)) => {
                read_points(case.points, run).map_or_else(Failed, Accepted)
            }
            (Protocol::Kattis, Some(43)) => Rejected,
            (Protocol::Kattis, Some(0)) => Failed(CheckerFailure::ZeroExitCode),
            // An uncaught exception also exits with 1, and is not a verdict.
            (Protocol::Testlib, Some(1)) if self.executable.has_uncaught_exception(&run.stderr) => {
                Failed(CheckerFailure::from_run(run, &*self.executable))
            }
            // Wrong answer, presentation error, trailing output and early end of output.
            (Protocol::Testlib, Some(1 | 2 | 4 | 8)) => Rejected,
            (Protocol::Testlib, Some(7)) => Failed(CheckerFailure::PartialPoints),
            (Protocol::OpenR1, Some(0)) => match parse_printed_score(&run.stdout) {
                Some(1.0 | 100.0) => read_points(case.points, run).map_or_else(Failed, Accepted),
                Some(_) => Rejected,
                None => Failed(CheckerFailure::MissingPrintedScore),
            },
            _ => Failed(CheckerFailure::from_run(run, &*self.executable)),
        };
        let files = MESSAGE_FILES.iter().filter_map(|name| find_file(run, name));
        let stdout = (self.config.protocol != Protocol::OpenR1).then_some(&*run.stdout);
        let messages = files.map(|it| &it[..]).chain([&*run.stderr]).chain(stdout);
        let message = messages.map(<[u8]>::trim_ascii).find(|it| !it.is_empty());
        CheckerResult {
            checker: self,
            verdict,
            feedback: text::truncate_middle(message.unwrap_or_default(), FEEDBACK_RETAINED_BYTES),
        }
    }
}

/// Returns the file that a testlib interactor wrote for the checker.
pub fn get_output_file(run: &RunResult) -> Bytes {
    find_file(run, OUTPUT_FILE).cloned().unwrap_or_default()
}

fn remove_blank_lines(text: &[u8]) -> Bytes {
    let lines = text.split_inclusive(|byte| *byte == b'\n');
    let lines = lines.filter(|line| !line.trim_ascii().is_empty());
    Vec::from_iter(lines).concat().into()
}

/// Parses the last token of `stdout`.
fn parse_printed_score(stdout: &[u8]) -> Option<f64> {
    parse_finite(stdout.trim_ascii().rsplit(u8::is_ascii_whitespace).next()?)
}

fn find_file<'a>(run: &'a RunResult, name: &str) -> Option<&'a Bytes> {
    let entry = run.files.iter().find(|(file, _)| file == name);
    entry.map(|(_, contents)| contents)
}

/// Returns the points of a test that the checker's `run` accepted.
fn read_points(points: TestPoints, run: &RunResult) -> Result<f64, CheckerFailure> {
    let read_number = |path: &'static str, min: f64, max: f64| {
        let Some(contents) = find_file(run, path) else {
            return Ok(None);
        };
        let text = text::truncate_end(contents.trim_ascii(), MAX_SCORE_FILE_BYTES);
        let file = path.trim_start_matches(FEEDBACK_DIRECTORY);
        match parse_finite(text.as_bytes()) {
            Some(number) if (min..=max).contains(&number) => Ok(Some(number)),
            Some(_) => Err(CheckerFailure::ScoreOutOfRange {
                text,
                file,
                min,
                max,
            }),
            None => Err(CheckerFailure::InvalidScore { text, file }),
        }
    };
    match points {
        TestPoints::Fixed(points) => Ok(points),
        TestPoints::Reported(default) => (read_number(SCORE_FILE, f64::MIN, f64::MAX)?.or(default))
            .ok_or(CheckerFailure::MissingScore),
        TestPoints::UpTo(max) => match (
            // The checker may have rounded up the points that the package divides among its tests.
            read_number(SCORE_FILE, 0.0, max + 1e-6)?,
            read_number(MULTIPLIER_FILE, 0.0, 1.0)?,
        ) {
            (Some(_), Some(_)) => Err(CheckerFailure::ConflictingScores),
            (points, factor) => Ok(points.unwrap_or(max).min(max) * factor.unwrap_or(1.0)),
        },
    }
}
