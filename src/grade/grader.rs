//! The entry point of every interface, which submits jobs to a pool of workers.

use std::sync::{Arc, Mutex, OnceLock};

use cap_std::fs::Dir;

use super::time_limit;
use crate::cache::{self, CacheUsage};
use crate::language::{self, run_with_optional_features};
use crate::model::{
    ByteSize, Fault, Grade, GradeOptions, Packages, Problem, Program, Run, RunResult, TimeLimit,
};
use crate::pool::{Job, Load, Pool};
use crate::sandbox::{Sandbox, Worker};

/// The configuration of a [`Grader`]. Only `packages` affects a result.
#[derive(Clone, Debug)]
pub struct Config {
    /// How many jobs run at once, up to [`Config::MAX_JOBS`]. The default is one per core.
    pub jobs: usize,
    /// A private directory for compiled code. Without one, each process compiles the interpreter
    /// again, which takes several seconds.
    pub cache: Option<Arc<Dir>>,
    /// A directory that [`Grader::export_precompiled`] wrote. A module that `cache` lacks is copied
    /// from it instead of being compiled. It holds machine code, so it must be trusted.
    pub precompiled: Option<Arc<Dir>>,
    /// The size beyond which the least recently used files in `cache` are evicted.
    pub max_cache_size: ByteSize,
    /// A private directory for installed toolchains. Without one, they are installed in `cache`.
    pub data: Option<Arc<Dir>>,
    /// Whether the process ends within seconds. It then runs compiled code directly from the files
    /// in `cache`, which starts faster, instead of from copies that no other process can change.
    pub is_short_lived: bool,
    /// How many jobs may be queued before a new one fails with [`Fault::Busy`].
    pub queue: usize,
    /// The packages that programs can import in addition to the built-in ones.
    pub packages: Packages,
}

impl Config {
    /// The maximum of [`Config::jobs`].
    pub const MAX_JOBS: usize = 1024;
}

impl Default for Config {
    fn default() -> Self {
        Self {
            jobs: std::thread::available_parallelism().map_or(1, usize::from),
            cache: None,
            precompiled: None,
            max_cache_size: Self::DEFAULT_MAX_CACHE_SIZE,
            data: None,
            is_short_lived: false,
            queue: 65_536,
            packages: Packages::default(),
        }
    }
}

/// Runs and grades programs on its own worker threads.
///
/// It is cheap to create and to clone, and clones share the workers. The engine starts on first use,
/// and again in a forked child.
#[derive(Clone)]
pub struct Grader {
    shared: Arc<SharedState>,
    owner: Arc<str>,
    /// Called on the worker thread before each job.
    on_job_start: Option<Arc<dyn Fn() + Send + Sync>>,
}

struct SharedState {
    config: Config,
    workers: ProcessWorkers,
}

/// The workers of one process, and a link to those of a forked child. A child never locks or drops
/// its parent's, whose threads it does not have.
struct ProcessWorkers {
    id: u32,
    pool: OnceLock<Pool>,
    start_lock: Mutex<()>,
    child: OnceLock<Box<ProcessWorkers>>,
}

impl ProcessWorkers {
    fn new() -> Self {
        Self {
            id: std::process::id(),
            pool: OnceLock::new(),
            start_lock: Mutex::new(()),
            child: OnceLock::new(),
        }
    }

    fn get_current(&self) -> &Self {
        if self.id == std::process::id() {
            return self;
        }
        self.child
            .get_or_init(|| Box::new(Self::new()))
            .get_current()
    }
}

impl Drop for ProcessWorkers {
    fn drop(&mut self) {
        if self.id != std::process::id() {
            std::mem::forget(self.pool.take());
        }
    }
}

impl Default for Grader {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

impl Grader {
    /// Returns a grader with `config`. No thread starts until the first job.
    pub fn new(config: Config) -> Self {
        let config = Config {
            jobs: config.jobs.clamp(1, Config::MAX_JOBS),
            ..config
        };
        Self {
            shared: Arc::new(SharedState {
                config,
                workers: ProcessWorkers::new(),
            }),
            owner: "".into(),
            on_job_start: None,
        }
    }

    /// Returns the id of everything that affects a result. Graders with the same id give the same
    /// results.
    pub fn id(&self) -> String {
        match self.shared.config.packages.id() {
            Some(packages) => format!("{}+{packages}", Self::engine_id()),
            None => Self::engine_id().to_owned(),
        }
    }

    /// Returns the [`id`](Self::id) of a grader without packages.
    pub fn engine_id() -> &'static str {
        language::get_engine_id()
    }

    /// Returns how many jobs run at once.
    pub fn jobs(&self) -> usize {
        self.shared.config.jobs
    }

    /// Returns the numbers of running and queued jobs.
    pub fn load(&self) -> Load {
        self.shared
            .workers
            .get_current()
            .pool
            .get()
            .map(Pool::get_load)
            .unwrap_or_default()
    }

    /// Returns the usage of the cache directory, or `None` if there is none or it is unreadable.
    pub fn cache_usage(&self) -> Option<CacheUsage> {
        cache::measure_usage(self.shared.config.cache.as_ref()?).ok()
    }

    pub(super) fn get_config(&self) -> &Config {
        &self.shared.config
    }

    /// Returns a grader with the same workers, whose jobs belong to `owner`. The queue serves owners
    /// in round-robin order.
    ///
    /// Owners named `GROUP/MEMBER` share one slot of that order for each `GROUP`.
    pub fn for_owner(&self, owner: &str) -> Self {
        Self {
            owner: owner.into(),
            ..self.clone()
        }
    }

    /// Returns a grader with the same workers, which calls `callback` on the worker thread when a job
    /// leaves the queue.
    pub fn on_job_start(&self, callback: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            on_job_start: Some(Arc::new(callback)),
            ..self.clone()
        }
    }

    /// Frees the inputs of cancelled jobs now, instead of when they reach the front of the queue.
    pub fn drop_cancelled_jobs(&self) {
        if let Some(pool) = self.shared.workers.get_current().pool.get() {
            pool.drop_cancelled();
        }
    }

    /// Compiles and runs the program of `run`. A program that fails is a result, not an error.
    ///
    /// # Errors
    ///
    /// The job fails with a [`Fault`] if it is cancelled, the queue is full, `run` is invalid or the
    /// host fails.
    pub fn run(&self, run: Run) -> Job<RunResult> {
        self.run_with_preamble(run, String::new())
    }

    /// As [`run`](Self::run). The program starts with the names that `preamble` binds.
    pub(crate) fn run_with_preamble(&self, run: Run, preamble: String) -> Job<RunResult> {
        self.submit(move |worker| {
            run_with_optional_features(worker, |worker| {
                language::run_program(worker, &run, &preamble)
            })
        })
    }

    /// Grades `program` against `problem`. A fault of the host or of the problem gives the verdict
    /// `error`. If a Kattis package specifies no time limit, it is derived from the jury's
    /// submissions when a test first needs it, and then cached.
    ///
    /// # Errors
    ///
    /// The job fails only with [`Fault::Cancelled`] or [`Fault::Busy`].
    pub fn grade(
        &self,
        problem: Arc<Problem>,
        program: Program,
        options: GradeOptions,
    ) -> Job<Grade> {
        let build_error: fn(String) -> Grade = match problem.kattis {
            Some(_) => |message| Grade {
                groups: Some(Vec::new()),
                ..Grade::error(message)
            },
            None => Grade::error,
        };
        let job = self.submit(move |worker| {
            time_limit::grade_with_time_limit(worker, &problem, &program, &options)
        });
        job.map_fault(build_error)
    }

    /// Returns the time limit of a Kattis package as far as it is known without running anything.
    pub(crate) fn get_initial_time_limit(
        &self,
        problem: &Problem,
        options: &GradeOptions,
    ) -> TimeLimit {
        time_limit::get_initial_time_limit(
            problem,
            options,
            &self.get_config().create_storage().toolchains,
        )
    }

    /// Derives the time limit of a Kattis package from its jury's submissions. The job also returns
    /// the index and the grade of each submission that it timed.
    pub(crate) fn derive_time_limit(
        &self,
        problem: Arc<Problem>,
        options: GradeOptions,
    ) -> Job<(TimeLimit, Vec<(usize, Grade)>)> {
        self.submit(move |worker| time_limit::derive_time_limit(worker, &problem, &options))
    }

    /// Queues `work` for a worker thread.
    pub(crate) fn submit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Worker<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Job<T> {
        self.try_submit(work)
            .unwrap_or_else(|fault| Job::from_result(Err(fault)))
    }

    fn try_submit<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Worker<'_>) -> Result<T, Fault> + Send + 'static,
    ) -> Result<Job<T>, Fault> {
        let SharedState { config, workers } = &*self.shared;
        let pool = &workers.get_current().pool;
        if pool.get().is_none() {
            // Two engines created in a race would reserve twice the address space.
            let _guard = crate::sync::lock(&workers.get_current().start_lock);
            if pool.get().is_none() {
                let sandbox = Sandbox::new(
                    config.jobs,
                    config.create_storage(),
                    config.packages.clone(),
                )?;
                pool.get_or_init(|| Pool::new(sandbox, config.jobs, config.queue));
            }
        }
        let on_job_start = self.on_job_start.clone();
        pool.wait().submit(&self.owner, move |worker| {
            if let Some(callback) = on_job_start {
                callback();
            }
            work(worker)
        })
    }
}
