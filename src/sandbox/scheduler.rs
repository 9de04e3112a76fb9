//! Schedules guests cooperatively on one thread.
//!
//! Each runs on its own stack until it terminates or reads an empty pipe. The order is fixed, so an
//! exchange between two guests is as reproducible as a single run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};

/// Set for a guest that is blocked on a pipe to which no other guest can write.
#[derive(Clone, Default)]
pub struct DeadlockFlag(Arc<AtomicBool>);

impl DeadlockFlag {
    pub fn is_set(&self) -> bool {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
struct WakeFlag(AtomicBool);

impl Wake for WakeFlag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

/// Polls the future that `start` creates for each of `inputs` until all are complete. If all the
/// remaining ones are blocked, sets the [`DeadlockFlag`] of the first.
pub fn run_to_completion<I, F: Future, const N: usize>(
    inputs: [I; N],
    start: impl Fn(I, DeadlockFlag) -> F,
) -> [F::Output; N] {
    let mut guests = inputs.map(|input| {
        let deadlock = DeadlockFlag::default();
        (
            Box::pin(start(input, deadlock.clone())),
            deadlock,
            None::<F::Output>,
        )
    });
    let wake_flag = Arc::new(WakeFlag::default());
    let waker = Waker::from(wake_flag.clone());
    let mut context = Context::from_waker(&waker);
    loop {
        for (guest, _, output) in guests.iter_mut().filter(|(.., output)| output.is_none()) {
            if let Poll::Ready(value) = guest.as_mut().poll(&mut context) {
                *output = Some(value);
            }
        }
        match guests.iter().find(|(.., output)| output.is_none()) {
            None => return guests.map(|(.., output)| output.expect("every guest has ended")),
            Some(_) if wake_flag.0.swap(false, Relaxed) => {}
            Some((_, deadlock, _)) => deadlock.0.store(true, Relaxed),
        }
    }
}
