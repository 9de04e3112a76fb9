//! Carries a guest's calls from its worker thread to the caller, who runs the host functions.
//!
//! A worker waits only briefly for a reply. After that it abandons the guest, which later runs
//! again from its start with the recorded replies. So a slow function occupies no worker, and one
//! that itself runs a program cannot deadlock the pool.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_channel::mpsc::{UnboundedSender, unbounded};
use futures_util::StreamExt;
use futures_util::future::{Either, select};

use super::call_request::{encode_exception, encode_result, parse_request};
use super::host_functions::HostFunctions;
use crate::Grader;
use crate::language::RunPass;
use crate::model::{Fault, HostCall, HostException, RecordedCall};
use crate::sandbox::{CallHandler, Worker};
use crate::sync::lock;

const MIN_WAIT: Duration = Duration::from_millis(5);
/// A worker waits for this many times as long as its guest has run, so that running the guest again
/// adds at most a quarter to the time of the function.
const WAIT_FACTOR: u32 = 4;

/// A call for the caller to make, and the channel on which it confirms that the call is recorded.
type Request = (HostCall, mpsc::Sender<()>);

/// The state that one attempt at a job shares with its caller.
pub struct CallBridge {
    functions: HostFunctions,
    calls: Arc<Mutex<Vec<RecordedCall>>>,
    /// Whether `calls` came from the caller, and no function may be called.
    is_replay: bool,
    requests: UnboundedSender<Request>,
    is_abandoned: AtomicBool,
}

/// What one guest has called so far.
struct Progress {
    pass: RunPass,
    call_count: usize,
    total_bytes: u64,
    started_at: Instant,
    waited_time: Duration,
}

impl CallBridge {
    /// Returns the handler of one guest's calls.
    pub fn create_handler(self: &Arc<Self>, pass: RunPass) -> CallHandler {
        let bridge = self.clone();
        let progress = Mutex::new(Progress {
            pass,
            call_count: 0,
            total_bytes: 0,
            started_at: Instant::now(),
            waited_time: Duration::ZERO,
        });
        Box::new(move |request| bridge.handle_request(request, &mut lock(&progress)))
    }

    fn handle_request(&self, request: &[u8], progress: &mut Progress) -> Result<Bytes, Fault> {
        let (max_count, max_size) = (HostFunctions::MAX_CALL_COUNT, HostFunctions::MAX_TOTAL_SIZE);
        if progress.call_count >= max_count || progress.total_bytes >= max_size.0 {
            let message = format!(
                "exceeded the limit of {max_count} calls of host functions, with {max_size} of \
                 arguments and results, in one run or cell"
            );
            return Ok(encode_exception(&HostException::new(
                "RuntimeError",
                message,
            )));
        }
        let call = match parse_request(request, &self.functions) {
            Ok(call) => call,
            Err(exception) => return Ok(encode_exception(&exception)),
        };
        let index = progress.call_count;
        let is_recorded = lock(&self.calls)
            .get(index)
            .is_some_and(|it| it.matches(&call));
        // Tracing changes the clock and addresses, which arguments may contain.
        if !is_recorded && progress.pass == RunPass::Main {
            self.request_call(call, progress)?;
        }
        let reply = match lock(&self.calls).get(index) {
            Some(RecordedCall {
                exception: Some(exception),
                ..
            }) => encode_exception(exception),
            recorded => encode_result(recorded.and_then(|it| it.result.as_ref())),
        };
        progress.call_count += 1;
        progress.total_bytes += (request.len() + reply.len()) as u64;
        Ok(reply)
    }

    /// Waits until the caller has recorded `call`, or else abandons the guest with a fault.
    fn request_call(&self, call: HostCall, progress: &mut Progress) -> Result<(), Fault> {
        if self.is_replay {
            return Err(Fault::Invalid(format!(
                "call {} of a host function, {}, is not the recorded one",
                progress.call_count + 1,
                call.function
            )));
        }
        // A program that is restarted in another guest may make other calls.
        lock(&self.calls).truncate(progress.call_count);
        let (confirmation, confirmed) = mpsc::channel();
        let sent = self.requests.unbounded_send((call, confirmation));
        sent.map_err(|_| Fault::Cancelled)?;
        let sent_at = Instant::now();
        let run_time = (sent_at - progress.started_at).saturating_sub(progress.waited_time);
        let result = confirmed.recv_timeout(MIN_WAIT.max(run_time * WAIT_FACTOR));
        progress.waited_time += sent_at.elapsed();
        result.map_err(|_| {
            self.is_abandoned.store(true, SeqCst);
            Fault::Cancelled
        })
    }
}

/// Runs `work` on a worker of `grader`, and meanwhile the `functions` that its guests call. With a
/// `recording`, no function is called. Returns the result of `work`, and the calls.
pub async fn run_with_calls<T: Send + 'static>(
    grader: &Grader,
    functions: &HostFunctions,
    recording: Option<Vec<RecordedCall>>,
    work: impl Fn(&Worker<'_>, &Arc<CallBridge>) -> Result<T, Fault> + Send + Sync + 'static,
) -> Result<(T, Vec<RecordedCall>), Fault> {
    let (work, is_replay) = (Arc::new(work), recording.is_some());
    let calls = Arc::new(Mutex::new(recording.unwrap_or_default()));
    loop {
        let (sender, mut requests) = unbounded();
        let bridge = Arc::new(CallBridge {
            functions: functions.clone(),
            calls: calls.clone(),
            is_replay,
            requests: sender,
            is_abandoned: AtomicBool::new(false),
        });
        let (work, job_bridge) = (work.clone(), bridge.clone());
        let mut job = grader.submit(move |worker| work(worker, &job_bridge));
        let result = loop {
            let (call, confirmation) = match select(requests.select_next_some(), &mut job).await {
                Either::Left((request, _)) => request,
                Either::Right((result, _)) => break result,
            };
            let outcome = functions.call_function(&call).await?;
            lock(&calls).push(RecordedCall::new(call, outcome));
            // The worker may have stopped waiting.
            let _ = confirmation.send(());
        };
        if !bridge.is_abandoned.load(SeqCst) {
            return Ok((result?, std::mem::take(&mut lock(&calls))));
        }
    }
}
