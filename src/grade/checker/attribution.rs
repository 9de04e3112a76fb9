//! Decides whether a checker's crash was caused by the candidate's output, for a test that has no
//! reference answer: its answer file is a placeholder, and the problem has no working solution.

use bytes::Bytes;

use super::failure::FailureKind;
use super::process::{CheckerResult, CheckerVerdict};
use crate::grade::stdin_case::StdinCase;
use crate::model::{Comparison, Fault};

/// Outputs that many checkers can parse. The test's input is tried too.
const PROBE_OUTPUTS: [&str; 8] = ["", "0\n", "1\n", "2\n", "-1\n", "1 1\n", "YES\n", "[]\n"];

/// Returns whether `output` caused the checker's `failure` on `case`. `answer_result` is the
/// checker's result on the answer file, which it did not accept. `check` runs it on another output.
///
/// The output is the cause if the checker accepts a probe. Otherwise the checker must behave
/// differently on some probe, and the output must not resemble the answer file.
pub fn is_caused_by_output<'a>(
    case: &StdinCase<'_>,
    output: &[u8],
    failure: &CheckerResult<'a>,
    answer_result: CheckerResult<'a>,
    check: impl Fn(&Bytes) -> Result<Option<CheckerResult<'a>>, Fault>,
) -> Result<bool, Fault> {
    let is_timeout = |it: &CheckerResult<'_>| it.get_failure_kind() == Some(FailureKind::Timeout);
    let has_answer = !case.answer.trim_ascii().is_empty();
    let fails_like_answer = has_answer && answer_result == *failure;
    let count_tokens = |text: &[u8]| String::from_utf8_lossy(text).split_whitespace().count();
    let may_be_correct = (has_answer && Comparison::default().accepts(&case.answer, output))
        || (fails_like_answer && count_tokens(&case.answer) == count_tokens(output));
    let mut results = vec![answer_result];
    let probes = PROBE_OUTPUTS.into_iter().map(Bytes::from);
    for probe in probes.chain([case.input.clone()]) {
        // Each further timeout would cost the checker's whole time limit.
        if results.iter().any(is_timeout) {
            break;
        }
        match check(&probe)? {
            Some(result) if result.is_accepted() => return Ok(true),
            // Even a checker that fails on every output fails differently on an empty one.
            _ if fails_like_answer && probe.is_empty() => {}
            result => results.extend(result),
        }
    }
    Ok(match failure.get_failure_kind() {
        _ if may_be_correct => false,
        Some(FailureKind::Parse) => results.iter().any(|result| result != failure),
        Some(FailureKind::Crash | FailureKind::Timeout) => {
            (results.iter()).any(|result| result.verdict == CheckerVerdict::Rejected)
        }
        _ => false,
    })
}
