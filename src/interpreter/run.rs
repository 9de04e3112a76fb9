//! Runs a whole program that has host functions.

use super::call_bridge::run_with_calls;
use super::host_functions::HostFunctions;
use super::pending::PendingRun;
use crate::Grader;
use crate::language::{run_configured_program, run_with_optional_features};
use crate::model::{Fault, RecordedCall, Run, RunResult};

impl Grader {
    /// As [`Grader::run`], for a program that can call `functions`. With a `recording`, which is
    /// the [`RunResult::calls`] of the same run, its results are used and no function is called.
    ///
    /// # Errors
    ///
    /// Those of [`Grader::run`], and [`Fault::Invalid`] if the language has no host functions, if
    /// a result is too large, or if a call is not the one in `recording`.
    pub fn run_with_functions(
        &self,
        run: Run,
        functions: &HostFunctions,
        recording: Option<Vec<RecordedCall>>,
    ) -> PendingRun<'static, RunResult> {
        let (grader, functions) = (self.clone(), functions.clone());
        PendingRun::new(async move {
            let language = run.program.language;
            let preamble = (language.get_definition())
                .format_host_function_preamble(&functions.list_names()?)
                .ok_or_else(|| {
                    Fault::Invalid(format!(
                        "the language {} has no host functions",
                        language.name()
                    ))
                })?;
            let running = run_with_calls(&grader, &functions, recording, move |worker, bridge| {
                run_with_optional_features(worker, |worker| {
                    run_configured_program(worker, &run, &preamble, |spec, pass| {
                        spec.call_handler = Some(bridge.create_handler(pass));
                    })
                })
            });
            let (result, calls) = running.await?;
            Ok(RunResult { calls, ..result })
        })
    }
}
