//! Environments and episodes. Both are immutable here: a step returns a new episode.

use gradebox::internal::episode::{
    self, Problems, ScriptEnvironment, Setup, TaskSettings, Usage, generate_seed,
};
use gradebox::internal::model::Packages;
use pyo3::prelude::*;
use serde_json::Map;

use crate::{
    arguments::{Argument, Surrogates, name_argument, to_json},
    dataset::ProblemSet,
    engine,
    errors::convert_episode_error,
    options::Options,
    task::Task,
};

#[pyclass(frozen, module = "gradebox._native")]
pub struct Environments(episode::Environments, Packages);

/// The built-in scenarios with tasks, over `problems` or else the built-in ones.
#[pyfunction]
pub fn task_environments(
    problems: Option<&ProblemSet>,
    partial: &Bound<'_, PyAny>,
    max_rounds: &Bound<'_, PyAny>,
    options: &Options,
) -> PyResult<Environments> {
    let max = episode::Episode::MAX_STEPS.into();
    let max_rounds = name_argument("max_rounds", max_rounds)
        .read_optional(|rounds| rounds.read_positive(max))?;
    let settings = TaskSettings {
        partial: name_argument("partial", partial).read_bool()?,
        max_rounds: max_rounds.map(|rounds| rounds as u32),
        grading: options.grading.clone(),
    };
    let problems = match problems {
        Some(set) => Problems::new(vec![set.0.clone()]),
        None => Problems::built_in(),
    };
    let mut all = episode::Environments::default();
    (problems.and_then(|problems| all.add_task_scenarios(&problems, &settings)))
        .map_err(convert_episode_error)?;
    Ok(Environments(all, options.packages.clone()))
}

/// The environment of a script's name and source, or else the lab.
#[pyfunction]
pub fn script_environment(
    py: Python<'_>,
    script: Option<(String, Vec<u8>)>,
    options: &Options,
) -> Task {
    let packages = options.packages.clone();
    let grader = engine::get_grader(py, &packages);
    Task::new(async move {
        let script = match script {
            Some((name, source)) => ScriptEnvironment::load(&grader, &name, source).await,
            None => ScriptEnvironment::load_lab(&grader).await,
        };
        let mut all = episode::Environments::default();
        (script.and_then(|script| all.add(script))).map_err(convert_episode_error)?;
        Ok(Environments(all, packages))
    })
}

fn read_json_object(argument: &Argument<'_>) -> PyResult<Map<String, serde_json::Value>> {
    let fields = argument.read_mapping(|field| field.read_json(Surrogates::Replace))?;
    Ok(fields.into_iter().collect())
}

#[pymethods]
impl Environments {
    /// Returns the scenario `name` as JSON. An empty name selects the first.
    fn scenario(&self, name: &str) -> PyResult<String> {
        to_json(self.0.get_scenario(name).map_err(convert_episode_error)?)
    }

    /// The task returns the episode, its seed and its observation.
    fn reset(
        &self,
        scenario: String,
        seed: &Bound<'_, PyAny>,
        difficulty: &Bound<'_, PyAny>,
        task_id: &Bound<'_, PyAny>,
        options: &Bound<'_, PyAny>,
    ) -> PyResult<Task> {
        let (all, packages) = (self.0.clone(), self.1.clone());
        let grader = engine::get_grader(seed.py(), &packages);
        let seed = name_argument("seed", seed)
            .read_optional(Argument::read_u64)?
            .unwrap_or_else(generate_seed);
        let text_or_number = |id: &Argument<'_>| {
            id.read_u64()
                .map(|id| id.to_string())
                .or_else(|_| id.read_string())
        };
        let setup = Setup {
            scenario,
            seed,
            difficulty: name_argument("difficulty", difficulty)
                .read_optional(Argument::read_string)?,
            task_id: name_argument("task_id", task_id).read_optional(text_or_number)?,
            options: name_argument("options", options)
                .read_optional(read_json_object)?
                .unwrap_or_default(),
        };
        Ok(Task::new(async move {
            let episode = all
                .start(&grader, setup)
                .await
                .map_err(convert_episode_error)?;
            let observation = to_json(episode.observation())?;
            Ok((Episode(episode, packages), seed, observation))
        }))
    }
}

#[pyclass(frozen, module = "gradebox._native")]
pub struct Episode(episode::Episode, Packages);

#[pymethods]
impl Episode {
    #[getter]
    fn done(&self) -> bool {
        self.0.progress().done
    }

    #[getter]
    fn round_number(&self) -> u32 {
        self.0.progress().round_number
    }

    /// The latest observation as JSON.
    #[getter]
    fn observation(&self) -> PyResult<String> {
        to_json(self.0.observation())
    }

    #[getter]
    fn total_reward(&self) -> f64 {
        self.0.progress().total_reward
    }

    /// The task returns the episode after `action`, and the step's result as JSON.
    fn step(&self, action: &Bound<'_, PyAny>) -> PyResult<Task> {
        let (mut episode, packages) = (self.0.clone(), self.1.clone());
        let grader = engine::get_grader(action.py(), &packages);
        let action = read_json_object(&name_argument("action", action))?.into();
        Ok(Task::new(async move {
            let reply = episode.step(&grader, action, Usage::default()).await;
            Ok((
                Self(episode, packages),
                to_json(&reply.map_err(convert_episode_error)?)?,
            ))
        }))
    }
}
