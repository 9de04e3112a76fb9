//! A server's configuration, and the caps that it puts on the limits of a request.

use std::fmt::Display;

use bytesize::ByteSize;
use serde_json::Value;

use super::{ApiError, ServerLimits, Tokens};
use crate::{
    Grader,
    episode::{Environments, Problems},
    model::{Checker, GradeOptions, LimitOverrides, Limits, Problem},
    store::Store,
};

/// The configuration of [`serve`](super::serve).
#[non_exhaustive]
pub struct Config {
    /// The grader that runs every guest.
    pub grader: Grader,
    /// The environments whose scenarios `/reset` can start.
    pub environments: Environments,
    /// The problems that `/grade` looks up by `task_id`.
    pub problems: Problems,
    /// The default options of `/grade`. No request can raise a limit that is specified here.
    pub grading: GradeOptions,
    /// Arbitrary JSON that is stored with each episode, so that a replay can load the same
    /// environments.
    pub settings: Value,
    /// The store of sessions, episodes and outcomes.
    pub store: Store,
    /// The accepted tokens, set with `text.parse()` from one `NAME TOKEN [grader]` per line. With
    /// none, every request whose `Host` is a loopback address is accepted.
    pub tokens: Tokens,
    /// The limits on clients. The queue of `grader` should be longer than `limits.queue`.
    pub limits: ServerLimits,
}

/// Resolves the limit `name` from the `requested` value and the value `configured` by its flag.
///
/// A configured value overrides a higher request. Without one, a request above `max` is refused.
fn resolve_limit<T: Copy + Ord, D: Display>(
    name: &str,
    (requested, configured): (Option<T>, Option<T>),
    max: T,
    display: fn(T) -> D,
) -> Result<Option<T>, ApiError> {
    match (requested, configured) {
        (Some(requested), None) if requested > max => Err(ApiError::invalid(format!(
            "{name} {} is above the server's maximum of {}: --max-{} raises it",
            display(requested),
            display(max),
            name.replace('_', "-"),
        ))),
        _ => Ok(requested.into_iter().chain(configured).min()),
    }
}

impl Config {
    /// Creates a configuration that runs guests on `grader` and writes to `store`, with default
    /// limits, and with no environments, problems or tokens.
    pub fn new(grader: Grader, store: Store) -> Self {
        Self {
            grader,
            store,
            environments: Environments::default(),
            problems: Problems::default(),
            grading: GradeOptions::default(),
            settings: Value::Null,
            tokens: Tokens::default(),
            limits: ServerLimits::default(),
        }
    }

    /// Returns the `requested` limits, each lowered to the configured limit if there is one.
    ///
    /// # Errors
    ///
    /// 422 if a limit is above its maximum in [`ServerLimits`].
    pub(super) fn cap_limits(&self, requested: LimitOverrides) -> Result<LimitOverrides, ApiError> {
        let (configured, max) = (self.grading.limits, &self.limits);
        let (format_time, format_size) = (humantime::format_duration, |size: ByteSize| size);
        Ok(LimitOverrides {
            time_limit: resolve_limit(
                "time_limit",
                (requested.time_limit, configured.time_limit),
                max.max_time_limit,
                format_time,
            )?,
            sample_time_limit: resolve_limit(
                "sample_time_limit",
                (requested.sample_time_limit, configured.sample_time_limit),
                max.max_sample_time_limit,
                format_time,
            )?,
            memory_limit: resolve_limit(
                "memory_limit",
                (requested.memory_limit, configured.memory_limit),
                max.max_memory_limit,
                format_size,
            )?,
            output_limit: resolve_limit(
                "output_limit",
                (requested.output_limit, configured.output_limit),
                max.max_output_limit,
                format_size,
            )?,
            wall_limit: (requested
                .wall_limit
                .into_iter()
                .chain(configured.wall_limit))
            .min(),
        })
    }

    /// Returns the limits of a run that specifies `requested`. It fails like [`Self::cap_limits`].
    pub(super) fn resolve_run_limits(&self, requested: LimitOverrides) -> Result<Limits, ApiError> {
        Ok(self.cap_limits(requested)?.apply_to(Limits::default()))
    }

    /// Caps the limits of a client-supplied `problem` and its checkers. It fails like
    /// [`Self::cap_limits`].
    pub(super) fn cap_problem_limits(&self, problem: &mut Problem) -> Result<(), ApiError> {
        self.cap_limits(problem.limits)?;
        let checking = &mut problem.checking;
        for Checker { limits, .. } in checking.checkers.iter_mut().chain(&mut checking.interactor) {
            *limits = (self.cap_limits(*limits)).map_err(|error| error.with_prefix("checker"))?;
        }
        Ok(())
    }
}
