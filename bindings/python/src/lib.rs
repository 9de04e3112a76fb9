//! `gradebox._native`: what the Python package calls. Results cross as the JSON that the other
//! interfaces give.

mod arguments;
mod dataset;
mod engine;
mod episode;
mod errors;
mod grading;
mod host_calls;
mod interpreter;
mod options;
mod packages;
mod sessions;
mod signals;
mod task;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::{ffi::OsString, io::Write};

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        dataset::{Problem, ProblemSet, open_problems, parse_problems},
        episode::{Environments, Episode, script_environment, task_environments},
        grading::{
            assemble, assemble_source, check_language, grade, grade_many, outputs_match, run,
            select_sample_field,
        },
        host_calls::PendingCall,
        interpreter::Interpreter,
        options::Options,
        packages::Packages,
        sessions::{delete_session, list_sessions, load_session, save_session, session_exists},
        task::{EventLoopNotifier, Task},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const MAX_JOBS: usize = gradebox::Config::MAX_JOBS;

    #[pymodule_export]
    const LARGE_TEXT_BYTES: usize = crate::grading::LARGE_TEXT_BYTES;

    #[pymodule_export]
    const CHANGE_FIELDS: [&str; 4] = gradebox::internal::dataset::CHANGE_FIELDS;

    #[pymodule_export]
    const MAX_INTERPRETER_FILE_BYTES: u64 = gradebox::Interpreter::MAX_FILES_SIZE.0;

    #[pyfunction]
    fn engine_id() -> &'static str {
        gradebox::Grader::engine_id()
    }

    #[pyfunction]
    fn main(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| {
            let status = gradebox::internal::run_cli(args);
            // Only a Rust program flushes this buffer when it exits.
            drop(std::io::stdout().flush());
            status
        })
    }
}
