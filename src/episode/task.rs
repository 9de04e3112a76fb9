//! What the scenarios with tasks share: selecting a problem, counting rounds, and the observation.

use std::{collections::HashSet, sync::Arc};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    Environment, EpisodeError, Pending, Problems, Scenario, Setup, StepResult, Turn,
    environment::read_state,
    feedback::Feedback,
    step_context::{StepContext, TaskSettings},
};
use crate::{
    Grader,
    dataset::Task,
    model::{Fault, Problem, ProblemKind},
};

/// The reset option that, when `true`, limits the feedback and the reward of a submission with
/// hidden tests to pass or fail.
pub const PASS_FAIL_OPTION: &str = "pass_fail";

/// The actions of one scenario with tasks. The action `submit` must end an episode.
pub trait TaskActions: Default + Send + Sync {
    const SCENARIO: &'static str;
    const DESCRIPTION: &'static str;
    /// The kind of problem that the scenario offers.
    const KIND: ProblemKind;
    const DEFAULT_MAX_ROUNDS: u32;
    /// The name of the scenario's own field in an observation.
    const OBSERVATION_FIELD: &'static str;
    /// The scenario's own part of an episode's state: a struct with named fields.
    type State: Default + Serialize + DeserializeOwned + Send;

    /// Returns the JSON Schema of an action.
    fn build_action_schema() -> Map<String, Value>;

    /// Returns the JSON Schema of [`Self::OBSERVATION_FIELD`].
    fn build_field_schema() -> Value;

    /// Returns the value of [`Self::OBSERVATION_FIELD`].
    fn build_field(problem: &Problem, state: &Self::State) -> Value;

    /// Applies `action` to `state`. Returns the feedback, and the reward if it is a submission.
    fn apply_action(
        &self,
        context: &StepContext<'_>,
        state: &mut Self::State,
        action: &Value,
    ) -> impl Future<Output = Result<(Feedback, Option<f64>), EpisodeError>> + Send;
}

/// An environment in which an agent works on one problem over several rounds, and then submits.
pub struct TaskEnvironment<A> {
    problems: Problems,
    settings: TaskSettings,
    actions: A,
}

#[derive(Serialize, Deserialize)]
struct TaskState<S> {
    task_id: String,
    round_number: u32,
    /// See [`PASS_FAIL_OPTION`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pass_fail: bool,
    #[serde(flatten)]
    scenario_state: S,
}

/// Returns the task id in the `state` of a [`TaskEnvironment`] if `action` is a submission.
pub fn get_submitted_task_id<'a>(state: &'a Value, action: &Value) -> Option<&'a str> {
    (state["task_id"].as_str()).filter(|_| action["action_type"] == "submit")
}

/// Deserializes an agent's `action`. Null counts as absent, because typed clients send every field.
pub(super) fn parse_action<T: DeserializeOwned>(action: &Value) -> Result<T, EpisodeError> {
    // As a field of an enum, serde would also accept `{"submit": null}`.
    if !action["action_type"].is_string() {
        return Err(reject_action("action_type must be a string"));
    }
    serde_path_to_error::deserialize(action).map_err(reject_action)
}

pub(super) fn reject_action(reason: impl std::fmt::Display) -> EpisodeError {
    EpisodeError::Rejected(format!("Invalid action: {reason}"))
}

pub(super) fn build_object_schema(properties: Value, required: &[&str]) -> Map<String, Value> {
    Map::from_iter([
        ("type".to_owned(), json!("object")),
        ("properties".to_owned(), properties),
        ("required".to_owned(), json!(required)),
    ])
}

impl<A: TaskActions> TaskEnvironment<A> {
    /// Creates an environment that selects its tasks from `problems`.
    pub fn new(problems: Problems, settings: TaskSettings) -> Self {
        Self {
            problems,
            settings,
            actions: A::default(),
        }
    }

    /// Iterates over the tasks that the scenario offers, in order.
    pub(super) fn iter_tasks(&self) -> impl Iterator<Item = &Task> + Clone {
        (self.problems.iter_tasks_with_tests()).filter(|task| task.kind == A::KIND)
    }

    fn get_max_rounds(&self) -> u32 {
        self.settings.max_rounds.unwrap_or(A::DEFAULT_MAX_ROUNDS)
    }

    fn build_turn(
        &self,
        problem: &Problem,
        state: TaskState<A::State>,
        feedback: Feedback,
    ) -> Turn {
        let observation = json!({
            "task_id": problem.task_id,
            "prompt": problem.prompt,
            A::OBSERVATION_FIELD: A::build_field(problem, &state.scenario_state),
            "round_number": state.round_number,
            "max_rounds": self.get_max_rounds(),
            "feedback": feedback.text,
        });
        Turn {
            state: json!(state),
            reply: StepResult {
                observation,
                info: feedback.info,
                ..StepResult::default()
            },
        }
    }

    async fn play_round(
        &self,
        grader: &Grader,
        state: &Value,
        action: &Value,
    ) -> Result<Turn, EpisodeError> {
        let mut state: TaskState<A::State> = read_state(state)?;
        let problem: Arc<Problem> = (self.problems.get(&state.task_id))
            .map_err(|error| Fault::from_host_error("load the episode's problem", error))?;
        let context = StepContext {
            grader,
            problem: &problem,
            settings: &self.settings,
            pass_fail: state.pass_fail,
        };
        let scenario_state = &mut state.scenario_state;
        let (mut feedback, reward) =
            (self.actions.apply_action(&context, scenario_state, action)).await?;
        state.round_number += 1;
        let remaining_rounds = self.get_max_rounds().saturating_sub(state.round_number);
        let is_truncated = reward.is_none() && remaining_rounds == 0;
        if is_truncated {
            feedback.push_line("No rounds are left, and nothing was submitted.");
        } else if reward.is_none() && remaining_rounds == 1 {
            feedback.push_line("One round is left: submit now.");
        }
        let mut turn = self.build_turn(&problem, state, feedback);
        turn.reply.reward = reward.unwrap_or_default();
        turn.reply.done = reward.is_some();
        if is_truncated {
            turn.reply.truncate_episode();
        }
        Ok(turn)
    }
}

impl<A: TaskActions> Environment for TaskEnvironment<A> {
    fn scenarios(&self) -> Vec<Scenario> {
        let mut seen = HashSet::new();
        let difficulties = self
            .iter_tasks()
            .filter_map(|task| task.difficulty.as_ref());
        let observation_properties = json!({
            "task_id": {"type": "string"},
            "prompt": {"type": "string"},
            A::OBSERVATION_FIELD: A::build_field_schema(),
            "round_number": {"type": "integer"},
            "max_rounds": {"type": "integer"},
            "feedback": {"type": "string", "description": "What the last action showed"},
        });
        vec![Scenario {
            name: A::SCENARIO.into(),
            description: A::DESCRIPTION.into(),
            difficulties: (difficulties.filter(|name| seen.insert(*name)).cloned()).collect(),
            action_schema: A::build_action_schema(),
            observation_schema: build_object_schema(observation_properties, &[]),
        }]
    }

    fn has_hidden_tests(&self) -> bool {
        true
    }

    fn has_task(&self, task_id: &str) -> bool {
        (self.problems.get_task(task_id)).is_ok_and(|task| task.kind == A::KIND)
    }

    /// Consecutive seeds cycle through all the problems of a difficulty.
    fn resolve_setup(&self, _: &Scenario, setup: &mut Setup) -> Result<(), EpisodeError> {
        let is_valid = |name, value: &Value| name == PASS_FAIL_OPTION && value.is_boolean();
        if let Some((name, _)) = (setup.options.iter()).find(|(name, it)| !is_valid(*name, it)) {
            return Err(EpisodeError::Rejected(format!(
                "options: unknown option {name:?}: the scenario {} takes only the boolean \
                 {PASS_FAIL_OPTION}",
                A::SCENARIO,
            )));
        }
        let task = match &setup.task_id {
            Some(task_id) => Some(self.problems.get_task(task_id)?),
            None => {
                let difficulty = &setup.difficulty;
                let mut tasks = (self.iter_tasks())
                    .filter(|task| difficulty.is_none() || task.difficulty == *difficulty);
                let count = tasks.clone().count().max(1) as u64;
                tasks.nth((setup.seed % count) as usize)
            }
        };
        let Some(task) = task.filter(|task| task.test_count > 0) else {
            let reason = "task_id: the problem has no tests";
            return Err(EpisodeError::Rejected(reason.into()));
        };
        if task.kind != A::KIND {
            let (id, scenario) = (&task.id, A::SCENARIO);
            let reason = format!("task_id: {id:?} belongs to another scenario than {scenario}");
            return Err(EpisodeError::Rejected(reason));
        }
        setup.task_id = Some(task.id.clone());
        setup.difficulty.clone_from(&task.difficulty);
        Ok(())
    }

    fn reset<'a>(&'a self, _: &'a Grader, setup: &'a Setup) -> Pending<'a> {
        Box::pin(async move {
            let problem = (self.problems).get(setup.task_id.as_deref().unwrap_or_default())?;
            let state = TaskState {
                task_id: problem.task_id.clone(),
                round_number: 0,
                pass_fail: setup.options.get(PASS_FAIL_OPTION) == Some(&Value::Bool(true)),
                scenario_state: A::State::default(),
            };
            Ok(self.build_turn(&problem, state, Feedback::default()))
        })
    }

    fn step<'a>(&'a self, grader: &'a Grader, state: &'a Value, action: &'a Value) -> Pending<'a> {
        Box::pin(self.play_round(grader, state, action))
    }
}
