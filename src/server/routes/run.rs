//! `/run`: runs one program within the server's limits.

use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema, schema::AdditionalProperties},
};

use super::options::{add_option_properties, resolve_options};
use crate::model::{
    GradeOptions, LanguageId, LimitOverrides, Limits, Program, Run, RunOverrides, RunResult,
};
use crate::server::{
    ApiError, RequestContext,
    extract::{EncodedJson, JsonBody},
};

/// The body of `/run`.
#[derive(Deserialize, ToSchema)]
pub struct RunRequest {
    /// The program's source code.
    source: String,
    #[schema(value_type = Option<String>, default = "python")]
    language: Option<LanguageId>,
    /// The program's standard input.
    stdin: Option<String>,
    /// The program's command-line arguments.
    args: Option<Vec<String>>,
    /// The limits as one object, as an alternative to the top-level fields.
    #[schema(value_type = Option<Object>)]
    limits: Option<LimitOverrides>,
    /// The top-level options, which [`get_request_schema`] describes.
    #[serde(flatten)]
    #[schema(ignore)]
    options: Map<String, Value>,
}

impl RunRequest {
    /// Returns a 422 if the request has an unknown field.
    pub fn check_field_names(&self) -> Result<(), ApiError> {
        let is_unknown = |name: &&String| !RunOverrides::NAMES.contains(&name.as_str());
        match self.options.keys().find(is_unknown) {
            None => Ok(()),
            Some(name) => Err(ApiError::invalid(format!(
                "unknown field {name:?}: expected source, language, stdin, args, limits, {}",
                RunOverrides::NAMES.join(", ")
            ))),
        }
    }
}

/// Returns the JSON Schema of [`RunRequest`], including its options.
pub fn get_request_schema() -> RefOr<Schema> {
    let mut schema = RunRequest::schema();
    add_option_properties(&mut schema, RunOverrides::NAMES);
    if let RefOr::T(Schema::Object(object)) = &mut schema {
        object.additional_properties = Some(Box::new(AdditionalProperties::FreeForm(false)));
    }
    schema
}

/// Runs a program once.
#[utoipa::path(post, path = "/run", operation_id = "run", request_body = RunRequest, responses((status = OK, body = Object,
    description = "`termination`, `exit_code`, `stdout`, `stderr`, `fuel`, `time`, `memory` and `trace`")))]
pub async fn run_program(
    context: RequestContext,
    JsonBody(request): JsonBody<RunRequest>,
) -> Result<EncodedJson, ApiError> {
    EncodedJson::encode(&context, execute_run(&context, request).await?).await
}

/// Runs the program of `request`, and reserves the memory of its result.
///
/// # Errors
///
/// 422 for an invalid option or a limit above the server's maximum, and the errors of
/// [`RequestContext::reserve`] and [`RequestContext::reserve_jobs`].
pub async fn execute_run(
    context: &RequestContext,
    request: RunRequest,
) -> Result<RunResult, ApiError> {
    request.check_field_names()?;
    let limits = request.limits.unwrap_or_default();
    let options = resolve_options(
        &context.app.config,
        &request.options,
        limits,
        GradeOptions::default(),
    )?;
    let program = Program::new(request.language.unwrap_or_default(), request.source);
    let run = Run {
        args: request.args.unwrap_or_default(),
        limits: options.limits.apply_to(Limits::default()),
        seed: options.seed,
        trace: options.trace,
        ..Run::new(program)
    };
    let slots = context.reserve_jobs(1)?;
    let job = slots
        .grader
        .run(run.stdin(request.stdin.unwrap_or_default()));
    reserve_run_result(context, slots.await_jobs(job).await?).await
}

/// Reserves the memory of `result`, and makes its stdout valid UTF-8 so that encoding copies
/// nothing.
pub async fn reserve_run_result(
    context: &RequestContext,
    mut result: RunResult,
) -> Result<RunResult, ApiError> {
    let trace_length = result.trace.as_ref().map_or(0, String::len);
    let files_length: usize = result
        .files
        .iter()
        .map(|(_, contents)| contents.len())
        .sum();
    context.reserve(result.stdout.len() + result.stderr.len() + trace_length + files_length)?;
    let replace_invalid_utf8 = move |context: &RequestContext| {
        if str::from_utf8(&result.stdout).is_err() {
            // U+FFFD takes three bytes, and may replace one.
            let _copy = context.reserve_temporarily(3 * result.stdout.len())?;
            let text = String::from_utf8_lossy(&result.stdout).into_owned();
            context.reserve(text.len().saturating_sub(result.stdout.len()))?;
            result.stdout = text.into_bytes();
        }
        Ok(result)
    };
    context.run_work(replace_invalid_utf8).await
}
