//! `/sessions/{id}/fork`: continues a copy of an episode, from any round, in a new session.

use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;

use super::episodes::{ResetResponse, estimate_output_bytes};
use crate::episode::{EpisodeLog, EpisodeStart, Id, LogEntry, Time, Usage};
use crate::server::{
    ApiError, RequestContext,
    extract::{JsonBody, Name},
    memory_estimates::estimate_value_bytes,
    records,
};
use crate::store::{RecordKey, SessionLabels, StoreError};

/// The body of `/sessions/{id}/fork`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ForkRequest {
    /// The round at which the copy continues, which is 0 for the reset. By default every step is
    /// copied.
    round_number: Option<u32>,
    /// One of the session's episodes. The default is the current one.
    episode_id: Option<Id>,
    /// The new session's name. The default is the original's.
    name: Option<Name>,
}

/// Copies an episode up to a round into a new session, and returns that round's observation.
#[utoipa::path(post, path = "/sessions/{id}/fork", operation_id = "fork_session", params(("id" = String, Path)), request_body = ForkRequest, responses((status = OK, body = ResetResponse)))]
pub async fn fork_session(
    context: RequestContext,
    key: RecordKey,
    JsonBody(request): JsonBody<ForkRequest>,
) -> Result<Json<ResetResponse>, ApiError> {
    let response = context.with_store(move |store, context| {
        let session = store.get_session_summary(&key)?;
        let current_id = session.episode_id.and_then(|id| id.parse().ok());
        let episode_id = request.episode_id.or(current_id);
        let episode_id = episode_id.ok_or_else(|| StoreError::NoEpisode(key.id.clone()))?;
        let mut log = records::read_episode(context, &episode_id)?;
        if log.start.session_id != key.id {
            return Err(StoreError::EpisodeNotFound(episode_id.to_string()).into());
        }
        if let Some(round_number) = request.round_number {
            truncate_log(&mut log, round_number)?;
        }
        let fork_key = key.owner.to_key(Id::random());
        let (seed, last_result) = (log.start.setup.seed, log.last_entry().reply.clone());
        let entries = copy_entries(log, &fork_key.id);
        let estimate_bytes = |entry: &LogEntry| {
            estimate_output_bytes(entry) + 2 * estimate_value_bytes(&entry.action)
        };
        context.reserve(entries.iter().map(estimate_bytes).sum())?;
        let is_assistant = |id: &Id| store.get_assistant(&key.owner.to_key(id.clone())).is_ok();
        let labels = SessionLabels {
            name: Some(request.name.map_or(session.name, |name| name.0)),
            assistant_id: session.assistant_id.filter(is_assistant),
        };
        Ok(ResetResponse {
            episode_id: store.import_episode(&fork_key, labels, &entries[0], &entries[1..])?,
            session_id: fork_key.id,
            seed,
            observation: last_result.observation,
            reward: None,
            done: last_result.done,
        })
    });
    let response = response.await?;
    context.increment_counter(|metrics| &metrics.episodes, 1);
    Ok(Json(response))
}

/// Removes the steps after the one with which `log` reached `round_number`.
fn truncate_log(log: &mut EpisodeLog, round_number: u32) -> Result<(), ApiError> {
    let mut entries = std::iter::once(&log.reset).chain(&log.steps);
    let Some(step_count) = entries.position(|it| it.progress.round_number == round_number) else {
        return Err(ApiError::conflict(format!(
            "round_number {round_number} is in the future: the episode is at round {}",
            log.last_entry().progress.round_number
        )));
    };
    log.steps.truncate(step_count);
    Ok(())
}

/// Returns the entries of `log` for the session `session_id`. The original session keeps the tokens.
fn copy_entries(mut log: EpisodeLog, session_id: &Id) -> Vec<LogEntry> {
    log.reset.start = Some(EpisodeStart {
        session_id: session_id.clone(),
        ..log.start
    });
    let (time, usage) = (Time::now(), Usage::default());
    let entries = [log.reset].into_iter().chain(log.steps);
    Vec::from_iter(entries.map(|entry| LogEntry {
        time,
        usage,
        ..entry
    }))
}
