//! The page's files, which are inside the binary.

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_TYPE;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/page.rs"));

pub(super) fn answer(name: &str) -> Response {
    let media_type = format!("{}; charset=utf-8", mime_guess::from_path(name).first_or_text_plain());
    match FILES.iter().find(|(known, _)| *known == name) {
        Some((_, text)) => ([(CONTENT_TYPE, media_type)], *text).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
