//! Runs episodes, and enforces the rules that apply in every environment.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::log::{LogEntry, MAX_JSON_DEPTH, Time, exceeds_max_depth};
use super::{Environment, EpisodeError, Progress, Scenario, Setup, StepResult, Turn, Usage};
use crate::{
    Grader,
    model::{Fault, text},
};

/// Returns a random seed for a reset that specifies none. It has 32 bits, so that every JSON parser
/// represents it exactly.
pub fn generate_seed() -> u64 {
    uuid::Uuid::new_v4().as_fields().0.into()
}

/// A registry of environments, indexed by scenario name.
#[derive(Clone, Default)]
pub struct Environments(Vec<(Scenario, Arc<dyn Environment>)>);

fn create_unknown_name_error<'a>(
    subject: &str,
    requested: &str,
    known: impl Iterator<Item = &'a String>,
) -> EpisodeError {
    let requested = text::truncate_end(requested.as_bytes(), 128);
    let known = known.map(String::as_str).collect::<Vec<_>>().join(", ");
    EpisodeError::Rejected(match known.as_str() {
        "" => format!("unknown {subject} {requested:?}: none is available"),
        _ => format!("unknown {subject} {requested:?}: use one of {known}"),
    })
}

impl Environments {
    /// Registers `environment` under the names of its scenarios.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] if one of the names is already registered.
    pub fn add(&mut self, environment: impl Environment + 'static) -> Result<(), EpisodeError> {
        let scenarios = environment.scenarios();
        if let Some(duplicate) = scenarios
            .iter()
            .find(|new| self.find_scenario(&new.name).is_ok())
        {
            let reason = format!("there is already a scenario named {:?}", duplicate.name);
            return Err(EpisodeError::Rejected(reason));
        }
        let environment: Arc<dyn Environment> = Arc::new(environment);
        self.0.extend(
            scenarios
                .into_iter()
                .map(|scenario| (scenario, environment.clone())),
        );
        Ok(())
    }

    /// Returns every scenario, in order of registration.
    pub fn scenarios(&self) -> impl Iterator<Item = &Scenario> {
        self.0.iter().map(|(scenario, _)| scenario)
    }

    /// Returns the scenario `name`, in any letter case. An empty name selects the first.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] if there is no such scenario.
    pub fn get_scenario(&self, name: &str) -> Result<&Scenario, EpisodeError> {
        Ok(&self.find_scenario(name)?.0)
    }

    /// Whether the scenario that `setup` selects runs hidden tests on a submission.
    pub(crate) fn has_hidden_tests(&self, setup: &Setup) -> Result<bool, EpisodeError> {
        Ok(self.select_scenario(setup)?.1.has_hidden_tests())
    }

    /// Starts an episode with `setup`. An empty scenario name selects the scenario that has the
    /// task, or else the first.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] if `setup` is invalid, and [`EpisodeError::Fault`] if the
    /// environment or `grader` fails.
    pub async fn start(&self, grader: &Grader, mut setup: Setup) -> Result<Episode, EpisodeError> {
        let (scenario, environment) = self.select_scenario(&setup)?;
        setup.scenario.clone_from(&scenario.name);
        if let Some(requested) = &mut setup.difficulty {
            let mut known = scenario.difficulties.iter();
            let found = known.find(|known| known.eq_ignore_ascii_case(requested));
            let unknown =
                || create_unknown_name_error("difficulty", requested, scenario.difficulties.iter());
            *requested = found.ok_or_else(unknown)?.clone();
        }
        check_depth("options", setup.options.values()).map_err(EpisodeError::Rejected)?;
        environment.resolve_setup(scenario, &mut setup)?;
        let Turn { state, reply } = validate_turn(environment.reset(grader, &setup).await?)?;
        let reply = StepResult {
            observation: reply.observation,
            ..StepResult::default()
        };
        let entry = LogEntry {
            time: Time::now(),
            reply,
            state,
            ..LogEntry::default()
        };
        let environment = environment.clone();
        Ok(Episode {
            environment,
            setup: Some(setup),
            entry,
        })
    }

    /// Resumes an episode of `scenario` from `entry`, a line of its log.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] if there is no such scenario.
    #[doc(hidden)]
    pub fn resume_episode(&self, scenario: &str, entry: LogEntry) -> Result<Episode, EpisodeError> {
        let environment = self.find_scenario(scenario)?.1.clone();
        Ok(Episode {
            environment,
            setup: None,
            entry,
        })
    }

    fn select_scenario(
        &self,
        setup: &Setup,
    ) -> Result<&(Scenario, Arc<dyn Environment>), EpisodeError> {
        let task_id = setup.task_id.as_ref().filter(|_| setup.scenario.is_empty());
        let with_task = task_id.and_then(|id| self.0.iter().find(|(_, it)| it.has_task(id)));
        with_task.map_or_else(|| self.find_scenario(&setup.scenario), Ok)
    }

    fn find_scenario(&self, name: &str) -> Result<&(Scenario, Arc<dyn Environment>), EpisodeError> {
        let is_match = |known: &Scenario| name.is_empty() || known.name.eq_ignore_ascii_case(name);
        let found = self.0.iter().find(|(scenario, _)| is_match(scenario));
        found.ok_or_else(|| {
            create_unknown_name_error("scenario", name, self.scenarios().map(|known| &known.name))
        })
    }
}

fn check_depth<'a>(
    subject: &str,
    values: impl IntoIterator<Item = &'a Value>,
) -> Result<(), String> {
    match values.into_iter().any(exceeds_max_depth) {
        true => Err(format!(
            "{subject}: nested deeper than {MAX_JSON_DEPTH} levels"
        )),
        false => Ok(()),
    }
}

fn validate_turn(turn: Turn) -> Result<Turn, Fault> {
    let Turn { state, reply } = &turn;
    let values = reply.info.values().chain([state, &reply.observation]);
    check_depth("the environment's result", values).map_err(Fault::Host)?;
    match reply.reward.is_finite() {
        true => Ok(turn),
        false => Err(Fault::Host(format!(
            "the environment returned a reward of {}",
            reply.reward
        ))),
    }
}

/// The current state of an episode. A clone continues independently.
#[derive(Clone)]
pub struct Episode {
    environment: Arc<dyn Environment>,
    setup: Option<Setup>,
    entry: LogEntry,
}

impl Episode {
    /// The maximum number of actions in an episode, including rejected ones.
    pub const MAX_STEPS: u32 = 10_000;
    /// The number of consecutive rejected actions that truncates an episode.
    pub const MAX_REJECTIONS: u32 = 10;

    /// Returns the resolved setup, or `None` for a resumed episode.
    pub fn setup(&self) -> Option<&Setup> {
        self.setup.as_ref()
    }

    /// Returns the latest observation.
    pub fn observation(&self) -> &Value {
        &self.entry.reply.observation
    }

    /// Returns the round and step counts, and the total reward.
    pub fn progress(&self) -> Progress {
        self.entry.progress
    }

    /// Whether a submission runs hidden tests.
    pub(crate) fn has_hidden_tests(&self) -> bool {
        self.environment.has_hidden_tests()
    }

    /// Returns the log entry of the latest turn.
    #[doc(hidden)]
    pub fn into_entry(self) -> LogEntry {
        self.entry
    }

    /// Applies `action`, and adds `usage` to the episode's token counts. An action that is invalid or
    /// follows the end gets a result with `info.error` and the observation's `feedback`, and does not
    /// consume a round. [`Self::MAX_REJECTIONS`] invalid ones in a row end the episode. After an error,
    /// or if the future is dropped, the episode is unchanged.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] after [`Self::MAX_STEPS`] actions or if `action` is nested too
    /// deeply, and [`EpisodeError::Fault`] if the environment or `grader` fails.
    pub async fn step(
        &mut self,
        grader: &Grader,
        action: Value,
        usage: Usage,
    ) -> Result<StepResult, EpisodeError> {
        let mut progress = self.progress();
        if progress.done {
            return Ok(
                self.build_rejection("The episode has ended. Reset to start another.".into())
            );
        }
        if progress.step_count >= Self::MAX_STEPS {
            let reason = format!(
                "the episode has reached the limit of {} actions: reset it",
                Self::MAX_STEPS
            );
            return Err(EpisodeError::Rejected(reason));
        }
        check_depth("action", [&action]).map_err(EpisodeError::Rejected)?;
        let state = &self.entry.state;
        let turn = match action.is_object() {
            true => self.environment.step(grader, state, &action).await,
            false => Err(EpisodeError::Rejected("an action is a JSON object".into())),
        };
        let mut rejection_count = 0;
        let Turn { state, reply } = match turn {
            Ok(turn) => {
                progress.round_number += 1;
                validate_turn(turn)?
            }
            Err(EpisodeError::Rejected(reason)) => {
                let (state, mut reply) = (state.clone(), self.build_rejection(reason));
                rejection_count = self.entry.rejection_count.saturating_add(1);
                if rejection_count >= Self::MAX_REJECTIONS {
                    reply.truncate_episode();
                }
                Turn { state, reply }
            }
            Err(fault) => return Err(fault),
        };
        progress.step_count += 1;
        // JSON has no infinity.
        progress.total_reward = (progress.total_reward + reply.reward).clamp(f64::MIN, f64::MAX);
        progress.done = reply.done;
        self.entry = LogEntry {
            time: Time::now(),
            usage: self.entry.usage.saturating_add(usage),
            reply: reply.clone(),
            action,
            state,
            progress,
            rejection_count,
            ..LogEntry::default()
        };
        Ok(reply)
    }

    fn build_rejection(&self, reason: String) -> StepResult {
        let reason = text::truncate_end(reason.as_bytes(), text::MAX_EXCERPT_BYTES);
        let mut observation = self.observation().clone();
        // An agent that sees only observations must not take the previous feedback for this action's.
        if let Some(fields) = observation.as_object_mut()
            && fields.get("feedback").is_none_or(Value::is_string)
        {
            fields.insert("feedback".to_owned(), format!("{reason}\n").into());
        }
        StepResult {
            observation,
            reward: 0.0,
            done: self.progress().done,
            info: Map::from_iter([("error".to_owned(), reason.into())]),
        }
    }
}
