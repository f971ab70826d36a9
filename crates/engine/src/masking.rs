//! Keeps secrets that an upstream echoes out of errors.

use std::borrow::Cow;

use bytes::Bytes;
use naftiko_spec::to_text_lossy;
use naftiko_template::Redactor;

use crate::CallError;

const MAX_ERROR_BYTES: usize = 64 << 10;
/// Read beyond the cut and then dropped, so that the cut never leaves half a secret unrecognised.
const MARGIN_BYTES: usize = 16 << 10;

pub(crate) fn error(error: CallError, redactor: &Redactor) -> CallError {
    match error {
        CallError::Upstream { status, media_type, body, retry_after, place } => CallError::Upstream {
            status,
            retry_after,
            place,
            media_type: media_type.map(|media_type| redactor.mask(&media_type).into_owned()),
            body: error_body(body, redactor),
        },
        other => other.reword(|message| redactor.mask(message).into_owned()),
    }
}

/// Masks and bounds it. A short one with no secret in it stays as it is, byte for byte.
pub(crate) fn error_body(body: Bytes, redactor: &Redactor) -> Bytes {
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
