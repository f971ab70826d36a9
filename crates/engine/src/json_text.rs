//! JSON as an upstream sent it: checked and compacted without a tree, and parsed only on demand.

use bytes::Bytes;
use serde::de::IgnoredAny;
use serde_json::Value;

pub(crate) enum Fault {
    Invalid(String),
    TooDeep,
}

/// JSON that is compact already is passed on without a copy.
pub(crate) fn compact(json: Bytes, max_depth: usize) -> Result<Bytes, Fault> {
    let text = std::str::from_utf8(&json).map_err(|error| Fault::Invalid(error.to_string()))?;
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| Fault::Invalid(error.to_string()))?;

    let (whole, json) = (&json, json.trim_ascii());
    let (mut compacted, mut copied, mut depth, mut at) = (Vec::new(), 0, 0, 0);
    while let Some(byte) = json.get(at) {
        match byte {
            b'"' => at = closing_quote(json, at + 1),
            b'[' | b'{' if depth == max_depth => return Err(Fault::TooDeep),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            b' ' | b'\n' | b'\r' | b'\t' => {
                if copied == 0 {
                    compacted.reserve(json.len());
                }
                compacted.extend_from_slice(&json[copied..at]);
                copied = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    if copied == 0 {
        return Ok(whole.slice_ref(json));
    }
    compacted.extend_from_slice(&json[copied..]);
    Ok(compacted.into())
}

fn closing_quote(json: &[u8], mut at: usize) -> usize {
    while let Some(ahead) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if json[at + ahead] == b'"' {
            return at + ahead;
        }
        at += ahead + 2;
    }
    json.len()
}

/// Builds the tree of JSON that has been checked. Half a surrogate pair, which JavaScript writes for text cut inside
/// an emoji, is valid JSON and cannot be Rust text, so it becomes U+FFFD.
pub fn parse(json: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(json).or_else(|_| {
        let unit = |at: usize| {
            let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
            u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
        };
        let (mut mended, mut at) = (json.to_vec(), 0);
        while let Some(byte) = json.get(at) {
            at += match unit(at) {
                Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => 12,
                Some(0xD800..=0xDFFF) => {
                    mended[at..at + 6].copy_from_slice(b"\\ufffd");
                    6
                }
                _ => 1 + usize::from(*byte == b'\\'),
            };
        }
        serde_json::from_slice(&mended)
    })
}
