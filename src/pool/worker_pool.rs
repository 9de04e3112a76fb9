//! The pool's worker threads, and the admission of jobs to its queue.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use serde::Serialize;

use super::job::Job;
use super::panic::catch_panic;
use super::queue::{FairQueue, Task};
use super::speculation::create_thread_builder;
use crate::model::Fault;
use crate::sandbox::{CancellationToken, IdleWorkerSource, Sandbox, Worker};
use crate::sync::lock;

/// The number of jobs in a grader, by state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Load {
    /// The number of jobs that are running on a worker.
    pub running: usize,
    /// The number of jobs that are waiting for a worker.
    pub queued: usize,
}

#[derive(Default)]
struct State {
    queue: FairQueue,
    thread_count: usize,
    running_count: usize,
    /// One token for each idle worker that a running job uses for speculation, oldest first.
    permits: Vec<CancellationToken>,
}

struct Shared {
    worker_count: usize,
    sandbox: Sandbox,
    state: Mutex<State>,
    /// Cancelled when the pool is dropped.
    closed: CancellationToken,
    work_arrived: Condvar,
}

/// Up to `worker_count` threads, started on demand. They exit once the pool has been dropped and
/// the queue is empty.
pub(crate) struct Pool {
    shared: Arc<Shared>,
    queue_capacity: usize,
}

impl Pool {
    /// Creates a pool in which up to `queue_capacity` jobs wait for `worker_count` workers.
    pub fn new(sandbox: Sandbox, worker_count: usize, queue_capacity: usize) -> Self {
        let shared = Arc::new(Shared {
            worker_count,
            sandbox,
            state: Mutex::default(),
            closed: CancellationToken::default(),
            work_arrived: Condvar::new(),
        });
        Self {
            shared,
            queue_capacity,
        }
    }

    /// Queues `work` behind the other jobs of `owner`.
    ///
    /// # Errors
    ///
    /// [`Fault::Busy`] if the queue is full, or [`Fault::Host`] if no thread can be started.
    pub fn submit<T: Send + 'static>(
        &self,
        owner: &Arc<str>,
        work: impl FnOnce(&Worker<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<Job<T>, Fault> {
        let (job, sender) = Job::new();
        let work = Box::new(move |worker: &Worker<'_>| {
            let result = catch_panic(|| work(worker));
            Box::new(move || drop(sender.send(result))) as Box<dyn FnOnce()>
        });

        let worker_count = self.shared.worker_count;
        let mut state = lock(&self.shared.state);
        let is_full = |state: &State| {
            state.running_count + state.queue.len() >= worker_count + self.queue_capacity
        };
        if is_full(&state) {
            state.queue.drop_cancelled();
            if is_full(&state) {
                return Err(Fault::Busy);
            }
        }
        if state.thread_count < worker_count
            && state.running_count + state.queue.len() >= state.thread_count
        {
            let shared = self.shared.clone();
            match create_thread_builder().spawn(move || shared.run_worker()) {
                Ok(_) => state.thread_count += 1,
                Err(error) if state.thread_count == 0 => {
                    return Err(Fault::from_host_error("start a thread", error));
                }
                Err(error) => tracing::warn!("running on fewer threads: {error}"),
            }
        }
        state.queue.push(
            owner,
            Task {
                cancel: job.canceller(),
                work,
            },
        );
        let idle_count = worker_count.saturating_sub(state.running_count + state.queue.len());
        for permit in state.permits.iter().skip(idle_count) {
            permit.cancel();
            self.shared.sandbox.interrupt_guests();
        }
        drop(state);
        self.shared.work_arrived.notify_one();
        Ok(job)
    }

    /// Frees the queued jobs that have been cancelled, and the inputs that they hold.
    pub fn drop_cancelled(&self) {
        lock(&self.shared.state).queue.drop_cancelled();
    }

    pub fn get_load(&self) -> Load {
        let state = lock(&self.shared.state);
        Load {
            running: state.running_count,
            queued: state.queue.len(),
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // Under the lock, so that no worker is between its check and its wait.
        let _state = lock(&self.shared.state);
        self.shared.closed.cancel();
        self.shared.work_arrived.notify_all();
    }
}

impl Shared {
    fn run_worker(&self) {
        while let Some(Task { cancel, work }) = self.wait_for_task() {
            let send_result = cancel
                .check()
                .is_ok()
                .then(|| work(&Worker::new(&self.sandbox, &cancel, self)));
            // The worker counts as free before the caller can submit its next job.
            lock(&self.state).running_count -= 1;
            if let Some(send_result) = send_result {
                // Sending the result calls the caller's waker, whose panic must not end this
                // thread.
                let _ = catch_panic(|| {
                    send_result();
                    Ok(())
                });
            }
        }
    }

    fn has_idle_worker(&self, state: &State) -> bool {
        state.running_count + state.permits.len() < self.worker_count
    }

    fn wait_for_task(&self) -> Option<Task> {
        let mut state = lock(&self.state);
        loop {
            if self.has_idle_worker(&state)
                && let Some(task) = state.queue.pop()
            {
                state.running_count += 1;
                return Some(task);
            }
            if state.queue.len() == 0 {
                self.closed.check().ok()?;
            }
            state = self
                .work_arrived
                .wait(state)
                .unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl IdleWorkerSource for Shared {
    fn try_acquire(&self) -> Option<CancellationToken> {
        let mut state = lock(&self.state);
        let is_idle = state.queue.len() == 0 && self.has_idle_worker(&state);
        is_idle.then(|| state.permits.push_mut(CancellationToken::default()).clone())
    }

    fn release(&self, permit: &CancellationToken) {
        lock(&self.state)
            .permits
            .retain(|other| !other.ptr_eq(permit));
        self.work_arrived.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(120);

    #[test]
    fn speculation_uses_idle_workers_until_another_job_needs_them() {
        let sandbox = Sandbox::new(3, Default::default(), Default::default()).unwrap();
        let (pool, owner) = (Pool::new(sandbox, 3, 9), Arc::default());
        let (sender, started_tasks) = mpsc::channel();
        let run_until_cancelled = move |worker: &Worker<'_>, index| -> Result<(), Fault> {
            sender.send(index).unwrap();
            loop {
                worker.cancel.check()?;
                std::thread::sleep(Duration::from_millis(1));
            }
        };
        let mut speculating_job = pool.submit(&owner, |worker| {
            worker.run_speculatively(9, run_until_cancelled, ControlFlow::Continue);
            Ok(())
        });
        let receive_index = || started_tasks.recv_timeout(TIMEOUT).unwrap();
        let mut running_indices = [receive_index(), receive_index(), receive_index()];
        running_indices.sort_unstable();
        assert_eq!(running_indices, [0, 1, 2]);

        let mut other_job = pool.submit(&owner, |_| Ok(7)).unwrap();
        assert_eq!(other_job.wait_timeout(TIMEOUT), Some(Ok(7)));
        assert!(receive_index() < 3, "the preempted task runs again");

        let speculating_job = speculating_job.as_mut().unwrap();
        speculating_job.canceller().cancel();
        assert_eq!(speculating_job.wait_timeout(TIMEOUT), Some(Ok(())));
        assert!(lock(&pool.shared.state).permits.is_empty());
    }
}
