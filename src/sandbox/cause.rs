//! Reads the records on which a guest's runtime reports a cause that the host cannot observe.
//!
//! A record is one code byte, the name of a feature, and a newline. Only a guest with one of our
//! runtimes has the device.

use crate::model::{Limits, RunResult, Termination, text};

pub const CAUSE_DEVICE: &str = "cause";
pub const MAX_CAUSE_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// Explains a crash: an allocation failed.
    OutOfMemory,
    /// Explains a crash: the sandbox does not have the feature.
    MissingFeature,
    /// Explains a crash: only another variant of the guest has the feature.
    NeedsVariant,
    /// Applies to any termination: the output may differ from the native one.
    OutputMayDiffer,
    /// Applies to a timeout: the feature is much faster natively.
    SlowFeature,
}

/// Parses one `line` into its cause and the name of its feature.
fn parse_record(line: &str) -> Option<(Cause, &str)> {
    let (code, feature) = line.split_at_checked(1)?;
    let cause = match code {
        "M" => Cause::OutOfMemory,
        "U" => Cause::MissingFeature,
        "V" => Cause::NeedsVariant,
        "D" => Cause::OutputMayDiffer,
        "S" => Cause::SlowFeature,
        _ => return None,
    };
    Some((cause, feature))
}

/// Applies the device's `records` to the `result` of a run under `limits`. `was_growth_denied` is
/// whether the limiter refused the guest memory. Returns whether the guest needs another variant.
pub fn apply_causes(
    result: &mut RunResult,
    records: &[u8],
    was_growth_denied: bool,
    limits: &Limits,
) -> bool {
    use Cause::*;
    let records = text::truncate_end(records, MAX_CAUSE_BYTES);
    let find_record = |causes: &[Cause]| {
        (records.lines().filter_map(parse_record)).find(|(cause, _)| causes.contains(cause))
    };
    let slow_feature =
        find_record(&[SlowFeature]).filter(|_| result.termination == Termination::TimeLimit);
    let mut record = find_record(&[OutputMayDiffer]).or(slow_feature);
    let has_crashed = matches!(
        result.termination,
        Termination::Exited | Termination::Trapped
    );
    if has_crashed && !result.succeeded() {
        let crash_record = find_record(&[OutOfMemory, MissingFeature, NeedsVariant]);
        if was_growth_denied || matches!(crash_record, Some((OutOfMemory, _))) {
            result.termination = Termination::MemoryLimit;
            result.exit_code = None;
            result.message = Some(format!("exceeded the memory limit of {}", limits.memory));
        } else {
            record = crash_record.or(record);
        }
    }
    result.unsupported = record.map(|(_, feature)| feature.to_owned());
    matches!(record, Some((NeedsVariant, _)))
}
