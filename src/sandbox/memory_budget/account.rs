//! Charges the host memory of guests that run together to the budget: their linear memories,
//! stacks, machine code, captured output, pipes and files.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use super::budget::{MemoryBudget, Reservation, UNRESERVED_BYTES_PER_JOB};
use super::capacity::BUDGET_VARIABLE;
use crate::model::{ByteSize, Fault};
use crate::sandbox::cancellation::CancellationToken;
use crate::sandbox::halt::Halt;
use crate::sync::lock;

/// The peak memory of the guests that are scheduled on one thread. They share one reservation, so
/// none waits for memory that another of them holds.
pub struct MemoryAccount {
    cancel: CancellationToken,
    wall_deadline: Option<Instant>,
    capacity_bytes: u64,
    /// The sum of the guests' memory limits, which is the size of their first reservation.
    limit_bytes: u64,
    charged_bytes: AtomicU64,
    reservation: Mutex<Reservation>,
}

impl MemoryAccount {
    /// Creates an empty account. `cancel` and `wall_deadline` interrupt a wait for `budget`.
    pub fn new(
        budget: &'static MemoryBudget,
        limit_bytes: u64,
        cancel: CancellationToken,
        wall_deadline: Option<Instant>,
    ) -> Self {
        Self {
            cancel,
            wall_deadline,
            capacity_bytes: budget.get_capacity_bytes(),
            limit_bytes,
            charged_bytes: AtomicU64::new(0),
            reservation: Mutex::new(budget.create_reservation()),
        }
    }

    /// Adds `bytes` that are about to be allocated, and waits until the budget covers them.
    ///
    /// # Errors
    ///
    /// A host fault if the total exceeds the whole budget, or the cause of an interrupted wait.
    pub fn charge(&self, bytes: u64) -> Result<(), Halt> {
        let total_bytes = self.charged_bytes.fetch_add(bytes, Relaxed) + bytes;
        if total_bytes > self.capacity_bytes {
            let reason = format!(
                "the memory budget of {} is less than its limits: lower --memory-limit or \
                 --output-limit, or raise {BUDGET_VARIABLE}",
                ByteSize(self.capacity_bytes)
            );
            return Err(Fault::from_host_error("get memory for a guest", reason).into());
        }
        if total_bytes <= UNRESERVED_BYTES_PER_JOB {
            return Ok(());
        }
        let mut reservation = lock(&self.reservation);
        if total_bytes <= reservation.get_bytes() {
            return Ok(());
        }
        let new_bytes = match total_bytes <= self.limit_bytes {
            true => self.limit_bytes,
            false => total_bytes + UNRESERVED_BYTES_PER_JOB,
        };
        reservation.grow_to(new_bytes, || {
            self.cancel.check()?;
            Halt::check_deadline(self.wall_deadline)
        })
    }

    /// Charges the amount by which `bytes` exceeds `peak_bytes`, and updates `peak_bytes`.
    pub fn raise_peak(&self, peak_bytes: &mut u64, bytes: u64) -> Result<(), Halt> {
        if bytes > *peak_bytes {
            self.charge(bytes - std::mem::replace(peak_bytes, bytes))?;
        }
        Ok(())
    }
}
