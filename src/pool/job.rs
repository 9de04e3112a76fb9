//! The caller's handle to queued work.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker, ready};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use futures_channel::oneshot;

use crate::model::Fault;
use crate::sandbox::CancellationToken;

type JobResult<T> = Result<T, Fault>;

/// Work that is queued or running. Await it on any executor, or block with [`Job::wait`].
///
/// Dropping it cancels the work.
#[must_use = "dropping a job cancels it"]
#[derive(Debug)]
pub struct Job<T> {
    receiver: oneshot::Receiver<JobResult<T>>,
    cancel: CancellationToken,
    /// Converts the message of a fault into a result. See [`Job::map_fault`].
    on_fault: Option<fn(String) -> T>,
}

impl<T> Job<T> {
    pub(super) fn new() -> (Self, oneshot::Sender<JobResult<T>>) {
        let (sender, receiver) = oneshot::channel();
        let cancel = CancellationToken::default();
        (
            Self {
                receiver,
                cancel,
                on_fault: None,
            },
            sender,
        )
    }

    /// Returns a job that has already finished with `result`.
    pub(crate) fn from_result(result: JobResult<T>) -> Self {
        let (job, sender) = Self::new();
        drop(sender.send(result));
        job
    }

    /// Makes a fault of the host or of the request, including a panic, the result that `on_fault`
    /// builds from its message. The job then fails only as [`Fault::Cancelled`] or [`Fault::Busy`].
    pub(crate) fn map_fault(mut self, on_fault: fn(String) -> T) -> Self {
        self.on_fault = Some(on_fault);
        self
    }

    /// Returns a token with which another thread can cancel the job.
    pub fn canceller(&self) -> CancellationToken {
        self.cancel.clone()
    }

    /// Blocks until the job has finished, and returns its result.
    ///
    /// # Errors
    ///
    /// [`Fault::Cancelled`] if the job was cancelled, [`Fault::Busy`] if the queue was full, or the
    /// fault with which the work failed.
    pub fn wait(mut self) -> JobResult<T> {
        loop {
            if let Some(result) = self.wait_timeout(Duration::from_secs(3600)) {
                return result;
            }
        }
    }

    /// Like [`Job::wait`], but returns `None` after `timeout`. The job then keeps running, and can
    /// be waited for again.
    pub fn wait_timeout(&mut self, timeout: Duration) -> Option<JobResult<T>> {
        let started_at = Instant::now();
        let waker = create_unpark_waker();
        loop {
            if let Poll::Ready(result) = Pin::new(&mut *self).poll(&mut Context::from_waker(&waker))
            {
                return Some(result);
            }
            thread::park_timeout(timeout.checked_sub(started_at.elapsed())?);
        }
    }
}

impl<T> Future for Job<T> {
    type Output = JobResult<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // A job that was cancelled in the queue is dropped without sending a result.
        let received = ready!(Pin::new(&mut self.receiver).poll(context));
        Poll::Ready(
            match (received.unwrap_or(Err(Fault::Cancelled)), self.on_fault) {
                (Err(Fault::Host(message) | Fault::Invalid(message)), Some(on_fault)) => {
                    Ok(on_fault(message))
                }
                (result, _) => result,
            },
        )
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.cancel.cancel();
    }
}

/// Returns a waker that unparks the calling thread.
///
/// The `block_on` of an executor cannot replace it: it has no timeout, and panics when nested.
pub fn create_unpark_waker() -> Waker {
    Waker::from(Arc::new(ThreadWaker(thread::current())))
}

struct ThreadWaker(Thread);

impl Wake for ThreadWaker {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
