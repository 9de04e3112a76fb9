//! Runs one test of any kind.

use super::context::TestContext;
use super::function::{self, Recording};
use super::stdin_test::run_stdin_test;
use super::test_outcome::TestOutcome;
use crate::model::{Fault, Test, TestKind};

/// Runs `test`. `recording` is the reference solution's answer, for a test without an expected value.
pub fn run_test(
    context: &TestContext<'_>,
    test: &Test,
    recording: Option<&Recording>,
) -> Result<TestOutcome, Fault> {
    match &test.kind {
        TestKind::Stdin { input, output } => {
            run_stdin_test(context, input, output, test.settings.as_deref())
        }
        TestKind::Code { code } => function::run_code_test(context, test, code),
        TestKind::Call { args, expected } => match (expected, recording) {
            (Some(expected), _) => function::run_call_test(context, args, expected),
            (_, Some(recording)) => function::run_recorded(context, args, recording),
            _ => Err(Fault::from_host_error("run a test", "no expected value")),
        },
    }
}
