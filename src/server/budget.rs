//! Fair sharing of a fixed amount of a resource, so that no account can exhaust it.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use axum::http::StatusCode;
use bytesize::ByteSize;

use super::ApiError;
use crate::sync::lock;

/// What a [`Budget`] counts.
#[derive(Clone, Copy, Debug)]
pub enum Resource {
    /// Bytes of requests and responses.
    Memory,
    /// Jobs that are queued or running.
    Jobs,
    /// Connections with a request in flight or a WebSocket.
    Connections,
}

/// The usage of one resource. With several accounts, each may hold half of the capacity that the
/// others are not using.
pub struct Budget {
    resource: Resource,
    capacity: u64,
    usage: Mutex<Usage>,
}

struct Usage {
    total: u64,
    by_account: Vec<u64>,
}

impl Budget {
    /// Creates a budget of `capacity` units of `resource`, for `account_count` accounts.
    pub fn new(resource: Resource, capacity: u64, account_count: usize) -> Arc<Self> {
        let by_account = vec![0; account_count];
        Arc::new(Self {
            resource,
            capacity,
            usage: Mutex::new(Usage {
                total: 0,
                by_account,
            }),
        })
    }

    /// Returns the amount that all accounts hold together.
    pub fn get_total(&self) -> u64 {
        lock(&self.usage).total
    }

    /// Creates the error for an amount above `max`, the limit of one account on an idle server.
    fn create_too_large_error(&self, max: u64) -> ApiError {
        match self.resource {
            Resource::Memory => ApiError::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!(
                    "The request and its response exceed one token's memory limit of {}: send a \
                     smaller request, or raise --request-memory",
                    ByteSize(max),
                ),
            ),
            Resource::Jobs | Resource::Connections => self.create_busy_error(),
        }
    }

    /// The message names the capacity but not the usage, which would reveal other accounts'
    /// activity.
    fn create_busy_error(&self) -> ApiError {
        let capacity = self.capacity;
        let (limit, flag) = match self.resource {
            Resource::Memory => (
                format!("{} for requests", ByteSize(capacity)),
                "--request-memory",
            ),
            Resource::Jobs => (format!("{capacity} running and queued jobs"), "--queue"),
            Resource::Connections => (format!("{capacity} connections"), "--max-connections"),
        };
        ApiError::busy(format_args!(
            "this token's share of the {limit} is in use ({flag} raises the limit)"
        ))
    }
}

/// One account's access to a [`Budget`].
#[derive(Clone)]
pub struct Share {
    budget: Arc<Budget>,
    account_index: usize,
}

impl Share {
    /// Creates the share of the account at `account_index` in `budget`.
    pub fn new(budget: &Arc<Budget>, account_index: usize) -> Self {
        Self {
            budget: budget.clone(),
            account_index,
        }
    }

    /// Returns the amount that this account holds.
    pub fn get_usage(&self) -> u64 {
        lock(&self.budget.usage).by_account[self.account_index]
    }

    /// Reserves `amount` units of the resource.
    ///
    /// # Errors
    ///
    /// See [`Reservation::grow`].
    pub fn reserve(&self, amount: u64) -> Result<Reservation, ApiError> {
        let reservation = Reservation {
            share: self.clone(),
            amount: AtomicU64::new(0),
        };
        reservation.grow(amount).map(|()| reservation)
    }
}

/// An amount of a resource, which is released on drop.
pub struct Reservation {
    share: Share,
    /// Changed only under the budget's lock.
    amount: AtomicU64,
}

impl Reservation {
    pub fn get_amount(&self) -> u64 {
        self.amount.load(Relaxed)
    }

    /// Increases the reservation by `extra`, without blocking.
    ///
    /// # Errors
    ///
    /// 413 if the new amount would not fit on an idle server, and 503 if it does not fit now.
    pub fn grow(&self, extra: u64) -> Result<(), ApiError> {
        let budget = &self.share.budget;
        let mut usage = lock(&budget.usage);
        let divisor = usage.by_account.len().min(2) as u64;
        let amount = self.get_amount().saturating_add(extra);
        let max = budget.capacity.div_ceil(divisor);
        if amount > max {
            return Err(budget.create_too_large_error(max));
        }
        let own_usage = usage.by_account[self.share.account_index];
        let available = budget.capacity.saturating_sub(usage.total - own_usage);
        if own_usage + extra > available.div_ceil(divisor) {
            return Err(budget.create_busy_error());
        }
        self.record_amount(&mut usage, amount);
        Ok(())
    }

    /// Sets the reservation to `amount` without a capacity check, to record an existing allocation.
    pub fn set_amount(&self, amount: u64) {
        self.record_amount(&mut lock(&self.share.budget.usage), amount);
    }

    /// Decreases the reservation by `excess`, saturating at zero.
    pub fn shrink(&self, excess: u64) {
        let mut usage = lock(&self.share.budget.usage);
        self.record_amount(&mut usage, self.get_amount().saturating_sub(excess));
    }

    fn record_amount(&self, usage: &mut Usage, amount: u64) {
        let previous = self.amount.swap(amount, Relaxed);
        for counter in [
            &mut usage.total,
            &mut usage.by_account[self.share.account_index],
        ] {
            *counter = *counter - previous + amount;
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.set_amount(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_status(result: Result<Reservation, ApiError>) -> u16 {
        result.map_or_else(|error| error.status.as_u16(), |_| 200)
    }

    #[test]
    fn a_single_account_may_hold_the_whole_capacity() {
        let share = Share::new(&Budget::new(Resource::Memory, 100, 1), 0);
        let reservation = share.reserve(100).unwrap();
        assert_eq!(get_status(share.reserve(1)), 503);
        drop(reservation);
        assert_eq!(get_status(share.reserve(101)), 413);
        assert_eq!(share.get_usage(), 0);
    }

    #[test]
    fn each_of_several_accounts_may_hold_half_of_what_the_others_leave() {
        let budget = Budget::new(Resource::Memory, 100, 3);
        let [first, second, third] = [0, 1, 2].map(|index| Share::new(&budget, index));
        assert_eq!(get_status(first.reserve(51)), 413);
        let _reservations = (first.reserve(50).unwrap(), second.reserve(25).unwrap());
        let statuses = [&first, &second, &third].map(|share| get_status(share.reserve(1)));
        assert_eq!(statuses, [503, 503, 200]);
        assert_eq!(budget.get_total(), 75);
    }
}
