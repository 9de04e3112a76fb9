//! The public view of a recorded episode, and the check that replaying it gives the same results.

use serde::Serialize;
use serde_json::Value;

use super::{Environments, EpisodeError, EpisodeLog, Id, Progress, StepResult, Time, Usage};
use crate::Grader;

/// An episode as its agent saw it, without the environment's state.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Replay {
    /// The episode's id.
    pub episode_id: Id,
    /// The id of its session.
    pub session_id: Id,
    /// The seed of its reset.
    pub seed: u64,
    /// The name of its scenario.
    pub scenario: String,
    /// Its difficulty, if the scenario has any.
    pub difficulty: Option<String>,
    /// The id of its task, if the scenario has tasks.
    pub task_id: Option<String>,
    /// The id of the engine that ran it.
    pub engine: String,
    /// The time of its reset.
    pub create_time: Time,
    /// The observation that the reset returned.
    pub observation: Value,
    /// Each action with its result.
    pub steps: Vec<ReplayStep>,
    /// Its round and step counts, and its total reward.
    #[serde(flatten)]
    pub progress: Progress,
    /// Its total token counts.
    #[serde(flatten)]
    pub usage: Usage,
}

/// One action with its result.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct ReplayStep {
    /// The action that the agent sent.
    pub action: Value,
    /// The environment's response.
    #[serde(flatten)]
    pub reply: StepResult,
}

impl Replay {
    /// Creates the view of `log`, which is the log of the episode `episode_id`.
    pub fn new(episode_id: Id, log: EpisodeLog) -> Self {
        let (progress, usage) = (log.last_entry().progress, log.last_entry().usage);
        let EpisodeLog {
            start,
            reset,
            steps,
        } = log;
        let steps = steps.into_iter().map(|step| ReplayStep {
            action: step.action,
            reply: step.reply,
        });
        Self {
            episode_id,
            session_id: start.session_id,
            seed: start.setup.seed,
            scenario: start.setup.scenario,
            difficulty: start.setup.difficulty,
            task_id: start.setup.task_id,
            engine: start.engine,
            create_time: reset.time,
            observation: reset.reply.observation,
            steps: steps.collect(),
            progress,
            usage,
        }
    }
}

/// The result of [`verify_replay`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum Verification {
    /// Every observation and reward is the same.
    Identical {
        /// The number of steps that were replayed.
        steps: usize,
    },
    /// Another engine recorded the episode, so it was not replayed.
    EngineDiffers {
        /// The engine id in the log.
        recorded: String,
        /// The id of the current engine.
        current: String,
    },
    /// A result differs from the recorded one.
    Differs {
        /// The first step that differs, from 1. The reset is 0.
        step: usize,
        /// The result in the log.
        recorded: Box<StepResult>,
        /// The result of the replay.
        replayed: Box<StepResult>,
    },
}

impl Verification {
    /// Returns [`Self::EngineDiffers`] if `log` is not from the engine of `grader`.
    pub fn check_engine(grader: &Grader, log: &EpisodeLog) -> Option<Self> {
        (log.start.engine != grader.id()).then(|| Self::EngineDiffers {
            recorded: log.start.engine.clone(),
            current: grader.id(),
        })
    }
}

/// Replays `log` in `environments` from only its setup and actions, and compares every result.
///
/// # Errors
///
/// Those of [`Environments::start`] and [`Episode::step`](super::Episode::step).
pub async fn verify_replay(
    environments: &Environments,
    grader: &Grader,
    log: &EpisodeLog,
) -> Result<Verification, EpisodeError> {
    if let Some(differs) = Verification::check_engine(grader, log) {
        return Ok(differs);
    }
    let mut episode = environments.start(grader, log.start.setup.clone()).await?;
    for (step, entry) in [&log.reset].into_iter().chain(&log.steps).enumerate() {
        let reply = match step {
            0 => episode.clone().into_entry().reply,
            _ => {
                episode
                    .step(grader, entry.action.clone(), Usage::default())
                    .await?
            }
        };
        if reply != entry.reply {
            let (recorded, replayed) = (Box::new(entry.reply.clone()), Box::new(reply));
            return Ok(Verification::Differs {
                step,
                recorded,
                replayed,
            });
        }
    }
    Ok(Verification::Identical {
        steps: log.steps.len(),
    })
}
