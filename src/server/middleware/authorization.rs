//! Authenticates a request by its bearer token, and rejects cross-origin requests.

use std::{net::IpAddr, sync::Arc};

use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};

use crate::{
    episode::Owner,
    server::{ApiError, AppState, Tokens},
};

fn is_loopback_host(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let host = authority.host().trim_matches(['[', ']']);
        let is_local = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
        host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(is_local)
    })
}

fn authenticate_request(tokens: &Tokens, headers: &HeaderMap) -> Result<Owner, ApiError> {
    let get_header = |name: &str| {
        headers
            .get(name)
            .map(|value| value.to_str().unwrap_or_default())
    };
    let forbid = |detail| Err(ApiError::new(StatusCode::FORBIDDEN, detail));
    let host = get_header("host");
    // A browser sends `Origin` on every POST, DELETE and WebSocket. `Sec-Fetch-Site` is also
    // correct behind a proxy that rewrites `Host`.
    if let Some(origin) = get_header("origin")
        && get_header("sec-fetch-site") != Some("same-origin")
        && !origin
            .split_once("://")
            .zip(host)
            .is_some_and(|((_, origin_host), request_host)| {
                origin_host.eq_ignore_ascii_case(request_host)
            })
    {
        return forbid("Cross-origin requests are not allowed");
    }
    if tokens.is_empty() {
        // With DNS rebinding, a site whose name resolves to 127.0.0.1 would count as same-origin.
        return match host.is_none_or(is_loopback_host) {
            true => Ok(Owner::default()),
            false => {
                forbid("Without a token, the Host header must name localhost or a loopback address")
            }
        };
    }
    let bearer = get_header("authorization").and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let owner = bearer.and_then(|(_, token)| tokens.find_owner(token.trim()));
    let detail = "A valid token is required: send `Authorization: Bearer TOKEN`";
    owner
        .cloned()
        .ok_or_else(|| ApiError::new(StatusCode::UNAUTHORIZED, detail))
}

/// Attaches the caller's account to the request, and to the response for the metrics.
///
/// # Errors
///
/// 401 without a valid token, and 403 for a foreign `Origin` or `Host`.
pub async fn authorize_request(
    State(app): State<Arc<AppState>>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let owner = authenticate_request(&app.config.tokens, request.headers())?;
    let account = app.accounts.get(&owner);
    let account = account.ok_or_else(|| ApiError::internal("a token has no account"))?;
    request.extensions_mut().insert(account.clone());
    Ok((Extension(account.clone()), next.run(request).await).into_response())
}
