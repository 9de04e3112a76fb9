//! A job's interface to the sandbox: running guests, and sharing computed values with other jobs.

use std::any::Any;
use std::hash::Hash;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::cancellation::CancellationToken;
use super::cpu_account::{CpuAccount, ExcessCpuTime};
use super::guest_spec::{GuestOutput, GuestSpec};
use super::instance::Execution;
use super::limiter::{self, GuestGroup};
use super::memory_budget::MemoryAccount;
use super::module::Guest;
use super::runtime::{MAX_GUESTS_PER_JOB, Sandbox};
use super::scheduler;
use crate::cache::{Retention, Storage};
use crate::model::{ContentHash, Fault, Packages};

/// Lets a running job use the capacity of idle workers.
pub trait IdleWorkerSource: Sync {
    /// Reserves an idle worker. The returned token is cancelled as soon as a queued job needs it.
    fn try_acquire(&self) -> Option<CancellationToken>;
    /// Ends the reservation for which [`Self::try_acquire`] returned `permit`.
    fn release(&self, permit: &CancellationToken);
}

/// A job's access to the sandbox, on one of the worker threads.
pub struct Worker<'a> {
    pub(crate) sandbox: &'a Sandbox,
    pub(crate) cancel: &'a CancellationToken,
    pub(crate) idle_workers: &'a dyn IdleWorkerSource,
    pub(crate) cpu: Arc<CpuAccount>,
    /// Features whose use aborts the job, and the index of the one that a guest has reported.
    watched_features: Option<(&'a [&'a str], OnceLock<usize>)>,
    /// A guest, and the guest that runs instead of it.
    guest_override: Option<(Guest, Guest)>,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(
        sandbox: &'a Sandbox,
        cancel: &'a CancellationToken,
        idle_workers: &'a dyn IdleWorkerSource,
    ) -> Self {
        Self {
            sandbox,
            cancel,
            idle_workers,
            cpu: Arc::new(CpuAccount::new(ExcessCpuTime::default())),
            watched_features: None,
            guest_override: None,
        }
    }

    /// Returns a worker for the same job and thread, with no watched feature or guest override.
    fn derive_worker(&self) -> Self {
        Self {
            cpu: self.cpu.clone(),
            watched_features: None,
            guest_override: None,
            ..*self
        }
    }

    /// Runs `job`, and aborts it if a guest reports one of `features` as unsupported. The error is
    /// the index of that feature.
    pub(crate) fn try_without_features<T>(
        &self,
        features: &[&str],
        job: impl FnOnce(&Worker<'_>) -> T,
    ) -> Result<T, usize> {
        let worker = Worker {
            watched_features: Some((features, OnceLock::new())),
            ..self.derive_worker()
        };
        let result = job(&worker);
        let reported = worker
            .watched_features
            .and_then(|(_, index)| index.into_inner());
        reported.map_or(Ok(result), Err)
    }

    /// Returns a worker for the same job that runs `replacement` instead of `original`.
    pub(crate) fn with_guest_override(&self, original: Guest, replacement: Guest) -> Self {
        Self {
            guest_override: Some((original, replacement)),
            ..self.derive_worker()
        }
    }

    /// Returns a worker for another thread, which only `cancel` stops, and whose CPU account starts
    /// with `excess`.
    pub(crate) fn with_cancel(&self, cancel: &'a CancellationToken, excess: ExcessCpuTime) -> Self {
        let watched_features = self.watched_features.as_ref();
        Self {
            watched_features: watched_features.map(|(features, _)| (*features, OnceLock::new())),
            guest_override: self.guest_override.clone(),
            cancel,
            cpu: Arc::new(CpuAccount::new(excess)),
            ..*self
        }
    }

    pub(super) fn finish_execution(&self, execution: Execution) -> Result<GuestOutput, Fault> {
        self.sandbox.storage.cache.check_mapped_files()?;
        let output = execution.finish()?;
        if let Some((features, reported_index)) = &self.watched_features
            && output.needs_variant
            && let Some(feature) = &output.result.unsupported
            && let Some(index) = features.iter().position(|it| it == feature)
        {
            reported_index.get_or_init(|| index);
            return Err(Fault::from_host_error("continue without", feature));
        }
        Ok(output)
    }

    /// Returns the sum of the times that the job's runs on this thread have reported so far.
    pub(crate) fn get_fuel_time(&self) -> Duration {
        self.cpu.get_fuel_time()
    }

    /// Returns the packages that programs can import in addition to the guest's own library.
    pub(crate) fn packages(&self) -> &Packages {
        &self.sandbox.packages
    }

    pub(crate) fn get_storage(&self) -> &Storage {
        &self.sandbox.storage
    }

    /// Returns the value that `compute` returns with its size in bytes, and caches it for all jobs.
    ///
    /// `inputs` must include everything that the value depends on. While another job computes the
    /// value, this one waits. A fault is not cached, and no job is charged for the CPU time.
    pub(crate) fn get_or_compute<T: Any + Send + Sync>(
        &self,
        inputs: &impl Hash,
        compute: impl FnOnce() -> Result<(T, usize), Fault>,
    ) -> Result<Arc<T>, Fault> {
        self.get_or_compute_if(inputs, compute, |_| true)
    }

    /// Like [`Worker::get_or_compute`], but caches only a value that `is_cacheable` accepts.
    pub(crate) fn get_or_compute_if<T: Any + Send + Sync>(
        &self,
        inputs: &impl Hash,
        compute: impl FnOnce() -> Result<(T, usize), Fault>,
        is_cacheable: impl FnOnce(&T) -> bool,
    ) -> Result<Arc<T>, Fault> {
        self.get_shared_value(inputs, || {
            let (value, heap_bytes) = compute()?;
            let size_bytes = heap_bytes + size_of::<T>();
            Ok(match is_cacheable(&value) {
                true => (value, Retention::Evictable { size_bytes }),
                false => (value, Retention::Uncached),
            })
        })
    }

    /// Like [`Worker::get_or_compute`], but the value is never evicted.
    pub(crate) fn get_or_load_pinned<T: Any + Send + Sync>(
        &self,
        inputs: &impl Hash,
        load: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<Arc<T>, Fault> {
        self.get_shared_value(inputs, || Ok((load()?, Retention::Pinned)))
    }

    fn get_shared_value<T: Any + Send + Sync>(
        &self,
        inputs: &impl Hash,
        compute: impl FnOnce() -> Result<(T, Retention), Fault>,
    ) -> Result<Arc<T>, Fault> {
        let key = ContentHash::from_value(&(std::any::TypeId::of::<T>(), inputs));
        let value = self.sandbox.shared_values.get_or_compute(
            &key,
            || self.cancel.check(),
            || {
                let (value, retention) = self.cpu.run_uncharged(compute)?;
                Ok((Arc::new(value), retention))
            },
        )?;
        Ok(value.downcast().expect("the key includes the type"))
    }

    /// Runs one guest in a fresh instance.
    pub(crate) fn run_guest(&self, spec: GuestSpec) -> Result<GuestOutput, Fault> {
        let [output] =
            self.execute_guests([spec], async |execution| self.finish_execution(execution));
        output
    }

    /// Runs two guests that are connected by pipes. On a deadlock, `first` ends with `time_limit` and
    /// `second` reads end of file.
    pub(crate) fn run_pair(
        &self,
        first: GuestSpec,
        second: GuestSpec,
    ) -> Result<(GuestOutput, GuestOutput), Fault> {
        self.run_pair_with(first, second, |_| ())
    }

    /// Like [`Worker::run_pair`], but passes each guest's output to `on_end` before the other resumes.
    pub(crate) fn run_pair_with(
        &self,
        first: GuestSpec,
        second: GuestSpec,
        on_end: impl Fn(&GuestOutput),
    ) -> Result<(GuestOutput, GuestOutput), Fault> {
        let finish = async |execution| self.finish_execution(execution).inspect(&on_end);
        let [first, second] = self.execute_guests([first, second], finish);
        Ok((first?, second?))
    }

    /// Runs guests cooperatively, and passes each to `on_end` as soon as it terminates.
    pub(super) fn execute_guests<T, const N: usize>(
        &self,
        specs: [GuestSpec; N],
        on_end: impl AsyncFn(Execution) -> Result<T, Fault>,
    ) -> [Result<T, Fault>; N] {
        const { assert!(N <= MAX_GUESTS_PER_JOB) };
        let limits = specs.iter().map(|spec| &spec.limits);
        let group = GuestGroup {
            cancel: self.cancel.clone(),
            memory: Arc::new(MemoryAccount::new(
                self.sandbox.budget,
                limits.clone().map(|limits| limits.memory.0).sum(),
                self.cancel.clone(),
                limits.filter_map(limiter::get_wall_deadline).min(),
            )),
            cpu: self.cpu.clone(),
            initial_excess: self.cpu.get_excess(),
        };
        let _ticker_guard = self.sandbox.ticker.keep_ticking();
        scheduler::run_to_completion(specs, async |mut spec: GuestSpec, deadlock| {
            if let Some((original, replacement)) = &self.guest_override
                && spec.guest.ptr_eq(original)
            {
                spec.guest = replacement.clone();
            }
            self.cancel.check()?;
            self.sandbox.storage.cache.check_mapped_files()?;
            on_end(Execution::run(spec, group.clone(), deadlock).await?).await
        })
    }
}
