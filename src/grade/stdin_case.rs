//! The data of one stdin test, as the candidate and the checkers receive it.

use bytes::Bytes;
use memchr::memmem;

use crate::model::{TestPoints, overlay_file};
use crate::sandbox::{GuestSpec, Stream};

pub struct StdinCase<'a> {
    /// The candidate's stdin, or the interactor's input file.
    pub input: Bytes,
    /// The expected output, or the checker's answer file.
    pub answer: Bytes,
    /// The candidate's command-line arguments.
    pub args: &'a [String],
    /// The problem's and then the test's files in the candidate's working directory.
    pub files: [&'a [(String, Bytes)]; 2],
    /// Arguments that follow the checker's own.
    pub checker_args: &'a [String],
    pub points: TestPoints,
    pub seed: u64,
}

impl StdinCase<'_> {
    /// Adds the stdin, the files and the seed to the candidate's `spec`.
    pub fn attach_to(&self, spec: &mut GuestSpec) {
        for (name, contents) in self.files.into_iter().flatten() {
            let path = spec.guest.resolve_in_working_directory(name);
            overlay_file(&mut spec.files, path, contents.clone());
        }
        spec.stdin = Stream::Input(self.input.clone());
        spec.seed = self.seed;
    }
}

/// Replaces each CRLF in `text` with a line feed. Text without one is not copied.
pub fn normalize_line_endings(text: &Bytes) -> Bytes {
    let (mut normalized, mut start) = (Vec::new(), 0);
    for index in memmem::find_iter(text, b"\r\n") {
        normalized.extend_from_slice(&text[start..index]);
        start = index + 1;
    }
    if start == 0 {
        return text.clone();
    }
    normalized.extend_from_slice(&text[start..]);
    normalized.into()
}
