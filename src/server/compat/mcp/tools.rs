//! The tools `run`, which starts from nothing, and `interpreter`, which keeps its state.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use utoipa::{PartialSchema, ToSchema};

use crate::episode::Id;
use crate::interpreter::CellResult;
use crate::model::limits;
use crate::server::{
    ApiError, RequestContext,
    routes::interpreters::CreateInterpreterRequest,
    routes::run::{RunRequest, execute_run, get_request_schema},
    stored_interpreter::InterpreterLock,
};

/// The arguments of the tool `interpreter`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct InterpreterArguments {
    /// The Python code of one cell.
    source: String,
    /// The `interpreter_id` of an earlier result, to continue with its variables and files. The
    /// default is this session's interpreter.
    #[schema(value_type = Option<String>)]
    interpreter_id: Option<Id>,
    /// Whether to discard all variables and files first.
    restart: Option<bool>,
    /// The time limit of this cell, such as `30s`.
    #[schema(value_type = Option<String>)]
    #[serde(default, with = "limits::seconds")]
    time_limit: Option<std::time::Duration>,
}

/// The structured result of the tool `interpreter`.
#[derive(Serialize)]
struct InterpreterResult {
    interpreter_id: Id,
    #[serde(flatten)]
    result: CellResult,
}

pub fn list_tools() -> [Value; 2] {
    [
        json!({
            "name": "run",
            "description": "Runs a program in a sandbox and returns its output. The default `language` is Python.",
            "inputSchema": get_request_schema(),
        }),
        json!({
            "name": "interpreter",
            "description": "Runs a cell of Python in a sandbox that keeps variables and files between calls, as a notebook does. Returns its output, the value of its final expression and its images. A cell that exceeds a limit is undone. There is no network.",
            "inputSchema": InterpreterArguments::schema(),
        }),
    ]
}

fn parse_arguments<T: DeserializeOwned>(arguments: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(arguments).map_err(|error| format!("arguments: {error}"))
}

/// Returns the result of the tool call `params`. The error describes invalid parameters.
pub async fn call_tool(
    context: &RequestContext,
    mut params: Value,
    session: Option<&Id>,
) -> Result<Value, String> {
    let arguments = params
        .get_mut("arguments")
        .map(Value::take)
        .unwrap_or_default();
    let result = match params["name"].as_str() {
        Some("run") => {
            let request: RunRequest = parse_arguments(arguments)?;
            (request.check_field_names())
                .map_err(|error| format!("arguments: {}", error.detail))?;
            run_program(context, request).await
        }
        Some("interpreter") => run_cell(context, parse_arguments(arguments)?, session).await,
        _ => return Err("name must be run or interpreter".into()),
    };
    let describe_error =
        |error: ApiError| json!({"content": [create_text(error.detail)], "isError": true});
    Ok(result.unwrap_or_else(describe_error))
}

fn create_text(text: String) -> Value {
    Value::from_iter([("type", Value::from("text")), ("text", text.into())])
}

/// Returns a tool's result, which shows `structured` as JSON text and then `images`.
fn create_result(
    context: &RequestContext,
    structured: Value,
    images: Vec<Value>,
    is_error: bool,
) -> Result<Value, ApiError> {
    let text = String::from_utf8(context.encode_json(&structured)?).map_err(ApiError::internal)?;
    Ok(Value::from_iter([
        (
            "content",
            Value::from_iter([create_text(text)].into_iter().chain(images)),
        ),
        ("structuredContent", structured),
        ("isError", is_error.into()),
    ]))
}

async fn run_program(context: &RequestContext, request: RunRequest) -> Result<Value, ApiError> {
    let run = execute_run(context, request).await?;
    let convert = move |context: &RequestContext| {
        context.reserve(run.stdout.len())?;
        create_result(context, json!(run), Vec::new(), !run.succeeded())
    };
    context.run_work(convert).await
}

async fn run_cell(
    context: &RequestContext,
    arguments: InterpreterArguments,
    session: Option<&Id>,
) -> Result<Value, ApiError> {
    let must_exist = arguments.interpreter_id.is_some();
    let interpreter_id = arguments
        .interpreter_id
        .or(session.cloned())
        .unwrap_or_else(Id::random);
    let mut lock = InterpreterLock::acquire(context, interpreter_id.clone()).await;
    let is_restart = arguments.restart.unwrap_or_default();
    if is_restart {
        (lock, _) = lock.delete().await?;
    }
    let stored = match !is_restart && (must_exist || lock.exists().await?) {
        true => lock.load().await?,
        false => {
            lock.create(CreateInterpreterRequest::default().into_events(context)?)
                .await?
        }
    };
    let convert = move |context: &RequestContext, mut result: CellResult| {
        let images = std::mem::take(&mut result.images).into_iter().map(|image| {
            let data = json!(image)["data"].take();
            Value::from_iter([
                ("type", "image".into()),
                ("mimeType", image.media_type.into()),
                ("data", data),
            ])
        });
        let (images, is_error) = (
            images.collect(),
            !result.run.succeeded() || result.rolled_back,
        );
        let mut structured = json!(InterpreterResult {
            interpreter_id,
            result
        });
        structured
            .as_object_mut()
            .map(|fields| fields.shift_remove("images"));
        create_result(context, structured, images, is_error)
    };
    stored
        .run_cell(arguments.source, arguments.time_limit, convert)
        .await
}
