//! How a call ended, as an HTTP reply.

use crate::problem::Problem;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderName, HeaderValue, StatusCode};
use naftiko_engine::{CallError, Outcome, Payload};
use naftiko_plan::Route;
use naftiko_spec::MediaType;

const JSON: HeaderValue = HeaderValue::from_static("application/json");
/// Says why a result is not whole.
const NOTICE: HeaderName = HeaderName::from_static("naftiko-notice");

pub(super) fn reply(route: &Route, ended: Result<Outcome, CallError>) -> Response {
    match ended {
        Ok(outcome) => success(route, outcome),
        Err(CallError::Upstream { status, media_type, body, retry_after, .. }) => {
            let mut response = respond(status, media_type.as_deref().and_then(header), body);
            response.headers_mut().extend(retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
            response
        }
        Err(error) => problem(&error).into_response(),
    }
}

fn success(route: &Route, outcome: Outcome) -> Response {
    let status = outcome.status;
    let mut response = match outcome.payload {
        Payload::Empty => status.into_response(),
        Payload::Json(value) => {
            respond(with_content(status), Some(JSON), serde_json::to_vec(&value).unwrap_or_default().into())
        }
        Payload::JsonText(bytes) => respond(status, Some(JSON), bytes),
        Payload::Text { text, media_type } => {
            // The text is UTF-8 by now, whatever the upstream sent.
            let media_type = MediaType::parse(&media_type);
            let essence = media_type.as_ref().map_or("text/plain", |media_type| media_type.essence_str());
            respond(status, header(&format!("{essence}; charset=utf-8")), text.into())
        }
        Payload::Binary(media) => {
            let status = route.binary_status.and_then(|code| StatusCode::from_u16(code).ok()).unwrap_or(status);
            respond(status, header(route.binary_media_type.as_deref().unwrap_or(&media.media_type)), media.bytes)
        }
    };
    response.headers_mut().extend(outcome.notice.as_deref().and_then(header).map(|notice| (NOTICE, notice)));
    response
}

/// A result can be shaped from a reply with no body, and 204 would drop it.
fn with_content(status: StatusCode) -> StatusCode {
    if status == StatusCode::NO_CONTENT { StatusCode::OK } else { status }
}

pub(super) fn problem(error: &CallError) -> Problem {
    let problem = Problem::new(error.status(), error.to_string());
    match (error, error.status()) {
        (CallError::RateLimited { seconds, .. }, _) => problem.with_header(RETRY_AFTER, (*seconds).into()),
        (_, StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE) => {
            problem.with_header(RETRY_AFTER, 1.into())
        }
        _ => problem,
    }
}

fn header(text: &str) -> Option<HeaderValue> {
    text.parse().ok()
}

fn respond(status: StatusCode, media_type: Option<HeaderValue>, body: Bytes) -> Response {
    let mut response = Response::new(Body::from(body));
    *response.status_mut() = status;
    if let Some(media_type) = media_type {
        response.headers_mut().insert(CONTENT_TYPE, media_type);
    }
    response
}
