//! The request for one run of a program, and its result.

use std::{fmt, sync::Arc};

use bytes::Bytes;
use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};

use super::{Limits, Program, RecordedCall, text};

/// Work done by a guest, in units that do not depend on the machine or its load.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Fuel(pub u64);

/// A program with its inputs and limits.
#[derive(Clone, Debug)]
pub struct Run {
    /// The program.
    pub program: Program,
    /// The program's stdin.
    pub stdin: Bytes,
    /// The command-line arguments, without the program's name.
    pub args: Vec<String>,
    /// Files in the working directory, by relative path. The program gets copies in memory.
    pub files: Vec<(String, Bytes)>,
    /// Read-only directories, by path relative to the working directory.
    pub dirs: Vec<(String, Arc<Dir>)>,
    /// The files to return in [`RunResult::files`]: paths of files or of directories, and glob
    /// patterns such as `out/**/*.png`.
    pub fetch: Vec<String>,
    /// The resource limits.
    pub limits: Limits,
    /// The seed of the program's random bytes.
    pub seed: u64,
    /// Whether to record the source lines in execution order.
    pub trace: bool,
}

impl Run {
    /// Returns a run of `program` with no input and the default limits.
    pub fn new(program: Program) -> Self {
        Self {
            program,
            stdin: Bytes::new(),
            args: Vec::new(),
            files: Vec::new(),
            dirs: Vec::new(),
            fetch: Vec::new(),
            limits: Limits::default(),
            seed: 0,
            trace: false,
        }
    }

    /// Returns this run with `stdin` as its input.
    pub fn stdin(self, stdin: impl Into<Bytes>) -> Self {
        let stdin = stdin.into();
        Self { stdin, ..self }
    }
}

/// How a run ended. Grading converts this to a [`Verdict`](super::Verdict).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Termination {
    /// The program exited, with any status.
    Exited,
    /// The program caused a WebAssembly trap, the equivalent of a fatal signal.
    Trapped,
    /// The program exceeded the time limit.
    TimeLimit,
    /// The program failed after an allocation exceeded the memory limit.
    MemoryLimit,
    /// The program exceeded the output limit.
    OutputLimit,
    /// The program did not compile.
    CompileError,
}

impl fmt::Display for Termination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A backstop that ended a run. Such a result may differ between machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StoppedBy {
    /// The run took far more CPU time than its fuel represents, or exceeded the wall-clock limit.
    Deadline,
    /// The program overflowed the native stack.
    NativeStack,
}

/// The result of a finished run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunResult {
    /// How the run ended.
    pub termination: Termination,
    /// The exit status, if the program exited.
    pub exit_code: Option<i32>,
    /// The program's stdout. JSON shows it as UTF-8, with invalid bytes replaced.
    #[serde(serialize_with = "text::serialize_lossy")]
    pub stdout: Vec<u8>,
    /// The start and the end of the program's stderr, or the compiler's diagnostics.
    #[serde(serialize_with = "text::serialize_lossy")]
    pub stderr: Vec<u8>,
    /// The fuel that the program consumed.
    pub fuel: Fuel,
    /// The time in seconds: `fuel` as native time, plus the time slept.
    pub time: f64,
    /// The peak memory in bytes, beyond the idle interpreter's.
    pub memory: u64,
    /// The source lines in execution order, if [`Run::trace`] is set.
    pub trace: Option<String>,
    /// The cause of a trap, or the limit that was exceeded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// A feature that the program needed and the sandbox does not provide. After exit status 0, it
    /// means that the output may differ from that of native execution.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsupported: Option<String>,
    /// The backstop that ended the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<StoppedBy>,
    /// The files in [`Run::fetch`] that existed when the run ended.
    #[serde(skip)]
    pub files: Vec<(String, Bytes)>,
    /// The program's calls of host functions, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<RecordedCall>,
}

impl RunResult {
    /// Returns a result with `termination`, no output and no resource usage.
    pub(crate) fn from_termination(termination: Termination) -> Self {
        Self {
            termination,
            exit_code: None,
            stdout: Vec::new(),
            stderr: Vec::new(),
            fuel: Fuel(0),
            time: 0.0,
            memory: 0,
            trace: None,
            message: None,
            unsupported: None,
            stopped_by: None,
            files: Vec::new(),
            calls: Vec::new(),
        }
    }

    /// Returns whether the program exited with status 0 within its limits.
    pub fn succeeded(&self) -> bool {
        self.termination == Termination::Exited && self.exit_code == Some(0)
    }
}
