//! How a call ended, as an HTTP reply.

use crate::problem::Problem;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderName, HeaderValue, StatusCode};
use naftiko_engine::{CallError, ErrorReply, Outcome, Payload};
use naftiko_plan::Route;
use naftiko_spec::MediaType;
use percent_encoding::{CONTROLS, utf8_percent_encode};

const JSON: HeaderValue = HeaderValue::from_static("application/json");
/// Says why a result is not whole.
const NOTICE: HeaderName = HeaderName::from_static("naftiko-notice");

pub(super) fn reply(route: &Route, ended: Result<Outcome, CallError>) -> Response {
    match ended {
        Ok(outcome) => success(route, outcome),
        Err(error) => failure(&error),
    }
}

/// An upstream's error keeps its own status and body, so what we know of it goes in a header.
fn failure(error: &CallError) -> Response {
    let Some(ErrorReply { status, media_type, body }) = &error.upstream else { return problem(error).into_response() };
    let mut response = respond(*status, media_type.as_deref().and_then(header), body.clone());
    response.headers_mut().extend(error.retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
    let what = error.step.as_ref().map_or_else(|| "the call".to_owned(), |step| format!("step `{step}`"));
    let circumstances =
        error.circumstances().and_then(|circumstances| notice(&format!("{what} failed {circumstances}")));
    response.headers_mut().extend(circumstances);
    response
}

fn success(route: &Route, outcome: Outcome) -> Response {
    let status = outcome.status;
    let mut response = match outcome.payload {
        Payload::Binary(media) if outcome.forwarded_headers.is_some() => {
            let mut response = respond(status, None, media.bytes);
            *response.headers_mut() = *outcome.forwarded_headers.unwrap_or_default();
            response
        }
        Payload::Empty => status.into_response(),
        Payload::Json(value) => {
            let json = serde_json::to_vec(&value).unwrap_or_default();
            respond(with_content(status), Some(JSON), outcome.charge.hold(json))
        }
        Payload::JsonText(bytes) => respond(status, Some(JSON), bytes),
        Payload::Text { text, media_type } => {
            // The text is UTF-8 by now, whatever the upstream sent.
            let media_type = MediaType::parse(&media_type);
            let essence = media_type.as_ref().map_or("text/plain", |media_type| media_type.essence_str());
            respond(status, header(&format!("{essence}; charset=utf-8")), outcome.charge.hold(text))
        }
        Payload::Binary(media) => {
            let status = route.binary_status.and_then(|code| StatusCode::from_u16(code).ok()).unwrap_or(status);
            respond(status, header(route.binary_media_type.as_deref().unwrap_or(&media.media_type)), media.bytes)
        }
    };
    response.headers_mut().extend(outcome.notice.as_deref().and_then(notice));
    if let Some(hints) = route.cache_headers.as_deref().filter(|_| status.is_success() && !outcome.failed) {
        response.headers_mut().extend(hints.clone());
    }
    response
}

/// A result can be shaped from a reply with no body, and 204 would drop it.
fn with_content(status: StatusCode) -> StatusCode {
    if status == StatusCode::NO_CONTENT { StatusCode::OK } else { status }
}

pub(super) fn problem(error: &CallError) -> Problem {
    let problem = Problem::new(error.status(), error.to_string());
    let is_busy = matches!(error.status(), StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE);
    match error.retry_after.or(is_busy.then_some(1)) {
        Some(seconds) => problem.with_header(RETRY_AFTER, seconds.into()),
        None => problem,
    }
}

/// A header holds ASCII only, and the names of steps and files need not.
fn notice(text: &str) -> Option<(HeaderName, HeaderValue)> {
    Some((NOTICE, header(&utf8_percent_encode(text, CONTROLS).to_string())?))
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
