//! The memory budget that all graders of a process, and all processes of a user, share.

mod account;
mod budget;
mod capacity;
mod claim_file;
mod claims;

pub use account::MemoryAccount;
pub use budget::{MemoryBudget, Reservation, UNRESERVED_BYTES_PER_JOB};
