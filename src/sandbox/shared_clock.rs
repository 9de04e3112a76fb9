//! One clock for the guests of a test, and a time limit that restarts for each part of it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::model::Fuel;
use crate::sync::lock;

/// One guest's time and fuel, as of its last host call.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClockReading {
    /// Execution time plus sleep time.
    pub elapsed: Duration,
    /// Execution time.
    pub cpu_time: Duration,
    /// The fuel consumed by execution.
    pub fuel: Fuel,
}

#[derive(Default)]
struct MemberState {
    reading: ClockReading,
    /// A new limit on `elapsed` that the guest's clock has not applied yet.
    pending_limit: Option<Duration>,
}

/// One guest's handle on a shared clock. Guests switch only inside calls to the host, so the other
/// guest's reading is current, and the same in every run.
#[derive(Clone)]
pub struct SharedClock {
    members: Arc<Mutex<[MemberState; 2]>>,
    index: usize,
}

impl SharedClock {
    /// Returns a handle for each of two guests.
    pub fn new_pair() -> [Self; 2] {
        let members = Arc::<Mutex<_>>::default();
        [0, 1].map(|index| Self {
            members: Arc::clone(&members),
            index,
        })
    }

    /// Returns this guest's reading.
    pub fn get_reading(&self) -> ClockReading {
        lock(&self.members)[self.index].reading
    }

    /// Sets the remaining time of this guest's limit to `remaining`.
    pub fn restart_limit(&self, remaining: Duration) {
        let member = &mut lock(&self.members)[self.index];
        member.pending_limit = Some(member.reading.elapsed + remaining);
    }

    pub(super) fn get_peer_reading(&self) -> ClockReading {
        lock(&self.members)[1 - self.index].reading
    }

    /// Stores this guest's `reading`, and returns its new limit on elapsed time, if it has one.
    pub(super) fn publish_reading(&self, reading: ClockReading) -> Option<Duration> {
        let member = &mut lock(&self.members)[self.index];
        member.reading = reading;
        member.pending_limit.take()
    }
}
