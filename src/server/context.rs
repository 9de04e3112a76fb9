//! Per-request resource accounting. Handlers allocate, compute, queue jobs and access the store
//! through their [`RequestContext`], which charges the caller's account.

use std::{cell::Cell, ops::Deref, sync::Arc, time::Instant};

use axum::{extract::FromRequestParts, http::request::Parts};
use bytes::Bytes;
use prometheus_client::metrics::counter::Counter;
use serde::Serialize;
use tokio::sync::{Notify, Semaphore};

use super::{
    ApiError, AppState, account::Account, budget::Reservation, memory_estimates::measure_json,
    metrics::Metrics,
};
use crate::{CancellationToken, Grader, store::Store};

/// The fixed memory overhead of a request: futures, headers and a small response.
const BASE_BYTES: u64 = 32 << 10;
/// CPU-bound work for a request that has reserved more than this is moved off the async threads.
const MAX_INLINE_BYTES: u64 = 512 << 10;

/// A handle on one HTTP request or WebSocket message. Its memory is released with the last clone.
#[derive(Clone)]
pub struct RequestContext(Arc<RequestState>);

/// The data that all clones of a [`RequestContext`] share.
pub struct RequestState {
    pub app: Arc<AppState>,
    pub account: Arc<Account>,
    memory: Reservation,
    cancellation: CancellationToken,
}

impl Deref for RequestContext {
    type Target = RequestState;

    fn deref(&self) -> &RequestState {
        &self.0
    }
}

/// Cancels a request's host work when the future that serves it is dropped.
pub struct CancelOnDrop(CancellationToken);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl RequestContext {
    /// Starts a request of `account`.
    ///
    /// # Errors
    ///
    /// 503 if the account's share of memory is in use.
    pub fn new(app: &Arc<AppState>, account: &Arc<Account>) -> Result<Self, ApiError> {
        Ok(Self(Arc::new(RequestState {
            app: app.clone(),
            account: account.clone(),
            memory: account.memory.reserve(BASE_BYTES)?,
            cancellation: CancellationToken::default(),
        })))
    }

    /// Returns a guard that cancels this request's host work when it is dropped.
    pub fn cancel_on_drop(&self) -> CancelOnDrop {
        CancelOnDrop(self.cancellation.clone())
    }

    /// Returns an error if the client has disconnected.
    pub fn check_cancellation(&self) -> Result<(), ApiError> {
        Ok(self.cancellation.check()?)
    }

    /// Reserves `bytes` of memory until the request ends. Call it before the allocation.
    ///
    /// # Errors
    ///
    /// See [`Reservation::grow`] and [`Self::check_cancellation`].
    pub fn reserve(&self, bytes: usize) -> Result<(), ApiError> {
        self.check_cancellation()?;
        self.memory.grow(bytes as u64)
    }

    /// Like [`Self::reserve`], but releases the memory when the returned guard is dropped.
    pub fn reserve_temporarily(&self, bytes: usize) -> Result<TemporaryMemory, ApiError> {
        let memory = TemporaryMemory {
            context: self.clone(),
            bytes: 0.into(),
        };
        memory.grow(bytes).map(|()| memory)
    }

    /// Replaces the request's reservation with one for the response `body`. The reservation and
    /// `guard` are released when the returned bytes are dropped.
    ///
    /// It cannot fail, because the request may have changed the store. Handlers reserve for a large
    /// response before they create it.
    pub fn attach_to_response(self, body: Bytes, guard: impl Send + 'static) -> Bytes {
        struct ResponseBody<G> {
            bytes: Bytes,
            _owners: (RequestContext, G),
        }
        impl<G> AsRef<[u8]> for ResponseBody<G> {
            fn as_ref(&self) -> &[u8] {
                &self.bytes
            }
        }
        self.memory.set_amount(BASE_BYTES + body.len() as u64);
        Bytes::from_owner(ResponseBody {
            bytes: body,
            _owners: (self, guard),
        })
    }

    /// Runs CPU-bound `work`: inline for a small request, and otherwise with [`Self::offload_work`].
    pub async fn run_work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        match self.memory.get_amount() <= MAX_INLINE_BYTES {
            true => work(self),
            false => self.offload_work(work).await,
        }
    }

    /// Runs CPU-bound `work` on one of the account's threads. If the client disconnects, the work
    /// does not start, or fails at its next reservation.
    pub async fn offload_work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let context = self.clone();
        run_blocking(&self.account.compute_permits, move || work(&context)).await?
    }

    /// Runs `work` on the store. Once started, it runs to completion even if the client
    /// disconnects.
    pub async fn with_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store, &Self) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let context = self.clone();
        let work = move || work(&context.app.config.store, &context);
        run_blocking(&self.account.store_permits, work).await?
    }

    /// Encodes `value` as JSON, after reserving the memory of the encoding.
    pub fn encode_json(&self, value: &impl Serialize) -> Result<Vec<u8>, ApiError> {
        let length = measure_json(value)?;
        self.reserve(length)?;
        let mut json = Vec::with_capacity(length);
        serde_json::to_writer(&mut json, value).map_err(ApiError::internal)?;
        Ok(json)
    }

    /// Reserves between 1 and `max_count` slots in the job queue.
    ///
    /// # Errors
    ///
    /// 503 if the account's share of the queue is in use.
    pub fn reserve_jobs(&self, max_count: usize) -> Result<JobSlots, ApiError> {
        let reservation = self.account.jobs.reserve(1)?;
        while reservation.get_amount() < max_count as u64 && reservation.grow(1).is_ok() {}
        Ok(JobSlots {
            grader: self.app.config.grader.for_owner(self.account.owner.name()),
            reservation,
            is_complete: false,
        })
    }

    /// Consumes one attempt for each of `task_ids`, if the account is rate-limited.
    ///
    /// # Errors
    ///
    /// 429 if a task has too few attempts left.
    pub fn consume_attempts<'a>(
        &self,
        task_ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), ApiError> {
        let limiter = self.account.attempts.as_ref();
        limiter.map_or(Ok(()), |limiter| {
            limiter.consume_attempts(task_ids, Instant::now())
        })
    }

    /// Adds `amount` to the counter that `select` returns, in the server's and the account's
    /// metrics.
    pub fn increment_counter(&self, select: fn(&Metrics) -> &Counter, amount: usize) {
        for metrics in [&self.app.metrics, &self.account.metrics] {
            select(metrics).inc_by(amount as u64);
        }
    }
}

impl<S: Sync> FromRequestParts<S> for RequestContext {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let context = head.extensions.get().cloned();
        context.ok_or_else(|| ApiError::internal("a route skipped admission"))
    }
}

/// Runs `work` on a blocking thread, which holds one of `permits` until it ends.
pub async fn run_blocking<T: Send + 'static>(
    permits: &Arc<Semaphore>,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, ApiError> {
    let permit = permits
        .clone()
        .acquire_owned()
        .await
        .map_err(ApiError::internal)?;
    let task = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        work()
    });
    task.await.map_err(ApiError::internal)
}

/// A part of a request's reservation, which is released on drop.
pub struct TemporaryMemory {
    context: RequestContext,
    bytes: Cell<usize>,
}

impl TemporaryMemory {
    /// Increases the reservation by `bytes`. It fails like [`RequestContext::reserve`].
    pub fn grow(&self, bytes: usize) -> Result<(), ApiError> {
        self.context.reserve(bytes)?;
        self.bytes.update(|reserved_bytes| reserved_bytes + bytes);
        Ok(())
    }
}

impl Drop for TemporaryMemory {
    fn drop(&mut self) {
        self.context.memory.shrink(self.bytes.get() as u64);
    }
}

/// Returns a handle on `grader` for one job, and a future that completes when that job starts.
pub fn observe_job_start(grader: &Grader) -> (Grader, impl Future<Output = ()> + use<>) {
    let job_start = Arc::new(Notify::new());
    let notifier = job_start.clone();
    let grader = grader.on_job_start(move || notifier.notify_one());
    (grader, async move { job_start.notified().await })
}

/// The queue slots that are reserved for a request's jobs.
pub struct JobSlots {
    /// Submits jobs under the account's name, for fair scheduling.
    pub grader: Grader,
    reservation: Reservation,
    is_complete: bool,
}

impl JobSlots {
    /// Returns the number of jobs that may be queued or running at once.
    pub fn get_count(&self) -> usize {
        self.reservation.get_amount() as usize
    }

    /// Awaits `jobs`, and then releases the slots. If it fails or is dropped, the inputs of its
    /// queued jobs are freed at once, because their reservation ends with the request.
    pub async fn await_jobs<T, E>(
        mut self,
        jobs: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let result = jobs.await;
        self.is_complete = result.is_ok();
        result
    }
}

impl Drop for JobSlots {
    fn drop(&mut self) {
        if !self.is_complete {
            self.grader.drop_cancelled_jobs();
        }
    }
}
