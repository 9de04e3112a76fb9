//! The JSON-RPC methods of the Model Context Protocol.

use axum::body::Bytes;
use serde_json::{Map, Value, json};

use super::tools::{call_tool, list_tools};
use crate::episode::Id;
use crate::server::compat::session_tools::{self, STEP_TOOL_NAME};
use crate::server::{ApiError, RequestContext, extract::parse_body};

const PROTOCOL_VERSION: &str = "2025-06-18";

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
#[cfg(feature = "cli")]
pub const INTERNAL_ERROR: i32 = -32603;

/// Creates a JSON object by moving `fields`, which `json!` would copy.
pub fn create_object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().collect()
}

pub fn create_response(id: Value, result: Result<Value, (i32, String)>) -> Value {
    match result {
        Ok(result) => create_object([("jsonrpc", "2.0".into()), ("id", id), ("result", result)]),
        Err((code, message)) => {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
        }
    }
}

/// Parses the JSON-RPC `message`. The inner error is the response to a malformed one.
pub async fn parse_message(
    context: &RequestContext,
    message: Bytes,
) -> Result<Result<Map<String, Value>, Value>, ApiError> {
    match parse_body(context, message).await {
        Err(error) if !error.status.is_server_error() => Ok(Err(create_response(
            Value::Null,
            Err((PARSE_ERROR, error.detail)),
        ))),
        other => other.map(Ok),
    }
}

/// Returns the JSON-RPC response to `request`, or `None` for a notification. `session` is the id of
/// the client's own interpreter, if the transport identifies the client.
pub async fn handle_request(
    context: &RequestContext,
    mut request: Map<String, Value>,
    session: Option<&Id>,
) -> Option<Value> {
    let id = request.remove("id");
    let Some(Value::String(method)) = request.remove("method") else {
        let error = (INVALID_REQUEST, "the request has no `method`".into());
        return Some(create_response(id.unwrap_or_default(), Err(error)));
    };
    let id = id?;
    let params = request.remove("params").unwrap_or_default();
    let result = match method.as_str() {
        "initialize" => Ok(json!({
            "protocolVersion": PROTOCOL_VERSION,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")},
        })),
        "ping" => Ok(json!({})),
        "tools/list" => {
            let mut tools = Vec::from(list_tools());
            tools.extend(session_tools::describe_step_tool(context, &params));
            Ok(json!({"tools": tools}))
        }
        "tools/call" if params["name"] == STEP_TOOL_NAME => {
            let result = session_tools::call_step_tool(context, params).await;
            result.map_err(|error| (INVALID_PARAMS, error.detail))
        }
        "tools/call" => {
            // OpenEnv's client names its session in the parameters.
            let named_session = serde_json::from_value::<Id>(params["session_id"].clone()).ok();
            let result = call_tool(context, params, named_session.as_ref().or(session)).await;
            result.map_err(|message| (INVALID_PARAMS, message))
        }
        _ => session_tools::handle_session_method(&method, &params).ok_or_else(|| {
            let reason = "method must be initialize, ping, tools/list or tools/call";
            (METHOD_NOT_FOUND, reason.into())
        }),
    };
    Some(create_response(id, result))
}
