//! Extractors that parse bodies, ids and query parameters into typed values.

use std::sync::Arc;

use axum::{
    body::Bytes,
    extract::{FromRequestParts, Path, Query},
    http::{HeaderValue, StatusCode, header::CONTENT_TYPE, request::Parts},
    response::{IntoResponse, Response},
};
use bytesize::ByteSize;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error},
};
use serde_json::{Value, value::RawValue};

use super::{
    ApiError, RequestContext,
    account::Account,
    memory_estimates::{ITEM_BYTES, JsonCounter},
};
use crate::{
    episode::{Id, Owner},
    model::text,
    store::RecordKey,
};

/// The maximum size of a request body or a WebSocket message.
pub const MAX_BODY_SIZE: ByteSize = ByteSize::mib(64);
/// The maximum length of a session's or an assistant's name.
const MAX_NAME_CHARS: usize = 256;
/// The maximum number of array and object items in a body. A parsed item takes about a hundred
/// times the two bytes that it may take as text.
pub const MAX_ITEMS: usize = 100_000;
/// The maximum size of a body that is parsed on an async thread.
const MAX_INLINE_BODY_BYTES: usize = 32 << 10;

/// Reserves the memory needed to parse `json`, and parses it with [`parse_json`].
///
/// `T` must keep as raw text whatever is nested deeper than `max_depth`. The reservation of `json`
/// itself covers the strings of the result, so the caller should drop `json` afterwards.
///
/// # Errors
///
/// 413 above [`MAX_ITEMS`], and the errors of [`parse_json`] and [`RequestContext::reserve`].
pub fn parse_reserved<'a, T: Deserialize<'a>>(
    context: &RequestContext,
    json: &'a [u8],
    max_depth: usize,
) -> Result<T, ApiError> {
    let mut counter = JsonCounter::new(max_depth);
    counter.count_chunk(json);
    if counter.item_count > MAX_ITEMS {
        let detail = format!("The body's lists and objects have more than {MAX_ITEMS} items");
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    context.reserve(counter.item_count * ITEM_BYTES)?;
    // A string with escapes is decoded into the parser's buffer, and copied from there.
    let _buffers = context.reserve_temporarily(2 * json.len())?;
    parse_json(json)
}

/// Parses and frees `json`, a request body or a WebSocket message. It fails like
/// [`parse_reserved`].
pub async fn parse_body<T: DeserializeOwned + Send + 'static>(
    context: &RequestContext,
    json: Bytes,
) -> Result<T, ApiError> {
    // A short body can have many items, whose memory is reserved only once they are counted.
    let is_short = json.len() <= MAX_INLINE_BODY_BYTES;
    let work = move |context: &RequestContext| parse_reserved(context, &json, usize::MAX);
    match is_short {
        true => work(context),
        false => context.offload_work(work).await,
    }
}

/// Parses the JSON object `json`. Empty input is equivalent to `{}`.
///
/// # Errors
///
/// 400 if `json` is not a JSON object, and 422 if it does not match `T`.
pub fn parse_json<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Result<T, ApiError> {
    let create_syntax_error = |reason: &dyn std::fmt::Display| {
        ApiError::new(
            StatusCode::BAD_REQUEST,
            format!("The body is not a valid JSON object: {reason}"),
        )
    };
    let json = match text::strip_bom(json) {
        json if json.trim_ascii().is_empty() => b"{}",
        json if json.trim_ascii().starts_with(b"{") => json,
        _ => return Err(create_syntax_error(&"it must start with {")),
    };
    let mut parser = serde_json::Deserializer::from_slice(json);
    let value = serde_path_to_error::deserialize(&mut parser).map_err(|error| {
        match error.inner().is_data() {
            true => ApiError::invalid(error),
            false => create_syntax_error(&error),
        }
    })?;
    parser.end().map_err(|error| create_syntax_error(&error))?;
    Ok(value)
}

/// A request's complete body, which admission has read.
#[derive(Clone)]
pub struct RawBody(pub Bytes);

impl<S: Sync> FromRequestParts<S> for RawBody {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let body = head.extensions.remove();
        body.ok_or_else(|| ApiError::internal("a route that reads a body skipped admission"))
    }
}

/// A JSON body, regardless of its `Content-Type`.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned + Send + 'static, S: Sync> FromRequestParts<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let context = RequestContext::from_request_parts(head, state).await?;
        let RawBody(json) = RawBody::from_request_parts(head, state).await?;
        parse_body(&context, json).await.map(Self)
    }
}

/// A response that is already encoded as JSON.
pub struct EncodedJson(pub Vec<u8>);

impl EncodedJson {
    /// Encodes `value`. `context` must already have reserved the memory of `value` itself.
    pub async fn encode(
        context: &RequestContext,
        value: impl Serialize + Send + 'static,
    ) -> Result<Self, ApiError> {
        context
            .run_work(move |context| context.encode_json(&value).map(Self))
            .await
    }
}

impl IntoResponse for EncodedJson {
    fn into_response(self) -> Response {
        let content_type = HeaderValue::from_static("application/json");
        ([(CONTENT_TYPE, content_type)], self.0).into_response()
    }
}

/// Returns the authenticated owner of the request `head`.
pub fn get_owner(head: &Parts) -> Result<&Owner, ApiError> {
    let create_error = || ApiError::internal("a route that needs an owner skipped authentication");
    let account: &Arc<Account> = head.extensions.get().ok_or_else(create_error)?;
    Ok(&account.owner)
}

/// The id in the path, scoped to the caller.
impl<S: Send + Sync> FromRequestParts<S> for RecordKey {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let path = Path::<String>::from_request_parts(head, state).await;
        let id = path.map_err(ApiError::invalid)?.0.parse::<Id>();
        Ok(get_owner(head)?.to_key(id.map_err(ApiError::invalid)?))
    }
}

pub struct QueryParameters<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for QueryParameters<T> {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let query = Query::try_from_uri(&head.uri).map_err(|error| {
            let reason = error.body_text();
            ApiError::invalid(reason.trim_start_matches("Failed to deserialize query string: "))
        })?;
        Ok(Self(query.0))
    }
}

/// A value whose JSON text has a small size limit, for fields below the depth at which items are
/// counted.
#[derive(Clone, Copy)]
pub struct SizeLimited<T>(pub T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for SizeLimited<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const MAX_BYTES: usize = 4096;
        let json = <&RawValue>::deserialize(deserializer)?.get();
        if json.len() > MAX_BYTES {
            return Err(D::Error::custom(format!("longer than {MAX_BYTES} bytes")));
        }
        let value: Value = serde_json::from_str(json).map_err(D::Error::custom)?;
        serde_path_to_error::deserialize(value)
            .map(Self)
            .map_err(D::Error::custom)
    }
}

/// The display name of a session or an assistant.
#[derive(Deserialize, utoipa::ToSchema)]
#[serde(try_from = "String")]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.chars().count() <= MAX_NAME_CHARS {
            true => Ok(Self(name)),
            false => Err(format!("a name has at most {MAX_NAME_CHARS} characters")),
        }
    }
}

/// A task's id, which some data sets give as a number.
#[derive(Clone, Deserialize, utoipa::ToSchema)]
#[serde(untagged, expecting = "expected a string or an integer")]
pub enum TaskId {
    Text(String),
    Number(i64),
}

impl From<TaskId> for String {
    fn from(id: TaskId) -> Self {
        match id {
            TaskId::Text(text) => text,
            TaskId::Number(number) => number.to_string(),
        }
    }
}
