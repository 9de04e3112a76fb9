//! The nested sandboxes in which an environment script runs or grades an agent's code.
//!
//! A script's call ends at each request. The host executes it as a job of its own, and repeats the
//! call with the result. So a script holds no worker while it waits, and cannot deadlock the pool.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use bytes::Bytes;
use bytesize::ByteSize;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{EpisodeError, step_context::check_grade};
use crate::{
    Grader,
    dataset::{self, Answer},
    model::{
        Fault, GradeOptions, LanguageId, LimitOverrides, Limits, Program, Run, StopPolicy,
        normalize_file_path,
    },
};

/// The limits on the nested sandboxes of one reset or step.
const MAX_CALL_COUNT: usize = 256;
const MAX_RESULTS_SIZE: ByteSize = ByteSize::mib(16);
const MAX_TOTAL_TIME: Duration = Duration::from_secs(600);
/// The default output limit of a run, whose stdout the script receives.
const DEFAULT_OUTPUT_LIMIT: ByteSize = ByteSize::mib(1);

/// `guests/environments/nested_sandbox.py` writes these.
#[derive(Deserialize)]
#[serde(tag = "function", rename_all = "snake_case")]
enum Request {
    Run {
        source: String,
        language: LanguageId,
        stdin: String,
        args: Vec<String>,
        files: BTreeMap<String, String>,
        fetch: Vec<String>,
        limits: LimitOverrides,
    },
    Grade {
        problem: String,
        solution: String,
        language: LanguageId,
        all_tests: bool,
        limits: LimitOverrides,
    },
}

/// The results of the requests that one reset or step has made so far.
#[derive(Default)]
pub(super) struct NestedCalls {
    /// The files from which the script reads the results, in order.
    pub result_files: Vec<(String, Bytes)>,
    total_seconds: f64,
}

impl NestedCalls {
    /// Executes `request`, and adds its result. An invalid request gets a result that the script raises
    /// as `ValueError`. The seed is 0: with the script's, a program could predict its random numbers.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] past a limit, since the agent's code can cause that.
    pub async fn execute_request(
        &mut self,
        grader: &Grader,
        request: Value,
    ) -> Result<(), EpisodeError> {
        let index = self.result_files.len();
        let reject = |limit: String| {
            let reason = format!("the action exceeds the limit of {limit} in nested sandboxes");
            Err(EpisodeError::Rejected(reason))
        };
        if index >= MAX_CALL_COUNT {
            return reject(format!("{MAX_CALL_COUNT} calls"));
        }
        if self.total_seconds >= MAX_TOTAL_TIME.as_secs_f64() {
            return reject(format!("{MAX_TOTAL_TIME:?}"));
        }
        let result = match self.compute_result(grader, request).await {
            Ok(result) => json!({"result": result}),
            Err(Fault::Invalid(reason)) => json!({"error": reason}),
            Err(fault) => return Err(fault.into()),
        };
        (self.result_files).push((format!(".results/{index}"), result.to_string().into()));
        let size_bytes: usize = self.result_files.iter().map(|(_, json)| json.len()).sum();
        match size_bytes as u64 > MAX_RESULTS_SIZE.0 {
            true => reject(format!("{MAX_RESULTS_SIZE} of results")),
            false => Ok(()),
        }
    }

    async fn compute_result(&mut self, grader: &Grader, request: Value) -> Result<Value, Fault> {
        let request = Request::deserialize(request).map_err(Fault::from_invalid)?;
        let (Request::Run { language, .. } | Request::Grade { language, .. }) = request;
        (grader.check_installed(language)).map_err(|error| Fault::Invalid(error.to_string()))?;
        match request {
            Request::Run {
                source,
                stdin,
                args,
                files,
                fetch,
                limits,
                ..
            } => {
                let read_file = |(path, text): (String, String)| match normalize_file_path(&path) {
                    Ok(path) => Ok((path, Bytes::from(text))),
                    Err(error) => Err(Fault::Invalid(format!("files: {path:?} {error}"))),
                };
                let default_limits = Limits {
                    output: DEFAULT_OUTPUT_LIMIT,
                    ..Limits::default()
                };
                let run = Run {
                    files: files.into_iter().map(read_file).collect::<Result<_, _>>()?,
                    limits: limits.apply_to(default_limits),
                    stdin: stdin.into(),
                    args,
                    fetch,
                    ..Run::new(Program::new(language, source))
                };
                let run = grader.run(run).await?;
                self.total_seconds += run.time;
                let mut result = json!(run);
                let files = run.files.iter();
                result["files"] =
                    (files.map(|(path, it)| (path, String::from_utf8_lossy(it)))).collect();
                Ok(result)
            }
            Request::Grade {
                problem,
                solution,
                all_tests,
                limits,
                ..
            } => {
                let assemble = grader.submit(move |_| {
                    // The script wrote the problem, so an error in it must not reach the agent.
                    let problem = dataset::parse_problem(&problem)
                        .map_err(|error| Fault::from_host_error("read a nested problem", error))?;
                    let answer = Answer::Solution(&solution);
                    let program = dataset::assemble_program(&problem, answer, language);
                    Ok((Arc::new(problem), program))
                });
                let (problem, program) = assemble.await?;
                let options = GradeOptions {
                    stop: match all_tests {
                        true => StopPolicy::Never,
                        false => StopPolicy::AtFailure,
                    },
                    limits,
                    ..GradeOptions::default()
                };
                let grade = grader.grade(problem.clone(), program, options).await?;
                let grade = check_grade(&problem.task_id, grade)?;
                self.total_seconds += grade.tests.iter().map(|test| test.time).sum::<f64>();
                Ok(json!(grade))
            }
        }
    }
}
