//! The handlers that serve the front page's embedded files.

use std::sync::LazyLock;

use axum::{http::header, response::IntoResponse};

use crate::report::assets;

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
                      img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

fn create_file_response(content_type: &'static str, content: &'static str) -> impl IntoResponse {
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, content)
}

pub async fn get_page() -> impl IntoResponse {
    create_file_response("text/html; charset=utf-8", include_str!("index.html"))
}

/// Returns the shared theme and the page's own CSS.
pub async fn get_stylesheet() -> impl IntoResponse {
    static STYLE: LazyLock<String> =
        LazyLock::new(|| [assets::THEME_CSS, include_str!("front.css")].concat());
    create_file_response("text/css; charset=utf-8", &STYLE)
}

/// Returns all of the page's JavaScript as one module.
pub async fn get_script() -> impl IntoResponse {
    const SOURCES: &[&str] = &[
        assets::DOM_SCRIPT,
        include_str!("client.js"),
        include_str!("home.js"),
        include_str!("play.js"),
        include_str!("episode.js"),
        include_str!("front.js"),
    ];
    static SCRIPT: LazyLock<String> = LazyLock::new(|| SOURCES.concat());
    create_file_response("text/javascript; charset=utf-8", &SCRIPT)
}
