//! The progress bar of a long run, and the signals that cancel the run.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::error::{CliError, CliResult, ExitStatus};
use crate::model::text;
use crate::results::ResultCounts;

const BAR_TEMPLATE: &str = "{wide_bar} {human_pos}/{human_len}  {msg}  {elapsed}, {eta} left";

/// Calls `work` while a spinner is shown on stderr, if that is a terminal.
pub fn run_with_spinner<T>(work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(200));
    work()
}

/// A progress bar on stderr, if that is a terminal, and the state of SIGINT and SIGTERM.
pub struct Progress {
    bar: ProgressBar,
    has_started: bool,
    signal: Arc<AtomicUsize>,
    /// Whether the next signal ends the process at once.
    exit_on_next_signal: Arc<AtomicBool>,
}

impl Progress {
    /// Shows a bar for `sample_count` samples. From now on, the first SIGINT or SIGTERM does not end the
    /// process, but makes [`update_counts`](Self::update_counts) return `Break`.
    pub fn start(sample_count: u64) -> CliResult<Self> {
        let (signal, exit_on_next_signal) = (Arc::default(), Arc::default());
        for signal_number in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal_number, Arc::clone(&exit_on_next_signal))
                .and_then(|_| flag::register(signal_number, Arc::clone(&exit_on_next_signal)))
                .and_then(|_| {
                    flag::register_usize(signal_number, Arc::clone(&signal), signal_number as usize)
                })
                .map_err(CliError::internal)?;
        }
        let style = ProgressStyle::with_template(BAR_TEMPLATE).map_err(CliError::internal)?;
        let bar = ProgressBar::new(sample_count).with_style(style);
        Ok(Self {
            bar: bar.with_finish(ProgressFinish::AndClear),
            has_started: false,
            signal,
            exit_on_next_signal,
        })
    }

    /// Shows `counts`, and returns `Break` if a signal has arrived.
    pub fn update_counts(&mut self, counts: &ResultCounts) -> ControlFlow<()> {
        if !self.bar.is_hidden() {
            let passed = text::format_thousands(counts.count_passed());
            self.bar.set_message(format!("{passed} passed"));
        }
        self.update_position(counts.count_samples())
    }

    /// Shows `finished_count`, and returns `Break` if a signal has arrived.
    pub fn update_position(&mut self, finished_count: u64) -> ControlFlow<()> {
        self.bar.set_position(finished_count);
        if !std::mem::replace(&mut self.has_started, true) {
            // Resumed results must not count towards the estimated time.
            self.bar.reset_eta();
        }
        match self.signal.load(Ordering::Relaxed) {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    }

    /// Clears the bar. Returns the number of finished samples, and the exit status of a cancelled run.
    pub fn finish(self) -> (u64, ExitStatus) {
        self.exit_on_next_signal.store(true, Ordering::SeqCst);
        let exit_status = match self.signal.load(Ordering::Relaxed) as i32 {
            SIGTERM => ExitStatus::Terminated,
            _ => ExitStatus::Interrupted,
        };
        (self.bar.position(), exit_status)
    }
}
