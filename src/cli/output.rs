//! Writes to stdout and stderr, escaping control characters so that a guest cannot control the
//! terminal.
//!
//! A write to a closed pipe succeeds. Any other write error is [`CliError::internal`].

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use serde::Serialize;

use super::error::{CliError, CliResult};
use crate::model::text;

/// Writes `bytes` to `stream`: unchanged to a file or a pipe, and escaped to a terminal.
pub fn write_guest_output(mut stream: impl Write + IsTerminal, bytes: &[u8]) -> CliResult<()> {
    let result = match stream.is_terminal() {
        true => {
            stream.write_all(text::escape_control_chars(&String::from_utf8_lossy(bytes)).as_bytes())
        }
        false => stream.write_all(bytes),
    };
    ignore_broken_pipe(result.and_then(|()| stream.flush()))
}

/// Prints one `line` of a command's result on stdout.
pub fn print_line(line: impl Display) -> CliResult<()> {
    ignore_broken_pipe(writeln!(
        io::stdout(),
        "{}",
        text::escape_control_chars(&line.to_string())
    ))
}

/// Prints a `view` from `report::terminal`, in colour only on a terminal and without `NO_COLOR`.
pub fn print_styled(view: &str) -> CliResult<()> {
    ignore_broken_pipe(anstream::stdout().write_all(view.as_bytes()))
}

/// Prints `document` on stdout as one line of JSON.
pub fn print_json(document: &impl Serialize) -> CliResult<()> {
    let json = serde_json::to_string(document).map_err(CliError::internal)?;
    write_guest_output(io::stdout(), (json + "\n").as_bytes())
}

/// Prints `line` on stderr. A write error is ignored, because it cannot be reported anywhere.
pub fn print_diagnostic(line: impl Display) {
    drop(writeln!(
        io::stderr(),
        "{}",
        text::escape_control_chars(&line.to_string())
    ));
}

/// Prints on stderr that the slow step `description` is starting.
pub fn print_stage(description: &str) {
    if io::stderr().is_terminal() {
        // Erases a progress bar, which redraws itself on the next line.
        drop(write!(anstream::stderr(), "\r\x1b[K"));
    }
    print_diagnostic(format_args!("gradebox: {description}"));
}

/// Makes this process print each artifact that it builds because the cache has no copy.
pub fn show_build_stages() {
    crate::cache::BUILD_LISTENER.get_or_init(|| print_stage);
}

/// Prints `message` on stderr as a warning.
pub fn print_warning(message: impl Display) {
    print_diagnostic(format_args!("warning: {message}"));
}

/// Converts the `result` of a write. A reader that exits early, such as `head`, is not an error.
pub fn ignore_broken_pipe(result: io::Result<()>) -> CliResult<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(CliError::internal(
            format_args!("could not write the output: {error}"),
        )),
        _ => Ok(()),
    }
}
