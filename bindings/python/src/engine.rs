//! The process's graders: one for each number of jobs and set of packages that is in use.

use std::sync::{LazyLock, OnceLock};

use gradebox::internal::{
    Config, Grader, MemoryCache,
    model::{LanguageId, Packages, Program, Run},
};
use pyo3::prelude::*;

use crate::{arguments::name_argument, signals};

/// How many graders are kept. One that is dropped still finishes its work.
const MAX_GRADERS: usize = 4;

/// The graders by number of jobs and id of the packages. It is used only under the GIL, as `fork` is,
/// so a child never inherits a held lock.
static GRADERS: LazyLock<MemoryCache<(usize, Option<String>), Grader>> =
    LazyLock::new(|| MemoryCache::with_max_entries(MAX_GRADERS));

/// The grader with a worker for each core.
pub fn get_grader(py: Python<'_>, packages: &Packages) -> Grader {
    // Counting the cores reads the cgroup's files, which takes longer than many runs do.
    static CORES: OnceLock<usize> = OnceLock::new();
    get_or_create_grader(py, *CORES.get_or_init(|| Config::default().jobs), packages)
}

/// The grader for a user's `jobs`, which may be `None`.
pub fn get_grader_with_jobs(jobs: &Bound<'_, PyAny>, packages: &Packages) -> PyResult<Grader> {
    let count = name_argument("jobs", jobs)
        .read_optional(|jobs| jobs.read_positive(Config::MAX_JOBS as u64))?;
    Ok(match count {
        Some(count) => get_or_create_grader(jobs.py(), count as usize, packages),
        None => get_grader(jobs.py(), packages),
    })
}

fn get_or_create_grader(py: Python<'_>, jobs: usize, packages: &Packages) -> Grader {
    let key = (jobs, packages.id().map(str::to_owned));
    let grader = GRADERS.get(&key).unwrap_or_else(|| {
        let grader = create_grader(jobs, packages.clone());
        GRADERS.insert(key, grader.clone(), 0);
        grader
    });
    // Submitting anything starts the engine, and with it wasmtime's signal handlers.
    signals::record_wasmtime_handlers(py, || {
        drop(grader.run(Run::new(Program::new(LanguageId::WASM, ""))))
    });
    signals::restore_trap_handlers(py);
    grader
}

fn create_grader(jobs: usize, packages: Packages) -> Grader {
    Grader::new(Config {
        jobs,
        packages,
        // Queued work is already in the caller's memory, so refusing it would gain nothing.
        queue: usize::MAX / 2,
        ..Config::with_user_cache()
    })
}
