//! `/assistants`: named models or policies, and the sessions that belong to them.

use std::sync::Arc;

use axum::{Json, extract::State};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::episode::{Id, Time};
use crate::server::{
    ApiError, AppState, RequestContext,
    extract::{EncodedJson, JsonBody, Name},
    routes::pagination::{ListingParameters, list_page},
    routes::sessions::{self, Deleted, Sessions},
};
use crate::store::{self, ListQuery, RecordKey, Session, SessionLabels, Store};

/// The body that creates an assistant.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Named)]
pub struct NewAssistant {
    name: Name,
}

/// The body that creates a session.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    name: Option<Name>,
}

/// A named model or policy that sessions can belong to.
#[derive(Serialize, ToSchema)]
pub struct Assistant {
    id: Id,
    name: String,
    create_time: Time,
}

impl From<store::Assistant> for Assistant {
    fn from(record: store::Assistant) -> Self {
        Self {
            id: record.id,
            name: record.name,
            create_time: record.create_time,
        }
    }
}

/// A page of assistants.
#[derive(Serialize, ToSchema)]
pub struct Assistants {
    assistants: Vec<Assistant>,
    /// The number of assistants that match the filters, on all pages.
    total: usize,
}

/// Creates an assistant: a named model or policy, owned by the caller.
#[utoipa::path(post, path = "/assistants", operation_id = "create_assistant", request_body = NewAssistant, responses((status = OK, body = Assistant)))]
pub async fn create_assistant(
    context: RequestContext,
    JsonBody(NewAssistant { name }): JsonBody<NewAssistant>,
) -> Result<Json<Assistant>, ApiError> {
    if name.0.trim().is_empty() {
        return Err(ApiError::invalid("name must not be empty"));
    }
    let assistant = context.with_store(move |store, context| {
        Ok(store.create_assistant(context.account.owner.clone(), name.0)?)
    });
    Ok(Json(assistant.await?.into()))
}

/// Lists the caller's assistants, one page at a time.
#[utoipa::path(get, path = "/assistants", operation_id = "list_assistants", params(ListingParameters), responses((status = OK, body = Assistants)))]
pub async fn list_assistants(
    context: RequestContext,
    query: ListQuery,
) -> Result<EncodedJson, ApiError> {
    let read_page = |store: &Store, query: &ListQuery| {
        let page = store.list_assistants(query);
        let assistants = page.rows.into_iter().map(Assistant::from).collect();
        Assistants {
            assistants,
            total: page.total,
        }
    };
    list_page(&context, query, read_page).await
}

/// Returns one assistant.
#[utoipa::path(get, path = "/assistants/{id}", operation_id = "show_assistant", params(("id" = String, Path)), responses((status = OK, body = Assistant)))]
pub async fn get_assistant(
    State(app): State<Arc<AppState>>,
    key: RecordKey,
) -> Result<Json<Assistant>, ApiError> {
    Ok(Json(app.config.store.get_assistant(&key)?.into()))
}

/// Deletes an assistant. Its sessions are kept.
#[utoipa::path(delete, path = "/assistants/{id}", operation_id = "delete_assistant", params(("id" = String, Path)), responses((status = OK, body = Deleted)))]
pub async fn delete_assistant(
    context: RequestContext,
    key: RecordKey,
) -> Result<Json<Deleted>, ApiError> {
    let deleted = context
        .with_store(move |store, _| Ok(store.delete_assistant(&key)?))
        .await?;
    Ok(Json(Deleted { deleted }))
}

/// Creates a session that belongs to this assistant and has no episode yet.
#[utoipa::path(post, path = "/assistants/{id}/sessions", params(("id" = String, Path)), request_body = NewSession, responses((status = OK, body = Session)))]
pub async fn create_session(
    context: RequestContext,
    assistant: RecordKey,
    JsonBody(NewSession { name }): JsonBody<NewSession>,
) -> Result<Json<Session>, ApiError> {
    let key = assistant.owner.to_key(Id::random());
    let labels = SessionLabels {
        name: name.map(|name| name.0),
        assistant_id: Some(assistant.id),
    };
    let guard = context.app.session_locks.lock_session(&key).await;
    context
        .with_store(move |store, _| {
            let _guard = guard;
            store.save_session(&key, labels)?;
            Ok(Json(store.load_session(&key)?))
        })
        .await
}

/// Lists this assistant's sessions, one page at a time.
#[utoipa::path(get, path = "/assistants/{id}/sessions", operation_id = "list_assistant_sessions", params(("id" = String, Path), ListingParameters), responses((status = OK, body = Sessions)))]
pub async fn list_sessions(
    context: RequestContext,
    assistant: RecordKey,
    query: ListQuery,
) -> Result<EncodedJson, ApiError> {
    let assistant_id = Some(context.app.config.store.get_assistant(&assistant)?.id);
    sessions::list_sessions(
        context,
        ListQuery {
            assistant_id,
            ..query
        },
    )
    .await
}
