//! Keeps secrets that an upstream echoes out of errors.

use std::borrow::Cow;

use bytes::Bytes;
use naftiko_spec::to_text_lossy;
use naftiko_template::{Redactor, Secret};
use serde_json::Value;

use crate::CallError;

const MAX_ERROR_BYTES: usize = 64 << 10;
/// Read beyond the cut and then dropped, so that the cut never leaves half a secret unrecognised.
const MARGIN_BYTES: usize = 16 << 10;

pub(crate) fn mask_error(mut error: CallError, redactor: &Redactor) -> CallError {
    error.message = redactor.mask(&error.message).into_owned();
    error.reason = error.reason.as_deref().map(|reason| redactor.mask(reason).into_owned());
    if let Some(reply) = &mut error.upstream {
        reply.media_type = reply.media_type.take().map(|media_type| redactor.mask(&media_type).into_owned());
        reply.body = mask_body(std::mem::take(&mut reply.body), redactor);
    }
    error
}

/// Has `redactor` mask a header that may be a key. Of `Bearer abc` an upstream may echo the last word alone.
pub fn mask_header(value: &http::HeaderValue, redactor: &mut Redactor) {
    let text = String::from_utf8_lossy(value.as_bytes());
    redactor.add(&Secret::new(text.split_once(' ').map_or(&*text, |(_, key)| key)));
}

/// Masks and bounds an error's body. A short one with no secret in it stays as it is, byte for byte.
pub fn mask_body(body: Bytes, redactor: &Redactor) -> Bytes {
    let start = &body[..body.len().min(MAX_ERROR_BYTES + MARGIN_BYTES)];
    let text = to_text_lossy(start);
    match redactor.mask(&text) {
        masked if start.len() < body.len() => {
            let kept = &masked[..masked.floor_char_boundary(masked.len().saturating_sub(MARGIN_BYTES))];
            format!("{kept}… (cut; {} bytes in all)", body.len()).into()
        }
        Cow::Owned(masked) => masked.into(),
        Cow::Borrowed(_) => body.clone(),
    }
}

/// Returns whether it changed anything.
pub fn mask_json(value: &mut Value, redactor: &Redactor) -> bool {
    let mask = |value: &mut Value| mask_json(value, redactor);
    match value {
        Value::String(text) => match redactor.mask(text) {
            Cow::Borrowed(_) => false,
            Cow::Owned(masked) => {
                *text = masked;
                true
            }
        },
        Value::Array(items) => items.iter_mut().map(mask).filter(|changed| *changed).count() > 0,
        Value::Object(members) => {
            let changed = members.values_mut().map(mask).filter(|changed| *changed).count();
            let is_in_keys = members.keys().any(|key| redactor.mask(key) != *key);
            if is_in_keys {
                let old = std::mem::take(members).into_iter();
                *members = old.map(|(key, member)| (redactor.mask(&key).into_owned(), member)).collect();
            }
            changed > 0 || is_in_keys
        }
        _ => false,
    }
}
