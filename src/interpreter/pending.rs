//! The caller's handle to a run that may call host functions.

use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;

use crate::model::Fault;
use crate::pool::create_unpark_waker;

/// A run or a cell that starts when it is awaited, on any executor, or when [`PendingRun::wait`] is
/// called. Host functions run on the thread that does so. Dropping it cancels the work.
#[must_use = "nothing runs until this is awaited or waited for"]
pub struct PendingRun<'a, T>(BoxFuture<'a, Result<T, Fault>>);

impl<'a, T> PendingRun<'a, T> {
    pub(super) fn new(work: impl Future<Output = Result<T, Fault>> + Send + 'a) -> Self {
        Self(Box::pin(work))
    }

    /// Blocks until the work has finished, and returns its result.
    ///
    /// # Errors
    ///
    /// The [`Fault`] with which the work failed.
    pub fn wait(mut self) -> Result<T, Fault> {
        let waker = create_unpark_waker();
        loop {
            match self.0.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(result) => return result,
                Poll::Pending => std::thread::park(),
            }
        }
    }
}

impl<T> Future for PendingRun<'_, T> {
    type Output = Result<T, Fault>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.0.as_mut().poll(context)
    }
}
