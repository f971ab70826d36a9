//! HTTP pieces that the service and the agent share.

use std::{convert::Infallible, time::Duration};

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use naftiko_e2b_wire::{control::ApiError, header::SHOULD_RETRY};
use serde::de::DeserializeOwned;

/// A failure in E2B's `{code, message}` form.
pub struct Refusal(pub ApiError);

impl Refusal {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self(ApiError { code: status.as_u16(), message: message.to_string(), ..ApiError::default() })
    }

    pub fn bad_request(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }
}

impl From<crate::Error> for Refusal {
    fn from(error: crate::Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0.code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        // Nothing here mends itself within a client's back-off.
        (status, [(SHOULD_RETRY, "false")], Json(self.0)).into_response()
    }
}

/// Reads a JSON body whatever its content type. An empty one counts as `{}`.
pub fn parse_json<T: DeserializeOwned>(body: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(if body.is_empty() { b"{}" } else { body })
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// A body of `chunks`, with `ping` after each `silence`.
pub fn with_keepalive(chunks: impl Stream<Item = Bytes> + Send + 'static, silence: Duration, ping: Bytes) -> Body {
    Body::from_stream(stream::unfold((Box::pin(chunks), ping), move |(mut chunks, ping)| async move {
        let chunk = tokio::time::timeout(silence, chunks.next()).await.unwrap_or_else(|_| Some(ping.clone()))?;
        Some((Ok::<_, Infallible>(chunk), (chunks, ping)))
    }))
}
