//! The `code` scenario: run a program, try it on the public tests, submit it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{
    EpisodeError,
    feedback::{self, Feedback},
    step_context::StepContext,
    task::{TaskActions, TaskEnvironment, build_object_schema, parse_action, reject_action},
};
use crate::model::{LanguageId, Problem, ProblemKind, Run, find_intended_option};

/// The environment in which an agent solves a programming problem over several rounds.
pub type CodeEnvironment = TaskEnvironment<CodeActions>;

#[derive(Default)]
pub struct CodeActions;

/// Every action has the whole program, so nothing persists between rounds.
#[derive(Default, Serialize, Deserialize)]
pub struct State {}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ActionType {
    Run,
    Test,
    Submit,
}

#[derive(Deserialize)]
struct Action {
    action_type: ActionType,
    code: String,
    stdin: Option<String>,
    trace: Option<bool>,
    language: Option<LanguageId>,
    /// Fields that an agent or its client adds, such as `metadata`.
    #[serde(flatten)]
    other_fields: Map<String, Value>,
}

impl Action {
    /// Rejects a field whose name resembles an option, since it would have no effect.
    fn check_other_fields(&self) -> Result<(), EpisodeError> {
        let specified = self.other_fields.iter().filter(|field| !field.1.is_null());
        let mut names = specified.map(|(name, _)| name);
        match names.find(|name| find_intended_option(name, &["stdin", "input"]).is_some()) {
            None => Ok(()),
            Some(name) => Err(reject_action(format!(
                "unknown field {name:?}: the fields are action_type, code, stdin, trace and language"
            ))),
        }
    }
}

impl TaskActions for CodeActions {
    const SCENARIO: &'static str = "code";
    const DESCRIPTION: &'static str =
        "Solve a programming problem: run code, try the public tests, submit.";
    const KIND: ProblemKind = ProblemKind::Program;
    const DEFAULT_MAX_ROUNDS: u32 = 10;
    const OBSERVATION_FIELD: &'static str = "examples";
    type State = State;

    fn build_action_schema() -> Map<String, Value> {
        let properties = json!({
            "action_type": {
                "enum": ["run", "test", "submit"],
                "description": "run shows the output, test runs the public tests, and submit runs \
                                all tests and ends the episode",
            },
            "code": {"type": "string", "description": "The whole program"},
            "stdin": {"type": "string", "description": "The input, for run"},
            "trace": {"type": "boolean", "description": "Show the lines as they ran, for run and test"},
            "language": {"enum": Vec::from_iter(LanguageId::list_all()), "default": LanguageId::default()},
        });
        build_object_schema(properties, &["action_type", "code"])
    }

    fn build_field_schema() -> Value {
        json!({"type": "array", "items": {"type": "object"}, "description": "Public tests"})
    }

    fn build_field(problem: &Problem, _: &State) -> Value {
        feedback::format_examples(problem).into()
    }

    async fn apply_action(
        &self,
        context: &StepContext<'_>,
        _: &mut State,
        action: &Value,
    ) -> Result<(Feedback, Option<f64>), EpisodeError> {
        let action: Action = parse_action(action)?;
        action.check_other_fields()?;
        let (problem, language) = (context.problem, action.language.unwrap_or_default());
        (context.grader.check_installed(language))
            .map_err(|error| EpisodeError::Rejected(error.to_string()))?;
        let program = context.assemble_program(action.code, language).await?;
        let trace = action.trace.unwrap_or_default();
        let feedback = match action.action_type {
            ActionType::Run => {
                let run = Run {
                    trace,
                    files: problem.files.clone(),
                    stdin: action.stdin.unwrap_or_default().into(),
                    ..Run::new(crate::grade::add_included_files(problem, &program).into_owned())
                };
                context.run_program(run, problem.preamble.clone()).await?
            }
            ActionType::Test => context.run_public_tests(program, trace).await?,
            ActionType::Submit => return context.grade_submission(program).await,
        };
        Ok((feedback, None))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;
    use crate::Grader;
    use crate::episode::step_context::MIN_WORKER_ASSEMBLY_BYTES;
    use crate::episode::{Environment, Problems, TaskSettings};

    #[test]
    fn a_step_extracts_a_large_reply_on_a_worker() {
        let environment =
            CodeEnvironment::new(Problems::built_in().unwrap(), TaskSettings::default());
        let task_id = &environment.iter_tasks().next().unwrap().id;
        let state = json!({"task_id": task_id, "round_number": 0});
        let job_count = Arc::new(AtomicUsize::new(0));
        let counter = job_count.clone();
        let grader = Grader::default().on_job_start(move || {
            counter.fetch_add(1, Ordering::Relaxed);
        });
        for (prose_line_count, expected_job_count) in [(1, 1), (MIN_WORKER_ASSEMBLY_BYTES, 2)] {
            let code = "Prose.\n".repeat(prose_line_count)
                + "```wat\n(module (func (export \"_start\") unreachable))\n```";
            let action = json!({"action_type": "run", "language": "wasm", "code": code});
            let turn = futures_executor::block_on(environment.step(&grader, &state, &action));
            let feedback = turn.unwrap().reply.observation["feedback"].to_string();
            assert!(feedback.contains("The program crashed"), "{feedback}");
            assert_eq!(job_count.swap(0, Ordering::Relaxed), expected_job_count);
        }
    }
}
