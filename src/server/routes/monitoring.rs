//! The monitoring routes: `/health` and `/metrics`.

use std::sync::Arc;

use axum::{Extension, Json, extract::State, http::header, response::IntoResponse};
use serde_json::{Value, json};

use crate::{
    server::{
        ApiError, AppState, Role, account::Account, context::run_blocking, metrics::GaugeSample,
    },
    store::ListQuery,
};

const OPENMETRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Reports that the server is up. It does not wait for a worker or for the disk.
#[utoipa::path(get, path = "/health", operation_id = "health", tag = "metrics", security(()), responses((status = OK, body = Object)))]
pub async fn get_health() -> Json<Value> {
    Json(json!({"status": "healthy"}))
}

/// Returns metrics for Prometheus, as OpenMetrics text. A named token gets those of its own requests.
#[utoipa::path(get, path = "/metrics", operation_id = "metrics", tag = "metrics", responses((status = OK, body = String, content_type = "application/openmetrics-text")))]
pub async fn get_metrics(
    State(app): State<Arc<AppState>>,
    Extension(account): Extension<Arc<Account>>,
) -> Result<impl IntoResponse, ApiError> {
    let (metrics, gauges) = match account.role {
        Role::Operator => (&app.metrics, sample_server_gauges(&app)),
        _ => (
            &account.metrics,
            sample_account_gauges(&app, &account).await?,
        ),
    };
    let text = metrics.encode_text(gauges).map_err(ApiError::internal)?;
    Ok(([(header::CONTENT_TYPE, OPENMETRICS_TYPE)], text))
}

fn create_common_gauges(
    app: &AppState,
    session_count: usize,
    memory_bytes: u64,
) -> Vec<GaugeSample> {
    let worker_count = app.config.grader.jobs() as u64;
    vec![
        ("sessions", "Sessions in the store", session_count as u64),
        ("workers", "Threads that run guests", worker_count),
        (
            "request_memory_bytes",
            "Memory reserved by requests and responses",
            memory_bytes,
        ),
    ]
}

fn sample_server_gauges(app: &AppState) -> Vec<GaugeSample> {
    let (session_count, load) = (app.config.store.session_count(), app.config.grader.load());
    let mut gauges = create_common_gauges(app, session_count, app.accounts.memory.get_total());
    gauges.push(("jobs_running", "Jobs on a worker", load.running as u64));
    gauges.push(("jobs_queued", "Jobs in the queue", load.queued as u64));
    gauges
}

/// Whether a job is running or queued depends on other accounts, so only the sum is reported.
async fn sample_account_gauges(
    app: &Arc<AppState>,
    account: &Account,
) -> Result<Vec<GaugeSample>, ApiError> {
    let query = ListQuery {
        owner: Some(account.owner.clone()),
        page_size: 0,
        ..ListQuery::default()
    };
    let shared_app = app.clone();
    let count_sessions = move || shared_app.config.store.list_sessions(&query).total;
    let session_count = run_blocking(&account.compute_permits, count_sessions).await?;
    let mut gauges = create_common_gauges(app, session_count, account.memory.get_usage());
    let job_count = account.jobs.get_usage();
    gauges.push(("jobs_in_flight", "Running and queued jobs", job_count));
    Ok(gauges)
}
