//! The query parameters and the encoding of the paginated list routes.

use axum::{extract::FromRequestParts, http::request::Parts};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::server::{
    ApiError, RequestContext,
    extract::{EncodedJson, QueryParameters, get_owner},
};
use crate::store::{ListQuery, OrderBy, Store};

/// The maximum number of rows on one page.
const MAX_PAGE_SIZE: usize = 10_000;
/// An upper bound on the memory of a copy of one row.
const MAX_ROW_BYTES: usize = 2 << 10;

/// Encodes the page that `read_page` reads from the store for `query`.
pub async fn list_page<T: Serialize + 'static>(
    context: &RequestContext,
    query: ListQuery,
    read_page: fn(&Store, &ListQuery) -> T,
) -> Result<EncodedJson, ApiError> {
    let encode_page = move |context: &RequestContext| {
        context.reserve(query.page_size * MAX_ROW_BYTES)?;
        context.encode_json(&read_page(&context.app.config.store, &query))
    };
    context.offload_work(encode_page).await.map(EncodedJson)
}

/// The parameters of a list route, as text. An empty value is equivalent to an absent one.
#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListingParameters {
    /// The page number, starting at 1. 0 is treated as 1.
    #[param(value_type = Option<u64>, default = 1)]
    page: String,
    /// The number of rows on a page.
    #[param(value_type = Option<u64>, default = 30, maximum = 10_000)]
    page_size: String,
    /// The sort key: `create_time` or `update_time`.
    #[param(default = "create_time")]
    orderby: String,
    /// Whether to sort in descending order, newest first.
    #[param(value_type = Option<bool>, default = true)]
    desc: String,
    /// Returns only the rows with exactly this name.
    name: String,
    /// Returns only the row with this id.
    id: String,
}

fn parse_parameter<T>(
    name: &str,
    text: &str,
    default: T,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<T, ApiError> {
    let create_error = || ApiError::invalid(format!("{name} must be {expected}, not {text:?}"));
    match text {
        "" => Ok(default),
        _ => parse(&text.to_ascii_lowercase()).ok_or_else(create_error),
    }
}

/// A query over the caller's records.
impl<S: Sync> FromRequestParts<S> for ListQuery {
    type Rejection = ApiError;

    async fn from_request_parts(head: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let parameters: ListingParameters =
            QueryParameters::from_request_parts(head, state).await?.0;
        let defaults = Self::default();
        let expected_size = format!("an integer from 0 to {MAX_PAGE_SIZE}");
        let parse_size = |text: &str| text.parse().ok().filter(|size| *size <= MAX_PAGE_SIZE);
        let parse_order = |text: &str| match text {
            "create_time" => Some(OrderBy::CreateTime),
            "update_time" => Some(OrderBy::UpdateTime),
            _ => None,
        };
        Ok(Self {
            page: parse_parameter(
                "page",
                &parameters.page,
                defaults.page,
                "a non-negative integer",
                |text| text.parse().ok(),
            )?,
            page_size: parse_parameter(
                "page_size",
                &parameters.page_size,
                defaults.page_size,
                &expected_size,
                parse_size,
            )?,
            orderby: parse_parameter(
                "orderby",
                &parameters.orderby,
                defaults.orderby,
                "create_time or update_time",
                parse_order,
            )?,
            desc: parse_parameter(
                "desc",
                &parameters.desc,
                defaults.desc,
                "true or false",
                |text| text.parse().ok(),
            )?,
            name: parameters.name,
            id: parameters.id,
            assistant_id: None,
            owner: Some(get_owner(head)?.clone()),
        })
    }
}
