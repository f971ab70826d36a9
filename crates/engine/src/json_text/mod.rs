//! JSON as an upstream sent it: checked and compacted without a tree, and parsed only on demand.

mod scan;

use std::borrow::Cow;
use std::fmt::Display;

use bytes::Bytes;
use naftiko_template::RawJson;
use serde::de::IgnoredAny;
use serde_json::Value;

pub use self::scan::escape_as_text;
use crate::heavy::LARGE;
use crate::{CallError, Payload};

pub(crate) enum Fault {
    Invalid(String),
    TooDeep,
}

/// JSON that is compact already is passed on without a copy.
pub(crate) fn compact(json: Bytes, max_depth: usize) -> Result<Bytes, Fault> {
    let text = std::str::from_utf8(&json).map_err(|error| Fault::Invalid(error.to_string()))?;
    match scan::compact(text.as_bytes(), max_depth) {
        Some(Cow::Borrowed(part)) => Ok(json.slice_ref(part)),
        Some(Cow::Owned(compacted)) => Ok(compacted.into()),
        // The parser can say what is wrong and where. It sets no limit on depth when it builds nothing.
        None => match serde_json::from_str::<IgnoredAny>(text) {
            Err(error) => Err(Fault::Invalid(error.to_string())),
            Ok(_) => Err(Fault::TooDeep),
        },
    }
}

pub(crate) fn closing_quote(json: &[u8], mut at: usize) -> usize {
    while let Some(ahead) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if json[at + ahead] == b'"' {
            return at + ahead;
        }
        at += ahead + 2;
    }
    json.len()
}

/// `text` as a [`Payload::JsonText`] holds it, if it is JSON.
pub fn checked(text: &str) -> Option<Bytes> {
    /// The parser's own limit.
    const MAX_DEPTH: usize = 127;
    compact(Bytes::copy_from_slice(text.as_bytes()), MAX_DEPTH).ok()
}

/// Builds the tree of JSON that has been checked.
pub fn parse(json: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(json).or_else(|_| serde_json::from_slice(&mend(json)))
}

/// Half a surrogate pair, which JavaScript writes for text cut inside an emoji, is valid JSON and cannot be Rust text.
/// Many clients refuse it too, so it becomes U+FFFD.
pub fn mend(json: &[u8]) -> Cow<'_, [u8]> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (Cow::Borrowed(json), 0);
    while let Some(ahead) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += ahead;
        at += match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
            Some(0xD800..=0xDFFF) => {
                mended.to_mut()[at..at + 6].copy_from_slice(b"\\ufffd");
                6
            }
            _ => 2,
        };
    }
    mended
}

pub(crate) fn raw(json: &[u8]) -> Result<RawJson<'_>, CallError> {
    std::str::from_utf8(json).map(RawJson::new).map_err(unreadable)
}

/// A result that was written as text stays so only where its tree would be large.
pub(crate) fn payload(json: Bytes) -> Result<Payload, CallError> {
    if json.len() >= LARGE && matches!(json.first(), Some(b'[' | b'{')) {
        return Ok(Payload::JsonText(json));
    }
    parse(&json).map(Payload::Json).map_err(unreadable)
}

pub(crate) fn unreadable(cause: impl Display) -> CallError {
    CallError::bad_reply(format!("the upstream's JSON cannot be read: {cause}"))
}
