//! The plain data that an agent and an environment exchange. Field names are part of the stored
//! format and of the HTTP API.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The parameters of a reset. They determine how an episode starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// The scenario's name.
    pub scenario: String,
    /// The seed of all the episode's randomness.
    pub seed: u64,
    /// The requested difficulty.
    pub difficulty: Option<String>,
    /// The id of the requested task.
    pub task_id: Option<String>,
    /// Options that are specific to the environment.
    pub options: Map<String, Value>,
}

/// An environment's response to an action.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema), schema(as = Reply))]
pub struct StepResult {
    /// The observation that the agent receives.
    pub observation: Value,
    /// The reward for the action.
    pub reward: f64,
    /// Whether the episode has ended.
    pub done: bool,
    /// Diagnostics for the trainer. `error` is the reason an action was rejected. `truncated` is
    /// `true` if a limit on rounds or on rejected actions ended the episode.
    #[cfg_attr(feature = "server", schema(value_type = Object))]
    pub info: Map<String, Value>,
}

impl StepResult {
    /// Ends the episode because of a limit.
    pub(super) fn truncate_episode(&mut self) {
        self.done = true;
        self.info.insert("truncated".to_owned(), true.into());
    }
}

/// A model's token counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Usage {
    /// The number of tokens in the model's input.
    pub input_tokens: u64,
    /// The number of tokens that the model generated.
    pub output_tokens: u64,
}

impl Usage {
    /// Adds the counts of `other`, saturating at `u64::MAX`.
    pub fn saturating_add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
        }
    }
}

/// The cumulative counters of an episode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Progress {
    /// The number of actions that were not rejected.
    pub round_number: u32,
    /// The number of actions, including rejected ones.
    pub step_count: u32,
    /// The sum of the rewards.
    pub total_reward: f64,
    /// Whether the episode has ended.
    pub done: bool,
}
