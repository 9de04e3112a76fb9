//! Runs a job's independent tasks ahead of time on idle workers.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::sync::{Mutex, mpsc};
use std::thread;

use crate::model::Fault;
use crate::sandbox::{CancellationToken, EPOCH_INTERVAL, IdleWorkerSource, Worker};
use crate::sync::lock;

/// Guests have their own stacks, so this is only for the host's code.
const THREAD_STACK_BYTES: usize = 8 << 20;
/// Bounds the number of results that are buffered for delivery in order.
const MAX_SPECULATIVE_TASKS: usize = 1024;

/// Returns a builder for a thread that can run guests.
pub fn create_thread_builder() -> thread::Builder {
    let thread = thread::Builder::new().name("gradebox".into());
    thread.stack_size(THREAD_STACK_BYTES)
}

/// A permit to run guests on one more thread. A permit without a source is that of the job's own
/// worker.
struct WorkerPermit<'a> {
    cancel: CancellationToken,
    source: Option<&'a dyn IdleWorkerSource>,
}

impl Drop for WorkerPermit<'_> {
    fn drop(&mut self) {
        if let Some(source) = self.source {
            source.release(&self.cancel);
        }
    }
}

impl Worker<'_> {
    /// Calls `run_task` in parallel for each index below `task_count`, and passes the results to
    /// `on_result` in order, until that breaks.
    ///
    /// This may stop after any task, and does nothing if no worker is idle. The caller runs the
    /// remaining tasks itself, so a fault occurs at the same task as without speculation.
    pub(crate) fn run_speculatively<T: Send>(
        &self,
        task_count: usize,
        run_task: impl Fn(&Worker<'_>, usize) -> Result<T, Fault> + Sync,
        mut on_result: impl FnMut(T) -> ControlFlow<()>,
    ) {
        let task_count = task_count.min(MAX_SPECULATIVE_TASKS);
        let try_acquire_permit = || {
            let (cancel, source) = (self.idle_workers.try_acquire()?, Some(self.idle_workers));
            Some(WorkerPermit { cancel, source })
        };
        let Some(idle_permit) = (task_count > 1).then(try_acquire_permit).flatten() else {
            return;
        };
        let own_permit = WorkerPermit {
            cancel: CancellationToken::default(),
            source: None,
        };
        let pending_indices = &Mutex::new(BTreeSet::from_iter(0..task_count));
        let (sender, results) = mpsc::channel();
        let initial_excess = self.cpu.get_excess();
        let run_pending_tasks = &|permit: WorkerPermit<'_>| {
            let worker = self.with_cancel(&permit.cancel, initial_excess);
            let pop_index = || lock(pending_indices).pop_first();
            while let Some(index) = pop_index() {
                match worker.cpu.measure_excess(|| run_task(&worker, index)) {
                    (Err(Fault::Cancelled), _) => {
                        lock(pending_indices).insert(index);
                        break;
                    }
                    result => drop(sender.send((index, result))),
                }
            }
        };
        thread::scope(|scope| {
            let mut permits = vec![own_permit, idle_permit];
            let mut threads = Vec::new();
            let (mut ready, mut delivered_count) = (BTreeMap::new(), 0);
            'speculation: while self.cancel.check().is_ok() {
                for permit in permits.drain(..) {
                    let cancel = permit.cancel.clone();
                    let spawned = create_thread_builder()
                        .spawn_scoped(scope, move || run_pending_tasks(permit));
                    threads.extend(spawned.map(|thread| (thread, cancel)));
                }
                let is_finished = threads.iter().all(|(thread, _)| thread.is_finished());
                let first = results.recv_timeout(EPOCH_INTERVAL * u32::from(!is_finished));
                ready.extend(first.into_iter().chain(results.try_iter()));
                while let Some((result, excess)) = ready.remove(&delivered_count) {
                    delivered_count += 1;
                    self.cpu.add_excess(excess);
                    if !result.is_ok_and(|result| on_result(result).is_continue()) {
                        break 'speculation;
                    }
                }
                if is_finished || delivered_count == task_count {
                    break;
                }
                let pending_count = lock(pending_indices).len();
                permits.extend(std::iter::from_fn(try_acquire_permit).take(pending_count));
            }
            lock(pending_indices).clear();
            threads.iter().for_each(|(_, cancel)| cancel.cancel());
            self.sandbox.interrupt_guests();
        });
    }
}
