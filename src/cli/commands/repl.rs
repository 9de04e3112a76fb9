//! `gradebox repl`: a console for a persistent interpreter.

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};

use super::run::{print_result, split_name_and_path};
use crate::cli::args::PackageArgs;
use crate::cli::error::{CliError, CliResult, ExitStatus};
use crate::cli::{output, paths};
use crate::interpreter::{CellResult, Interpreter, InterpreterConfig};
use crate::model::{Fault, LanguageId, Limits, RunOverrides};
use crate::pool::create_unpark_waker;
use crate::sandbox::EPOCH_INTERVAL;

/// Run cells from stdin in one sandboxed interpreter, which keeps their variables and files
#[derive(clap::Args)]
#[command(mut_arg("trace", |trace| trace.hide(true)))]
#[command(
    after_help = "A blank line ends a block. Ctrl-C stops a cell and undoes it, and Ctrl-D exits.

Examples:
  gradebox repl --file sales.csv --time-limit 2s
  echo 'x = 6' | gradebox repl --state work.state
  echo 'x * 7' | gradebox repl --state work.state --json"
)]
pub struct Args {
    /// The language of the cells
    #[arg(long, default_value_t)]
    language: LanguageId,
    /// Copy the file PATH into the interpreter's working directory, as NAME or under its base name
    #[arg(long = "file", value_name = "[NAME=]PATH")]
    files: Vec<String>,
    /// Continue from this file if it exists, and save the interpreter in it at the end of the input
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    /// Save the images that cells display in this directory, as CELL-N.png
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    /// Print each cell's result as one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    packages: PackageArgs,
    #[command(flatten)]
    options: RunOverrides,
}

pub fn execute(args: Args) -> CliResult {
    let mut console = Console {
        interpreter: open_interpreter(&args)?,
        is_terminal: io::stdin().is_terminal(),
        is_interrupted: Arc::default(),
        args: &args,
    };
    if console.is_terminal {
        let flag = console.is_interrupted.clone();
        signal_hook::flag::register(libc::SIGINT, flag).map_err(CliError::internal)?;
    }
    let status = console.run_cells()?;
    if let Some(path) = &args.state {
        let saved = console.interpreter.to_bytes().map_err(Fault::from)?;
        save_state(path, &saved).map_err(|error| CliError::from_source(path.display(), error))?;
    }
    Ok(status)
}

fn open_interpreter(args: &Args) -> CliResult<Interpreter> {
    if args.options.trace.is_some() {
        return Err(CliError::from_source("--trace", "a cell cannot be traced"));
    }
    let (grader, limits) = (
        args.packages.create_grader()?,
        args.options.to_fixed_limits()?,
    );
    let mut interpreter = match args.state.as_deref().filter(|path| path.exists()) {
        Some(path) if args.options != RunOverrides::default() => {
            let reason = "a saved interpreter keeps its own limits and seed: remove those flags";
            return Err(CliError::from_source(path.display(), reason));
        }
        Some(path) => {
            let saved = paths::read_file(path, Interpreter::MAX_SAVED_SIZE)?;
            Interpreter::from_bytes(&grader, &saved)
                .map_err(|error| CliError::from_source(path.display(), error))?
        }
        None => {
            let config = InterpreterConfig {
                language: args.language,
                limits: limits.apply_to(Limits::default()),
                seed: args.options.seed.unwrap_or_default(),
                files: Vec::new(),
            };
            Interpreter::new(&grader, config).map_err(Fault::from)?
        }
    };
    for (name, path) in args.files.iter().map(|file| split_name_and_path(file)) {
        let contents = paths::read_file(path, Interpreter::MAX_FILES_SIZE)?;
        interpreter
            .write_file(&name, contents)
            .map_err(Fault::from)?;
    }
    Ok(interpreter)
}

/// Atomically replaces the file at `path` with `saved`.
fn save_state(path: &Path, saved: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(saved)?;
    file.as_file().sync_data()?;
    Ok(file.persist(path).map(drop)?)
}

struct Console<'a> {
    interpreter: Interpreter,
    is_terminal: bool,
    is_interrupted: Arc<AtomicBool>,
    args: &'a Args,
}

impl Console<'_> {
    /// Runs every cell of stdin. Unless that is a terminal, the status says whether all succeeded.
    fn run_cells(&mut self) -> CliResult {
        let (mut status, mut cell_number) = (ExitStatus::Success, 0);
        while let Some(source) = self.read_cell()? {
            cell_number += 1;
            let Some(result) = self.run_cell(source)? else {
                output::print_diagnostic("\ngradebox: interrupted: the cell is undone");
                continue;
            };
            self.print_cell_result(&result, cell_number)?;
            if !result.run.succeeded() && !self.is_terminal {
                status = ExitStatus::ProgramFailed;
            }
            if result.requests_exit {
                break;
            }
        }
        Ok(status)
    }

    /// Reads lines until they form a cell. Returns `None` at the end of the input.
    fn read_cell(&self) -> CliResult<Option<String>> {
        let mut source = String::new();
        loop {
            if self.is_terminal {
                let prompt = if source.is_empty() { b">>> " } else { b"... " };
                output::write_guest_output(io::stderr(), prompt)?;
            }
            let mut line = String::new();
            // A longer line fails as a cell.
            let mut stdin = io::stdin().lock().take(Interpreter::MAX_SOURCE_SIZE.0 + 1);
            (stdin.read_line(&mut line)).map_err(|error| CliError::from_source("stdin", error))?;
            if self.is_interrupted.swap(false, Relaxed) {
                source.clear();
            }
            if line.is_empty() {
                return Ok(Some(source).filter(|source| !source.is_empty()));
            }
            if source.is_empty() && line.trim().is_empty() {
                continue;
            }
            source.push_str(line.trim_end_matches(['\r', '\n']));
            if !self.interpreter.needs_more_lines(&source).wait()? {
                return Ok(Some(source));
            }
            source.push('\n');
        }
    }

    /// Runs `source`. Returns `None` if Ctrl-C stopped it.
    fn run_cell(&mut self, source: String) -> CliResult<Option<CellResult>> {
        let (mut cell, waker) = (self.interpreter.run(source), create_unpark_waker());
        while !self.is_interrupted.swap(false, Relaxed) {
            match Pin::new(&mut cell).poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(result) => return Ok(Some(result?)),
                Poll::Pending => std::thread::park_timeout(EPOCH_INTERVAL),
            }
        }
        Ok(None)
    }

    fn print_cell_result(&self, result: &CellResult, cell_number: u64) -> CliResult<()> {
        if let Some(directory) = &self.args.images {
            for (image, number) in result.images.iter().zip(1..) {
                let extension = image.media_type.trim_start_matches("image/");
                let path = directory.join(format!("{cell_number}-{number}.{extension}"));
                std::fs::create_dir_all(directory)
                    .and_then(|()| std::fs::write(&path, &image.data))
                    .map_err(|error| CliError::from_source(path.display(), error))?;
                output::print_diagnostic(format_args!("gradebox: saved {}", path.display()));
            }
        }
        if self.args.json {
            return output::print_json(result);
        }
        print_result(&result.run)?;
        if let Some(value) = &result.value {
            output::write_guest_output(io::stdout(), format!("{value}\n").as_bytes())?;
        }
        if !result.images.is_empty() && self.args.images.is_none() {
            output::print_diagnostic("gradebox: the cell displayed an image: --images saves them");
        }
        if result.rolled_back {
            output::print_diagnostic("gradebox: the cell is undone");
        }
        Ok(())
    }
}
