//! Terminal styles, and the escaping of text from users and guests.

use anstyle::{AnsiColor, Style};

use crate::model::{Verdict, text};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const SUCCESS: Style = AnsiColor::Green.on_default();
pub const FAILURE: Style = AnsiColor::Red.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();

pub fn get_verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Accepted => SUCCESS,
        Verdict::WrongAnswer | Verdict::RuntimeError | Verdict::CompileError => FAILURE,
        Verdict::TimeLimit | Verdict::MemoryLimit | Verdict::OutputLimit => WARNING,
        Verdict::Skipped => DIM,
        Verdict::Unsupported | Verdict::Error => AnsiColor::Magenta.on_default(),
    }
}

/// Returns `line` truncated to about `max_bytes`, without line breaks or control characters.
pub fn to_single_line(line: &str, max_bytes: usize) -> String {
    text::escape_control_chars(&text::truncate_end(line.as_bytes(), max_bytes))
        .replace(['\n', '\t'], " ")
}
