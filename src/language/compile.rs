//! Compiles and runs a program in any registered language.

use std::sync::Arc;

use super::executable::{CompileResult, create_compile_error};
use super::registry::list_languages;
use super::trace::trace_program;
use crate::model::{Fault, Limits, Problem, Program, Run, RunResult, TestKind};
use crate::sandbox::{FileSelector, GuestSpec, Stream, Worker};

/// Compiles `program`, with `preamble` as in [`Language::compile`](super::definition::Language).
///
/// # Errors
///
/// A [`Fault`] if the host fails or the toolchain is not installed.
pub fn compile_program(
    worker: &Worker<'_>,
    program: &Program,
    preamble: &str,
) -> Result<CompileResult, Fault> {
    match check_source_size(program) {
        Ok(()) => (program.language.get_definition()).compile(worker, program, preamble),
        Err(result) => Ok(Err(result)),
    }
}

fn check_source_size(program: &Program) -> Result<(), Box<RunResult>> {
    if program.get_size_bytes() as u64 > Limits::MAX_SOURCE_SIZE.0 {
        let message = format!("the source is larger than {}", Limits::MAX_SOURCE_SIZE);
        return Err(create_compile_error(message));
    }
    Ok(())
}

/// As [`compile_program`], for a candidate of `problem`.
pub fn compile_candidate(
    worker: &Worker<'_>,
    program: &Program,
    problem: &Problem,
) -> Result<CompileResult, Fault> {
    let mut kinds = problem.tests.iter().map(|test| &test.kind);
    if let Some(TestKind::Code { code }) = kinds.next()
        && kinds.all(|kind| matches!(kind, TestKind::Code { .. }))
        && problem.test_language == program.language
        && check_source_size(program).is_ok()
    {
        let language = program.language.get_definition();
        return language.compile_for_test_code(worker, program, problem, code);
    }
    compile_program(worker, program, &problem.preamble)
}

/// As [`compile_program`], through the cache that all jobs share.
pub fn compile_cached(
    worker: &Worker<'_>,
    program: &Program,
    preamble: &str,
) -> Result<Arc<CompileResult>, Fault> {
    let compile = || {
        let compiled = compile_program(worker, program, preamble)?;
        let size_bytes = match &compiled {
            Ok(executable) => executable.get_size_bytes(),
            Err(result) => result.stderr.len(),
        };
        Ok((compiled, size_bytes))
    };
    // A compiler that a backstop stopped may finish on another attempt.
    let is_cacheable =
        |compiled: &CompileResult| !matches!(compiled, Err(it) if it.stopped_by.is_some());
    worker.get_or_compute_if(&(program, preamble), compile, is_cacheable)
}

/// Compiles the program of `run` with `preamble`, and runs it once.
///
/// # Errors
///
/// [`Fault::Invalid`] if `run.stdin` exceeds [`Limits::MAX_STDIN_SIZE`], and those of [`compile_program`].
pub fn run_program(worker: &Worker<'_>, run: &Run, preamble: &str) -> Result<RunResult, Fault> {
    run_configured_program(worker, run, preamble, |_, _| ())
}

/// The purpose of one execution of a run's program.
#[derive(Clone, Copy, PartialEq)]
pub enum RunPass {
    /// The execution whose result is returned.
    Main,
    /// A repetition that records the trace.
    Trace,
}

/// As [`run_program`], and applies `configure` to each guest that executes the program.
pub fn run_configured_program(
    worker: &Worker<'_>,
    run: &Run,
    preamble: &str,
    configure: impl Fn(&mut GuestSpec, RunPass),
) -> Result<RunResult, Fault> {
    if run.stdin.len() as u64 > Limits::MAX_STDIN_SIZE.0 {
        let message = format!("stdin is larger than {}", Limits::MAX_STDIN_SIZE);
        return Err(Fault::Invalid(message));
    }
    let executable = match compile_program(worker, &run.program, preamble)? {
        Ok(executable) => executable,
        Err(result) => return Ok(*result),
    };
    let add_inputs = |spec: &mut GuestSpec| {
        for (name, contents) in &run.files {
            let path = spec.guest.resolve_in_working_directory(name);
            spec.files.push((path, contents.clone()));
        }
        for (name, directory) in &run.dirs {
            let path = spec.guest.resolve_in_working_directory(name);
            spec.mounts.push((path, directory.clone()));
        }
        spec.stdin = Stream::Input(run.stdin.clone());
        spec.seed = run.seed;
    };
    let mut spec = executable.create_command(&run.args, run.limits);
    add_inputs(&mut spec);
    configure(&mut spec, RunPass::Main);
    if !run.fetch.is_empty() {
        spec.fetch = run.fetch.clone();
        let selector = FileSelector::for_fetch(spec.guest.get_working_directory(), &run.fetch);
        spec.fetch_selector = Some(selector.map_err(Fault::from_invalid)?);
    }
    let mut result = worker.run_guest(spec)?.result;
    if run.trace {
        let (args, limits) = (&run.args, run.limits);
        let add_inputs = |spec: &mut GuestSpec| {
            add_inputs(spec);
            configure(spec, RunPass::Trace);
        };
        result.trace = trace_program(worker, &*executable, args, limits, &result, add_inputs)?;
    }
    Ok(result)
}

/// Runs `job`. If one of its guests needs an optional feature that compilation did not detect, the
/// job is abandoned and runs again with that feature in every guest of the language.
///
/// # Errors
///
/// Those of `job`, and a [`Fault`] if the feature's guest cannot be loaded.
pub fn run_with_optional_features<T>(
    worker: &Worker<'_>,
    job: impl Fn(&Worker<'_>) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let features = Vec::from_iter(list_languages().flat_map(|it| it.list_optional_features()));
    let names = Vec::from_iter(features.iter().map(|feature| feature.name));
    worker
        .try_without_features(&names, &job)
        .unwrap_or_else(|index| {
            let [default_guest, feature_guest] = (features[index].load_guests)(worker)?;
            job(&worker.with_guest_override(default_guest, feature_guest))
        })
}
