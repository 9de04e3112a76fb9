//! Cooperative cancellation of a job.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::model::Fault;

/// A flag that cancels one job. Clones share the flag.
#[derive(Clone, Debug, Default)]
pub struct CancellationToken(Arc<AtomicBool>);

impl CancellationToken {
    /// Requests cancellation. A running guest stops at the next epoch, within about 20 ms.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Checks whether the job may continue.
    ///
    /// # Errors
    ///
    /// [`Fault::Cancelled`] once [`Self::cancel`] has been called on this token or on a clone.
    pub fn check(&self) -> Result<(), Fault> {
        match self.0.load(Ordering::Relaxed) {
            true => Err(Fault::Cancelled),
            false => Ok(()),
        }
    }

    /// Whether `other` is a clone of this token.
    pub(crate) fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
