//! A persistent interpreter: its configuration and its latest checkpoint.

use std::fmt;
use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;

use super::call_bridge::run_with_calls;
use super::cell::{Cell, CellResult};
use super::error::InterpreterError;
use super::host_functions::HostFunctions;
use super::pending::PendingRun;
use crate::Grader;
use crate::language::{CellRunner, RunPass};
use crate::model::{ByteSize, Fault, LanguageId, Limits};
use crate::sandbox::{CallHandler, CellOutput, Checkpoint, FileSelector, GuestSpec, Worker};

/// The initial state of an [`Interpreter`].
#[derive(Clone, Debug, Default)]
pub struct InterpreterConfig {
    /// The language of its cells.
    pub language: LanguageId,
    /// The limits of each cell. The memory limit covers what earlier cells have allocated.
    pub limits: Limits,
    /// The seed of its random bytes.
    pub seed: u64,
    /// Its initial files, by path as in [`Interpreter::write_file`].
    pub files: Vec<(String, Bytes)>,
}

/// A file of an interpreter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileInfo {
    /// The path: relative to the working directory, or absolute if it is outside.
    pub path: String,
    /// The size in bytes.
    pub size: u64,
}

/// Everything that decides the result of the next cell, apart from the host functions.
#[derive(Clone)]
pub(super) struct State {
    pub language: LanguageId,
    pub runner: &'static CellRunner,
    pub limits: Limits,
    /// The guest that the first cell selected.
    pub guest_name: Option<String>,
    pub checkpoint: Checkpoint,
}

/// A guest that runs cells one after another, and keeps its variables and files between them.
///
/// It is plain data: while idle it occupies no worker, and dropping it frees everything. The same
/// cells give the same output and fuel in the original, in a fork and in a restored copy.
#[derive(Clone)]
pub struct Interpreter {
    pub(super) grader: Grader,
    pub(super) functions: HostFunctions,
    pub(super) state: Arc<State>,
}

pub(super) fn find_runner(language: LanguageId) -> Result<&'static CellRunner, InterpreterError> {
    let runner = language.get_definition().get_cell_runner();
    runner.ok_or(InterpreterError::UnsupportedLanguage(language))
}

impl Interpreter {
    /// The maximum size of a cell's source.
    pub const MAX_SOURCE_SIZE: ByteSize = ByteSize::mib(1);

    /// The maximum total size of an interpreter's files.
    pub const MAX_FILES_SIZE: ByteSize = Checkpoint::MAX_FILES_SIZE;

    /// Creates an interpreter whose cells run on the workers of `grader`. Nothing runs yet.
    ///
    /// # Errors
    ///
    /// If the language has no interpreter, or one of the files cannot be written.
    pub fn new(grader: &Grader, config: InterpreterConfig) -> Result<Self, InterpreterError> {
        let runner = find_runner(config.language)?;
        let mut interpreter = Self {
            grader: grader.clone(),
            functions: HostFunctions::default(),
            state: Arc::new(State {
                language: config.language,
                runner,
                limits: config.limits,
                guest_name: None,
                checkpoint: Checkpoint::new(runner.working_directory, config.seed),
            }),
        };
        for (path, contents) in config.files {
            interpreter.write_file(&path, contents)?;
        }
        Ok(interpreter)
    }

    /// Returns this interpreter with `functions` as the host functions of its later cells.
    pub fn with_functions(self, functions: HostFunctions) -> Self {
        Self { functions, ..self }
    }

    /// Returns this interpreter with its later cells running on `grader`, which must have the same
    /// [`id`](Grader::id).
    pub fn with_grader(self, grader: &Grader) -> Self {
        let grader = grader.clone();
        Self { grader, ..self }
    }

    /// Returns an independent copy, which shares the pages and files that neither changes.
    pub fn fork(&self) -> Self {
        self.clone()
    }

    /// Discards the variables and closes the open files. The files themselves are kept.
    pub fn restart(&mut self) {
        Arc::make_mut(&mut self.state).checkpoint.restart();
    }

    /// Runs `cell`. A cell that raises an exception keeps its changes. One that meets a limit or
    /// traps is rolled back. Both are results, not errors.
    ///
    /// # Errors
    ///
    /// A [`Fault`] if the queue is full, the host fails, the source or a host function's result is
    /// too large, or a call is not the recorded one. The interpreter is then unchanged, as it is if
    /// the returned future is dropped.
    pub fn run(&mut self, cell: impl Into<Cell>) -> PendingRun<'_, CellResult> {
        let mut cell = cell.into();
        PendingRun::new(async move {
            let request = encode_request(&self.functions.list_names()?, &cell.source)?;
            let (state, recording) = (self.state.clone(), cell.recording.take());
            let limits = Limits {
                time: cell.time_limit.unwrap_or(state.limits.time),
                wall: cell.wall_limit.or(state.limits.wall),
                ..state.limits
            };
            let (grader, functions) = (&self.grader, &self.functions);
            let running = run_with_calls(grader, functions, recording, move |worker, bridge| {
                let handler = bridge.create_handler(RunPass::Main);
                state.run_request(worker, &request, limits, handler)
            });
            let ((mut result, state), calls) = running.await?;
            result.run.calls = calls;
            self.state = state;
            Ok(result)
        })
    }

    /// Returns whether a console should read more lines before it runs `source`.
    pub(crate) fn needs_more_lines(&self, source: &str) -> PendingRun<'static, bool> {
        let query = (self.state.runner.format_continuation_query)(source);
        let config = InterpreterConfig {
            language: self.state.language,
            ..InterpreterConfig::default()
        };
        let scratch = Self::new(&self.grader, config);
        PendingRun::new(async move { Ok(!scratch?.run(query).await?.run.stdout.is_empty()) })
    }

    /// Returns the contents of the file at `path`.
    ///
    /// # Errors
    ///
    /// [`InterpreterError::File`] if `path` is invalid, missing or a directory.
    pub fn read_file(&self, path: &str) -> Result<Bytes, InterpreterError> {
        let files = self.state.checkpoint.get_files();
        Ok(files.read_file(self.state.runner.working_directory, path)?)
    }

    /// Creates or overwrites the file at `path`, with its parent directories. `path` is relative to
    /// the working directory, or absolute in the interpreter's own file system.
    ///
    /// # Errors
    ///
    /// [`InterpreterError::File`] if `path` is invalid or the file does not fit.
    pub fn write_file(
        &mut self,
        path: &str,
        contents: impl Into<Bytes>,
    ) -> Result<(), InterpreterError> {
        let State {
            runner, checkpoint, ..
        } = Arc::make_mut(&mut self.state);
        let files = checkpoint.get_files_mut();
        Ok(files.write_file(runner.working_directory, path, contents.into())?)
    }

    /// Returns the path and the contents of the files that `pattern` selects, in order. It is a
    /// file, a directory such as `.`, or a glob pattern such as `**/*.csv`.
    ///
    /// # Errors
    ///
    /// [`InterpreterError::File`] if `pattern` is invalid.
    pub fn read_files(&self, pattern: &str) -> Result<Vec<(String, Bytes)>, InterpreterError> {
        let selector = FileSelector::new(self.state.runner.working_directory, pattern)?;
        let mut files = Vec::new();
        selector.add_selected_files(&mut files, self.state.checkpoint.get_files().list_files());
        Ok(files)
    }

    /// Lists the files that [`Interpreter::read_files`] returns, and fails as it does.
    pub fn list_files(&self, pattern: &str) -> Result<Vec<FileInfo>, InterpreterError> {
        let describe = |(path, contents): (String, Bytes)| FileInfo {
            path,
            size: contents.len() as u64,
        };
        Ok(self
            .read_files(pattern)?
            .into_iter()
            .map(describe)
            .collect())
    }

    /// Returns the limits of each cell.
    pub fn get_limits(&self) -> Limits {
        self.state.limits
    }

    /// Returns the host memory of its changed pages and its files, including what forks share.
    pub fn get_size_bytes(&self) -> usize {
        self.state.checkpoint.get_size_bytes()
    }
}

impl fmt::Debug for Interpreter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Interpreter"))
            .field("language", &self.state.language)
            .field("functions", &self.functions)
            .field("size_bytes", &self.get_size_bytes())
            .finish_non_exhaustive()
    }
}

fn encode_request(function_names: &[&str], source: &str) -> Result<Bytes, Fault> {
    let (size, max_size) = (ByteSize(source.len() as u64), Interpreter::MAX_SOURCE_SIZE);
    if size > max_size {
        return Err(Fault::Invalid(format!(
            "the cell's source is {size}, and the maximum is {max_size}: pass data as a file"
        )));
    }
    let source = source.trim_start_matches('\u{feff}');
    Ok(format!("{}\n{source}", function_names.join(" ")).into())
}

impl State {
    /// Runs `request`, and returns its result with the state that follows it.
    fn run_request(
        self: &Arc<Self>,
        worker: &Worker<'_>,
        request: &Bytes,
        limits: Limits,
        call_handler: CallHandler,
    ) -> Result<(CellResult, Arc<Self>), Fault> {
        let (guest_name, guest) = (self.runner.load_guest)(worker, self.guest_name.as_deref())?;
        let mut spec = GuestSpec::new(guest, Vec::new(), limits);
        spec.call_handler = Some(call_handler);
        let CellOutput { output, checkpoint } =
            worker.run_cell(spec, guest_name, &self.checkpoint, request)?;
        let result = CellResult::new(output, checkpoint.is_none());
        let create_state = |checkpoint| {
            Arc::new(Self {
                guest_name: Some(guest_name.to_owned()),
                checkpoint,
                ..**self
            })
        };
        Ok((
            result,
            checkpoint.map_or_else(|| self.clone(), create_state),
        ))
    }
}
