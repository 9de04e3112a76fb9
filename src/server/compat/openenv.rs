//! The OpenEnv protocol: `/ws`, `/state`, `/schema` and `/metadata`.

use std::{collections::VecDeque, pin::pin, sync::Arc};

use axum::{
    Extension, Json,
    body::Bytes,
    extract::{
        State,
        ws::{WebSocketUpgrade, close_code, rejection::WebSocketUpgradeRejection},
    },
    http::StatusCode,
    response::Response,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use utoipa::{IntoParams, PartialSchema};

use crate::episode::{Id, Progress};
use crate::server::{
    ApiError, AppState, RequestContext,
    account::Account,
    compat::mcp::{self, create_object},
    connection::{ActiveConnection, MessageMeter, MeteredWebSocket, wait_for_shutdown},
    extract::{EncodedJson, QueryParameters, parse_body},
    routes::episodes::{self, ResetRequest, StepRequest},
};

use crate::sync::lock;

/// The maximum number of unanswered messages. At this count the socket is no longer read.
const MAX_PENDING_MESSAGES: usize = 4;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ConnectParameters {
    /// The connection's session. By default the first reset creates one.
    session_id: Option<Id>,
}

/// Opens OpenEnv's WebSocket: one session per connection, with messages `{type: reset, step, state or close, data}`.
#[utoipa::path(get, path = "/ws", operation_id = "connect", params(ConnectParameters), responses((status = SWITCHING_PROTOCOLS, description = "A WebSocket")))]
pub async fn open_websocket(
    context: RequestContext,
    Extension(active_connection): Extension<Arc<ActiveConnection>>,
    QueryParameters(parameters): QueryParameters<ConnectParameters>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, ApiError> {
    let upgrade =
        upgrade.map_err(|rejection| ApiError::new(rejection.status(), rejection.body_text()))?;
    let connection = Connection {
        app: context.app.clone(),
        account: context.account.clone(),
        session: parameters.session_id,
    };
    MeteredWebSocket::accept(upgrade, &context, active_connection, |socket| {
        connection.serve_messages(socket)
    })
}

struct Connection {
    app: Arc<AppState>,
    account: Arc<Account>,
    /// Set by the URL or the first reset. The session remains in the store when the connection closes.
    session: Option<Id>,
}

#[derive(Deserialize)]
struct ClientMessage {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    data: Map<String, Value>,
}

/// A message whose memory is reserved, or the error for which it was discarded.
type AdmittedMessage = Result<(RequestContext, Bytes), ApiError>;

fn create_error_message(code: &str, message: &str) -> Value {
    json!({"type": "error", "data": {"message": message, "code": code}})
}

fn encode_error(error: &ApiError) -> Bytes {
    let code = match error.status {
        StatusCode::BAD_REQUEST => "INVALID_JSON",
        StatusCode::SERVICE_UNAVAILABLE
        | StatusCode::TOO_MANY_REQUESTS
        | StatusCode::INSUFFICIENT_STORAGE => "CAPACITY_REACHED",
        StatusCode::NOT_FOUND | StatusCode::CONFLICT => "SESSION_ERROR",
        status if status.is_client_error() => "VALIDATION_ERROR",
        _ => "EXECUTION_ERROR",
    };
    create_error_message(code, &error.detail).to_string().into()
}

impl Connection {
    async fn serve_messages(mut self, mut socket: MeteredWebSocket) {
        let mut shutdown = self.app.shutdown.subscribe();
        let (app, account, meter) = (self.app.clone(), self.account.clone(), socket.meter.clone());
        let admit_message = |message: Bytes| -> AdmittedMessage {
            let context = RequestContext::new(&app, &account)?;
            context.reserve(message.len())?;
            Ok((context, message))
        };
        let mut pending_messages = VecDeque::new();
        let code = 'connection: loop {
            let message = tokio::select! {
                biased;
                () = wait_for_shutdown(&mut shutdown) => break close_code::AWAY,
                Some(message) = async { pending_messages.pop_front() } => message,
                message = socket.receive_message() => match message {
                    Some(message) => admit_message(message),
                    None => break close_code::NORMAL,
                },
            };
            let mut response = pin!(self.create_response(message, &meter));
            let response = loop {
                tokio::select! {
                    response = &mut response => break response,
                    next = socket.receive_message(), if pending_messages.len() < MAX_PENDING_MESSAGES => match next {
                        Some(next) => pending_messages.push_back(admit_message(next)),
                        None => break 'connection close_code::NORMAL,
                    },
                }
            };
            let response = response.unwrap_or_else(|error| Some(encode_error(&error)));
            let Some(response) = response else {
                break close_code::NORMAL;
            };
            if !socket.send_message(response).await {
                return;
            }
        };
        socket.close(code).await;
    }

    /// Returns the encoded response to `message`, or `None` for a message of type `close`.
    async fn create_response(
        &mut self,
        message: AdmittedMessage,
        meter: &MessageMeter,
    ) -> Result<Option<Bytes>, ApiError> {
        let (context, message) = message?;
        let _cancel = context.cancel_on_drop();
        let ClientMessage { kind, data } = parse_body(&context, message).await?;
        let create_message =
            |kind: &str, data| create_object([("type", kind.into()), ("data", data)]);
        let response = match kind.as_str() {
            "reset" => create_message("observation", self.handle_reset(&context, data).await?),
            "step" if is_tool_action(&data) => {
                create_message("observation", self.handle_tool_action(&context, data).await)
            }
            "step" => create_message("observation", self.handle_step(&context, data).await?),
            "state" => {
                // A session that the URL has named is not stored before its first reset.
                let store = &self.app.config.store;
                let key = self.session.clone().map(|id| self.account.owner.to_key(id));
                let stored = key.filter(|key| store.find_session_summary(key).is_some());
                create_message(
                    "state",
                    load_state(&context, stored.map(|key| key.id)).await?,
                )
            }
            "mcp" => create_message(
                "mcp",
                mcp::handle_request(&context, data, self.session.as_ref())
                    .await
                    .into(),
            ),
            "close" => return Ok(None),
            _ => create_error_message(
                "UNKNOWN_TYPE",
                "type must be reset, step, state, mcp or close",
            ),
        };
        // A reset or a step reserved its response before it was stored, and must not fail now.
        let is_stored = matches!(kind.as_str(), "reset" | "step");
        let json = match is_stored {
            true => response.to_string().into_bytes(),
            false => EncodedJson::encode(&context, response).await?.0,
        };
        meter.reserve_write_buffer(json.len(), is_stored)?;
        Ok(Some(context.attach_to_response(json.into(), ())))
    }

    async fn handle_reset(
        &mut self,
        context: &RequestContext,
        data: Map<String, Value>,
    ) -> Result<Value, ApiError> {
        let request = serde_path_to_error::deserialize(Value::Object(data));
        let mut request: ResetRequest = request.map_err(ApiError::invalid)?;
        request.session_id = request.session_id.or_else(|| self.session.clone());
        let response = episodes::reset_episode(context, request).await?;
        let session_id = self.session.insert(response.session_id);
        let ids = json!({"session_id": session_id, "episode_id": response.episode_id, "seed": response.seed});
        Ok(
            json!({"observation": response.observation, "reward": null, "done": false, "metadata": ids}),
        )
    }

    /// Handles `action`, for which [`is_tool_action`] is true, as an MCP request of this session.
    async fn handle_tool_action(
        &self,
        context: &RequestContext,
        action: Map<String, Value>,
    ) -> Value {
        let mut action = Value::Object(action);
        let is_call = action["type"] == "call_tool";
        let params = create_object([
            ("session_id", json!(self.session)),
            ("name", action["tool_name"].clone()),
            ("arguments", action["arguments"].take()),
        ]);
        let method = if is_call { "tools/call" } else { "tools/list" };
        let request = [
            ("id", 0.into()),
            ("method", method.into()),
            ("params", params),
        ];
        let request = request.map(|(name, value)| (name.to_owned(), value));
        let response = mcp::handle_request(context, Map::from_iter(request), None).await;
        let mut response = response.unwrap_or_default();
        let result = response["result"].take();
        let step = &result["structuredContent"];
        let (reward, done) = (step["reward"].clone(), step["done"] == true);
        let error = (response.get("error"))
            .map(|error| json!({"error_type": "invalid_args", "message": error["message"]}));
        let observation = match is_call {
            true => create_object([
                ("tool_name", action["tool_name"].take()),
                ("result", result),
                ("error", error.into()),
            ]),
            false => result,
        };
        create_object([
            ("observation", observation),
            ("reward", reward),
            ("done", done.into()),
        ])
    }

    async fn handle_step(
        &self,
        context: &RequestContext,
        action: Map<String, Value>,
    ) -> Result<Value, ApiError> {
        let session_id = self
            .session
            .clone()
            .ok_or_else(|| ApiError::conflict("Reset before the first step"))?;
        let request = StepRequest {
            session_id: Some(session_id),
            action,
            ..StepRequest::default()
        };
        let result = episodes::step_episode(context, request).await?;
        Ok(episodes::to_openenv_result(result))
    }
}

/// Whether `action` is one of those that OpenEnv's MCP clients send as a step.
fn is_tool_action(action: &Map<String, Value>) -> bool {
    (action.get("type")).is_some_and(|kind| kind == "list_tools" || kind == "call_tool")
}

/// Returns the summary of `session`. It never includes the environment's private state.
async fn load_state(context: &RequestContext, session: Option<Id>) -> Result<Value, ApiError> {
    let Some(key) = session.map(|id| context.account.owner.to_key(id)) else {
        return Ok(json!({"episode_id": null, "step_count": 0}));
    };
    context
        .with_store(move |store, _| Ok(json!(store.get_session_summary(&key)?)))
        .await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StateParameters {
    session_id: Option<Id>,
}

/// Returns OpenEnv's state of a session: its `episode_id`, `step_count` and the rest of its summary.
#[utoipa::path(get, path = "/state", params(StateParameters), responses((status = OK, body = Object)))]
pub async fn get_state(
    context: RequestContext,
    QueryParameters(parameters): QueryParameters<StateParameters>,
) -> Result<Json<Value>, ApiError> {
    let default_session = lock(&context.account.default_session).clone();
    load_state(&context, parameters.session_id.or(default_session))
        .await
        .map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SchemaParameters {
    /// The scenario's name. The default is `code`.
    scenario: Option<String>,
}

/// Returns OpenEnv's JSON Schemas of a scenario's actions, observations and state.
#[utoipa::path(get, path = "/schema", operation_id = "schema", params(SchemaParameters), responses((status = OK, body = Object)))]
pub async fn get_schema(
    State(app): State<Arc<AppState>>,
    QueryParameters(parameters): QueryParameters<SchemaParameters>,
) -> Result<Json<Value>, ApiError> {
    let scenario = app
        .config
        .environments
        .get_scenario(&parameters.scenario.unwrap_or_default())?;
    Ok(Json(json!({
        "action": scenario.action_schema,
        "observation": scenario.observation_schema,
        "state": Progress::schema(),
    })))
}

/// Returns OpenEnv's description of this server.
#[utoipa::path(get, path = "/metadata", operation_id = "metadata", responses((status = OK, body = Object)))]
pub async fn get_metadata() -> Json<Value> {
    Json(json!({
        "name": env!("CARGO_PKG_NAME"),
        "description": env!("CARGO_PKG_DESCRIPTION"),
        "version": env!("CARGO_PKG_VERSION"),
    }))
}
