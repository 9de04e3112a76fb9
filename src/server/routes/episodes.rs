//! The episode routes: `/scenarios`, `/reset`, `/step` and `/replay`.
//!
//! The log is an episode's only state. A step continues from its last entry, and appends the next.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    response::{IntoResponse, Response},
};
use futures_util::{FutureExt, future::maybe_done};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::server::{
    ApiError, AppState, RequestContext, Role,
    error::redact_grading_error,
    extract::{EncodedJson, JsonBody, Name, TaskId},
    memory_estimates::{estimate_extraction_bytes, estimate_value_bytes},
    records,
};
use crate::{
    Grader,
    episode::{
        Episode, EpisodeError, EpisodeStart, Id, LogEntry, PASS_FAIL_OPTION, Replay, Scenario,
        Setup, StepResult, Usage, generate_seed, get_submitted_task_id,
    },
    model::Fault,
    store::{RecordKey, SessionLabels, SessionSummary},
    sync::lock,
};

/// The number of copies of an action or of a reset's options during a turn: the environment's typed
/// value, the code extracted from it, the program, and the line of the log.
const INPUT_COPIES: usize = 4;
/// The number of copies of a step's result and state: the log entry, its line, the response and its
/// JSON.
const OUTPUT_COPIES: usize = 4;

/// The scenarios that `/reset` accepts.
#[derive(Serialize, ToSchema)]
pub struct Scenarios {
    scenarios: Vec<Scenario>,
}

/// Lists the scenarios, with their difficulties and schemas.
#[utoipa::path(get, path = "/scenarios", operation_id = "scenarios", responses((status = OK, body = Scenarios)))]
pub async fn list_scenarios(State(app): State<Arc<AppState>>) -> Json<Scenarios> {
    let scenarios = app.config.environments.scenarios().cloned().collect();
    Json(Scenarios { scenarios })
}

/// The body of `/reset`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ResetRequest {
    /// The episode's seed. The default is a random one.
    seed: Option<u64>,
    /// The scenario's name. The default is the one that has `task_id`, or else the first.
    scenario: Option<String>,
    /// One of the scenario's difficulties.
    difficulty: Option<String>,
    /// The problem to solve. By default the seed selects one.
    task_id: Option<TaskId>,
    /// Scenario-specific options.
    #[schema(value_type = Option<Object>)]
    options: Option<Map<String, Value>>,
    /// The session in which to start the episode. It is created if it does not exist.
    pub session_id: Option<Id>,
    /// The session's name.
    name: Option<Name>,
    /// The assistant that the session belongs to.
    assistant_id: Option<Id>,
    /// Ignored. OpenEnv lets a client propose an id, but the store assigns them.
    #[serde(rename = "episode_id")]
    _episode_id: Option<String>,
}

/// The ids, the seed and the first observation of a new episode.
#[derive(Serialize, ToSchema)]
#[schema(as = ResetReply)]
pub struct ResetResponse {
    pub session_id: Id,
    pub episode_id: String,
    pub seed: u64,
    pub observation: Value,
    /// Always null, as in OpenEnv.
    pub reward: Option<f64>,
    /// Whether the episode has ended, which only a fork's can have.
    pub done: bool,
}

/// The body of `/step`.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StepRequest {
    /// The default is the session of this token's latest reset without `session_id`. The response
    /// is then OpenEnv's, which has `metadata` instead of `info`.
    pub session_id: Option<Id>,
    #[schema(value_type = Object)]
    pub action: Map<String, Value>,
    /// The round that the action responds to, which is 0 after a reset. It makes the step
    /// idempotent.
    pub round_number: Option<u32>,
    pub usage: Option<Usage>,
    /// Ignored. OpenEnv's clients may send it.
    #[serde(rename = "timeout_s")]
    pub _timeout_seconds: Option<f64>,
    /// Ignored. OpenEnv's clients may send it.
    #[serde(rename = "request_id")]
    pub _request_id: Option<String>,
}

/// Returns `result` as OpenEnv spells it.
pub fn to_openenv_result(result: StepResult) -> Value {
    Value::from_iter([
        ("observation", result.observation),
        ("reward", result.reward.into()),
        ("done", result.done.into()),
        ("metadata", result.info.into()),
    ])
}

/// Starts an episode.
#[utoipa::path(post, path = "/reset", request_body = ResetRequest, responses((status = OK, body = ResetResponse)))]
pub async fn post_reset(
    context: RequestContext,
    JsonBody(request): JsonBody<ResetRequest>,
) -> Result<Json<ResetResponse>, ApiError> {
    let has_session_id = request.session_id.is_some();
    let response = reset_episode(&context, request).await?;
    if !has_session_id {
        *lock(&context.account.default_session) = Some(response.session_id.clone());
    }
    Ok(Json(response))
}

/// Applies an action. The response is sent once the step is on disk.
#[utoipa::path(post, path = "/step", request_body = StepRequest, responses((status = OK, body = StepResult)))]
pub async fn post_step(
    context: RequestContext,
    JsonBody(request): JsonBody<StepRequest>,
) -> Result<Response, ApiError> {
    let has_session_id = request.session_id.is_some();
    let result = step_episode(&context, request).await?;
    Ok(match has_session_id {
        true => Json(result).into_response(),
        false => Json(to_openenv_result(result)).into_response(),
    })
}

/// Returns an episode with all of its steps.
#[utoipa::path(get, path = "/replay/{episode_id}", operation_id = "replay", params(("episode_id" = String, Path)), responses((status = OK, body = Replay)))]
pub async fn get_replay(context: RequestContext, key: RecordKey) -> Result<EncodedJson, ApiError> {
    let encode_replay = move |context: &RequestContext| {
        let log = records::read_episode(context, &key.id)?;
        context.encode_json(&Replay::new(key.id, log))
    };
    context.offload_work(encode_replay).await.map(EncodedJson)
}

/// Returns a grader that schedules the sessions of one owner fairly within that owner's share.
fn get_session_grader(app: &AppState, key: &RecordKey) -> Grader {
    app.config
        .grader
        .for_owner(&format!("{}/{}", key.owner.name(), key.id))
}

/// Estimates the memory needed to store `entry` and to send its response.
pub fn estimate_output_bytes(entry: &LogEntry) -> usize {
    let values = entry
        .reply
        .info
        .values()
        .chain([&entry.reply.observation, &entry.state]);
    OUTPUT_COPIES * values.map(estimate_value_bytes).sum::<usize>()
}

/// Starts the episode that `request` describes, and stores its first log entry.
///
/// # Errors
///
/// 422 for an unknown scenario, difficulty, task or option, and the errors of the store and of
/// [`RequestContext::reserve`].
pub async fn reset_episode(
    context: &RequestContext,
    request: ResetRequest,
) -> Result<ResetResponse, ApiError> {
    let (app, owner) = (&context.app, &context.account.owner);
    let key = owner.to_key(request.session_id.unwrap_or_else(Id::random));
    let seed = request.seed.unwrap_or_else(generate_seed);
    let mut setup = Setup {
        scenario: request.scenario.unwrap_or_default(),
        seed,
        difficulty: request.difficulty.filter(|name| !name.is_empty()),
        task_id: request
            .task_id
            .map(String::from)
            .filter(|id| !id.is_empty()),
        options: request.options.unwrap_or_default(),
    };
    let labels = SessionLabels {
        name: request.name.map(|name| name.0),
        assistant_id: request.assistant_id,
    };
    let environments = &app.config.environments;
    if environments.has_hidden_tests(&setup)? && context.account.role == Role::Solver {
        setup.options.insert(PASS_FAIL_OPTION.into(), true.into());
    }
    let option_sizes = setup
        .options
        .iter()
        .map(|(name, value)| name.len() + estimate_value_bytes(value));
    let task_id_length = setup.task_id.as_ref().map_or(0, String::len);
    context.reserve(INPUT_COPIES * (option_sizes.sum::<usize>() + task_id_length))?;
    let guard = app.session_locks.lock_session(&key).await;
    let grader = get_session_grader(app, &key);
    let episode = context
        .reserve_jobs(1)?
        .await_jobs(environments.start(&grader, setup))
        .await?;
    let start = episode.setup().map(|setup| EpisodeStart {
        session_id: key.id.clone(),
        owner: owner.clone(),
        setup: setup.clone(),
        engine: app.config.grader.id(),
        settings: app.config.settings.clone(),
    });
    let entry = LogEntry {
        start,
        ..episode.into_entry()
    };
    context.reserve(estimate_output_bytes(&entry))?;
    let response = context.with_store(move |store, _| {
        let _guard = guard;
        Ok(ResetResponse {
            episode_id: store.start_episode(&key, labels, &entry)?,
            session_id: key.id,
            seed,
            observation: entry.reply.observation,
            reward: None,
            done: false,
        })
    });
    let response = response.await?;
    context.increment_counter(|metrics| &metrics.episodes, 1);
    Ok(response)
}

/// Applies the action of `request` to its session's episode, and appends the step to the log.
///
/// # Errors
///
/// 404 for an unknown session, 409 for a conflicting `round_number` or a session without an
/// episode, 429 past the attempt limit, and the errors of the store and of
/// [`RequestContext::reserve`].
pub async fn step_episode(
    context: &RequestContext,
    request: StepRequest,
) -> Result<StepResult, ApiError> {
    let app = &context.app;
    let session_id = (request.session_id)
        .or_else(|| lock(&context.account.default_session).clone())
        .ok_or_else(|| {
            ApiError::invalid("missing field `session_id`: give it, or reset without one")
        })?;
    let key = context.account.owner.to_key(session_id);
    let action = Value::Object(request.action);
    context.reserve(INPUT_COPIES * estimate_value_bytes(&action))?;
    let guard = app.session_locks.lock_session(&key).await;
    let (session, last_entry, action, repeats_action) =
        load_last_entry(context, &key, action).await?;
    if let Some(round) = request.round_number
        && let Some(reply) = find_recorded_result(
            context,
            &session,
            &last_entry,
            round,
            &action,
            repeats_action,
        )
        .await?
    {
        return Ok(reply);
    }
    let previous_progress = last_entry.progress;
    let scenario = session.scenario.unwrap_or_default();
    let slots = context.reserve_jobs(1)?;
    let submitted_task_id = get_submitted_task_id(&last_entry.state, &action).map(str::to_owned);
    let episode = app
        .config
        .environments
        .resume_episode(&scenario, last_entry)
        .map_err(ApiError::conflict)?;
    if episode.has_hidden_tests() && !previous_progress.done {
        context.consume_attempts(submitted_task_id.as_deref())?;
    }
    let (grader, usage) = (
        get_session_grader(app, &key),
        request.usage.unwrap_or_default(),
    );
    let (entry, reply) = slots
        .await_jobs(take_action(context, episode, grader, action, usage))
        .await?;
    if entry.progress != previous_progress {
        let output_bytes = estimate_output_bytes(&entry);
        context.reserve(output_bytes)?;
        let episode_id = session.episode_id.unwrap_or_default();
        let append = context.with_store(move |store, context| {
            let _guard = guard;
            store.append_step(&key, &entry)?;
            let size_bytes = output_bytes / OUTPUT_COPIES + estimate_value_bytes(&entry.action);
            (context.app.recent_entries).insert_entry(episode_id, entry, size_bytes);
            Ok(())
        });
        append.await?;
        context.increment_counter(|metrics| &metrics.steps, 1);
    }
    Ok(reply)
}

/// Returns the session `key` with its last log entry, then `action` and whether it equals the entry's.
async fn load_last_entry(
    context: &RequestContext,
    key: &RecordKey,
    action: Value,
) -> Result<(SessionSummary, LogEntry, Value, bool), ApiError> {
    let prepare_entry = move |context: &RequestContext, session, mut entry: LogEntry| {
        // The previous action may be large. Only a retry needs it, and then it equals `action`.
        let repeats_action = std::mem::take(&mut entry.action) == action;
        entry.start = None;
        context.reserve(estimate_output_bytes(&entry))?;
        Ok((session, entry, action, repeats_action))
    };
    if let Some(session) = context.app.config.store.find_session_summary(key)
        && let Some(entry) = context.app.recent_entries.take_entry(&session)
    {
        return prepare_entry(context, session, entry);
    }
    let key = key.clone();
    let loaded = context.with_store(move |store, context| {
        let session = store.get_session_summary(&key)?;
        let (entry, _memory) = records::read_last_entry(context, &session)?;
        prepare_entry(context, session, entry)
    });
    loaded.await
}

/// Applies `action` to `episode`, and returns the new log entry and the step's result.
async fn take_action(
    context: &RequestContext,
    mut episode: Episode,
    grader: Grader,
    action: Value,
    usage: Usage,
) -> Result<(LogEntry, StepResult), ApiError> {
    let has_hidden_tests = episode.has_hidden_tests();
    let code = action["code"]
        .as_str()
        .filter(|_| has_hidden_tests)
        .unwrap_or_default();
    let extraction_memory =
        context.reserve_temporarily(estimate_extraction_bytes(code.as_bytes()))?;
    let mut step = Box::pin(maybe_done(async move {
        match episode.step(&grader, action, usage).await {
            Ok(reply) => Ok((episode.into_entry(), reply)),
            Err(EpisodeError::Fault(Fault::Host(cause))) if has_hidden_tests => {
                Err(ApiError::internal(redact_grading_error(&cause)))
            }
            Err(error) => Err(error.into()),
        }
    }));
    // The first poll decodes the action and extracts its code, in time proportional to its size.
    let started = context.run_work(move |_| {
        (&mut step).now_or_never();
        drop(extraction_memory);
        Ok(step)
    });
    let mut step = started.await?;
    (&mut step).await;
    let output = step.as_mut().take_output();
    output.ok_or_else(|| ApiError::internal("a step completed without an output"))?
}

/// Returns the recorded result of `action` in `round`, or `None` if the request is not a retry.
async fn find_recorded_result(
    context: &RequestContext,
    session: &SessionSummary,
    last_entry: &LogEntry,
    round: u32,
    action: &Value,
    repeats_action: bool,
) -> Result<Option<StepResult>, ApiError> {
    let current_round = last_entry.progress.round_number;
    let conflict = |reason| {
        ApiError::conflict(format!(
            "round_number {round} {reason}: the episode is at round {current_round}"
        ))
    };
    if round > current_round {
        return Err(conflict("is in the future"));
    }
    // Only a rejected action can have a result in the current round. A script may also report an
    // error for an action that it accepted, so the log is authoritative.
    if round == current_round && (!repeats_action || !last_entry.reply.info.contains_key("error")) {
        return Ok(None);
    }
    let id: Id = session
        .episode_id
        .clone()
        .unwrap_or_default()
        .parse()
        .map_err(ApiError::internal)?;
    let log = context
        .offload_work(move |context| records::read_episode(context, &id))
        .await?;
    let rounds = [&log.reset]
        .into_iter()
        .chain(&log.steps)
        .map(|entry| entry.progress.round_number);
    let mut steps_by_round = rounds.zip(&log.steps);
    match steps_by_round.find(|(step_round, step)| *step_round == round && step.action == *action) {
        Some((_, step)) => Ok(Some(step.reply.clone())),
        None if round == current_round => Ok(None),
        None => Err(conflict("was completed with another action")),
    }
}
