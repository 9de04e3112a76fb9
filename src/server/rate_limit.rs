//! The rate limit on one account's attempts at the hidden tests of each task.

use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant},
};

use axum::http::StatusCode;

use super::ApiError;
use crate::sync::lock;

const REFILL_PERIOD: Duration = Duration::from_secs(3600);

/// A token bucket for each task, which holds `attempts_per_hour` and refills at that rate.
pub struct AttemptLimiter {
    attempts_per_hour: u32,
    /// When each task's bucket will be full. The keys are the server's task ids, so the map is
    /// bounded.
    full_at: Mutex<HashMap<String, Instant>>,
}

impl AttemptLimiter {
    /// Creates a limiter whose buckets are all full.
    pub fn new(attempts_per_hour: u32) -> Self {
        Self {
            attempts_per_hour,
            full_at: Mutex::default(),
        }
    }

    /// Consumes one attempt for each item of `task_ids` at the time `now`, or none on an error.
    ///
    /// # Errors
    ///
    /// 429 if a task has too few attempts left, with `Retry-After` if waiting would help.
    pub fn consume_attempts<'a>(
        &self,
        task_ids: impl IntoIterator<Item = &'a str>,
        now: Instant,
    ) -> Result<(), ApiError> {
        let mut counts = HashMap::<&str, u32>::new();
        for task_id in task_ids {
            *counts.entry(task_id).or_default() += 1;
        }
        let limit = self.attempts_per_hour;
        let mut full_at = lock(&self.full_at);
        let compute_full_at = |(task_id, count): (&str, u32)| {
            let create_error = || {
                let detail = format!(
                    "Too many attempts at task {task_id:?}: this token is limited to {limit} an hour on \
                     hidden tests. --attempts-per-hour raises the limit, and `grader` in the tokens \
                     file removes it"
                );
                ApiError::new(StatusCode::TOO_MANY_REQUESTS, detail)
            };
            if count > limit {
                return Err(create_error());
            }
            let refill_time = full_at
                .get(task_id)
                .map(|time| time.saturating_duration_since(now));
            let refill_time = refill_time.unwrap_or_default() + REFILL_PERIOD / limit * count;
            match refill_time.saturating_sub(REFILL_PERIOD) {
                Duration::ZERO => Ok((task_id.to_owned(), now + refill_time)),
                delay => Err(create_error().with_retry_after(delay)),
            }
        };
        let updates: Vec<_> = counts
            .into_iter()
            .map(compute_full_at)
            .collect::<Result<_, _>>()?;
        full_at.extend(updates);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attempts_are_counted_by_task_and_refill_at_the_hourly_rate() {
        let (limiter, start) = (AttemptLimiter::new(2), Instant::now());
        let consume = |task_ids: &[&str], minutes: u64| {
            let now = start + Duration::from_secs(60 * minutes);
            let result = limiter.consume_attempts(task_ids.iter().copied(), now);
            result.map_err(|error| error.retry_after_seconds)
        };
        assert_eq!(consume(&["a", "a", "a"], 0), Err(None));
        assert_eq!(consume(&["a", "a"], 0), Ok(()));
        assert_eq!(consume(&["b", "b", "a"], 10), Err(Some(20 * 60)));
        assert_eq!(consume(&["b", "b"], 10), Ok(()));
        assert_eq!(consume(&["a"], 30), Ok(()));
        assert_eq!(consume(&["a"], 30), Err(Some(30 * 60)));
    }
}
