//! The `Environment` trait: scenarios, a reset and a step, over a state that is plain JSON.

use std::pin::Pin;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Setup, StepResult};
use crate::{Grader, model::Fault};

/// A kind of task that an environment offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    /// The name by which a reset selects it.
    pub name: String,
    /// A description of the agent's task.
    pub description: String,
    /// Its difficulties. The first is the default.
    pub difficulties: Vec<String>,
    /// The JSON Schema of its actions.
    #[cfg_attr(feature = "server", schema(value_type = Object))]
    pub action_schema: Map<String, Value>,
    /// The JSON Schema of its observations.
    #[cfg_attr(feature = "server", schema(value_type = Object))]
    pub observation_schema: Map<String, Value>,
}

/// The result of a reset or a step.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    /// The environment's whole state, which is passed to the next step. The agent never sees it.
    pub state: Value,
    /// The response to the agent. For a reset, only the observation is used.
    pub reply: StepResult,
}

/// The error of a reset or a step.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EpisodeError {
    /// The request or the action is invalid. The episode is unchanged.
    #[error("{0}")]
    Rejected(String),
    /// The host or the environment failed, through no fault of the agent. The message may contain
    /// hidden data, so it must not be shown to the agent.
    #[error(transparent)]
    Fault(#[from] Fault),
}

/// The future that a reset or a step returns.
pub type Pending<'a> = Pin<Box<dyn Future<Output = Result<Turn, EpisodeError>> + Send + 'a>>;

/// An environment in which agents act.
///
/// It must be stateless and deterministic: the same arguments give the same [`Turn`]. That allows
/// an episode to be resumed after a restart, and to be replayed.
pub trait Environment: Send + Sync {
    /// Returns the scenarios that it offers.
    fn scenarios(&self) -> Vec<Scenario>;

    /// Sets the unspecified fields of `setup`, so that the episode's log records the actual values.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] if `setup` is not valid for `scenario`.
    fn resolve_setup(&self, scenario: &Scenario, setup: &mut Setup) -> Result<(), EpisodeError> {
        if setup.difficulty.is_none() {
            setup.difficulty = scenario.difficulties.first().cloned();
        }
        Ok(())
    }

    /// Whether its submissions run hidden tests, as those of the built-in scenarios with tasks do.
    #[doc(hidden)]
    fn has_hidden_tests(&self) -> bool {
        false
    }

    /// Whether a reset with `task_id` and no scenario should select this environment.
    #[doc(hidden)]
    fn has_task(&self, _task_id: &str) -> bool {
        false
    }

    /// Starts an episode with `setup`. `grader` runs any programs that it needs.
    fn reset<'a>(&'a self, grader: &'a Grader, setup: &'a Setup) -> Pending<'a>;

    /// Applies `action`, a JSON object, to the `state` of the previous turn. An invalid action
    /// resolves to [`EpisodeError::Rejected`].
    fn step<'a>(&'a self, grader: &'a Grader, state: &'a Value, action: &'a Value) -> Pending<'a>;
}

/// Deserializes the `state` of an environment's previous turn.
pub(super) fn read_state<'a, T: Deserialize<'a>>(state: &'a Value) -> Result<T, Fault> {
    T::deserialize(state).map_err(|error| Fault::from_host_error("read the episode's state", error))
}
