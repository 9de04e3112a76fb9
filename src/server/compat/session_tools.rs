//! OpenEnv's extension of MCP: requests with a `session_id`, in which the tool `step` acts on that
//! session's episode.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::episode::Id;
use crate::server::{
    ApiError, RequestContext,
    routes::episodes::{self, StepRequest},
};

pub const STEP_TOOL_NAME: &str = "step";

/// Returns the result of `method` if it creates or closes a session. A session is stored by its
/// first reset, and remains in the store when it is closed.
pub fn handle_session_method(method: &str, params: &Value) -> Option<Value> {
    match method {
        "openenv/session/create" => Some(json!({"session_id": Id::random()})),
        "openenv/session/close" => {
            Some(json!({"session_id": params["session_id"], "closed": true}))
        }
        _ => None,
    }
}

/// Returns the definition of the tool `step` if `params` name a session. Its arguments are an action
/// of the session's scenario, or before a reset of the default one.
pub fn describe_step_tool(context: &RequestContext, params: &Value) -> Option<Value> {
    let config = &context.app.config;
    let key = (context.account.owner).to_key(Id::deserialize(&params["session_id"]).ok()?);
    let name = (config.store.find_session_summary(&key)).and_then(|session| session.scenario);
    let scenario = config.environments.get_scenario(&name.unwrap_or_default());
    let scenario = scenario.ok()?;
    let mut schema = scenario.action_schema.clone();
    schema.entry("type").or_insert("object".into());
    let description = format!("Takes an action in the episode. {}", scenario.description);
    Some(json!({"name": STEP_TOOL_NAME, "description": description, "inputSchema": schema}))
}

/// Applies the `arguments` of `params` as an action in their session, and returns the tool's result.
pub async fn call_step_tool(
    context: &RequestContext,
    mut params: Value,
) -> Result<Value, ApiError> {
    let session_id = Id::deserialize(&params["session_id"]);
    let request = StepRequest {
        session_id: Some(session_id.map_err(|it| ApiError::invalid(it).with_prefix("session_id"))?),
        action: match params["arguments"].take() {
            Value::Object(action) => action,
            _ => Map::new(),
        },
        ..StepRequest::default()
    };
    let result = episodes::step_episode(context, request).await?;
    let is_rejected = result.info.contains_key("error");
    let text = result.observation.to_string();
    Ok(json!({
        "content": [{"type": "text", "text": text}],
        "structuredContent": episodes::to_openenv_result(result),
        "isError": is_rejected,
    }))
}
