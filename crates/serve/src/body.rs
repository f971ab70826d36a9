//! Reading a request's body within the limits.

use crate::Limits;
use crate::problem::Problem;
use axum::body::Body;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, StatusCode};
use http_body::Body as _;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use naftiko_spec::{Expected, MediaType, to_text};
use std::borrow::Cow;

pub(crate) async fn read(body: Body, limits: &Limits) -> Result<Bytes, Problem> {
    let too_large = || {
        let detail = format!("the request body is over {} bytes; --max-request-size raises that", limits.request_bytes);
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    };
    if body.is_end_stream() {
        return Ok(Bytes::new());
    }
    if body.size_hint().lower() > limits.request_bytes as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(limits.idle_timeout, Limited::new(body, limits.request_bytes).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => Err(Problem::bad_request(format!("the request body could not be read: {error}"))),
        Err(_) => Err(Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("the request body did not arrive within {:?}; --idle-timeout raises that", limits.idle_timeout),
        )),
    }
}

/// JSON as UTF-8 without a byte order mark, however an editor saved it, and no deeper than the limit.
pub(crate) fn json_text(body: Bytes, limits: &Limits) -> Result<Bytes, Problem> {
    let text = match to_text(&body, Expected::TextOrBinary) {
        Ok(Cow::Borrowed(text)) if text.len() < body.len() => body.slice_ref(text.as_bytes()),
        Ok(Cow::Owned(text)) => text.into(),
        // What is not text is left to the JSON parser, whose refusal each adapter words in its own way.
        Ok(Cow::Borrowed(_)) | Err(_) => body,
    };
    check_depth(&text, limits)?;
    Ok(text)
}

/// Runs before parsing, so that no tree is built for a refused text.
fn check_depth(json: &[u8], limits: &Limits) -> Result<(), Problem> {
    let (mut depth, mut quoted, mut escaped) = (0usize, false, false);
    for &byte in json {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if quoted => escaped = true,
            b'"' => quoted = !quoted,
            b'[' | b'{' if !quoted => {
                depth += 1;
                if depth > limits.json_depth {
                    let most = limits.json_depth;
                    let detail = format!("the JSON nests deeper than {most} levels; --max-json-depth raises that");
                    return Err(Problem::bad_request(detail));
                }
            }
            b']' | b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}

/// The media types that a header lists.
pub(crate) fn media_types(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = MediaType> {
    let lists = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    lists.flat_map(|list| list.split(',')).filter_map(MediaType::parse)
}

/// Whether `Accept` starts with server-sent events.
pub(crate) fn prefers_events(headers: &HeaderMap) -> bool {
    media_types(headers, http::header::ACCEPT).next().is_some_and(is_events)
}

fn is_events(media_type: MediaType) -> bool {
    media_type.essence_str() == "text/event-stream"
}

pub(crate) fn accepts_events(headers: &HeaderMap) -> bool {
    media_types(headers, http::header::ACCEPT).any(is_events)
}
