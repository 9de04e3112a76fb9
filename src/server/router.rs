//! The routing table, and the middleware that applies to each route.

use std::sync::Arc;

use axum::{
    Router,
    http::StatusCode,
    middleware::{from_fn, from_fn_with_state},
    routing::{delete, get, post},
};

use super::{
    ApiError, AppState,
    compat::{mcp, openenv, sandbox_fusion},
    front,
    middleware::{admission, authorization, observation},
    openapi,
    routes::{assistants, episodes, forks, grade, interpreters, monitoring, run, sessions},
};

/// Routes that require no token and expose no user's data.
fn create_public_routes() -> Router<Arc<AppState>> {
    Router::new()
        .route("/", get(front::get_page))
        .route("/front.css", get(front::get_stylesheet))
        .route("/front.js", get(front::get_script))
        .route("/health", get(monitoring::get_health))
        .route("/openapi.json", get(openapi::get_document))
        .route("/v1/ping", get(sandbox_fusion::get_ping))
}

/// Routes that run jobs or access the store.
fn create_authenticated_routes() -> Router<Arc<AppState>> {
    Router::new()
        .route("/run", post(run::run_program))
        .route("/grade", post(grade::grade_samples))
        .route("/outcomes/{id}", get(grade::get_outcome))
        .route("/scenarios", get(episodes::list_scenarios))
        .route("/reset", post(episodes::post_reset))
        .route("/step", post(episodes::post_step))
        .route("/replay/{episode_id}", get(episodes::get_replay))
        .route("/sessions", get(sessions::list_sessions))
        .route(
            "/sessions/{id}",
            get(sessions::get_session).delete(sessions::delete_session),
        )
        .route("/sessions/{id}/fork", post(forks::fork_session))
        .route(
            "/assistants",
            get(assistants::list_assistants).post(assistants::create_assistant),
        )
        .route(
            "/assistants/{id}",
            delete(assistants::delete_assistant).get(assistants::get_assistant),
        )
        .route(
            "/assistants/{id}/sessions",
            get(assistants::list_sessions).post(assistants::create_session),
        )
        .route(
            "/interpreters",
            get(interpreters::list_interpreters).post(interpreters::create_interpreter),
        )
        .route(
            "/interpreters/{id}",
            get(interpreters::get_interpreter).delete(interpreters::delete_interpreter),
        )
        .route("/interpreters/{id}/run", post(interpreters::run_cell))
        .route(
            "/interpreters/{id}/fork",
            post(interpreters::fork_interpreter),
        )
        .route("/interpreters/{id}/files", get(interpreters::list_files))
        .route(
            "/interpreters/{id}/files/{*path}",
            get(interpreters::read_file).put(interpreters::write_file),
        )
        .route("/ws", get(openenv::open_websocket))
        .route("/state", get(openenv::get_state))
        .route("/schema", get(openenv::get_schema))
        .route("/metadata", get(openenv::get_metadata))
        .route(
            "/mcp",
            post(mcp::http::post_message).delete(mcp::http::delete_session),
        )
        .route(
            sandbox_fusion::RUN_CODE_PATH,
            post(sandbox_fusion::run_code),
        )
}

/// Creates the router of all routes, with `app` as their state.
pub fn create_router(app: &Arc<AppState>) -> Router {
    create_authenticated_routes()
        .route_layer(from_fn_with_state(app.clone(), admission::admit_request))
        // Metrics matter most under overload, so they skip admission.
        .route("/metrics", get(monitoring::get_metrics))
        .route_layer(from_fn_with_state(
            app.clone(),
            authorization::authorize_request,
        ))
        .merge(create_public_routes())
        .fallback(async || {
            ApiError::new(
                StatusCode::NOT_FOUND,
                "Not found: /openapi.json lists the routes",
            )
        })
        .method_not_allowed_fallback(async || {
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "Method not allowed")
        })
        .layer(from_fn(sandbox_fusion::adapt_request))
        .layer(from_fn_with_state(
            app.clone(),
            observation::observe_request,
        ))
        .with_state(app.clone())
}
