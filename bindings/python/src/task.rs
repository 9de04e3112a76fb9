//! Work in progress, which Python waits for or awaits.
//!
//! No thread of ours ever takes the GIL, so none can deadlock with Python or outlive it badly. A
//! blocked caller is unparked, and an event loop is woken through a socket.

use std::{
    io::{Read, Write},
    mem,
    os::{fd::AsRawFd, unix::net::UnixStream},
    pin::Pin,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, Wake, Waker},
    thread,
    time::Duration,
};

use futures_channel::oneshot;
use pyo3::{IntoPyObjectExt, prelude::*};

use crate::{errors::to_host_error, signals};

/// How often a blocked caller checks for Ctrl-C.
const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(25);

/// A result that becomes a Python object once the GIL is held.
type DeferredResult = Box<dyn FnOnce(Python<'_>) -> PyResult<Py<PyAny>> + Send>;
type TaskFuture = Pin<Box<dyn Future<Output = DeferredResult> + Send>>;

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping or cancelling it stops the work.
#[pyclass(frozen, generic, module = "gradebox._native")]
pub struct Task {
    work: Mutex<Option<TaskFuture>>,
    done: Arc<AtomicUsize>,
}

/// The progress counter and cancellation state of blocking work.
pub struct TaskContext<'a> {
    done: &'a AtomicUsize,
    is_cancelled: &'a dyn Fn() -> bool,
}

impl TaskContext<'_> {
    /// Records the count of finished items. Returns `false` if the task was cancelled.
    pub fn report_progress(&self, done: usize) -> bool {
        self.done.store(done, Relaxed);
        !(self.is_cancelled)()
    }
}

impl Task {
    pub fn new<T>(work: impl Future<Output = PyResult<T>> + Send + 'static) -> Self
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        let work = async move {
            let result = work.await;
            Box::new(move |py: Python<'_>| result?.into_py_any(py)) as DeferredResult
        };
        Self {
            work: Mutex::new(Some(Box::pin(work))),
            done: Arc::default(),
        }
    }

    /// Runs blocking `work` on a new thread.
    pub fn spawn<T>(
        work: impl FnOnce(TaskContext<'_>) -> PyResult<T> + Send + 'static,
    ) -> PyResult<Self>
    where
        T: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        let (reply, result) = oneshot::channel();
        let task = Self::new(async {
            result
                .await
                .map_err(|_| to_host_error("gradebox panicked"))?
        });
        let done = task.done.clone();
        let thread = thread::Builder::new()
            .name("gradebox-task".into())
            .spawn(move || {
                let result = work(TaskContext {
                    done: &done,
                    is_cancelled: &|| reply.is_canceled(),
                });
                drop(reply.send(result));
            });
        thread.map_err(|error| to_host_error(format_args!("could not start a thread: {error}")))?;
        Ok(task)
    }

    fn take_future(&self) -> PyResult<TaskFuture> {
        lock(&self.work)
            .take()
            .ok_or_else(|| to_host_error("the task has already finished"))
    }
}

#[pymethods]
impl Task {
    /// Blocks without the GIL. `progress` is called periodically with the finished count.
    #[pyo3(signature = (progress = None))]
    pub fn wait(&self, py: Python<'_>, progress: Option<Bound<'_, PyAny>>) -> PyResult<Py<PyAny>> {
        let mut work = self.take_future()?;
        let waker = gradebox::internal::create_unpark_waker();
        loop {
            let polled = py.detach(|| {
                let mut poll = || work.as_mut().poll(&mut Context::from_waker(&waker));
                let first = poll();
                if first.is_ready() {
                    return first;
                }
                thread::park_timeout(SIGNAL_POLL_INTERVAL);
                poll()
            });
            if let Some(progress) = &progress {
                progress.call1((self.done.load(Relaxed),))?;
            }
            if let Poll::Ready(finish) = polled {
                return finish(py);
            }
            py.check_signals()?;
            signals::restore_trap_handlers(py);
        }
    }

    /// Returns the result, or `None` and later sends `token` to `notifier` to request another poll.
    fn poll(
        &self,
        py: Python<'_>,
        notifier: &EventLoopNotifier,
        token: u64,
    ) -> PyResult<Option<Py<PyAny>>> {
        let mut work = self.take_future()?;
        let waker = Waker::from(Arc::new(NotifierWaker(notifier.0.clone(), token)));
        match work.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(finish) => finish(py).map(Some),
            Poll::Pending => {
                *lock(&self.work) = Some(work);
                Ok(None)
            }
        }
    }

    fn cancel(&self) {
        drop(self.take_future());
    }
}

struct NotifierState {
    reader: UnixStream,
    writer: UnixStream,
    tokens: Mutex<Vec<u64>>,
}

/// A descriptor that becomes readable when tasks are ready to be polled. An event loop has one.
#[pyclass(frozen, module = "gradebox._native")]
pub struct EventLoopNotifier(Arc<NotifierState>);

#[pymethods]
impl EventLoopNotifier {
    #[new]
    fn new() -> PyResult<Self> {
        let (reader, writer) = UnixStream::pair()?;
        reader.set_nonblocking(true)?;
        Ok(Self(Arc::new(NotifierState {
            reader,
            writer,
            tokens: Mutex::default(),
        })))
    }

    fn fileno(&self) -> i32 {
        self.0.reader.as_raw_fd()
    }

    /// Returns the tokens of the tasks that became ready since the last call.
    fn take_tokens(&self) -> Vec<u64> {
        let mut tokens = lock(&self.0.tokens);
        drop((&self.0.reader).read(&mut [0]));
        mem::take(&mut tokens)
    }
}

struct NotifierWaker(Arc<NotifierState>, u64);

impl Wake for NotifierWaker {
    fn wake(self: Arc<Self>) {
        let mut tokens = lock(&self.0.tokens);
        // The socket holds one byte while there are tokens, so the write cannot block.
        if tokens.is_empty() {
            drop((&self.0.writer).write_all(&[0]));
        }
        tokens.push(self.1);
    }
}
