//! Keeps secrets that an upstream echoes out of errors.

use std::borrow::Cow;

use bytes::Bytes;
use naftiko_spec::to_text_lossy;
use naftiko_template::{Redactor, Secret};

use crate::CallError;

const MAX_ERROR_BYTES: usize = 64 << 10;
/// Read beyond the cut and then dropped, so that the cut never leaves half a secret unrecognised.
const MARGIN_BYTES: usize = 16 << 10;

pub(crate) fn mask_error(mut error: CallError, redactor: &Redactor) -> CallError {
    error.message = redactor.mask(&error.message).into_owned();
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
