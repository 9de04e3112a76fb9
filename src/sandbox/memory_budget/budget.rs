//! The memory budget's accounting, and reservations against it.
//!
//! Most tests need a few megabytes, so every run starts at once and never touches the budget. A run
//! that outgrows [`UNRESERVED_BYTES_PER_JOB`] waits for a reservation, which costs it no fuel.

use std::io;
use std::sync::{Condvar, Mutex, PoisonError};

use super::capacity::Capacity;
use super::claim_file::ClaimFile;
use super::claims::{ClaimKind, Claims};
use crate::model::Fault;
use crate::sandbox::ticker;
use crate::sync::lock;

/// What the guests or the compiler process of one job may use without a reservation.
pub const UNRESERVED_BYTES_PER_JOB: u64 = 64 << 20;

/// One process's access to the budget.
pub struct MemoryBudget {
    capacity: Capacity,
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
struct State {
    /// The claims of this process.
    claims: Claims,
    /// `None` if the process cannot coordinate with others.
    file: Option<ClaimFile>,
    has_opened_file: bool,
}

/// Memory that is claimed until this is dropped.
pub struct Reservation {
    budget: &'static MemoryBudget,
    kind: ClaimKind,
    bytes: u64,
}

impl MemoryBudget {
    /// Returns the budget of this process. A forked child gets its own.
    pub fn get_for_process() -> Result<&'static Self, Fault> {
        static CURRENT: Mutex<Option<(u32, &'static MemoryBudget)>> = Mutex::new(None);
        let (process_id, capacity) = (std::process::id(), Capacity::detect()?);
        // A fork would inherit this lock as held, so no system call is made under it.
        let mut current = lock(&CURRENT);
        current.take_if(|(owner_id, _)| *owner_id != process_id);
        let create = || (process_id, Self::create_leaked(capacity, State::default()));
        Ok(current.get_or_insert_with(create).1)
    }

    fn create_leaked(capacity: Capacity, state: State) -> &'static Self {
        Box::leak(Box::new(Self {
            capacity,
            state: Mutex::new(state),
            released: Condvar::new(),
        }))
    }

    /// Returns the size of the budget, which is also the maximum for one job.
    pub fn get_capacity_bytes(&self) -> u64 {
        self.capacity.bytes
    }

    /// Claims what `job_count` jobs may use without a reservation. It never waits.
    pub fn claim_baseline(&'static self, job_count: usize) -> Reservation {
        let (kind, bytes) = (
            ClaimKind::Baseline,
            UNRESERVED_BYTES_PER_JOB * job_count as u64,
        );
        let mut state = lock(&self.state);
        if !std::mem::replace(&mut state.has_opened_file, true) {
            let opened = ClaimFile::open(self.capacity);
            state.file = opened.inspect_err(warn_uncoordinated).ok();
        }
        state.claims[kind] += bytes;
        state.publish_claims();
        Reservation {
            budget: self,
            kind,
            bytes,
        }
    }

    /// Returns a reservation of 0 bytes, without taking a lock.
    pub fn create_reservation(&'static self) -> Reservation {
        Reservation {
            budget: self,
            kind: ClaimKind::Active,
            bytes: 0,
        }
    }

    /// Whether a reservation may grow from `held_bytes` to `new_bytes` beside the `others`.
    ///
    /// A reservation that does not fit is granted once nothing else is active. Suspended ones go
    /// first, so that at most one is over the budget at a time and none waits forever.
    fn can_grant(&self, others: Claims, held_bytes: u64, new_bytes: u64) -> bool {
        let [baseline, active, suspended] = others.0;
        // Many idle graders must not serialize the large runs of the others.
        let available = self.capacity.bytes - baseline.min(self.capacity.bytes / 2);
        active + suspended + new_bytes <= available
            || active == 0 && (held_bytes > 0 || suspended == 0)
    }
}

impl State {
    fn use_file<T>(&mut self, action: impl FnOnce(&mut ClaimFile) -> io::Result<T>) -> Option<T> {
        let result = action(self.file.as_mut()?);
        if let Err(error) = &result {
            warn_uncoordinated(error);
            self.file = None;
        }
        result.ok()
    }

    fn publish_claims(&mut self) {
        let claims = self.claims;
        self.use_file(|file| file.publish_claims(claims));
    }

    /// Returns `claims` plus the claims of all other processes.
    fn add_other_claims(&mut self, claims: Claims) -> Claims {
        (self.use_file(|file| file.add_other_claims(claims))).unwrap_or(claims)
    }
}

fn warn_uncoordinated(error: &io::Error) {
    tracing::warn!("the memory budget is not shared with other processes: {error}");
}

impl Reservation {
    /// Returns the size of the reservation.
    pub fn get_bytes(&self) -> u64 {
        self.bytes
    }

    /// Waits until the reservation can be `new_bytes` large.
    ///
    /// # Errors
    ///
    /// The first error of `check_interrupt`, which is called once per epoch while waiting.
    pub fn grow_to<E>(
        &mut self,
        new_bytes: u64,
        check_interrupt: impl Fn() -> Result<(), E>,
    ) -> Result<(), E> {
        let (budget, held_bytes) = (self.budget, self.bytes);
        let can_grant = |others| budget.can_grant(others, held_bytes, new_bytes);
        let mut state = lock(&budget.state);
        loop {
            let mut others = state.claims;
            others[self.kind] -= self.bytes;
            let mut set_claim = |state: &mut State, kind, bytes| {
                (self.kind, self.bytes, state.claims) = (kind, bytes, others);
                state.claims[kind] += bytes;
                state.publish_claims();
            };
            if can_grant(others) && can_grant(state.add_other_claims(others)) {
                set_claim(&mut state, ClaimKind::Active, new_bytes);
                // If two processes claim concurrently, at least one now sees the other's claim.
                if can_grant(state.add_other_claims(others)) {
                    return Ok(());
                }
            }
            set_claim(&mut state, ClaimKind::Suspended, held_bytes);
            check_interrupt()?;
            // Other processes do not signal a release, so the timeout polls for theirs.
            let waited = budget.released.wait_timeout(state, ticker::EPOCH_INTERVAL);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        if self.bytes > 0 {
            let mut state = lock(&self.budget.state);
            state.claims[self.kind] -= self.bytes;
            state.publish_claims();
            self.budget.released.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_private_budget(bytes: u64) -> &'static MemoryBudget {
        let state = State {
            has_opened_file: true,
            ..State::default()
        };
        let cgroup_inode = 0;
        MemoryBudget::create_leaked(
            Capacity {
                bytes,
                cgroup_inode,
            },
            state,
        )
    }

    fn try_grow(reservation: &mut Reservation, bytes: u64) -> bool {
        reservation.grow_to(bytes, || Err(())).is_ok()
    }

    #[test]
    fn a_reservation_waits_only_while_others_exhaust_the_budget() {
        let budget = create_private_budget(100);
        let [mut first, mut second, mut third] = [(); 3].map(|()| budget.create_reservation());
        assert!(try_grow(&mut first, 60) && try_grow(&mut second, 40));
        assert!(!try_grow(&mut third, 1));
        drop((first, second));
        assert!(try_grow(&mut third, 500));
    }

    #[test]
    fn reservations_that_all_must_grow_do_so_one_at_a_time() {
        let budget = create_private_budget(100);
        let [mut first, mut second, mut third] = [(); 3].map(|()| budget.create_reservation());
        assert!(try_grow(&mut first, 50) && try_grow(&mut second, 50));
        assert!(!try_grow(&mut first, 70));
        assert!(try_grow(&mut second, 70) && try_grow(&mut second, 90));
        assert!(!try_grow(&mut first, 70));
        drop(second);
        assert!(!try_grow(&mut third, 60), "the suspended one goes first");
        assert!(try_grow(&mut first, 70));
    }

    #[test]
    fn baselines_take_at_most_half_of_the_budget() {
        let budget = create_private_budget(10 * UNRESERVED_BYTES_PER_JOB);
        let count_admitted = || {
            let mut reservations = [(); 10].map(|()| budget.create_reservation());
            let grow = |reservation| usize::from(try_grow(reservation, UNRESERVED_BYTES_PER_JOB));
            reservations.iter_mut().map(grow).sum::<usize>()
        };
        let _first_grader = budget.claim_baseline(2);
        assert_eq!(count_admitted(), 8);
        let second_grader = budget.claim_baseline(100);
        assert_eq!(count_admitted(), 5);
        drop(second_grader);
        assert_eq!(count_admitted(), 8);
    }

    #[test]
    fn a_process_has_one_budget() {
        let [first, second] = [(); 2].map(|()| MemoryBudget::get_for_process().unwrap());
        assert!(std::ptr::eq(first, second));
    }
}
