//! Admission control: reserves a request's connection and memory, reads its body, and holds the
//! reservation until the response has been sent.

use std::{sync::Arc, time::Duration};

use axum::{
    Extension,
    body::{Body, Bytes, HttpBody, to_bytes},
    extract::{Request, State},
    http::StatusCode,
    middleware::Next,
    response::Response,
};
use futures_util::{Stream, StreamExt};
use tokio::time::timeout;

use crate::server::{
    ApiError, AppState, RequestContext,
    account::Account,
    connection::ConnectionState,
    extract::{MAX_BODY_SIZE, RawBody},
};

/// How long the remainder of a rejected body is read and discarded. Closing the connection while
/// the client is still sending would give it a TCP reset instead of the error response.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

fn check_body_size(byte_count: u64) -> Result<(), ApiError> {
    if byte_count > MAX_BODY_SIZE.0 {
        let detail = format!("The body is larger than {MAX_BODY_SIZE}");
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    Ok(())
}

/// Reads a body. Memory is reserved as it arrives, so a client cannot hold what it never sends.
async fn read_body(
    context: &RequestContext,
    chunks: &mut (impl Stream<Item = Result<Bytes, axum::Error>> + Unpin),
) -> Result<Bytes, ApiError> {
    let mut body = Vec::new();
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|error| ApiError::new(StatusCode::BAD_REQUEST, error))?;
        check_body_size((body.len() + chunk.len()) as u64)?;
        context.reserve(chunk.len())?;
        body.extend_from_slice(&chunk);
    }
    Ok(body.into())
}

/// Creates the [`RequestContext`] and the [`RawBody`] of `request`, and calls its handler.
///
/// # Errors
///
/// 408 if the body exceeds the client timeout, 413 if it is too large, and 503 if the account's
/// share of connections or memory is in use.
pub async fn admit_request(
    State(app): State<Arc<AppState>>,
    Extension(account): Extension<Arc<Account>>,
    Extension(connection): Extension<Arc<ConnectionState>>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let (mut head, body) = request.into_parts();
    let declared_length = body.size_hint().lower();
    let mut chunks = body.into_data_stream();
    let admission = async {
        check_body_size(declared_length)?;
        let active_connection = connection.mark_active(&account)?;
        let context = RequestContext::new(&app, &account)?;
        let body = read_body(&context, &mut chunks).await?;
        Ok((active_connection, context, body))
    };
    let client_timeout = app.config.limits.client_timeout;
    let admission = timeout(client_timeout, admission).await;
    let (active_connection, context, body) = match admission {
        Ok(Ok(admitted)) => admitted,
        Ok(Err(error)) => {
            let drain = async move { while let Some(Ok(_)) = chunks.next().await {} };
            tokio::spawn(timeout(DRAIN_TIMEOUT, drain));
            return Err(error);
        }
        Err(_) => return Err(ApiError::client_timeout("The body", client_timeout)),
    };
    let _cancel = context.cancel_on_drop();
    let active_connection = Arc::new(active_connection);
    head.extensions.insert(RawBody(body));
    head.extensions.insert(context.clone());
    head.extensions.insert(active_connection.clone());
    let response = next.run(Request::from_parts(head, Body::empty())).await;
    let (head, response_body) = response.into_parts();
    // Every response body is a single buffer, so this does not copy.
    let response_body = to_bytes(response_body, usize::MAX)
        .await
        .map_err(ApiError::internal)?;
    let response_body = context.attach_to_response(response_body, active_connection);
    Ok(Response::from_parts(head, response_body.into()))
}
