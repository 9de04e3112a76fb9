//! Hands a guest's calls of host functions to Python, which makes them on its own thread.
//!
//! A task ends at each call with a [`PendingCall`], whose reply gives the task that continues.

use std::{
    future::poll_fn,
    mem,
    pin::Pin,
    sync::{Arc, Mutex},
    task::Poll,
};

use futures_channel::oneshot;
use gradebox::internal::{
    interpreter::{HostFunctions, Image},
    model::{Fault, HostCall, HostException, Json, RecordedCall, RunResult},
};
use pyo3::prelude::*;
use serde::Serialize;

use crate::{
    arguments::{Argument, name_argument, to_json},
    errors::{convert_fault, to_host_error, to_value_error},
    task::{Task, lock},
};

type Outcome = Result<Json, HostException>;
type Work = Pin<Box<dyn Future<Output = PyResult<RunOutput>> + Send>>;
/// The call that the work has just started, and the channel for its outcome.
type CallSlot = Arc<Mutex<Option<(HostCall, oneshot::Sender<Outcome>)>>>;

/// A result as JSON, and separately its stdout, its stderr, its files and its images as bytes.
#[derive(IntoPyObject)]
pub struct RunOutput(
    String,
    Vec<u8>,
    Vec<u8>,
    Vec<(String, Vec<u8>)>,
    Vec<(&'static str, Vec<u8>)>,
);

impl RunOutput {
    /// Converts `result`, whose [`RunResult`] is what `get_run` returns.
    pub fn new<T: Serialize>(
        mut result: T,
        get_run: fn(&mut T) -> &mut RunResult,
        images: Vec<Image>,
    ) -> PyResult<Self> {
        let run = get_run(&mut result);
        let (stdout, stderr) = (mem::take(&mut run.stdout), mem::take(&mut run.stderr));
        let files = mem::take(&mut run.files).into_iter();
        let files = files
            .map(|(name, contents)| (name, contents.into()))
            .collect();
        let images = images
            .into_iter()
            .map(|it| (it.media_type, it.data))
            .collect();
        Ok(Self(to_json(&result)?, stdout, stderr, files, images))
    }
}

#[derive(IntoPyObject)]
enum Step {
    Finished(RunOutput),
    Calling(PendingCall),
}

/// Host functions whose calls end the current task.
pub struct PythonFunctions {
    pub functions: HostFunctions,
    slot: CallSlot,
}

impl PythonFunctions {
    /// Defines the functions `names`. Raises `ValueError` for a name that is no identifier.
    pub fn new(names: &[String]) -> PyResult<Self> {
        let slot = CallSlot::default();
        let functions = names
            .iter()
            .fold(HostFunctions::default(), |functions, name| {
                let slot = slot.clone();
                functions.with_raw(name, move |call| {
                    let (sender, outcome) = oneshot::channel();
                    *lock(&slot) = Some((call, sender));
                    async { outcome.await.map_err(|_| Fault::Cancelled) }
                })
            });
        functions.list_names().map_err(convert_fault)?;
        Ok(Self { functions, slot })
    }

    /// Returns the task that runs `work`, which uses these functions, up to its first call.
    pub fn start_task(
        self,
        work: impl Future<Output = PyResult<RunOutput>> + Send + 'static,
    ) -> Task {
        continue_work(Box::pin(work), self.slot)
    }
}

fn continue_work(mut work: Work, slot: CallSlot) -> Task {
    Task::new(async move {
        let event = poll_fn(|context| match work.as_mut().poll(context) {
            Poll::Ready(output) => Poll::Ready(Ok(output)),
            Poll::Pending => lock(&slot)
                .take()
                .map_or(Poll::Pending, |it| Poll::Ready(Err(it))),
        });
        Ok(match event.await {
            Ok(output) => Step::Finished(output?),
            Err((call, sender)) => Step::Calling(PendingCall {
                call,
                rest: Mutex::new(Some((work, slot, sender))),
            }),
        })
    })
}

/// Reads the JSON text of a user's `calls`, unless it is `None`.
pub fn read_recording(calls: &Bound<'_, PyAny>) -> PyResult<Option<Vec<RecordedCall>>> {
    name_argument("calls", calls).read_optional(|calls: &Argument<'_>| {
        serde_json::from_str(&calls.read_text()?).map_err(|error| to_value_error("calls", error))
    })
}

/// A call that a guest is waiting for.
#[pyclass(frozen, module = "gradebox._native")]
pub struct PendingCall {
    call: HostCall,
    rest: Mutex<Option<(Work, CallSlot, oneshot::Sender<Outcome>)>>,
}

impl PendingCall {
    fn resume_work(&self, outcome: Outcome) -> PyResult<Task> {
        let rest = lock(&self.rest).take();
        let (work, slot, sender) = rest.ok_or_else(|| to_host_error("the call has ended"))?;
        drop(sender.send(outcome));
        Ok(continue_work(work, slot))
    }
}

#[pymethods]
impl PendingCall {
    #[getter]
    fn function(&self) -> &str {
        &self.call.function
    }

    #[getter]
    fn args(&self) -> &str {
        self.call.args.as_str()
    }

    #[getter]
    fn kwargs(&self) -> &str {
        self.call.kwargs.as_str()
    }

    /// Continues the guest with the JSON `result`.
    fn send_result(&self, result: &[u8]) -> PyResult<Task> {
        self.resume_work(Ok(serde_json::from_slice(result).map_err(to_host_error)?))
    }

    /// Continues the guest with an exception.
    fn send_exception(
        &self,
        type_name: &str,
        base_name: String,
        message: &Bound<'_, PyAny>,
    ) -> PyResult<Task> {
        let message = name_argument("message", message).read_string()?;
        let mut exception = HostException::new(type_name, message);
        exception.base_name = base_name;
        self.resume_work(Err(exception))
    }

    /// Stops the guest, unless it has been continued.
    fn cancel(&self) {
        lock(&self.rest).take();
    }
}
