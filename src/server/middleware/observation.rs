//! Logs every request, and records it in the metrics.

use std::{sync::Arc, time::Instant};

use axum::{
    extract::{MatchedPath, Request, State},
    http::{HeaderValue, header},
    middleware::Next,
    response::Response,
};

use crate::server::{AppState, account::Account};

/// Calls the handler of `request`, and records its route, status and latency.
pub async fn observe_request(
    State(app): State<Arc<AppState>>,
    request: Request,
    next: Next,
) -> Response {
    let matched_path = request.extensions().get::<MatchedPath>();
    let route = matched_path
        .map_or("unknown", MatchedPath::as_str)
        .to_owned();
    let (method, start_time) = (request.method().clone(), Instant::now());
    let mut response = next.run(request).await;
    let (status, seconds) = (
        response.status().as_u16(),
        start_time.elapsed().as_secs_f64(),
    );
    tracing::info!(%method, route, status, seconds, "request");
    if let Some(account) = response.extensions().get::<Arc<Account>>() {
        (account.metrics).record_request(route.clone(), status, seconds);
    }
    app.metrics.record_request(route, status, seconds);
    // A response may quote a guest's output, which a browser must not interpret as HTML.
    let nosniff = HeaderValue::from_static("nosniff");
    (response.headers_mut()).insert(header::X_CONTENT_TYPE_OPTIONS, nosniff);
    response
}
