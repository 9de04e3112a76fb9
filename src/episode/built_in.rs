//! Registers the built-in scenarios with tasks.

use super::{
    Environments, EpisodeError, Problems, TaskSettings,
    code::CodeEnvironment,
    interpreter::InterpreterEnvironment,
    repository::RepositoryEnvironment,
    task::{TaskActions, TaskEnvironment},
};

impl Environments {
    /// Registers each built-in scenario for which `problems` has a task.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] if one of their names is already registered.
    #[doc(hidden)]
    pub fn add_task_scenarios(
        &mut self,
        problems: &Problems,
        settings: &TaskSettings,
    ) -> Result<(), EpisodeError> {
        self.add_with_tasks(CodeEnvironment::new(problems.clone(), settings.clone()))?;
        self.add_with_tasks(RepositoryEnvironment::new(
            problems.clone(),
            settings.clone(),
        ))?;
        self.add_with_tasks(InterpreterEnvironment::new(
            problems.clone(),
            settings.clone(),
        ))
    }

    fn add_with_tasks(
        &mut self,
        environment: TaskEnvironment<impl TaskActions + 'static>,
    ) -> Result<(), EpisodeError> {
        let has_tasks = environment.iter_tasks().next().is_some();
        match has_tasks {
            true => self.add(environment),
            false => Ok(()),
        }
    }
}
