//! `/sessions`: lists, returns and deletes stored sessions.

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;

use crate::server::{
    ApiError, RequestContext,
    extract::EncodedJson,
    records,
    routes::pagination::{ListingParameters, list_page},
};
use crate::store::{ListQuery, RecordKey, Session, SessionSummary, Store};

/// A page of sessions.
#[derive(Serialize, ToSchema)]
pub struct Sessions {
    sessions: Vec<SessionSummary>,
    /// The number of sessions that match the filters, on all pages.
    total: usize,
}

/// The result of a deletion.
#[derive(Serialize, ToSchema)]
pub struct Deleted {
    /// Whether the record existed.
    pub deleted: bool,
}

/// Lists the caller's sessions, one page at a time.
#[utoipa::path(get, path = "/sessions", operation_id = "list_sessions", params(ListingParameters), responses((status = OK, body = Sessions)))]
pub async fn list_sessions(
    context: RequestContext,
    query: ListQuery,
) -> Result<EncodedJson, ApiError> {
    let read_page = |store: &Store, query: &ListQuery| {
        let page = store.list_sessions(query);
        Sessions {
            sessions: page.rows,
            total: page.total,
        }
    };
    list_page(&context, query, read_page).await
}

/// Returns a session, with its messages and episode ids.
#[utoipa::path(get, path = "/sessions/{id}", operation_id = "show_session", params(("id" = String, Path)), responses((status = OK, body = Session)))]
pub async fn get_session(context: RequestContext, key: RecordKey) -> Result<EncodedJson, ApiError> {
    let session = context.offload_work(move |context| records::load_session(context, &key));
    EncodedJson::encode(&context, session.await?).await
}

/// Deletes a session and its episodes.
#[utoipa::path(delete, path = "/sessions/{id}", operation_id = "delete_session", params(("id" = String, Path)), responses((status = OK, body = Deleted)))]
pub async fn delete_session(
    context: RequestContext,
    key: RecordKey,
) -> Result<Json<Deleted>, ApiError> {
    let guard = context.app.session_locks.lock_session(&key).await;
    let deleted = context.with_store(move |store, _| {
        let _guard = guard;
        Ok(store.delete_session(&key)?)
    });
    Ok(Json(Deleted {
        deleted: deleted.await?,
    }))
}
