//! How a call ends. Each adapter translates these once.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bytes::Bytes;
use http::StatusCode;
use serde_json::{Value, json};

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The upstream's status, or 200.
    pub status: StatusCode,
    pub payload: Payload,
    /// The caller's code raised: MCP sets `isError` and keeps the result, REST answers 200, `call` exits 1.
    pub failed: bool,
    /// Images and blobs that follow the result, over MCP.
    pub media: Vec<Media>,
    /// Set when the result is not whole, as when `paginate` hit its cap. Every adapter shows it.
    pub notice: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub enum Payload {
    #[default]
    Empty,
    Json(Value),
    /// Valid, compact UTF-8 JSON that was never built into a tree.
    JsonText(Bytes),
    Text {
        text: String,
        media_type: String,
    },
    Binary(Media),
}

#[derive(Clone, Debug)]
pub struct Media {
    pub media_type: String,
    pub bytes: Bytes,
}

impl Media {
    pub fn base64(&self) -> String {
        BASE64_STANDARD.encode(&self.bytes)
    }

    /// How it travels where only JSON can.
    pub fn to_json(&self) -> Value {
        json!({"mediaType": self.media_type, "base64": self.base64()})
    }
}

impl Outcome {
    pub fn json(value: Value) -> Self {
        Outcome { payload: Payload::Json(value), ..Outcome::default() }
    }
}

/// Secrets are masked in all of these by the time that `invoke` returns.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CallError {
    /// REST: 400.
    #[error("{0}")]
    BadArguments(String),
    /// REST: the upstream's status and body.
    #[error("{place}the upstream answered {status}{}: {}", wait(*.retry_after), excerpt(.body))]
    Upstream {
        status: StatusCode,
        media_type: Option<String>,
        body: Bytes,
        /// The seconds that it asked us to wait.
        retry_after: Option<u64>,
        /// Opens the message, as "step `a`: " does. It may be empty.
        place: String,
    },
    /// Not reached, or its reply was unusable. REST: 502.
    #[error("{0}")]
    Unreachable(String),
    /// REST: 504.
    #[error("{0}")]
    TimedOut(String),
    /// Our own refusal, such as a limit or a sandbox that is gone. REST: this status, as problem+json.
    #[error("{message}")]
    Refused { status: StatusCode, message: String },
    /// A file's `rateLimit`. REST: 429, with `Retry-After`.
    #[error("{message}; try again in {seconds}s")]
    RateLimited { message: String, seconds: u64 },
    #[error("the call was cancelled")]
    Cancelled,
    /// REST: 500.
    #[error("{0}")]
    Internal(String),
}

impl CallError {
    /// A fixed word for its kind, for logs and metrics.
    pub fn word(&self) -> &'static str {
        match self {
            CallError::BadArguments(_) => "bad_arguments",
            CallError::Upstream { .. } => "upstream_error",
            CallError::Unreachable(_) => "unreachable",
            CallError::TimedOut(_) => "timed_out",
            CallError::Refused { .. } | CallError::RateLimited { .. } => "refused",
            CallError::Cancelled => "cancelled",
            CallError::Internal(_) => "internal",
        }
    }

    /// The HTTP status that stands for it.
    pub fn status(&self) -> StatusCode {
        match self {
            CallError::BadArguments(_) => StatusCode::BAD_REQUEST,
            CallError::Upstream { status, .. } | CallError::Refused { status, .. } => *status,
            CallError::RateLimited { .. } => StatusCode::TOO_MANY_REQUESTS,
            CallError::Unreachable(_) => StatusCode::BAD_GATEWAY,
            CallError::TimedOut(_) => StatusCode::GATEWAY_TIMEOUT,
            CallError::Cancelled => StatusCode::SERVICE_UNAVAILABLE,
            CallError::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    /// Rewrites the message, or the part of it that is ours.
    pub(crate) fn reword(mut self, change: impl FnOnce(&str) -> String) -> Self {
        match &mut self {
            CallError::BadArguments(message)
            | CallError::Unreachable(message)
            | CallError::TimedOut(message)
            | CallError::Refused { message, .. }
            | CallError::RateLimited { message, .. }
            | CallError::Internal(message)
            | CallError::Upstream { place: message, .. } => *message = change(message),
            CallError::Cancelled => {}
        }
        self
    }
}

fn wait(seconds: Option<u64>) -> String {
    seconds.map(|seconds| format!(" (retry after {seconds} s)")).unwrap_or_default()
}

fn excerpt(body: &[u8]) -> String {
    const SHOWN: usize = 2048;
    match body.get(..SHOWN).filter(|_| body.len() > SHOWN) {
        Some(start) => format!("{}… (cut; {} bytes in all)", String::from_utf8_lossy(start), body.len()),
        None => String::from_utf8_lossy(body).into_owned(),
    }
}
