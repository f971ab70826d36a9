//! The result of a call. Each adapter translates it once.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

use crate::memory::Charge;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The upstream's status, or 200.
    pub status: StatusCode,
    pub payload: Payload,
    /// The caller's code raised: MCP sets `isError` and keeps the result, REST answers 200, `call` exits 1.
    pub failed: bool,
    /// Images and blobs that follow the result, over MCP.
    pub media: Vec<Media>,
    /// The blocks of an upstream tool's result. An MCP client gets these in place of those made of the above.
    pub content: Vec<Value>,
    /// Set when the result is not whole, as when `paginate` hit its cap. Every adapter shows it.
    pub notice: Option<String>,
    pub extent: Extent,
    /// Under `--results compact`: the reply's `Location`.
    pub location: Option<Box<str>>,
    /// The URIs of resources that follow the result, over MCP.
    pub attachments: Vec<String>,
    /// On a `forward`: the upstream's headers that are fit to pass back. The payload is then its body, as it came.
    /// On an MCP resource: those that say how long it can be cached.
    pub forwarded_headers: Option<Box<HeaderMap>>,
    /// For a large tree or text. Bytes carry their own.
    pub charge: Charge,
}

/// How much a result holds of what there is. Unless that is all, its notice says so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Extent {
    #[default]
    Whole,
    /// One page of a list, as the upstream sent it.
    Page,
    /// We stopped short, at a cap on pages or on size.
    Cut,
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

    pub fn add_notice(&mut self, notice: String) {
        self.notice = Some(self.notice.take().map_or_else(String::new, |earlier| earlier + "; ") + &notice);
    }
}
