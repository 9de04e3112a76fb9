//! `/openapi.json`, generated from the handlers and their types.

use std::sync::LazyLock;

use axum::{http::header::CONTENT_TYPE, response::IntoResponse};
use utoipa::{
    Modify, OpenApi,
    openapi::{
        self, Content, Ref, ResponseBuilder,
        security::{Http, HttpAuthScheme, SecurityScheme},
    },
};

use super::{
    ApiError,
    compat::{mcp::http as mcp, openenv, sandbox_fusion},
    routes::{
        assistants, episodes, forks, grade as grading, grade_request, interpreters, monitoring,
        run, sessions,
    },
};

// The module name in each path becomes the operation's tag, by which generated clients group methods.
#[derive(OpenApi)]
#[openapi(
    paths(
        run::run_program,
        grading::grade_samples,
        grading::get_outcome,
        episodes::list_scenarios,
        episodes::post_reset,
        episodes::post_step,
        episodes::get_replay,
        sessions::list_sessions,
        sessions::get_session,
        sessions::delete_session,
        forks::fork_session,
        assistants::create_assistant,
        assistants::list_assistants,
        assistants::get_assistant,
        assistants::delete_assistant,
        assistants::create_session,
        assistants::list_sessions,
        interpreters::create_interpreter,
        interpreters::list_interpreters,
        interpreters::get_interpreter,
        interpreters::delete_interpreter,
        interpreters::run_cell,
        interpreters::fork_interpreter,
        interpreters::list_files,
        interpreters::read_file,
        interpreters::write_file,
        openenv::open_websocket,
        openenv::get_state,
        openenv::get_schema,
        openenv::get_metadata,
        mcp::post_message,
        mcp::delete_session,
        sandbox_fusion::run_code,
        sandbox_fusion::get_ping,
        monitoring::get_health,
        monitoring::get_metrics,
    ),
    components(schemas(ApiError)),
    security(("token" = []), ()),
    modifiers(&SharedDefinitions),
)]
struct ApiDocument;

/// Adds the definitions that all routes share: the bearer token, the options and the error
/// response.
struct SharedDefinitions;

impl Modify for SharedDefinitions {
    fn modify(&self, api: &mut openapi::OpenApi) {
        let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
        let components = api.components.get_or_insert_default();
        components.add_security_scheme("token", bearer);
        components.schemas.extend([
            ("RunRequest".into(), run::get_request_schema()),
            ("GradeRequest".into(), grade_request::get_request_schema()),
        ]);
        let error = ResponseBuilder::new()
            .description("An error. A 503 or a 429 has `Retry-After` if a retry can succeed.")
            .content(
                "application/json",
                Content::new(Some(Ref::from_schema_name("ApiError"))),
            )
            .build();
        for path in api.paths.paths.values_mut() {
            for operation in [
                &mut path.get,
                &mut path.post,
                &mut path.put,
                &mut path.delete,
            ]
            .into_iter()
            .flatten()
            {
                operation
                    .responses
                    .responses
                    .insert("default".into(), error.clone().into());
            }
        }
    }
}

/// Returns the OpenAPI document. The route is public, so all requests share one copy.
pub async fn get_document() -> Result<impl IntoResponse, ApiError> {
    static JSON: LazyLock<serde_json::Result<String>> =
        LazyLock::new(|| ApiDocument::openapi().to_json());
    let json = JSON.as_deref().map_err(ApiError::internal)?;
    Ok(([(CONTENT_TYPE, "application/json")], json))
}
