//! Media types, as `Content-Type`, `Accept` and OpenAPI documents write them.

use std::fmt;
use std::ops::Deref;

use mime::{Mime, MimeIter};

use crate::charset::value_after;

/// Its type, subtype and charset are in lower case.
#[derive(Clone, Debug)]
pub struct MediaType(Mime);

impl MediaType {
    /// Returns `None` only if the text holds no `type/subtype`.
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self(match text.trim_ascii() {
            // Nearly every call has these two, and the constants need no allocation.
            "application/json" => mime::APPLICATION_JSON,
            "text/event-stream" => mime::TEXT_EVENT_STREAM,
            text => text.parse().ok().or_else(|| parse_malformed(text))?,
        }))
    }

    /// What the content is written in: `json` for both `application/json` and `application/problem+json`.
    pub fn syntax(&self) -> &str {
        self.suffix().unwrap_or_else(|| self.subtype()).as_str()
    }

    pub fn is_json(&self) -> bool {
        self.syntax() == "json"
    }

    pub fn charset(&self) -> Option<&str> {
        Some(self.get_param(mime::CHARSET)?.as_str().trim_matches('\''))
    }
}

/// Keeps the type and the charset of a value that the grammar forbids, such as `text/csv ; header; charset = latin1`.
/// Of several types the last counts, as it does in browsers.
fn parse_malformed(text: &str) -> Option<Mime> {
    let text = text.to_ascii_lowercase();
    let bare = MimeIter::new(text.split(';').next()?).flatten().last()?;
    value_after(&text, "charset").and_then(|charset| format!("{bare}; charset={charset}").parse().ok()).or(Some(bare))
}

impl Deref for MediaType {
    type Target = Mime;

    fn deref(&self) -> &Mime {
        &self.0
    }
}

impl fmt::Display for MediaType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
