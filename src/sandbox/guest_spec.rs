//! The inputs and outputs of one run of a guest.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use cap_std::fs::Dir;

use super::module::Guest;
use super::shared_clock::SharedClock;
use super::wasi::{CallHandler, Capture, FileSelector, ReportListener, Stream};
use crate::model::{ByteSize, Limits, RunResult};

/// The specification of one run. Paths are from the root: see [`Guest::resolve_in_working_directory`].
pub struct GuestSpec {
    pub guest: Guest,
    /// The command line, starting with the program's name.
    pub args: Vec<String>,
    pub stdin: Stream,
    pub stdout: Stream,
    /// Streams that the guest can open as `/dev/gradebox/<name>`.
    pub devices: Vec<(&'static str, Stream)>,
    /// The initial files, by path.
    pub files: Vec<(String, Bytes)>,
    /// Host directories that are mounted read-only, by mount point.
    pub mounts: Vec<(String, Arc<Dir>)>,
    /// The files to return in the result, by path relative to the working directory.
    pub fetch: Vec<String>,
    /// Selects further files to return.
    pub fetch_selector: Option<FileSelector>,
    pub limits: Limits,
    /// If set, the memory is initially zero from this offset on, and counts toward the limit only
    /// where the guest touches it.
    pub lazy_memory_start: Option<u64>,
    /// For a run that repeats an earlier one as a diagnostic, the time limit of the earlier run. It
    /// selects a tighter CPU backstop.
    pub repeated_time_limit: Option<Duration>,
    /// The maximum total size of the files that the guest writes.
    pub file_quota: ByteSize,
    pub seed: u64,
    /// Set if the guest shares a clock with another guest, or if its time limit can restart.
    pub shared_clock: Option<SharedClock>,
    pub report_listener: Option<ReportListener>,
    /// Set if the guest has host functions.
    pub call_handler: Option<CallHandler>,
}

impl GuestSpec {
    /// Specifies a run with empty stdin and captured stdout.
    pub fn new(guest: Guest, args: Vec<String>, limits: Limits) -> Self {
        Self {
            guest,
            args,
            stdin: Stream::Input(Bytes::new()),
            stdout: Stream::Capture(Capture::with_limit(limits.output)),
            devices: Vec::new(),
            files: Vec::new(),
            mounts: Vec::new(),
            fetch: Vec::new(),
            fetch_selector: None,
            limits,
            lazy_memory_start: None,
            repeated_time_limit: None,
            file_quota: Limits::MAX_FILES_SIZE,
            seed: 0,
            shared_clock: None,
            report_listener: None,
            call_handler: None,
        }
    }
}

/// The result of a run, with the output of its devices.
pub struct GuestOutput {
    pub result: RunResult,
    /// The bytes written to each device that was a [`Stream::Capture`].
    pub captured: Vec<(&'static str, Vec<u8>)>,
    /// Whether the guest failed for a feature that another variant of it has.
    pub needs_variant: bool,
    /// Whether its entry point returned. A guest that exits, even with status 0, has not.
    pub has_returned: bool,
}

impl GuestOutput {
    /// Returns the bytes written to the device `name`, which are empty if it was not captured.
    pub fn get_device_output(&self, name: &str) -> &[u8] {
        let found = self.captured.iter().find(|(device, _)| *device == name);
        found.map_or(&[], |(_, bytes)| bytes)
    }
}
