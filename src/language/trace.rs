//! Records a trace, the lines of a program as they ran, from further runs of the program.
//!
//! Runs are reproducible, so the run that is graded is never traced. The first traced run records
//! the head and counts the lines after it. If there are any, a second run records the tail too.

use std::time::Duration;

use super::executable::Executable;
use crate::model::{ByteSize, Fault, Limits, RunResult, StoppedBy, Termination};
use crate::sandbox::{Capture, FuelRate, GuestOutput, GuestSpec, Stream, Worker};

/// The bytes of whole lines that a trace keeps from its start.
const HEAD_BYTES: usize = 3 << 10;
/// The bytes of whole lines that a trace keeps from its end.
const TAIL_BYTES: usize = 5 << 10;
/// The line that replaces omitted lines. The guest writes it too.
const GAP_MARKER: &str = "…";

/// A traced run may use this multiple of the untraced run's CPU time. Counting lines needs less.
const MAX_SLOWDOWN: u32 = 8;
/// A traced run may use this multiple of the time limit, in addition to the recording time.
const MAX_LIMIT_FACTOR: u32 = 2;
/// The maximum CPU time for tracing a program that terminated.
const MAX_WORK_TIME: Duration = Duration::from_secs(8);
/// The maximum CPU time for tracing a program that exceeded its time limit.
const MAX_WORK_TIME_AFTER_TIMEOUT: Duration = Duration::from_millis(500);
/// Recording may take a quarter of the time limit, within these bounds. A hundred lines usually
/// take under 10 ms, and the program can use the remainder.
const MIN_RECORDING_TIME: Duration = Duration::from_millis(25);
const MAX_RECORDING_TIME: Duration = Duration::from_millis(250);
const RECORDING_MEMORY: ByteSize = ByteSize::mib(16);

/// The guest writes the trace's lines here.
const TRACE_DEVICE: &str = "trace";
/// The guest writes its running count of lines here, as little-endian `u64`s.
const PROGRESS_DEVICE: &str = "trace-progress";
/// The guest reads here the previous pass's last count, in decimal, and then 1 if that pass reached
/// its time limit or else 0.
const PREVIOUS_COUNT_DEVICE: &str = "trace-reached";

/// One traced run.
pub struct TracePass<'a> {
    untraced: &'a RunResult,
    /// The last count that the previous pass reported, or 0 in the first pass.
    previous_line_count: u64,
    /// Whether the previous pass reached its time limit. This pass then ends at the same count.
    /// Otherwise it runs to the end, since a program with threads may run more lines this time.
    is_truncated: bool,
}

impl TracePass<'_> {
    /// Adds the tracer's devices to `spec`, and adjusts its limits.
    pub fn configure_guest(&self, spec: &mut GuestSpec) {
        let capture = |size| Stream::Capture(Capture::with_head_and_tail(size));
        let previous_count = format!(
            "{} {}",
            self.previous_line_count,
            u8::from(self.is_truncated)
        );
        spec.devices.extend([
            (TRACE_DEVICE, capture(ByteSize::kib(16))),
            (PROGRESS_DEVICE, capture(ByteSize(8))),
            (PREVIOUS_COUNT_DEVICE, Stream::Input(previous_count.into())),
        ]);
        spec.repeated_time_limit = Some(spec.limits.time);
        spec.limits = self.compute_limits(spec.limits, spec.guest.get_fuel_rate());
    }

    fn compute_limits(&self, mut limits: Limits, fuel_rate: FuelRate) -> Limits {
        let cpu_time = fuel_rate.to_duration(self.untraced.fuel.0);
        // For a run that a deadline stopped, `time` is not the CPU time plus the sleep time.
        let (sleep_time, slowdown) = match self.untraced.stopped_by {
            Some(StoppedBy::Deadline) => (Duration::ZERO, 1),
            _ => {
                let elapsed = Duration::from_secs_f64(self.untraced.time);
                (elapsed.saturating_sub(cpu_time), MAX_SLOWDOWN)
            }
        };
        let max_work_time = match self.untraced.termination {
            Termination::TimeLimit => MAX_WORK_TIME_AFTER_TIMEOUT.min(limits.time / 2),
            _ => MAX_WORK_TIME,
        };
        let running_time = sleep_time + max_work_time.min(cpu_time * slowdown);
        let recording_time = (limits.time / 4).clamp(MIN_RECORDING_TIME, MAX_RECORDING_TIME);
        let recording_count = if self.previous_line_count == 0 { 1 } else { 3 };
        limits.time =
            running_time.min(limits.time * MAX_LIMIT_FACTOR) + recording_time * recording_count;
        if self.untraced.termination != Termination::MemoryLimit {
            limits.memory += RECORDING_MEMORY;
        }
        limits
    }
}

/// Returns the trace of the run whose result is `untraced`. `repeat_run` repeats that run with
/// tracing enabled in the guest, after a call of [`TracePass::configure_guest`].
///
/// # Errors
///
/// Those of `repeat_run`.
pub fn record_trace(
    untraced: &RunResult,
    mut repeat_run: impl FnMut(&TracePass<'_>) -> Result<GuestOutput, Fault>,
) -> Result<String, Fault> {
    let mut run_pass = |previous_line_count, is_truncated| {
        repeat_run(&TracePass {
            untraced,
            previous_line_count,
            is_truncated,
        })
    };
    let mut output = run_pass(0, false)?;
    let mut is_incomplete = output.result.termination == Termination::TimeLimit;
    if let Some(count) = output.get_device_output(PROGRESS_DEVICE).last_chunk() {
        output = run_pass(u64::from_le_bytes(*count), is_incomplete)?;
        is_incomplete |= output.result.termination == Termination::TimeLimit;
    }
    let text = String::from_utf8_lossy(output.get_device_output(TRACE_DEVICE));
    let mut trace = truncate_trace(&text);
    let last_line = match (untraced.termination, &untraced.message) {
        (Termination::TimeLimit, Some(message)) => format!("the program ran until it {message}"),
        _ if is_incomplete => "the program ran longer than the time limit for tracing".to_owned(),
        (termination, Some(message)) => format!("{termination}: {message}"),
        _ => return Ok(trace),
    };
    trace.push_str(&format!("{GAP_MARKER} {last_line}\n"));
    Ok(trace)
}

/// Returns the trace of the run of `executable`, with `args` and `limits`, whose result is
/// `untraced`, or `None` if the language has no tracer. `add_inputs` supplies that run's inputs.
///
/// # Errors
///
/// A [`Fault`] if the host fails or the job is cancelled.
pub fn trace_program(
    worker: &Worker<'_>,
    executable: &dyn Executable,
    args: &[String],
    limits: Limits,
    untraced: &RunResult,
    add_inputs: impl Fn(&mut GuestSpec),
) -> Result<Option<String>, Fault> {
    let create_command = || executable.create_trace_command(args, limits);
    if create_command().is_none() {
        return Ok(None);
    }
    let repeat_run = |pass: &TracePass<'_>| {
        let mut spec = create_command().expect("the language has a tracer");
        add_inputs(&mut spec);
        pass.configure_guest(&mut spec);
        worker.run_guest(spec)
    };
    record_trace(untraced, repeat_run).map(Some)
}

/// Returns whole lines from the start and the end of `text`, with at most one gap marker.
fn truncate_trace(text: &str) -> String {
    fn count_fitting_lines<'a>(
        lines: impl Iterator<Item = &'a &'a str>,
        mut remaining_bytes: usize,
    ) -> usize {
        let fits = |line: &&&str| {
            remaining_bytes = remaining_bytes.saturating_sub(line.len() + 1);
            remaining_bytes > 0 && **line != GAP_MARKER
        };
        lines.take_while(fits).count()
    }
    let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
    let (head, rest) = lines.split_at(count_fitting_lines(lines.iter(), HEAD_BYTES));
    let tail_count = count_fitting_lines(rest.iter().rev(), TAIL_BYTES);
    let (omitted, tail) = rest.split_at(rest.len() - tail_count);
    let gap = omitted.first().map(|_| &GAP_MARKER);
    let kept = head.iter().chain(gap).chain(tail);
    kept.flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Fuel;

    #[test]
    fn both_passes_take_at_most_five_times_the_limit() {
        let fuel_rate = FuelRate {
            fuel_per_microsecond: 1000,
        };
        let limits = Limits {
            time: Duration::from_millis(100),
            ..Limits::default()
        };
        for (termination, stopped_by, cpu_millis, expected_millis) in [
            (Termination::Exited, None, 100, 500),
            (Termination::Exited, None, 20, 500),
            (Termination::TimeLimit, None, 100, 200),
            (Termination::TimeLimit, Some(StoppedBy::Deadline), 5, 110),
        ] {
            let untraced = &RunResult {
                stopped_by,
                fuel: Fuel(fuel_rate.to_fuel(cpu_millis * 1_000_000)),
                time: 0.1,
                ..RunResult::from_termination(termination)
            };
            let [first, second] = [0, 1].map(|previous_line_count| {
                let pass = TracePass {
                    untraced,
                    previous_line_count,
                    is_truncated: false,
                };
                pass.compute_limits(limits, fuel_rate)
            });
            assert_eq!((first.time + second.time).as_millis(), expected_millis);
        }
    }
}
