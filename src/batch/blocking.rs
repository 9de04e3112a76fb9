//! Runs the [`Driver`] on the calling thread, from an iterator of samples into a sink of results.

use std::task::{Context, Poll};
use std::thread;
use std::time::Duration;

use futures_util::FutureExt;

use super::driver::{BatchItem, Driver, DriverLimits, GradedItem, Work};
use crate::grade::Grader;
use crate::model::Fault;
use crate::pool::create_unpark_waker;

/// Samples in flight for each worker: enough to keep it busy while this thread sleeps or writes.
const SAMPLES_PER_WORKER: usize = 256;
/// The memory of the finished results that are kept for later duplicates.
const RESULT_CACHE_BYTES: usize = 64 << 20;
/// The maximum number of samples submitted between two calls of [`ResultSink::report_progress`].
const MAX_SAMPLES_PER_ROUND: usize = 1024;
/// With a backlog, results are collected at this interval instead of with a wakeup for each.
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// The maximum time between two calls of [`ResultSink::report_progress`] while no sample finishes.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

/// The consumer of a batch's results. An `Err` ends the batch and cancels the samples in flight.
pub(super) trait ResultSink<T> {
    type Error: From<Fault>;

    fn add_result(&mut self, result: GradedItem<T>) -> Result<(), Self::Error>;

    /// Called after each burst of results, and periodically while there are none.
    fn report_progress(&mut self) -> Result<(), Self::Error>;
}

/// Grades all `items` into `sink`, and waits whenever the queue of `grader` is full.
pub(super) fn grade_into_sink<T: Send, S: ResultSink<T>>(
    grader: &Grader,
    mut items: impl Iterator<Item = Result<BatchItem<T>, S::Error>>,
    sink: &mut S,
) -> Result<(), S::Error> {
    let start_job = |work: &Work<T>| work.start_job(grader).boxed();
    let limits = DriverLimits {
        min_job_count: grader.jobs() + 1,
        max_job_count: SAMPLES_PER_WORKER * grader.jobs(),
        cache_bytes: RESULT_CACHE_BYTES,
        retries_when_busy: true,
    };
    let mut driver = Driver::new(&start_job, limits);
    let waker = create_unpark_waker();
    let mut context = Context::from_waker(&waker);
    let mut has_more_items = true;
    loop {
        driver.resubmit_rejected();
        for _ in 0..MAX_SAMPLES_PER_ROUND {
            if !has_more_items || driver.count_free_slots() == 0 {
                break;
            }
            match items.next().transpose()? {
                Some(item) => driver.submit_item(item),
                None => has_more_items = false,
            }
            for result in driver.take_results() {
                sink.add_result(result)?;
            }
        }
        let mut has_new_results = false;
        if let Poll::Ready(results) = driver.poll_results(&mut context)? {
            has_new_results = !results.is_empty();
            results
                .into_iter()
                .try_for_each(|result| sink.add_result(result))?;
        }
        sink.report_progress()?;
        if !has_more_items && driver.is_empty() {
            return Ok(());
        }
        if driver.has_rejected_work() || has_new_results && driver.has_backlog() {
            thread::sleep(POLL_INTERVAL);
        } else if !has_more_items || driver.count_free_slots() == 0 {
            thread::park_timeout(PROGRESS_INTERVAL);
        }
    }
}
