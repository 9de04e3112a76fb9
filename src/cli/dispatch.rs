//! Parses the command line, and runs the subcommand that it names.

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use super::commands;
use super::error::{CliResult, EXIT_STATUS_HELP, ExitStatus};
use super::output;

/// Runs untrusted programs in a WebAssembly sandbox, and grades them.
#[derive(Parser)]
#[command(name = "gradebox", bin_name = "gradebox", version, max_term_width = 100, after_help = EXIT_STATUS_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(commands::run::Args),
    Repl(commands::repl::Args),
    Test(commands::test::Args),
    Grade(commands::grade::Args),
    Check(commands::check::Args),
    Verify(commands::verify::Args),
    Report(commands::report::Args),
    #[cfg(feature = "server")]
    Serve(commands::serve::Args),
    #[cfg(feature = "server")]
    Mcp(commands::mcp::Args),
    Sessions(commands::sessions::Args),
    Replay(commands::replay::Args),
    Languages(commands::languages::Args),
    Cache(commands::cache::Args),
    Doctor(commands::doctor::Args),
    /// Print a shell completion script
    #[command(after_help = "Example:\n  source <(gradebox completions bash)")]
    Completions {
        /// The shell to generate the script for
        shell: clap_complete::Shell,
    },
}

/// Runs the command line `args`, whose first item is the program name, and returns the exit status.
///
/// Errors are printed on stderr, and give the status 2 for invalid input or 3 for a host error.
pub fn main(args: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Cli::try_parse_from(args) {
        Ok(cli) => cli.command,
        Err(error) => {
            drop(error.print());
            return if error.use_stderr() {
                ExitStatus::BadInput
            } else {
                ExitStatus::Success
            } as u8;
        }
    };
    let result = match command {
        Command::Run(args) => commands::run::execute(args),
        Command::Repl(args) => commands::repl::execute(args),
        Command::Test(args) => commands::test::execute(args),
        Command::Grade(args) => commands::grade::execute(args),
        Command::Check(args) => commands::check::execute(args),
        Command::Verify(args) => commands::verify::execute(args),
        Command::Report(args) => commands::report::execute(args),
        #[cfg(feature = "server")]
        Command::Serve(args) => commands::serve::execute(args),
        #[cfg(feature = "server")]
        Command::Mcp(args) => commands::mcp::execute(args),
        Command::Sessions(args) => commands::sessions::execute(args),
        Command::Replay(args) => commands::replay::execute(args),
        Command::Languages(args) => commands::languages::execute(args),
        Command::Cache(args) => commands::cache::execute(args),
        Command::Doctor(args) => commands::doctor::execute(args),
        Command::Completions { shell } => print_completions(shell),
    };
    let status = result.unwrap_or_else(|error| {
        output::print_diagnostic(format_args!("error: {}", error.message));
        error.exit_status
    });
    status as u8
}

fn print_completions(shell: clap_complete::Shell) -> CliResult {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "gradebox", &mut script);
    output::write_guest_output(std::io::stdout(), &script)?;
    Ok(ExitStatus::Success)
}
