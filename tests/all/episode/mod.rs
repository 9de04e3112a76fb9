//! Environments, run in process.

mod code;
mod interpreter;
mod lab;
mod problems;
mod repository;
mod repository_cheats;
mod script;

use futures_executor::block_on;
use gradebox::episode::{
    Environment, Environments, Episode, EpisodeError, Setup, StepResult, Usage,
};
use serde_json::Value;

use crate::support::get_grader;

fn create_environments(environment: impl Environment + 'static) -> Environments {
    let mut environments = Environments::default();
    environments.add(environment).unwrap();
    environments
}

fn start_episode(environments: &Environments, setup: Setup) -> Episode {
    block_on(environments.start(get_grader(), setup)).unwrap()
}

fn try_step(episode: &mut Episode, action: Value) -> Result<StepResult, EpisodeError> {
    block_on(episode.step(get_grader(), action, Usage::default()))
}

fn step_episode(episode: &mut Episode, action: Value) -> StepResult {
    try_step(episode, action).unwrap()
}
