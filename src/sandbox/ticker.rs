//! The thread that advances the epoch while any guest runs, and sleeps while none does.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

/// How often a running guest checks for cancellation and for its deadline.
pub const EPOCH_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Shared {
    guard_count: AtomicUsize,
    is_stopped: AtomicBool,
}

/// The owner of the epoch thread, which exits when this is dropped.
pub struct Ticker {
    shared: Arc<Shared>,
    thread: Thread,
}

/// Keeps the epoch advancing until it is dropped.
pub struct TickerGuard<'a>(&'a Shared);

impl Ticker {
    pub fn start(engine: Engine) -> io::Result<Self> {
        let shared = Arc::new(Shared::default());
        let thread_shared = shared.clone();
        let tick = move || {
            while !thread_shared.is_stopped.load(SeqCst) {
                if thread_shared.guard_count.load(SeqCst) == 0 {
                    thread::park();
                }
                thread::sleep(EPOCH_INTERVAL);
                engine.increment_epoch();
            }
        };
        let thread = thread::Builder::new()
            .name("gradebox-epoch".into())
            .spawn(tick)?;
        let thread = thread.thread().clone();
        Ok(Self { shared, thread })
    }

    pub fn keep_ticking(&self) -> TickerGuard<'_> {
        if self.shared.guard_count.fetch_add(1, SeqCst) == 0 {
            self.thread.unpark();
        }
        TickerGuard(&self.shared)
    }
}

impl Drop for TickerGuard<'_> {
    fn drop(&mut self) {
        self.0.guard_count.fetch_sub(1, SeqCst);
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.shared.is_stopped.store(true, SeqCst);
        self.thread.unpark();
    }
}
