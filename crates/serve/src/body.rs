//! Reading a request's body within the limits.

use crate::Limits;
use crate::listener::keep_until_answered;
use crate::problem::Problem;
use axum::body::Body;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, StatusCode};
use http_body::Body as _;
use http_body_util::BodyExt;
use naftiko_engine::heavy::{self, LARGE};
use naftiko_engine::memory::{self, Buffer, Charge, Shortage};
use naftiko_spec::{Expected, MediaType, to_text};
use std::borrow::Cow;

/// A shorter body is not weighed, and is answered the plain way.
pub(crate) const WORTH_WEIGHING: usize = 4 << 10;
/// Arguments are copied once on their way to an upstream's request.
const COPIES: usize = 2;

/// A body from which arguments will be built.
pub(crate) async fn read(body: Body, limits: &Limits) -> Result<Bytes, Problem> {
    let bytes = read_to_pass_on(body, limits).await?;
    if bytes.len() >= LARGE {
        heavy::step_aside().await;
    }
    if bytes.len() >= WORTH_WEIGHING {
        keep_until_answered(Box::pin(room_to_parse(&bytes)).await?);
    }
    Ok(bytes)
}

/// It counts against the memory budget as it arrives.
pub(crate) async fn read_to_pass_on(mut body: Body, limits: &Limits) -> Result<Bytes, Problem> {
    if body.is_end_stream() {
        return Ok(Bytes::new());
    }
    let announced = usize::try_from(body.size_hint().lower()).ok().filter(|size| *size <= limits.request_bytes);
    let mut buffer = Buffer::new(announced.ok_or_else(|| too_large(limits))?);
    let gather = async {
        while let Some(frame) = body.frame().await {
            let broken = |error| Problem::bad_request(format!("the request body could not be read: {error}"));
            push(&mut buffer, frame.map_err(broken)?.into_data().unwrap_or_default(), limits).await?;
        }
        Ok(())
    };
    tokio::time::timeout(limits.idle_timeout, gather).await.unwrap_or_else(|_| {
        Err(Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("the request body did not arrive within {:?}; --idle-timeout raises that", limits.idle_timeout),
        ))
    })?;
    Ok(buffer.finish())
}

pub(crate) async fn push(buffer: &mut Buffer, chunk: Bytes, limits: &Limits) -> Result<(), Problem> {
    if buffer.size() + chunk.len() > limits.request_bytes {
        return Err(too_large(limits));
    }
    buffer.push(chunk).await.map_err(no_room)
}

/// The charge for what will be built from `body`.
pub(crate) async fn room_to_parse(body: &[u8]) -> Result<Charge, Problem> {
    let mut charge = Charge::default();
    if body.len() >= WORTH_WEIGHING {
        let is_json = matches!(body.iter().find(|byte| byte.is_ascii_graphic()), Some(b'{' | b'['));
        // Anything else becomes text, or base64.
        let weight = if is_json { memory::weight_once_parsed(body) } else { body.len() * 3 / 2 };
        charge.add(COPIES * weight).await.map_err(no_room)?;
    }
    Ok(charge)
}

fn too_large(limits: &Limits) -> Problem {
    let detail = format!("the request body is over {} bytes; --max-request-size raises that", limits.request_bytes);
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
}

fn no_room(shortage: Shortage) -> Problem {
    match shortage {
        Shortage::Busy => Problem::busy(shortage.to_string()),
        Shortage::TooMuch => Problem::new(StatusCode::PAYLOAD_TOO_LARGE, shortage.to_string()),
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
pub(crate) fn check_depth(json: &[u8], limits: &Limits) -> Result<(), Problem> {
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
