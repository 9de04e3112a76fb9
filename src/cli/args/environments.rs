//! The flags and settings from which `serve` and `replay` load their environments.

use std::path::PathBuf;

use futures_executor::block_on;
use serde::{Deserialize, Serialize};

use crate::Grader;
use crate::cli::error::{CliError, CliResult};
use crate::cli::paths;
use crate::dataset::Selection;
use crate::episode::{Environments, Problems, ScriptEnvironment, TaskSettings};
use crate::model::Limits;

/// The files from which environments are loaded.
#[derive(clap::Args, Default, Serialize, Deserialize)]
pub struct EnvironmentSources {
    /// A file of programming problems, repositories or questions, which replaces the built-in
    /// problems. May be repeated
    #[arg(long, value_name = "FILE")]
    pub problems: Vec<PathBuf>,
    /// A Python script that adds scenarios. May be repeated
    #[arg(long = "environment", value_name = "SCRIPT")]
    pub environments: Vec<PathBuf>,
}

/// The settings that determine how environments behave. Each episode stores a copy, for replays.
#[derive(Default, Serialize, Deserialize)]
pub struct EnvironmentSettings {
    pub sources: EnvironmentSources,
    #[serde(rename = "code")]
    pub tasks: TaskSettings,
}

impl EnvironmentSettings {
    /// Loads the problem files, or the built-in problems if there are none.
    ///
    /// # Errors
    ///
    /// If a file is unreadable or invalid.
    pub fn load_problems(&self) -> CliResult<Problems> {
        if self.sources.problems.is_empty() {
            return Ok(Problems::built_in()?);
        }
        let paths = self.sources.problems.iter();
        let sets = paths
            .map(|path| paths::read_problems(paths::locate_dataset(path)?, &Selection::default()));
        Ok(Problems::new(sets.collect::<CliResult<_>>()?)?)
    }

    /// Loads the built-in environments, with `problems` as their tasks, and runs each script on
    /// `grader`.
    ///
    /// # Errors
    ///
    /// If a script is unreadable or invalid, or defines a scenario that already exists.
    pub fn load_environments(
        &self,
        grader: &Grader,
        problems: Problems,
    ) -> CliResult<Environments> {
        let mut environments = Environments::default();
        environments.add_task_scenarios(&problems, &self.tasks)?;
        environments.add(block_on(ScriptEnvironment::load_lab(grader))?)?;
        for path in &self.sources.environments {
            let source = paths::read_file(path, Limits::MAX_SOURCE_SIZE)?;
            let name = path.to_string_lossy();
            let script = block_on(ScriptEnvironment::load(grader, &name, source))?;
            environments
                .add(script)
                .map_err(|error| CliError::from_source(&name, error))?;
        }
        Ok(environments)
    }
}
