//! The batch driver: keeps a bounded window of samples in flight, and grades duplicates once.
//!
//! Results are returned in completion order. Any finished sample frees its slot in the window, so a
//! slow sample occupies one worker and delays nothing else. The driver needs no particular executor:
//! the server awaits it, and `blocking` polls it on the calling thread.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use crate::cache::MemoryCache;
use crate::grade::{Grader, reject_submission};
use crate::model::{
    ContentHash, Fault, Grade, GradeOptions, Problem, Program, StoppedBy, SubmissionLoadError,
    TestResult, Verdict,
};
use crate::pool::Job;

/// The memory that samples in flight may retain, once every worker has a sample and one is queued.
const MAX_WINDOW_BYTES: usize = 128 << 20;

/// One sample of a batch. The driver returns its `tag` with its result.
pub(crate) enum BatchItem<T> {
    Work(Work<T>),
    /// A sample whose result is known without running it, such as one whose assembly panicked.
    Finished(T, Box<Grade>),
}

impl<T> BatchItem<T> {
    /// Returns the item of a sample that gets the verdict `error` because of `fault`.
    pub fn from_fault(tag: T, fault: &Fault) -> Self {
        Self::Finished(tag, Box::new(Grade::error(fault.to_string())))
    }

    /// Returns the item of a submission to `problem` that could not be loaded as a program.
    pub fn from_load_error(tag: T, problem: &Problem, error: &SubmissionLoadError) -> Self {
        let grade = reject_submission(problem, error.verdict, error.message.clone());
        Self::Finished(tag, Box::new(grade))
    }
}

/// A program to grade against a problem.
pub(crate) struct Work<T> {
    pub problem: Arc<Problem>,
    pub program: Program,
    pub options: Arc<GradeOptions>,
    /// Identifies the problem, the program and the options. Work with an equal key is run once.
    pub key: Option<ContentHash>,
    pub tag: T,
    /// The memory that `program` and `tag` retain.
    pub size_bytes: usize,
}

impl<T> Work<T> {
    pub fn start_job(&self, grader: &Grader) -> Job<Grade> {
        let options = GradeOptions::clone(&self.options);
        grader.grade(self.problem.clone(), self.program.clone(), options)
    }
}

/// The result of one [`BatchItem`].
pub(crate) struct GradedItem<T> {
    pub tag: T,
    pub grade: Arc<Grade>,
    /// Whether `grade` was copied from an identical sample.
    pub is_duplicate: bool,
}

/// The bounds of a [`Driver`].
pub(crate) struct DriverLimits {
    /// The number of samples that may be in flight whatever their size.
    pub min_job_count: usize,
    /// The maximum number of samples in flight.
    pub max_job_count: usize,
    /// The memory of the finished results that are kept for later duplicates.
    pub cache_bytes: usize,
    /// Whether work that gets [`Fault::Busy`] is kept for [`Driver::resubmit_rejected`]. Otherwise
    /// the fault ends the batch.
    pub retries_when_busy: bool,
}

/// Starts grading one sample. Dropping the future cancels it.
pub(crate) type StartJob<'a, T> =
    dyn Fn(&Work<T>) -> BoxFuture<'a, Result<Grade, Fault>> + Sync + 'a;

/// A grading job, which returns its work item with the result.
type RunningJob<'a, T> = BoxFuture<'a, (Work<T>, Result<Grade, Fault>)>;

/// The samples that have been submitted and whose results have not been taken. Dropping it cancels
/// them.
pub(crate) struct Driver<'a, T> {
    start_job: &'a StartJob<'a, T>,
    limits: DriverLimits,
    running: FuturesUnordered<RunningJob<'a, T>>,
    /// Work that found the grader's queue full.
    rejected: Vec<Work<T>>,
    finished: Vec<GradedItem<T>>,
    /// The tag and the size in bytes of each duplicate, by the key of the work that it waits for.
    duplicates: HashMap<ContentHash, Vec<(T, usize)>>,
    /// The reference count and the size in bytes of each problem in flight, by address.
    problems: HashMap<usize, (usize, usize)>,
    cache: MemoryCache<ContentHash, Arc<Grade>>,
    work_bytes: usize,
    duplicate_bytes: usize,
}

impl<'a, T: Send + 'a> Driver<'a, T> {
    pub fn new(start_job: &'a StartJob<'a, T>, limits: DriverLimits) -> Self {
        Self {
            start_job,
            running: FuturesUnordered::new(),
            rejected: Vec::new(),
            finished: Vec::new(),
            duplicates: HashMap::new(),
            problems: HashMap::new(),
            cache: MemoryCache::new(limits.cache_bytes),
            limits,
            work_bytes: 0,
            duplicate_bytes: 0,
        }
    }

    /// Returns the number of items that may be submitted now, if they are small.
    pub fn count_free_slots(&self) -> usize {
        if self.has_rejected_work() || self.duplicate_bytes >= MAX_WINDOW_BYTES {
            return 0;
        }
        let max_job_count = match self.work_bytes < MAX_WINDOW_BYTES {
            true => self.limits.max_job_count,
            false => self.limits.min_job_count,
        };
        max_job_count.saturating_sub(self.running.len())
    }

    /// Whether more than half of the window is in use.
    pub fn has_backlog(&self) -> bool {
        self.running.len() > self.limits.max_job_count / 2
    }

    pub fn has_rejected_work(&self) -> bool {
        !self.rejected.is_empty()
    }

    /// Whether every submitted item's result has been taken.
    pub fn is_empty(&self) -> bool {
        self.running.is_empty() && self.rejected.is_empty() && self.finished.is_empty()
    }

    /// Adds `item`. Results count towards no limit, so the caller takes those that are ready before
    /// it submits an unbounded number of items.
    pub fn submit_item(&mut self, item: BatchItem<T>) {
        let work = match item {
            BatchItem::Work(work) => work,
            BatchItem::Finished(tag, grade) => return self.push_result(tag, grade.into(), false),
        };
        if let Some(key) = work.key {
            if let Some(grade) = self.cache.get(&key) {
                return self.push_result(work.tag, grade, true);
            }
            if let Some(duplicates) = self.duplicates.get_mut(&key) {
                let size_bytes = work.size_bytes + 2 * size_of::<T>();
                self.duplicate_bytes += size_bytes;
                return duplicates.push((work.tag, size_bytes));
            }
            self.duplicates.insert(key, Vec::new());
        }
        self.track_memory(&work);
        self.start_work(work);
    }

    /// Starts the work that failed with [`Fault::Busy`] again.
    pub fn resubmit_rejected(&mut self) {
        for work in mem::take(&mut self.rejected) {
            self.start_work(work);
        }
    }

    /// Takes the results that are already known, without polling any job.
    pub fn take_results(&mut self) -> Vec<GradedItem<T>> {
        mem::take(&mut self.finished)
    }

    /// Takes all results that are ready. That is none only if no job is running.
    ///
    /// # Errors
    ///
    /// The fault of a job: [`Fault::Cancelled`], or [`Fault::Busy`] unless that is retried.
    pub fn poll_results(
        &mut self,
        context: &mut Context<'_>,
    ) -> Poll<Result<Vec<GradedItem<T>>, Fault>> {
        while let Poll::Ready(Some((work, result))) = self.running.poll_next_unpin(context) {
            match result {
                Err(Fault::Busy) if self.limits.retries_when_busy => self.rejected.push(work),
                result => self.finish_work(work, Arc::new(result?)),
            }
        }
        match self.finished.is_empty() && !self.running.is_empty() {
            true => Poll::Pending,
            false => Poll::Ready(Ok(self.take_results())),
        }
    }

    fn push_result(&mut self, tag: T, grade: Arc<Grade>, is_duplicate: bool) {
        self.finished.push(GradedItem {
            tag,
            grade,
            is_duplicate,
        });
    }

    /// Counts the memory that `work` retains until it finishes.
    fn track_memory(&mut self, work: &Work<T>) {
        let entry = self.problems.entry(Arc::as_ptr(&work.problem).addr());
        let (reference_count, _) = entry.or_insert_with(|| {
            let problem_bytes = work.problem.estimate_size();
            self.work_bytes += problem_bytes;
            (0, problem_bytes)
        });
        *reference_count += 1;
        self.work_bytes += work.size_bytes;
    }

    fn release_memory(&mut self, work: &Work<T>) {
        self.work_bytes -= work.size_bytes;
        let address = Arc::as_ptr(&work.problem).addr();
        match self.problems.get_mut(&address) {
            Some((reference_count @ 2.., _)) => *reference_count -= 1,
            _ => self.work_bytes -= self.problems.remove(&address).map_or(0, |(_, bytes)| bytes),
        }
    }

    fn start_work(&mut self, work: Work<T>) {
        let job = (self.start_job)(&work);
        self.running.push(job.map(|result| (work, result)).boxed());
    }

    fn finish_work(&mut self, work: Work<T>, grade: Arc<Grade>) {
        self.release_memory(&work);
        self.push_result(work.tag, grade.clone(), false);
        let Some(key) = work.key else { return };
        let is_reusable = !depends_on_timing(&grade);
        for (tag, size_bytes) in self.duplicates.remove(&key).unwrap_or_default() {
            self.duplicate_bytes -= size_bytes;
            if is_reusable {
                self.push_result(tag, grade.clone(), true);
                continue;
            }
            let duplicate = Work {
                problem: work.problem.clone(),
                program: work.program.clone(),
                options: work.options.clone(),
                key: None,
                tag,
                size_bytes,
            };
            self.track_memory(&duplicate);
            self.start_work(duplicate);
        }
        // Do not cache `Verdict::Error`: it may be transient.
        if is_reusable && grade.verdict != Verdict::Error {
            let size_bytes = estimate_grade_bytes(&grade);
            self.cache.insert(key, grade, size_bytes);
        }
    }
}

/// Whether a wall-clock deadline stopped a test of `grade`, so that another run may differ.
fn depends_on_timing(grade: &Grade) -> bool {
    let mut tests = grade.tests.iter();
    tests.any(|test| test.stopped_by == Some(StoppedBy::Deadline))
}

fn estimate_grade_bytes(grade: &Grade) -> usize {
    let texts = grade.tests.iter().flat_map(|test| {
        let details = &test.evidence;
        [
            &test.name,
            &details.message,
            &details.input,
            &details.expected,
            &details.actual,
            &details.stderr,
            &details.trace,
        ]
    });
    let text_bytes: usize = texts
        .flatten()
        .chain(&grade.feedback)
        .map(String::len)
        .sum();
    size_of::<Grade>() + grade.tests.capacity() * size_of::<TestResult>() + text_bytes
}

#[cfg(test)]
mod tests {
    use std::future::ready;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::task::Waker;

    use super::*;

    /// Submits three identical samples, the last after the others have finished with `grade`.
    /// Returns the number of jobs that were started.
    fn count_jobs_for_duplicates(grade: Grade) -> usize {
        let job_count = AtomicUsize::new(0);
        let start_job = |_: &Work<()>| {
            job_count.fetch_add(1, Ordering::Relaxed);
            ready(Ok(grade.clone())).boxed()
        };
        let limits = DriverLimits {
            min_job_count: 2,
            max_job_count: 2,
            cache_bytes: 1 << 20,
            retries_when_busy: false,
        };
        let mut driver = Driver::new(&start_job, limits);
        for sample_count in [2, 1] {
            for _ in 0..sample_count {
                driver.submit_item(BatchItem::Work(Work {
                    problem: Arc::default(),
                    program: Program::python(""),
                    options: Arc::default(),
                    key: Some(ContentHash::from_value(&0)),
                    tag: (),
                    size_bytes: 1,
                }));
            }
            let results = driver.poll_results(&mut Context::from_waker(Waker::noop()));
            assert_eq!(
                results.map_ok(|results| results.len()),
                Poll::Ready(Ok(sample_count))
            );
        }
        assert!(driver.is_empty() && driver.work_bytes + driver.duplicate_bytes == 0);
        job_count.load(Ordering::Relaxed)
    }

    #[test]
    fn duplicates_run_once_unless_the_result_may_differ_next_time() {
        let mut grade = Grade::error("");
        assert_eq!(count_jobs_for_duplicates(grade.clone()), 2);
        grade.verdict = Verdict::TimeLimit;
        grade.tests.push(TestResult::not_run(Verdict::TimeLimit));
        assert_eq!(count_jobs_for_duplicates(grade.clone()), 1);
        grade.tests[0].stopped_by = Some(StoppedBy::Deadline);
        assert_eq!(count_jobs_for_duplicates(grade), 3);
    }
}
