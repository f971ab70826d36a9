//! Reading replies, within bounds.

use http::HeaderMap;
use naftiko_e2b_wire::control::ApiError;
use reqwest::Response;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Error;

const MAX_JSON: usize = 16 << 20;
const MAX_ERROR: usize = 16 << 10;
/// With the words around it, it fits the least `--result-size`.
const EXCERPT_BYTES: usize = 700;

/// The body's first `limit` bytes, and whether that was all of it.
pub async fn read_at_most(mut response: Response, limit: usize) -> Result<(Vec<u8>, bool), Error> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            body.truncate(limit);
            return Ok((body, false));
        }
    }
    Ok((body, true))
}

pub async fn json<T: DeserializeOwned>(response: Response) -> Result<T, Error> {
    let peer = response.url().origin().ascii_serialization();
    let (body, whole) = read_at_most(response, MAX_JSON).await?;
    if !whole {
        return Err(Error::Broken(format!("the reply from {peer} is over {} MiB", MAX_JSON >> 20)));
    }
    // Serde's own message may quote a token.
    serde_json::from_slice(&body).map_err(|_| Error::Broken(format!("the reply from {peer} is not what E2B sends")))
}

/// An error reply, which may be E2B's JSON, Connect's JSON, plain text or a gateway's HTML.
pub struct Complaint {
    pub status: u16,
    pub excerpt: String,
    /// Set when E2B's own servers wrote it.
    pub api: Option<ApiError>,
    headers: HeaderMap,
}

/// One that came inside a successful reply.
impl From<ApiError> for Complaint {
    fn from(error: ApiError) -> Self {
        Self { status: error.code, excerpt: excerpt(&error.message), api: Some(error), headers: HeaderMap::new() }
    }
}

pub fn excerpt(text: &str) -> String {
    let line = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = line.collect::<Vec<_>>().join(" ");
    line[..line.floor_char_boundary(EXCERPT_BYTES)].into()
}

impl Complaint {
    pub async fn read(response: Response, secrets: &[&str]) -> Self {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let (body, _) = read_at_most(response, MAX_ERROR).await.unwrap_or_default();
        let parsed: Option<Value> = serde_json::from_slice(&body).ok();
        let message = parsed.as_ref().and_then(|body| body.get("message")?.as_str());
        let mut text = message.map_or_else(|| String::from_utf8_lossy(&body).into_owned(), str::to_owned);
        for secret in secrets.iter().filter(|secret| secret.len() >= 4) {
            text = text.replace(secret, "***");
        }
        Self { status, excerpt: excerpt(&text), api: message.and_then(|_| serde_json::from_slice(&body).ok()), headers }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).and_then(|value| value.to_str().ok()).map(str::trim)
    }

    /// `words` are in lower case.
    pub fn says(&self, words: &str) -> bool {
        self.excerpt.to_lowercase().contains(words)
    }

    /// `context` says what failed, and `cure`, which may be empty, what to do.
    pub fn into_error(self, context: &str, cure: &str) -> Error {
        let mut message = format!("{context} (HTTP {})", self.status);
        for (separator, part) in [(": ", self.excerpt.trim_end_matches('.')), (". ", cure)] {
            if !part.is_empty() {
                message.extend([separator, part]);
            }
        }
        Error::Refused { status: self.status, message }
    }
}
