//! A round-robin queue, so that an owner with many jobs cannot starve the others.
//!
//! An owner named `GROUP/MEMBER` belongs to `GROUP`. Scheduling is round-robin between groups, and
//! then between a group's members, so adding owners to a group does not increase its share.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::sandbox::{CancellationToken, Worker};

/// Runs a job, and returns a function that delivers its result.
type Work = Box<dyn FnOnce(&Worker<'_>) -> Box<dyn FnOnce()> + Send>;

pub struct Task {
    pub cancel: CancellationToken,
    pub work: Work,
}

/// A container of tasks that a [`RoundRobin`] can serve.
trait TaskQueue: Default {
    fn pop_task(&mut self) -> Option<Task>;
    fn is_empty(&self) -> bool;
    /// Removes the cancelled tasks, and returns the number that remain.
    fn drop_cancelled(&mut self) -> usize;
}

impl TaskQueue for VecDeque<Task> {
    fn pop_task(&mut self) -> Option<Task> {
        self.pop_front()
    }

    fn is_empty(&self) -> bool {
        VecDeque::is_empty(self)
    }

    fn drop_cancelled(&mut self) -> usize {
        self.retain(|task| task.cancel.check().is_ok());
        self.len()
    }
}

/// Named queues that are served round-robin.
#[derive(Default)]
struct RoundRobin<Q> {
    /// Each key of `queues`, once. No queue is empty.
    order: VecDeque<Arc<str>>,
    queues: HashMap<Arc<str>, Q>,
    last_served: Option<Arc<str>>,
}

impl<Q: TaskQueue> RoundRobin<Q> {
    /// Returns the queue named `key`. The caller must leave it non-empty.
    fn get_or_insert(&mut self, key: &str) -> &mut Q {
        let key = match self.queues.get_key_value(key) {
            Some((key, _)) => key.clone(),
            None => self.order.push_back_mut(key.into()).clone(),
        };
        self.queues.entry(key).or_default()
    }
}

impl<Q: TaskQueue> TaskQueue for RoundRobin<Q> {
    fn pop_task(&mut self) -> Option<Task> {
        // A queue that became non-empty since the last pop goes before the one served then.
        // Otherwise its task would wait for two tasks of that queue.
        if Some(self.order.front()?) == self.last_served.as_ref() {
            self.order.rotate_left(1);
        }
        let key = self.order.pop_front()?;
        let queue = self.queues.get_mut(&key)?;
        let task = queue.pop_task();
        if queue.is_empty() {
            self.queues.remove(&key);
        } else {
            self.order.push_back(key.clone());
        }
        self.last_served = Some(key);
        task
    }

    fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    fn drop_cancelled(&mut self) -> usize {
        let task_count = self.queues.values_mut().map(Q::drop_cancelled).sum();
        self.queues.retain(|_, queue| !queue.is_empty());
        self.order.retain(|key| self.queues.contains_key(key));
        task_count
    }
}

#[derive(Default)]
pub struct FairQueue {
    groups: RoundRobin<RoundRobin<VecDeque<Task>>>,
    len: usize,
}

impl FairQueue {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, owner: &str, task: Task) {
        let (group, member) = owner.split_once('/').unwrap_or((owner, ""));
        let members = self.groups.get_or_insert(group);
        members.get_or_insert(member).push_back(task);
        self.len += 1;
    }

    pub fn pop(&mut self) -> Option<Task> {
        let task = self.groups.pop_task()?;
        self.len -= 1;
        Some(task)
    }

    /// Removes the tasks that have been cancelled.
    pub fn drop_cancelled(&mut self) {
        self.len = self.groups.drop_cancelled();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A queue that records the owner of each task.
    #[derive(Default)]
    struct Fixture {
        queue: FairQueue,
        owners: Vec<(CancellationToken, &'static str)>,
    }

    impl Fixture {
        fn push_tasks(&mut self, owners: &[&'static str]) {
            for owner in owners {
                let cancel = CancellationToken::default();
                self.owners.push((cancel.clone(), owner));
                let work: Work = Box::new(|_| Box::new(|| ()));
                self.queue.push(owner, Task { cancel, work });
            }
        }

        fn pop_owners(&mut self, count: usize) -> Vec<&'static str> {
            let tasks = std::iter::from_fn(|| self.queue.pop()).take(count);
            let find_owner = |task: Task| {
                let found = self
                    .owners
                    .iter()
                    .find(|(cancel, _)| cancel.ptr_eq(&task.cancel));
                found.unwrap().1
            };
            tasks.map(find_owner).collect()
        }
    }

    #[test]
    fn groups_are_served_round_robin_regardless_of_member_count() {
        let mut fixture = Fixture::default();
        fixture.push_tasks(&["a/1", "a/1", "a/2", "a/3", "b", "b"]);
        let expected = ["a/1", "b", "a/2", "b", "a/3", "a/1"];
        assert_eq!(fixture.pop_owners(9), expected);
        assert_eq!(fixture.queue.len(), 0);
    }

    #[test]
    fn a_new_group_waits_only_for_the_task_that_is_running() {
        let mut fixture = Fixture::default();
        fixture.push_tasks(&["a", "a", "a"]);
        assert_eq!(fixture.pop_owners(1), ["a"]);
        fixture.push_tasks(&["b"]);
        assert_eq!(fixture.pop_owners(3), ["b", "a", "a"]);
    }

    #[test]
    fn cancelled_tasks_are_dropped_from_every_level() {
        let mut fixture = Fixture::default();
        fixture.push_tasks(&["a/1", "a/2", "b", "c"]);
        fixture.owners[0].0.cancel();
        fixture.owners[2].0.cancel();
        fixture.queue.drop_cancelled();
        assert_eq!(fixture.queue.len(), 2);
        assert_eq!(fixture.pop_owners(9), ["a/2", "c"]);
    }
}
