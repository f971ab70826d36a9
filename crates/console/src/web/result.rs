//! A call's result for the page, whole and with its media type, where a trace has only its start.

use std::borrow::Cow;

use naftiko_engine::{Media, Outcome, Payload};
use naftiko_template::Redactor;
use serde_json::{Value, json};

/// None if it has more than `room` bytes.
pub(super) fn describe(outcome: &Outcome, room: usize, redactor: &Redactor) -> Option<Value> {
    let content = bytes_of(&outcome.payload);
    if content.len() + outcome.media.iter().map(|media| media.bytes.len()).sum::<usize>() > room {
        return None;
    }
    let body = match &outcome.payload {
        Payload::Empty => Value::Null,
        Payload::Json(_) | Payload::JsonText(_) => {
            text("application/json", &String::from_utf8_lossy(&content), redactor)
        }
        Payload::Text { text: whole, media_type } => text(media_type, whole, redactor),
        Payload::Binary(media) => file(media, redactor),
    };
    let media: Vec<Value> = outcome.media.iter().map(|media| file(media, redactor)).collect();
    Some(json!({"body": body, "media": media, "notice": outcome.notice.as_deref().map(|it| redactor.mask(it))}))
}

pub(super) fn bytes_of(payload: &Payload) -> Cow<'_, [u8]> {
    match payload {
        Payload::Empty => Cow::Borrowed(&[]),
        Payload::Json(value) => value.to_string().into_bytes().into(),
        Payload::JsonText(bytes) | Payload::Binary(Media { bytes, .. }) => Cow::Borrowed(bytes),
        Payload::Text { text, .. } => text.as_bytes().into(),
    }
}

fn text(media_type: &str, text: &str, redactor: &Redactor) -> Value {
    json!({"mediaType": redactor.mask(media_type), "text": redactor.mask(text)})
}

/// A file that is text, such as an SVG, can be masked.
fn file(media: &Media, redactor: &Redactor) -> Value {
    match str::from_utf8(&media.bytes) {
        Ok(whole) if !whole.contains('\0') => text(&media.media_type, whole, redactor),
        _ => json!({"mediaType": redactor.mask(&media.media_type), "base64": media.base64()}),
    }
}
