//! SandboxFusion's `/run_code` and `/v1/ping`, for verl and the `sandbox-fusion` client.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use axum::{
    Json,
    extract::Request,
    http::{HeaderValue, StatusCode, header::AUTHORIZATION},
    middleware::Next,
    response::Response,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;
use utoipa::ToSchema;

use crate::model::{
    ByteSize, LanguageId, LimitOverrides, Limits, Program, Run, RunResult, Termination,
    parse_duration,
};
use crate::server::{
    ApiError, Config, RequestContext,
    context::observe_job_start,
    extract::{EncodedJson, JsonBody},
    routes::run::reserve_run_result,
};

pub const RUN_CODE_PATH: &str = "/run_code";
/// SandboxFusion's default for both of its timeouts.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// verl abandons a request, and scores 0, after both timeouts plus 10 s. A run that has not started
/// within `compile_timeout` plus this margin is rejected early enough for verl to retry.
const QUEUE_TIMEOUT_MARGIN: Duration = Duration::from_secs(8);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunCodeRequest {
    code: String,
    #[schema(value_type = String)]
    language: LanguageId,
    stdin: Option<String>,
    /// The time limit, in seconds.
    run_timeout: Option<f64>,
    /// In seconds. It only extends the time that the run may wait in the queue.
    compile_timeout: Option<f64>,
    /// The memory limit, in MiB. -1 selects the default.
    #[serde(rename = "memory_limit_MB")]
    memory_limit_mb: Option<i64>,
    /// Input files: base64 contents by path. A null value is skipped.
    files: Option<BTreeMap<String, Option<String>>>,
    /// The paths of the files to return.
    #[schema(value_type = Option<Vec<String>>)]
    fetch_files: Option<BTreeSet<String>>,
}

#[derive(Serialize, ToSchema)]
enum RunStatus {
    Success,
    Failed,
}

#[derive(Serialize, ToSchema)]
enum CommandStatus {
    Finished,
    TimeLimitExceeded,
}

#[derive(Serialize, ToSchema)]
struct CommandResult {
    status: CommandStatus,
    execution_time: f64,
    /// The negated signal number if a native process would have been killed by a signal.
    return_code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl CommandResult {
    /// A successful compilation. Its duration and warnings are not recorded.
    const COMPILED: Self = Self {
        status: CommandStatus::Finished,
        execution_time: 0.0,
        return_code: Some(0),
        stdout: String::new(),
        stderr: String::new(),
    };
}

#[derive(Serialize, ToSchema)]
pub struct RunCodeResponse {
    status: RunStatus,
    /// The trap, the limit or the unsupported feature that ended the run.
    message: String,
    compile_result: Option<CommandResult>,
    run_result: Option<CommandResult>,
    executor_pod_name: Option<String>,
    /// The fetched files: base64 contents by path.
    files: BTreeMap<String, String>,
}

fn parse_timeout(name: &str, seconds: Option<f64>) -> Result<Duration, ApiError> {
    let parsed = seconds.map_or(Ok(DEFAULT_TIMEOUT), |value| {
        parse_duration(&value.to_string())
    });
    parsed.map_err(|error| ApiError::invalid(format!("{name}: {error}")))
}

fn decode_file(path: String, mut base64: String) -> Result<(String, Bytes), ApiError> {
    // The `base64` command and Python's `encodebytes` break lines.
    base64.retain(|c| !c.is_ascii_whitespace());
    match BASE64_STANDARD.decode(base64) {
        Ok(bytes) => Ok((path, bytes.into())),
        Err(error) => Err(ApiError::invalid(format!(
            "files: {path:?} is not base64: {error}"
        ))),
    }
}

impl RunCodeRequest {
    fn into_run(self, config: &Config) -> Result<Run, ApiError> {
        let megabytes = self.memory_limit_mb.filter(|megabytes| *megabytes > 0);
        let to_size = |megabytes: i64| ByteSize((megabytes as u64).saturating_mul(1 << 20));
        let limits = LimitOverrides {
            time_limit: Some(match self.run_timeout {
                None => DEFAULT_TIMEOUT.min(config.limits.max_time_limit),
                specified => parse_timeout("run_timeout", specified)?,
            }),
            memory_limit: megabytes.map(|megabytes| to_size(megabytes).min(Limits::MAX_SIZE)),
            ..LimitOverrides::default()
        };
        let files = self.files.into_iter().flatten();
        let files = files.filter_map(|(path, base64)| Some(decode_file(path, base64?)));
        let run = Run {
            files: files.collect::<Result<_, _>>()?,
            fetch: self.fetch_files.into_iter().flatten().collect(),
            limits: config.resolve_run_limits(limits)?,
            ..Run::new(Program::new(self.language, self.code))
        };
        Ok(run.stdin(self.stdin.unwrap_or_default()))
    }
}

impl RunCodeResponse {
    fn new(language: LanguageId, run: RunResult) -> Self {
        let (status, return_code) = match run.termination {
            Termination::TimeLimit => (CommandStatus::TimeLimitExceeded, None),
            Termination::Exited => (CommandStatus::Finished, run.exit_code),
            Termination::CompileError => (CommandStatus::Finished, Some(1)),
            Termination::Trapped => (CommandStatus::Finished, Some(-libc::SIGSEGV)),
            Termination::MemoryLimit | Termination::OutputLimit => {
                (CommandStatus::Finished, Some(-libc::SIGKILL))
            }
        };
        let command = CommandResult {
            status,
            execution_time: run.time,
            return_code,
            stdout: String::from_utf8_lossy(&run.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&run.stderr).into_owned(),
        };
        // SandboxFusion has no compile step for Python: a syntax error fails the run.
        let (compile_result, run_result) = match run.termination {
            _ if language.get_definition().is_interpreted() => (None, Some(command)),
            Termination::CompileError => (Some(command), None),
            _ => (Some(CommandResult::COMPILED), Some(command)),
        };
        let status = if run.succeeded() {
            RunStatus::Success
        } else {
            RunStatus::Failed
        };
        let unsupported_message = run
            .unsupported
            .map(|feature| format!("unsupported: the program needs {feature}"));
        let encode_file = |(path, bytes)| (path, BASE64_STANDARD.encode(bytes));
        Self {
            status,
            message: unsupported_message.or(run.message).unwrap_or_default(),
            compile_result,
            run_result,
            executor_pod_name: None,
            files: run.files.into_iter().map(encode_file).collect(),
        }
    }
}

/// Runs a program once, with SandboxFusion's API. Overload and host errors return 504.
#[utoipa::path(post, path = "/run_code", request_body = RunCodeRequest, responses((status = OK, body = RunCodeResponse)))]
pub async fn run_code(
    context: RequestContext,
    JsonBody(request): JsonBody<RunCodeRequest>,
) -> Result<EncodedJson, ApiError> {
    let queue_timeout =
        parse_timeout("compile_timeout", request.compile_timeout)? + QUEUE_TIMEOUT_MARGIN;
    let language = request.language;
    let encoded_files = request
        .files
        .iter()
        .flatten()
        .flat_map(|(_, base64)| base64);
    let decoding_memory = context.reserve_temporarily(encoded_files.map(String::len).sum())?;
    let run = context.run_work(move |context| {
        let _decoding_memory = decoding_memory;
        request.into_run(&context.app.config)
    });
    let run = run.await?;
    let slots = context.reserve_jobs(1)?;
    let (grader, job_started) = observe_job_start(&slots.grader);
    let result = slots.await_jobs(async {
        let mut job = grader.run(run);
        tokio::select! {
            result = &mut job => return Ok(result?),
            started = timeout(queue_timeout, job_started) => {
                started.map_err(|_| ApiError::busy("no worker became free within compile_timeout"))?;
            }
        }
        Ok::<_, ApiError>(job.await?)
    });
    let result = reserve_run_result(&context, result.await?).await?;
    let base64_length = |(_, contents): &(String, Bytes)| contents.len().div_ceil(3) * 4;
    context.reserve(result.stdout.len() + result.files.iter().map(base64_length).sum::<usize>())?;
    let encode = move |context: &RequestContext| {
        context.encode_json(&RunCodeResponse::new(language, result))
    };
    context.run_work(encode).await.map(EncodedJson)
}

/// Returns `"pong"`, as SandboxFusion's liveness check does.
#[utoipa::path(get, path = "/v1/ping", operation_id = "ping", security(()), responses((status = OK, body = String, content_type = "application/json")))]
pub async fn get_ping() -> Json<&'static str> {
    Json("pong")
}

/// Converts the password of the Basic credentials in `authorization` to a bearer token.
fn convert_basic_to_bearer(authorization: &HeaderValue) -> Option<HeaderValue> {
    let encoded = authorization.as_bytes().strip_prefix(b"Basic ")?;
    let credentials = BASE64_STANDARD.decode(encoded).ok()?;
    let password = credentials.splitn(2, |byte| *byte == b':').nth(1)?;
    HeaderValue::from_bytes(&[b"Bearer ", password].concat()).ok()
}

/// Adapts [`RUN_CODE_PATH`] to clients that are configured with only a URL. They can send a token
/// only as the URL's password, and verl attributes any failure other than 504 to the program.
pub async fn adapt_request(mut request: Request, next: Next) -> Response {
    if request.uri().path() != RUN_CODE_PATH {
        return next.run(request).await;
    }
    if let Some(bearer) = request
        .headers()
        .get(AUTHORIZATION)
        .and_then(convert_basic_to_bearer)
    {
        request.headers_mut().insert(AUTHORIZATION, bearer);
    }
    let mut response = next.run(request).await;
    if response.status().is_server_error() {
        *response.status_mut() = StatusCode::GATEWAY_TIMEOUT;
    }
    response
}
