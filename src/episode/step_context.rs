//! Runs and grades an agent's programs on the problem of its episode.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    EpisodeError,
    feedback::{self, Feedback},
    reduce_to_pass_fail, selects_hidden_tests,
};
use crate::{
    Grader,
    dataset::{self, Answer},
    model::{
        Fault, Grade, GradeOptions, LanguageId, Limits, Problem, Program, Run, StopPolicy,
        TestGroup, Verdict,
    },
};

/// At this size of code and prompt, the program is assembled on a worker, so that the thread that
/// polls a step is not blocked.
pub(super) const MIN_WORKER_ASSEMBLY_BYTES: usize = 64 << 10;

/// The settings of the scenarios with tasks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TaskSettings {
    /// Whether the reward is the submission's score from 0 to 1, instead of only 0 or 1.
    pub partial: bool,
    /// The number of valid actions after which an episode is truncated. `None` selects each
    /// scenario's default.
    pub max_rounds: Option<u32>,
    /// The limits, the comparison and the test groups with which programs are graded.
    pub grading: GradeOptions,
}

/// What an action is applied with.
pub struct StepContext<'a> {
    pub grader: &'a Grader,
    pub problem: &'a Arc<Problem>,
    pub settings: &'a TaskSettings,
    /// Whether a submission with hidden tests gets only pass or fail.
    pub pass_fail: bool,
}

/// Converts an invalid request to a rejection, because the agent's action caused it.
pub(super) fn to_episode_error(fault: Fault) -> EpisodeError {
    match fault {
        Fault::Invalid(reason) => EpisodeError::Rejected(reason),
        fault => fault.into(),
    }
}

impl StepContext<'_> {
    /// Returns the program in `code`, which may be a reply with a fenced block.
    pub async fn assemble_program(
        &self,
        code: String,
        language: LanguageId,
    ) -> Result<Program, Fault> {
        let problem = self.problem.clone();
        let is_large = code.len() + problem.prompt.len() >= MIN_WORKER_ASSEMBLY_BYTES;
        let assemble =
            move || dataset::assemble_program(&problem, Answer::Solution(&code), language);
        match is_large {
            true => self.grader.submit(move |_| Ok(assemble())).await,
            false => Ok(assemble()),
        }
    }

    /// Returns the limits of a program that the agent runs outside any test.
    pub fn get_run_limits(&self) -> Limits {
        // A run has no reference solution to which a time limit could be relative.
        let options = GradeOptions {
            relative_time: None,
            ..self.settings.grading.clone()
        };
        crate::grade::resolve_limits(self.problem, &options)
    }

    /// Executes `run` after `preamble`, with the problem's limits and the seed of the settings.
    pub async fn run_program(
        &self,
        mut run: Run,
        preamble: String,
    ) -> Result<Feedback, EpisodeError> {
        run.limits = self.get_run_limits();
        run.seed = self.settings.grading.seed;
        let job = self.grader.run_with_preamble(run, preamble);
        Ok(Feedback::from_run(&job.await.map_err(to_episode_error)?))
    }

    pub async fn run_public_tests(
        &self,
        program: Program,
        trace: bool,
    ) -> Result<Feedback, EpisodeError> {
        let problem = self.problem;
        if !(problem.tests.iter()).any(|test| test.group == TestGroup::Public) {
            let reason = "This problem has no public tests: use run to try your code, then submit.";
            return Err(EpisodeError::Rejected(reason.into()));
        }
        let options = GradeOptions {
            tests: vec![TestGroup::Public],
            stop: StopPolicy::AtTimeout,
            trace,
            ..self.settings.grading.clone()
        };
        let grade = self.grade_program(program, options.clone()).await?;
        let grade = feedback::redact_hidden_tests(problem, &options, grade);
        Ok(Feedback::from_public_tests(&grade))
    }

    /// Runs all tests on `program`, and returns the feedback and the reward.
    pub async fn grade_submission(
        &self,
        program: Program,
    ) -> Result<(Feedback, Option<f64>), EpisodeError> {
        let TaskSettings {
            partial, grading, ..
        } = self.settings;
        let options = GradeOptions {
            stop: match partial {
                true => StopPolicy::Never,
                false => StopPolicy::AtFailure,
            },
            trace: false,
            ..grading.clone()
        };
        let grade = self.grade_program(program, options).await?;
        let mut reward = f64::from(u8::from(grade.passed));
        if self.pass_fail && selects_hidden_tests(self.problem, grading) {
            let mut feedback = Feedback::from_submission(&reduce_to_pass_fail(grade));
            (feedback.info).retain(|name, _| name == "verdict" || name == "passed");
            return Ok((feedback, Some(reward)));
        }
        if *partial {
            reward = grade.score.unwrap_or_default();
        }
        let grade = feedback::redact_hidden_tests(self.problem, grading, grade);
        Ok((Feedback::from_submission(&grade), Some(reward)))
    }

    async fn grade_program(&self, program: Program, options: GradeOptions) -> Result<Grade, Fault> {
        let grade = (self.grader.grade(self.problem.clone(), program, options)).await?;
        check_grade(&self.problem.task_id, grade)
    }
}

/// Returns `grade` unless its verdict is `error`, which has no reward and so is a fault.
pub(super) fn check_grade(task_id: &str, grade: Grade) -> Result<Grade, Fault> {
    if grade.verdict == Verdict::Error {
        let operation = format!("grade task {task_id:?}");
        let cause = grade.message.unwrap_or_default();
        return Err(Fault::from_host_error(&operation, cause));
    }
    Ok(grade)
}
