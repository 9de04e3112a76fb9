//! `gradebox run`: runs one program.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;

use crate::cli::args::{PackageArgs, ProgramArgs};
use crate::cli::error::{CliResult, ExitStatus};
use crate::cli::{output, paths};
use crate::model::{Limits, Run, RunOverrides, RunResult};

/// Run one program in the sandbox and forward its output
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echo 1 2 | gradebox run add.py
  gradebox run solve.py --stdin big.in --time-limit 2s --json
  gradebox run tool.wasm --file config.ini=./my.ini --dir data -- --verbose")]
pub struct Args {
    #[command(flatten)]
    program: ProgramArgs,
    /// The program's standard input [default: gradebox's stdin, unless it is a terminal]
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// Copy the file PATH into the program's working directory as NAME
    #[arg(long = "file", value_name = "NAME=PATH")]
    files: Vec<String>,
    /// Mount the directory PATH read-only in the program's working directory, as NAME or under its
    /// base name
    #[arg(long = "dir", value_name = "[NAME=]PATH")]
    dirs: Vec<String>,
    /// Print one JSON document with the output, the fuel used and the termination
    #[arg(long)]
    json: bool,
    /// The program's command-line arguments
    #[arg(last = true)]
    args: Vec<String>,
    #[command(flatten)]
    packages: PackageArgs,
    #[command(flatten)]
    options: RunOverrides,
}

pub fn execute(args: Args) -> CliResult {
    let limits = args.options.to_fixed_limits()?.apply_to(Limits::default());
    let mut run = Run::new(args.program.read_program()?);
    for (name, path) in args.files.iter().map(|file| split_name_and_path(file)) {
        run.files
            .push((name, paths::read_file(path, Limits::MAX_STDIN_SIZE)?));
    }
    for (name, path) in args.dirs.iter().map(|value| split_name_and_path(value)) {
        run.dirs
            .push((name, Arc::new(paths::open_directory(path)?)));
    }
    run.stdin = match &args.stdin {
        Some(path) => paths::read_file(path, Limits::MAX_STDIN_SIZE)?,
        None if io::stdin().is_terminal() => Bytes::new(),
        None => paths::read_stream(io::stdin(), Path::new("stdin"), Limits::MAX_STDIN_SIZE)?,
    };
    let run = Run {
        args: args.args,
        limits,
        seed: args.options.seed.unwrap_or_default(),
        trace: args.options.trace.unwrap_or_default(),
        ..run
    };
    let result = args.packages.create_grader()?.run(run).wait()?;
    if args.json {
        output::print_json(&result)?;
    } else {
        print_result(&result)?;
    }
    Ok(if result.succeeded() {
        ExitStatus::Success
    } else {
        ExitStatus::ProgramFailed
    })
}

/// Splits the `value` `NAME=PATH`. Without `NAME=`, the name is the last component of the path, or
/// `.`.
pub fn split_name_and_path(value: &str) -> (String, &Path) {
    let (name, path) = value.split_once('=').unwrap_or_else(|| {
        (
            Path::new(value)
                .file_name()
                .and_then(|name| name.to_str())
                .unwrap_or("."),
            value,
        )
    });
    (name.to_owned(), Path::new(path))
}

/// Forwards the output in `result`, and prints the cause of a failure.
pub fn print_result(result: &RunResult) -> CliResult<()> {
    output::write_guest_output(io::stdout(), &result.stdout)?;
    output::write_guest_output(io::stderr(), &result.stderr)?;
    if let Some(trace) = &result.trace {
        output::print_diagnostic(trace.trim_end());
    }
    if let Some(feature) = &result.unsupported {
        output::print_diagnostic(format_args!(
            "gradebox: unsupported: the program needs {feature}"
        ));
    } else if let Some(message) = &result.message {
        output::print_diagnostic(format_args!("gradebox: {}: {message}", result.termination));
    }
    Ok(())
}
