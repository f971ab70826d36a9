//! Checks and compacts JSON without building a tree.

use bytes::Bytes;
use serde::de::IgnoredAny;

pub(crate) enum Fault {
    Invalid(String),
    TooDeep,
}

/// JSON that is compact already is passed on without a copy.
pub(crate) fn compact(json: Bytes, max_depth: usize) -> Result<Bytes, Fault> {
    let text = std::str::from_utf8(&json).map_err(|error| Fault::Invalid(error.to_string()))?;
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| Fault::Invalid(error.to_string()))?;

    let json = json.slice_ref(json.trim_ascii());
    let (mut compacted, mut copied, mut depth, mut at) = (Vec::new(), 0, 0, 0);
    while let Some(byte) = json.get(at) {
        match byte {
            b'"' => at = closing_quote(&json, at + 1),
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
        return Ok(json);
    }
    compacted.extend_from_slice(&json[copied..]);
    Ok(compacted.into())
}

fn closing_quote(json: &[u8], mut at: usize) -> usize {
    while let Some(byte) = json.get(at).filter(|byte| **byte != b'"') {
        at += if *byte == b'\\' { 2 } else { 1 };
    }
    at
}
