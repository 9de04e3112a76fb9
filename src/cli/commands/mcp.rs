//! `gradebox mcp`: a Model Context Protocol server on stdin and stdout.

use std::path::PathBuf;

use tokio::signal::unix::{SignalKind, signal};

use crate::cli::args::{EngineArgs, StoreArgs};
use crate::cli::error::{CliError, CliResult, ExitStatus};
use crate::model::{ByteSize, Limits, RunOverrides};
use crate::server;

/// Serve the tools `run` and `interpreter` to one Model Context Protocol client on stdin and stdout
#[derive(clap::Args)]
#[command(mut_arg("trace", |trace| trace.hide(true)), mut_arg("seed", |seed| seed.hide(true)))]
#[command(
    after_help = r#"A limit is the default of each call, and no call can raise it.

Example, in a client's configuration:
  {"mcpServers": {"gradebox": {"command": "gradebox", "args": ["mcp"]}}}"#
)]
pub struct Args {
    /// A directory in which the interpreter outlasts this process [default: a temporary one]
    #[arg(long, value_name = "DIR")]
    store: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineArgs,
    #[command(flatten)]
    options: RunOverrides,
}

pub fn execute(args: Args) -> CliResult {
    if args.options.trace.is_some() || args.options.seed.is_some() {
        return Err(CliError::invalid_input(
            "trace and seed are arguments of the tool `run`",
        ));
    }
    let temporary_directory = tempfile::tempdir().map_err(CliError::internal)?;
    let directory = args
        .store
        .unwrap_or_else(|| temporary_directory.path().to_owned());
    let store = StoreArgs::from_path(directory).open_or_create()?;
    let mut config = server::Config::new(args.engine.create_grader()?, store);
    config.grading.limits = args.options.to_fixed_limits()?;
    // The only client is the user, so a cell may keep all that its memory limit allows.
    config.limits.max_interpreter_size = Limits::MAX_SIZE;
    config.limits.request_memory = ByteSize(4 * Limits::MAX_SIZE.0);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.map_err(CliError::internal)?.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt()).map_err(CliError::internal)?;
        let mut terminate = signal(SignalKind::terminate()).map_err(CliError::internal)?;
        Ok(tokio::select! {
            () = server::serve_stdio(config) => ExitStatus::Success,
            _ = interrupt.recv() => ExitStatus::Interrupted,
            _ = terminate.recv() => ExitStatus::Terminated,
        })
    })
}
