//! `/mcp`: the HTTP transport. A session's id is that of its interpreter, which its first cell
//! creates.

use axum::{
    Json,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};

use super::protocol::{handle_request, parse_message};
use crate::episode::Id;
use crate::server::{
    ApiError, RequestContext,
    extract::{EncodedJson, RawBody},
    routes::sessions::Deleted,
    stored_interpreter::InterpreterLock,
};

const SESSION_HEADER: &str = "mcp-session-id";

fn parse_session(headers: &HeaderMap) -> Result<Option<Id>, ApiError> {
    let text = headers
        .get(SESSION_HEADER)
        .map(|value| value.to_str().unwrap_or_default());
    let session = text.map(str::parse).transpose();
    session.map_err(|error| ApiError::invalid(error).with_prefix(SESSION_HEADER))
}

/// JSON-RPC: `initialize`, `ping`, `tools/list`, and `tools/call` of `run` or `interpreter`.
#[utoipa::path(post, path = "/mcp", operation_id = "mcp", request_body = Object, responses((status = OK, body = Object)))]
pub async fn post_message(
    context: RequestContext,
    headers: HeaderMap,
    RawBody(body): RawBody,
) -> Result<Response, ApiError> {
    let (mut new_session, session) = (None, parse_session(&headers)?);
    let response = match parse_message(&context, body).await? {
        Ok(request) => {
            if request
                .get("method")
                .is_some_and(|method| method == "initialize")
            {
                new_session = Some([(SESSION_HEADER, Id::random().to_string())]);
            }
            handle_request(&context, request, session.as_ref()).await
        }
        Err(response) => Some(response),
    };
    Ok(match response {
        Some(response) => {
            (new_session, EncodedJson::encode(&context, response).await?).into_response()
        }
        None => StatusCode::ACCEPTED.into_response(),
    })
}

/// Ends the session that the header `Mcp-Session-Id` names, and deletes its interpreter.
#[utoipa::path(delete, path = "/mcp", operation_id = "end_mcp_session", responses((status = OK, body = Deleted)))]
pub async fn delete_session(
    context: RequestContext,
    headers: HeaderMap,
) -> Result<Json<Deleted>, ApiError> {
    let create_error = || ApiError::invalid(format_args!("the header {SESSION_HEADER} is missing"));
    let session = parse_session(&headers)?.ok_or_else(create_error)?;
    let (_, deleted) = InterpreterLock::acquire(&context, session)
        .await
        .delete()
        .await?;
    Ok(Json(Deleted { deleted }))
}
