//! What args/expected tests and test code share in running a candidate.

use crate::grade::context::TestContext;
use crate::grade::test_outcome::TestOutcome;
use crate::language::{TracePass, record_trace};
use crate::model::{ByteSize, Fault, RunResult, TestResult, Verdict};
use crate::sandbox::{GuestOutput, GuestSpec};

/// The limit on a candidate's reply, unless its output limit is higher.
const MAX_REPLY_SIZE: ByteSize = ByteSize::mib(64);

pub fn get_reply_limit(context: &TestContext<'_>) -> ByteSize {
    context.limits.output.max(MAX_REPLY_SIZE)
}

/// Returns the outcome for a candidate whose language cannot run a function test.
pub fn reject_language(context: &TestContext<'_>) -> TestOutcome {
    let message = "this test calls a function, which is not supported for the program's language";
    let mut result = TestResult::not_run(Verdict::CompileError);
    result.evidence.message = context.includes_details.then(|| message.to_owned());
    result.into()
}

/// Gives the candidate's guest `spec` its seed, and the tracer's devices if `pass` is given.
pub fn configure_candidate(
    context: &TestContext<'_>,
    spec: &mut GuestSpec,
    pass: Option<&TracePass<'_>>,
) {
    spec.seed = context.options.seed;
    if let Some(pass) = pass {
        pass.configure_guest(spec);
    }
}

/// Returns the trace of the candidate's run `untraced`, which `repeat_run` repeats, or `None` if
/// its language has no tracer.
///
/// # Errors
///
/// Those of `repeat_run`.
pub fn trace_candidate(
    context: &TestContext<'_>,
    untraced: &RunResult,
    repeat_run: impl Fn(Option<&TracePass<'_>>) -> Result<GuestOutput, Fault>,
) -> Result<Option<String>, Fault> {
    let trace_command = context.candidate.create_trace_command(&[], context.limits);
    let trace = trace_command.map(|_| record_trace(untraced, |pass| repeat_run(Some(pass))));
    trace.transpose()
}
