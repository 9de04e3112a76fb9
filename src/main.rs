//! The `gradebox` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    gradebox::internal::run_cli(std::env::args_os()).into()
}
