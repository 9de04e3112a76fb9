//! The problems from which the built-in scenarios select their tasks.

use std::{collections::HashSet, sync::Arc};

use super::EpisodeError;
use crate::{
    dataset::{ProblemSet, Task},
    model::{Fault, Problem, text},
};

const BUILT_IN_PROBLEMS: &str = concat!(
    include_str!("../../guests/environments/problems/problems.jsonl"),
    include_str!("../../guests/environments/problems/repositories.jsonl"),
    include_str!("../../guests/environments/problems/questions.jsonl"),
);

/// Problem sets with unique task ids.
#[derive(Clone, Default)]
pub struct Problems {
    sets: Arc<[Arc<ProblemSet>]>,
}

impl Problems {
    /// Combines `sets`.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] if two sets share a task id, or no problem has tests.
    pub fn new(sets: Vec<Arc<ProblemSet>>) -> Result<Self, EpisodeError> {
        let mut seen = HashSet::new();
        let mut tasks = sets.iter().flat_map(|set| set.tasks());
        if let Some(duplicate) = tasks.find(|task| !seen.insert(&task.id)) {
            let reason = format!("task_id {:?} is in more than one problem set", duplicate.id);
            return Err(EpisodeError::Rejected(reason));
        }
        let problems = Self { sets: sets.into() };
        if problems.iter_tasks_with_tests().next().is_none() {
            return Err(EpisodeError::Rejected(
                "none of the problems has tests".into(),
            ));
        }
        Ok(problems)
    }

    /// Loads the problems that are embedded in gradebox.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Fault`] if they cannot be parsed.
    pub fn built_in() -> Result<Self, EpisodeError> {
        let set = ProblemSet::from_text("built-in problems", BUILT_IN_PROBLEMS);
        let set =
            set.map_err(|error| Fault::from_host_error("read the built-in problems", error))?;
        Self::new(vec![Arc::new(set)])
    }

    /// Returns the problem with `task_id`.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] if there is none, and [`EpisodeError::Fault`] if it cannot be
    /// reloaded from its file.
    pub fn get(&self, task_id: &str) -> Result<Arc<Problem>, EpisodeError> {
        let (set, index) = self.find_task(task_id)?;
        Ok(set
            .load_problem(index)
            .map_err(|error| Fault::from_host_error("read a problem", error))?)
    }

    /// Returns the tasks that have tests, in order.
    pub(super) fn iter_tasks_with_tests(&self) -> impl Iterator<Item = &Task> + Clone {
        self.sets
            .iter()
            .flat_map(|set| set.tasks())
            .filter(|task| task.test_count > 0)
    }

    pub(super) fn get_task(&self, task_id: &str) -> Result<&Task, EpisodeError> {
        self.find_task(task_id)
            .map(|(set, index)| &set.tasks()[index])
    }

    fn find_task(&self, task_id: &str) -> Result<(&ProblemSet, usize), EpisodeError> {
        let found = self
            .sets
            .iter()
            .find_map(|set| Some((&**set, set.find_index(task_id)?)));
        found.ok_or_else(|| {
            let requested = text::truncate_end(task_id.as_bytes(), 128);
            EpisodeError::Rejected(format!("unknown task_id {requested:?}"))
        })
    }
}
