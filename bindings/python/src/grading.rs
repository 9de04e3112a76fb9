//! Running and grading.

use std::{
    ops::ControlFlow,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use gradebox::internal::{
    CancellationToken, batch,
    dataset::{self, Answer},
    model::{self, Comparison, Limits, Program, Run},
};
use pyo3::{
    exceptions::PyValueError,
    prelude::*,
    pybacked::{PyBackedBytes, PyBackedStr},
    types::{PyBytes, PyDict, PyString},
};

use crate::{
    arguments::{Argument, name_argument, to_json},
    dataset::{Problem, open_dir},
    engine,
    errors::{convert_fault, to_value_error},
    host_calls::{PythonFunctions, RunOutput, read_recording},
    options::Options,
    task::Task,
};

/// A problem, a language's name, code, and the field that the code came from if it is yet to be
/// assembled. It can be pickled.
type Attempt<'py> = (
    Bound<'py, Problem>,
    PyBackedStr,
    PyBackedBytes,
    Option<String>,
);

fn assemble_program(
    problem: &model::Problem,
    text: &str,
    field: &str,
    language: model::LanguageId,
) -> Program {
    let answer = match dataset::is_completion_field(field) {
        true => Answer::Completion(text),
        false => Answer::Solution(text),
    };
    dataset::assemble_program(problem, answer, language)
}

/// Checks an attempt, and returns a function that returns its problem and its whole program.
fn unpack_attempt(
    (problem, language, code, deferred_field): Attempt<'_>,
) -> PyResult<impl FnOnce() -> (Arc<model::Problem>, Program) + Send + use<>> {
    let language = language
        .parse()
        .map_err(|reason| to_value_error("language", reason))?;
    let (problem, code) = (problem.get().problem.clone(), code.to_vec());
    Ok(move || {
        let program = match deferred_field {
            Some(field) => {
                assemble_program(&problem, &String::from_utf8_lossy(&code), &field, language)
            }
            None => Program::new(language, code),
        };
        (problem, program)
    })
}

/// Returns the whole program of `attempt`.
#[pyfunction]
pub fn assemble_source(py: Python<'_>, attempt: Attempt<'_>) -> PyResult<Vec<u8>> {
    let get_pair = unpack_attempt(attempt)?;
    Ok(py.detach(|| get_pair().1.source.into()))
}

/// The task returns a [`RunOutput`], or a call of one of `function_names`.
#[pyfunction]
#[expect(
    clippy::too_many_arguments,
    reason = "they are those of `gradebox.run`"
)]
pub fn run(
    source: &Bound<'_, PyAny>,
    language: &Bound<'_, PyAny>,
    stdin: &Bound<'_, PyAny>,
    args: &Bound<'_, PyAny>,
    files: &Bound<'_, PyAny>,
    dirs: &Bound<'_, PyAny>,
    fetch: &Bound<'_, PyAny>,
    function_names: Vec<String>,
    calls: &Bound<'_, PyAny>,
    options: &Options,
) -> PyResult<Task> {
    let dir = |path: &Argument<'_>| open_dir(&path.read_path()?).map(Arc::new);
    let program = Program::new(
        name_argument("language", language).read_language()?,
        name_argument("source", source).read_bytes()?,
    );
    let files = name_argument("files", files)
        .read_optional(|files| files.read_mapping(Argument::read_bytes))?;
    let dirs = name_argument("dirs", dirs).read_optional(|dirs| dirs.read_mapping(dir))?;
    let mut run = Run::new(program);
    run.stdin = name_argument("stdin", stdin)
        .read_optional(Argument::read_bytes)?
        .unwrap_or_default();
    run.args = name_argument("args", args).read_list(Argument::read_string)?;
    run.files = files.unwrap_or_default();
    run.dirs = dirs.unwrap_or_default();
    run.fetch = name_argument("fetch", fetch).read_list(Argument::read_string)?;
    run.limits = options.get_fixed_limits()?.apply_to(Limits::default());
    run.seed = options.grading.seed;
    run.trace = options.grading.trace;
    let grader = engine::get_grader(source.py(), &options.packages);
    let convert = |result: Result<model::RunResult, _>| {
        RunOutput::new(result.map_err(convert_fault)?, |it| it, Vec::new())
    };
    let recording = read_recording(calls)?;
    if function_names.is_empty() {
        let job = grader.run(run);
        return Ok(Task::new(async move { convert(job.await) }));
    }
    let functions = PythonFunctions::new(&function_names)?;
    let pending = grader.run_with_functions(run, &functions.functions, recording);
    Ok(functions.start_task(async move { convert(pending.await) }))
}

/// Text of this many bytes or more is assembled or compared on another thread.
pub const LARGE_TEXT_BYTES: usize = 64 << 10;

/// The last three items of an [`Attempt`] for the sample's field `field`, which messages call
/// `name`. Bytes are not assembled.
///
/// A completion that is shorter than the prompt is assembled only when it is graded, so that a
/// batch does not hold a copy of the prompt for each.
#[pyfunction]
pub fn assemble<'py>(
    problem: &Problem,
    name: &str,
    code: &Bound<'py, PyAny>,
    field: &str,
    language: &Bound<'py, PyAny>,
) -> PyResult<(&'static str, Bound<'py, PyAny>, Option<String>)> {
    let (py, is_completion) = (code.py(), dataset::is_completion_field(field));
    let language = name_argument("language", language).read_language()?;
    let argument = name_argument(name, code);
    if !is_completion && !code.is_instance_of::<PyString>() {
        return Ok((
            language.name(),
            PyBytes::new(py, &argument.read_bytes()?).into_any(),
            None,
        ));
    }
    let (problem, text) = (problem.problem.clone(), Arc::new(argument.read_string()?));
    let defer = || {
        (
            language.name(),
            PyBytes::new(py, text.as_bytes()).into_any(),
            Some(field.to_owned()),
        )
    };
    if is_completion && text.len() < problem.prompt.len() {
        return Ok(defer());
    }
    let (shared_text, owned_field) = (text.clone(), field.to_owned());
    let extract = move || {
        let assemble = || assemble_program(&problem, &shared_text, &owned_field, language);
        catch_unwind(AssertUnwindSafe(assemble))
            .ok()
            .map(|program| Vec::from(program.source))
    };
    let source = match text.len() >= LARGE_TEXT_BYTES {
        true => Task::spawn(move |_| Ok(extract()))?
            .wait(py, None)?
            .into_bound(py),
        false => extract().into_pyobject(py)?,
    };
    // After a panic, the batch repeats the assembly and reports it as this sample's `error`.
    Ok(match source.is_none() {
        true => defer(),
        false => (language.name(), source, None),
    })
}

/// The field of a sample's row that is graded by default. `codes` has the row's fields of text, and
/// `prefix` starts an error's message.
#[pyfunction]
pub fn select_sample_field(
    prefix: &str,
    codes: &Bound<'_, PyDict>,
    is_result: bool,
) -> PyResult<Option<&'static str>> {
    let get_code = |name: &str| Some(codes.get_item(name).ok()??.repr().ok()?.to_string());
    dataset::select_sample_field(get_code, is_result).map_err(|error| {
        PyValueError::new_err(format!(
            "{prefix}{error}: name the field to grade with sample_field"
        ))
    })
}

#[pyfunction]
pub fn grade(py: Python<'_>, attempt: Attempt<'_>, options: &Options) -> PyResult<Task> {
    let Ok((problem, program)) = catch_unwind(AssertUnwindSafe(unpack_attempt(attempt)?)) else {
        let grade = model::Grade::error("gradebox panicked while it assembled the program");
        return Ok(Task::new(async move { to_json(&grade) }));
    };
    let job =
        engine::get_grader(py, &options.packages).grade(problem, program, options.grading.clone());
    Ok(Task::new(async {
        to_json(&job.await.map_err(convert_fault)?)
    }))
}

#[pyfunction]
pub fn grade_many(
    attempts: Vec<Attempt<'_>>,
    options: &Options,
    jobs: &Bound<'_, PyAny>,
) -> PyResult<Task> {
    let pairs = attempts
        .into_iter()
        .map(unpack_attempt)
        .collect::<PyResult<Vec<_>>>()?;
    let (grader, options) = (
        engine::get_grader_with_jobs(jobs, &options.packages)?,
        options.grading.clone(),
    );
    Task::spawn(move |caller| {
        let progress = |done| match caller.report_progress(done) {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        };
        let grades = batch::grade_iter(&grader, pairs.into_iter(), &options, progress)
            .map_err(convert_fault)?;
        grades.iter().map(to_json).collect::<PyResult<Vec<_>>>()
    })
}

#[pyfunction]
pub fn check_language(language: &Bound<'_, PyAny>) -> PyResult<()> {
    name_argument("language", language)
        .read_language()
        .map(drop)
}

/// Whether `actual` passes for `expected` under the default comparison.
#[pyfunction]
pub fn outputs_match(expected: &Bound<'_, PyAny>, actual: &Bound<'_, PyAny>) -> PyResult<bool> {
    let py = expected.py();
    let (expected, actual) = (
        name_argument("expected", expected).read_bytes()?,
        name_argument("actual", actual).read_bytes()?,
    );
    if expected.len().max(actual.len()) < LARGE_TEXT_BYTES {
        return Ok(py.detach(|| Comparison::default().accepts(&expected, &actual)));
    }
    let cancel = CancellationToken::default();
    let task_cancel = cancel.clone();
    let task = Task::spawn(move |_| {
        let outcome = Comparison::default().accepts_cancellable(&expected, &actual, &task_cancel);
        outcome.map_err(convert_fault)
    })?;
    task.wait(py, None)
        .inspect_err(|_| cancel.cancel())?
        .extract(py)
}
