//! `gradebox serve`: the environment and grading server.

use std::env::{self, VarError};

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{self, PathBuf};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{SignalKind, signal};
use tracing::level_filters::LevelFilter;

use crate::cli::args::{EngineArgs, EnvironmentSettings, EnvironmentSources, GradeArgs, StoreArgs};
use crate::cli::error::{CliError, CliResult, ExitStatus};
use crate::cli::log::start_logging;
use crate::cli::{output, paths};
use crate::episode::{Owner, TaskSettings};
use crate::model::ByteSize;
use crate::server::{self, Role, ServerLimits, Tokens, parse_capacity};
use crate::store::Store;
use crate::{Config, Grader};

/// The environment variable that contains the operator's token.
const TOKEN_VARIABLE: &str = "GRADEBOX_TOKEN";
const MAX_TOKENS_FILE_SIZE: ByteSize = ByteSize::mib(1);

/// Serve environment sessions and grading over HTTP
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gradebox serve
  gradebox serve --problems problems.jsonl --partial
  GRADEBOX_TOKEN=secret gradebox serve --host 0.0.0.0 --environment guess.py")]
pub struct Args {
    /// The address to listen on. A non-loopback address requires GRADEBOX_TOKEN or --tokens
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on. 0 selects a free port
    #[arg(long, default_value_t = 8000)]
    port: u16,
    #[command(flatten)]
    sources: EnvironmentSources,
    #[command(flatten)]
    store: StoreArgs,
    /// A file with one `NAME TOKEN [grader]` per line. Each name can access only its own records,
    /// and only a grader gets more than pass or fail from hidden tests
    #[arg(long, value_name = "FILE", env = "GRADEBOX_TOKENS")]
    tokens: Option<PathBuf>,
    /// Reward a submission with the fraction of tests that it passes, instead of 1 or 0
    #[arg(long)]
    partial: bool,
    /// The number of rounds after which an episode is truncated [default: 10 for `code`, 50 for
    /// `repository`, 20 for `interpreter`]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(crate::episode::Episode::MAX_STEPS)))]
    max_rounds: Option<u32>,
    #[command(flatten)]
    engine: EngineArgs,
    /// The log level: off, error, warn, or info, which logs each request
    #[arg(
        long,
        value_name = "LEVEL",
        env = "GRADEBOX_LOG",
        default_value = "info"
    )]
    log: LevelFilter,
    #[command(flatten)]
    grading: GradeArgs,
    #[command(flatten, next_help_heading = "Limits on clients")]
    limits: ServerLimits,
    /// The storage quota of each named token
    #[arg(long, value_name = "SIZE", default_value_t = Store::DEFAULT_QUOTA)]
    #[arg(value_parser = parse_capacity, help_heading = "Limits on clients")]
    storage_quota: ByteSize,
}

pub fn execute(args: Args) -> CliResult {
    crate::native::limit_allocator_retention();
    let tokens = read_tokens(&args)?;
    let address = resolve_address(&args, &tokens)?;
    let mut settings = EnvironmentSettings {
        sources: args.sources,
        tasks: TaskSettings {
            partial: args.partial,
            max_rounds: args.max_rounds,
            grading: args.grading.resolve_options()?,
        },
    };
    if args.partial
        && tokens
            .get_roles()
            .values()
            .any(|role| *role == Role::Solver)
    {
        output::print_warning(
            "--partial applies only to tokens that the tokens file marks as `grader`",
        );
    }
    let (limits, engine) = (args.limits, args.engine.create_config()?);
    let grader = Grader::new(Config {
        // The server enforces --queue. A cancelled job occupies its worker for a moment longer.
        queue: limits.queue as usize + engine.jobs,
        ..engine
    });
    let problems = settings.load_problems()?;
    let environments = settings.load_environments(&grader, problems.clone())?;
    // A replay may run in another working directory.
    let EnvironmentSources {
        problems: files,
        environments: scripts,
    } = &mut settings.sources;
    for file in files.iter_mut().chain(scripts) {
        *file = path::absolute(&file).map_err(CliError::internal)?;
    }
    let mut store = args.store.open_or_create()?;
    store.set_quota(Some(args.storage_quota));
    let _log_guard = start_logging(args.log);
    run_server(
        address,
        server::Config {
            settings: serde_json::to_value(&settings).map_err(CliError::invalid_input)?,
            grading: settings.tasks.grading,
            grader,
            environments,
            problems,
            store,
            tokens,
            limits,
        },
    )
}

/// Serves on `address` until the process receives SIGINT or SIGTERM.
fn run_server(address: SocketAddr, mut config: server::Config) -> CliResult {
    // Each connection needs a file descriptor, and the usual soft limit is only 1024.
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(
        Resource::Nofile,
        Rlimit {
            current: maximum,
            maximum,
        },
    );
    // Connections must not exhaust the file descriptors that the store needs.
    let descriptor_limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let max_connections = u32::try_from(descriptor_limit / 4 * 3).unwrap_or(u32::MAX);
    config.limits.max_connections = config.limits.max_connections.min(max_connections);
    let runtime = tokio::runtime::Runtime::new().map_err(CliError::internal)?;
    runtime.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt()).map_err(CliError::internal)?;
        let mut terminate = signal(SignalKind::terminate()).map_err(CliError::internal)?;
        // By default SIGXFSZ kills the process at the file size limit. With a handler, the write
        // fails.
        let _file_size_signal =
            signal(SignalKind::from_raw(libc::SIGXFSZ)).map_err(CliError::internal)?;
        let to_bind_error =
            |error| CliError::invalid_input(format_args!("could not listen on {address}: {error}"));
        let listener = bind_listener(address).map_err(to_bind_error)?;
        let address = listener.local_addr().map_err(CliError::internal)?;
        let sessions = config.store.session_count();
        tracing::info!(%address, sessions, engine = config.grader.id(), "started");
        output::print_line(format_args!("listening on http://{address}"))?;
        let shutdown = async {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        };
        server::serve(listener, config, shutdown).await;
        CliResult::Ok(())
    })?;
    runtime.shutdown_timeout(Duration::from_secs(5));
    Ok(ExitStatus::Success)
}

/// Listens on `address` with a long backlog, because a trainer's rollouts all connect at once.
fn bind_listener(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4(),
        SocketAddr::V6(_) => TcpSocket::new_v6(),
    }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(4096)
}

/// Resolves `--host` and `--port`, preferring IPv4. Without `tokens`, only loopback is allowed.
fn resolve_address(args: &Args, tokens: &Tokens) -> CliResult<SocketAddr> {
    let flag = format!("--host {}", args.host);
    let host = args.host.trim_matches(['[', ']']);
    let addresses = (host, args.port).to_socket_addrs();
    let addresses = addresses.map_err(|error| CliError::from_source(&flag, error))?;
    let reason = match addresses.min_by_key(SocketAddr::is_ipv6) {
        None => "the name resolves to no address",
        Some(address) if tokens.is_empty() && !address.ip().is_loopback() => {
            "a non-loopback address needs a token: set GRADEBOX_TOKEN or pass --tokens"
        }
        Some(address) => return Ok(address),
    };
    Err(CliError::from_source(flag, reason))
}

/// Reads the named tokens from `--tokens`, and the operator's from [`TOKEN_VARIABLE`].
fn read_tokens(args: &Args) -> CliResult<Tokens> {
    let mut tokens = Tokens::default();
    if let Some(path) = &args.tokens {
        let contents = paths::read_file(path, MAX_TOKENS_FILE_SIZE)?;
        let text = str::from_utf8(&contents)
            .map_err(|_| CliError::from_source(path.display(), "the file is not valid UTF-8"))?;
        tokens = text
            .parse()
            .map_err(|error| CliError::from_source(path.display(), error))?;
    }
    let reason = match env::var(TOKEN_VARIABLE) {
        Ok(token) if token.is_empty() => "the variable is empty: set it to a token, or unset it",
        Err(VarError::NotUnicode(_)) => "the variable is not valid UTF-8",
        Err(VarError::NotPresent) => return Ok(tokens),
        Ok(token) => {
            let result = tokens.add(Owner::default(), token.trim(), Role::Operator);
            result.map_err(|error| CliError::from_source(TOKEN_VARIABLE, error))?;
            return Ok(tokens);
        }
    };
    Err(CliError::from_source(TOKEN_VARIABLE, reason))
}
