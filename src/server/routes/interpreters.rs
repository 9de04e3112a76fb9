//! `/interpreters`: durable persistent interpreters, each owned by a token.

use std::{collections::BTreeMap, time::Duration};

use axum::{
    Json,
    extract::{Path, rejection::PathRejection},
    http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    response::IntoResponse,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};

use super::sessions::Deleted;
use crate::episode::Id;
use crate::model::{ByteSize, LanguageId, LimitOverrides, limits};
use crate::server::{
    ApiError, RequestContext,
    extract::{EncodedJson, JsonBody, QueryParameters, RawBody},
    stored_interpreter::{InterpreterLock, StoredInterpreter},
};
use crate::store::{InterpreterEvent, RecordKey};

/// The maximum number of ids in one page of a listing.
const MAX_PAGE_LENGTH: usize = 1000;

/// The body of `POST /interpreters`. A limit applies to each cell, and is written as in `/run`.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateInterpreterRequest {
    #[schema(value_type = Option<String>, default = "python")]
    language: Option<LanguageId>,
    /// The text of each initial file, by path.
    files: Option<BTreeMap<String, String>>,
    /// The seed of the interpreter's random numbers.
    seed: Option<u64>,
    #[schema(value_type = Option<String>)]
    #[serde(default, with = "limits::seconds")]
    time_limit: Option<Duration>,
    #[schema(value_type = Option<String>)]
    #[serde(default, with = "limits::memory_size")]
    memory_limit: Option<ByteSize>,
    #[schema(value_type = Option<String>)]
    #[serde(default, with = "limits::size")]
    output_limit: Option<ByteSize>,
    #[schema(value_type = Option<String>)]
    #[serde(default, with = "limits::seconds")]
    wall_limit: Option<Duration>,
}

impl CreateInterpreterRequest {
    /// Returns the first events of the interpreter's log.
    ///
    /// # Errors
    ///
    /// 422 if a limit is above the server's maximum.
    pub fn into_events(self, context: &RequestContext) -> Result<Vec<InterpreterEvent>, ApiError> {
        let config = &context.app.config;
        let create = InterpreterEvent::Create {
            language: self.language.unwrap_or_default(),
            limits: config.cap_limits(LimitOverrides {
                time_limit: self.time_limit,
                memory_limit: self.memory_limit,
                output_limit: self.output_limit,
                sample_time_limit: None,
                wall_limit: self.wall_limit,
            })?,
            seed: self.seed.unwrap_or_default(),
        };
        let files = self.files.into_iter().flatten();
        let files = files.map(|(path, text)| InterpreterEvent::File {
            path,
            contents: text.into(),
        });
        Ok([create].into_iter().chain(files).collect())
    }
}

/// The body of `POST /interpreters/{id}/run`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CellRequest {
    /// The cell's source code.
    source: String,
    /// Replaces the interpreter's time limit for this cell.
    #[schema(value_type = Option<String>)]
    #[serde(default, with = "limits::seconds")]
    time_limit: Option<Duration>,
}

/// A new interpreter.
#[derive(Serialize, ToSchema)]
pub struct CreatedInterpreter {
    interpreter_id: Id,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PageParameters {
    /// The last id of the previous page.
    #[param(value_type = Option<String>)]
    after: Option<Id>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FileParameters {
    /// A file, a directory or a glob pattern. The default is the working directory.
    pattern: Option<String>,
}

type FilePath = Result<Path<(Id, String)>, PathRejection>;

async fn load_interpreter(context: &RequestContext, id: Id) -> Result<StoredInterpreter, ApiError> {
    InterpreterLock::acquire(context, id).await.load().await
}

/// Creates an interpreter.
#[utoipa::path(post, path = "/interpreters", request_body = CreateInterpreterRequest, responses((status = OK, body = CreatedInterpreter)))]
pub async fn create_interpreter(
    context: RequestContext,
    JsonBody(request): JsonBody<CreateInterpreterRequest>,
) -> Result<Json<CreatedInterpreter>, ApiError> {
    let (events, interpreter_id) = (request.into_events(&context)?, Id::random());
    InterpreterLock::acquire(&context, interpreter_id.clone())
        .await
        .create(events)
        .await?;
    Ok(Json(CreatedInterpreter { interpreter_id }))
}

/// Lists the ids of the caller's interpreters in order, 1,000 at a time.
#[utoipa::path(get, path = "/interpreters", params(PageParameters), responses((status = OK, body = Object, description = "`interpreter_ids` and `total`")))]
pub async fn list_interpreters(
    context: RequestContext,
    QueryParameters(PageParameters { after }): QueryParameters<PageParameters>,
) -> Result<EncodedJson, ApiError> {
    let page = context.offload_work(move |context| {
        let ids = context
            .app
            .config
            .store
            .list_interpreters(&context.account.owner)?;
        let page = ids
            .iter()
            .filter(|id| Some(*id) > after.as_ref())
            .take(MAX_PAGE_LENGTH);
        Ok(json!({"interpreter_ids": Vec::from_iter(page), "total": ids.len()}))
    });
    EncodedJson::encode(&context, page.await?).await
}

/// Describes an interpreter.
#[utoipa::path(get, path = "/interpreters/{id}", params(("id" = String, Path)), responses((status = OK, body = Object,
    description = "`interpreter_id`, `cell_count`, which excludes cells that were rolled back, and `size` in bytes")))]
pub async fn get_interpreter(
    context: RequestContext,
    key: RecordKey,
) -> Result<Json<Value>, ApiError> {
    let loaded = load_interpreter(&context, key.id.clone()).await?.loaded;
    Ok(Json(json!({
        "interpreter_id": key.id,
        "cell_count": loaded.log_end.cell_count,
        "size": loaded.interpreter.get_size_bytes(),
    })))
}

/// Deletes an interpreter.
#[utoipa::path(delete, path = "/interpreters/{id}", params(("id" = String, Path)), responses((status = OK, body = Deleted)))]
pub async fn delete_interpreter(
    context: RequestContext,
    key: RecordKey,
) -> Result<Json<Deleted>, ApiError> {
    let (_, deleted) = InterpreterLock::acquire(&context, key.id)
        .await
        .delete()
        .await?;
    Ok(Json(Deleted { deleted }))
}

/// Runs a cell. It is on disk before the response is sent.
#[utoipa::path(post, path = "/interpreters/{id}/run", params(("id" = String, Path)), request_body = CellRequest,
    responses((status = OK, body = Object, description = "The fields of `/run`, and `value`, `images` and `rolled_back`")))]
pub async fn run_cell(
    context: RequestContext,
    key: RecordKey,
    JsonBody(CellRequest { source, time_limit }): JsonBody<CellRequest>,
) -> Result<EncodedJson, ApiError> {
    let stored = load_interpreter(&context, key.id).await?;
    stored
        .run_cell(source, time_limit, |context, result| {
            context.encode_json(&result).map(EncodedJson)
        })
        .await
}

/// Creates an independent copy of an interpreter.
#[utoipa::path(post, path = "/interpreters/{id}/fork", params(("id" = String, Path)), responses((status = OK, body = CreatedInterpreter)))]
pub async fn fork_interpreter(
    context: RequestContext,
    key: RecordKey,
) -> Result<Json<CreatedInterpreter>, ApiError> {
    let interpreter_id = load_interpreter(&context, key.id).await?.fork().await?;
    Ok(Json(CreatedInterpreter { interpreter_id }))
}

/// Lists an interpreter's files.
#[utoipa::path(get, path = "/interpreters/{id}/files", params(("id" = String, Path), FileParameters),
    responses((status = OK, body = Object, description = "`files`, each with `path` and `size`")))]
pub async fn list_files(
    context: RequestContext,
    key: RecordKey,
    QueryParameters(FileParameters { pattern }): QueryParameters<FileParameters>,
) -> Result<EncodedJson, ApiError> {
    let interpreter = load_interpreter(&context, key.id).await?.loaded.interpreter;
    let list = move |context: &RequestContext| {
        let files = interpreter.list_files(pattern.as_deref().unwrap_or("."))?;
        context
            .encode_json(&BTreeMap::from([("files", files)]))
            .map(EncodedJson)
    };
    context.offload_work(list).await
}

/// Returns the bytes of a file.
#[utoipa::path(get, path = "/interpreters/{id}/files/{path}", params(("id" = String, Path), ("path" = String, Path)),
    responses((status = OK, body = String, content_type = "application/octet-stream")))]
pub async fn read_file(
    context: RequestContext,
    path: FilePath,
) -> Result<impl IntoResponse, ApiError> {
    let Path((id, path)) = path.map_err(ApiError::invalid)?;
    let contents = load_interpreter(&context, id)
        .await?
        .loaded
        .interpreter
        .read_file(&path)?;
    // A browser must never render what a guest wrote.
    let headers = [
        (CONTENT_TYPE, "application/octet-stream"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, contents))
}

/// Writes the body to a file, and creates its parent directories.
#[utoipa::path(put, path = "/interpreters/{id}/files/{path}", params(("id" = String, Path), ("path" = String, Path)),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = OK, body = Object, description = "`path` and `size`")))]
pub async fn write_file(
    context: RequestContext,
    path: FilePath,
    RawBody(contents): RawBody,
) -> Result<Json<Value>, ApiError> {
    let Path((id, path)) = path.map_err(ApiError::invalid)?;
    let response = json!({"path": path, "size": contents.len()});
    load_interpreter(&context, id)
        .await?
        .write_file(path, contents)
        .await?;
    Ok(Json(response))
}
