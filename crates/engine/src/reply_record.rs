//! A step's reply, as a journal keeps it.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use bytes::Bytes;
use http::{HeaderName, HeaderValue, StatusCode};
use naftiko_plan::Operation;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Engine, Extent, Media, Outcome, Payload, Reply};

#[derive(Serialize, Deserialize)]
pub(crate) struct ReplyRecord {
    notice: Option<String>,
    extent: Extent,
    /// Only for a reply that may become its flow's result.
    content: Option<Content>,
}

/// Bytes are in base64.
#[derive(Serialize, Deserialize)]
struct Content {
    status: u16,
    headers: Vec<(String, String)>,
    body: Body,
    media: Vec<(String, String)>,
    location: Option<Box<str>>,
    attachments: Vec<String>,
    from_xml: bool,
}

#[derive(Serialize, Deserialize)]
enum Body {
    Empty,
    /// With the name of the callee that says how to read it.
    Unread(String, String),
    Json(Value),
    JsonText(String),
    /// This and the next start with a media type.
    Text(String, String),
    Binary(String, String),
}

impl ReplyRecord {
    pub fn of(reply: &Reply, engine: &Engine, is_kept: bool) -> Self {
        let Outcome { status, payload, media, notice, extent, location, attachments, .. } = &reply.outcome;
        let body = || match (&reply.unread, payload) {
            (Some((id, body)), _) => {
                Body::Unread(engine.catalogue().tables.callees[*id].name.to_string(), BASE64_STANDARD.encode(body))
            }
            (None, Payload::Empty) => Body::Empty,
            (None, Payload::Json(value)) => Body::Json(value.clone()),
            (None, Payload::JsonText(text)) => Body::JsonText(String::from_utf8_lossy(text).into_owned()),
            (None, Payload::Text { text, media_type }) => Body::Text(media_type.clone(), text.clone()),
            (None, Payload::Binary(media)) => Body::Binary(media.media_type.clone(), media.base64()),
        };
        let content = is_kept.then(|| Content {
            status: status.as_u16(),
            headers: reply.headers.iter().map(|(name, it)| (name.to_string(), BASE64_STANDARD.encode(it))).collect(),
            body: body(),
            media: media.iter().map(|media| (media.media_type.clone(), media.base64())).collect(),
            location: location.clone(),
            attachments: attachments.clone(),
            from_xml: reply.from_xml,
        });
        ReplyRecord { notice: notice.clone(), extent: *extent, content }
    }

    pub fn restore(self, engine: &Engine, operation: &Operation) -> Option<Reply> {
        let mut reply = Reply::from(Outcome { notice: self.notice, extent: self.extent, ..Outcome::default() });
        let Some(Content { status, headers, body, media, location, attachments, from_xml }) = self.content else {
            return Some(reply);
        };
        let bytes = |text: String| BASE64_STANDARD.decode(text).ok().map(Bytes::from);
        let media_of = |(media_type, text)| Some(Media { media_type, bytes: bytes(text)? });
        for (name, value) in headers {
            reply.headers.append(HeaderName::try_from(name).ok()?, HeaderValue::from_maybe_shared(bytes(value)?).ok()?);
        }
        reply.outcome.payload = match body {
            Body::Empty => Payload::Empty,
            Body::Unread(name, text) => {
                let callee = operation.callees.iter().find(|id| *engine.catalogue().tables.callees[**id].name == *name);
                reply.unread = Some((*callee?, bytes(text)?));
                Payload::Empty
            }
            Body::Json(value) => Payload::Json(value),
            Body::JsonText(text) => Payload::JsonText(text.into()),
            Body::Text(media_type, text) => Payload::Text { text, media_type },
            Body::Binary(media_type, text) => Payload::Binary(media_of((media_type, text))?),
        };
        reply.outcome.status = StatusCode::from_u16(status).ok()?;
        reply.outcome.media = media.into_iter().map(media_of).collect::<Option<_>>()?;
        (reply.outcome.location, reply.outcome.attachments, reply.from_xml) = (location, attachments, from_xml);
        Some(reply)
    }
}
