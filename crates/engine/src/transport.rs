//! The seam through which every HTTP request leaves.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use http::{HeaderMap, Method, StatusCode, header};
use naftiko_template::{MASK, Secret};
use url::Url;

use crate::memory::Shortage;

pub type EventBytes = BoxStream<'static, Result<Bytes, TransportError>>;

#[async_trait]
pub trait Transport: Send + Sync {
    /// Sends one request, and follows no redirect. The future may be dropped at any point.
    async fn send(&self, request: HttpRequest, max_reply_bytes: usize) -> Result<HttpReply, TransportError>;

    /// As `send`, but a reply that is a stream of events is handed over as it comes, in place of a body and unbounded.
    async fn open(
        &self,
        request: HttpRequest,
        max_reply_bytes: usize,
    ) -> Result<(HttpReply, Option<EventBytes>), TransportError> {
        Ok((self.send(request, max_reply_bytes).await?, None))
    }

    /// Another like it, for an upstream that has a client certificate (with its key, as PEM) or sets `http2`.
    /// None from a transport that makes no connections.
    fn connecting_with(
        &self,
        _certificate: Option<&Secret>,
        _http2: Option<bool>,
    ) -> Result<Option<Arc<dyn Transport>>, String> {
        Ok(None)
    }
}

/// It carries credentials, so it has no `Debug`.
#[derive(Clone)]
pub struct HttpRequest {
    /// The consumed operation, as `namespace.name`.
    pub operation: Arc<str>,
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub purpose: RequestPurpose,
}

/// Why a request is sent. A transport that stands in for the network needs to know, to answer as a server would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestPurpose {
    First,
    /// It was sent before, and failed or was challenged.
    Again,
    /// It asks for an OAuth token.
    Token,
}

#[derive(Clone, Debug, Default)]
pub struct HttpReply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl HttpReply {
    /// What a stand-in answers to [`RequestPurpose::Token`].
    pub fn masked_token() -> Self {
        HttpReply { body: format!(r#"{{"access_token": "{MASK}"}}"#).into(), ..HttpReply::default() }
    }

    pub fn content_type(&self) -> Option<&str> {
        self.headers.get(header::CONTENT_TYPE)?.to_str().ok()
    }

    pub fn is_error(&self) -> bool {
        self.status.as_u16() >= 400
    }

    /// How long `Retry-After` asks us to wait, whether it gives seconds or a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let text = self.headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
        match text.parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok(),
        }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum TransportError {
    /// Nothing was sent.
    #[error("no connection: {0}")]
    NoConnection(String),
    /// The request may have arrived, and no reply began.
    #[error("no reply: {0}")]
    NoReply(String),
    /// The reply began and did not end well.
    #[error("its reply broke off: {0}")]
    BrokenReply(String),
    #[error("its reply is too large")]
    TooLarge,
    #[error("{0}")]
    NoRoom(Shortage),
    /// The transport will not send it. The text becomes the call's error as it is.
    #[error("{0}")]
    Declined(String),
}
