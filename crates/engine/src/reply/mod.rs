//! What a step gave, before it is shaped. A reply is read only as far as its use demands.

mod large;
mod unread;

use bytes::Bytes;
use http::{HeaderMap, header};
use naftiko_plan::{Callee, Id, RawFormat};
use naftiko_spec::MediaType;
use serde_json::Value;

use self::unread::Unread;
use crate::{CallError, Engine, ErrorReply, HttpReply, Outcome, Payload, json_text};

#[derive(Default)]
pub struct Reply {
    /// Its payload is empty while there is an `unread` body.
    pub outcome: Outcome,
    pub headers: HeaderMap,
    /// XML cannot tell a list of one from a single value.
    pub from_xml: bool,
    /// With the callee that says how to read it.
    pub(crate) unread: Option<(Id<Callee>, Bytes)>,
}

impl From<Outcome> for Reply {
    fn from(outcome: Outcome) -> Self {
        Reply { outcome, ..Reply::default() }
    }
}

impl Reply {
    /// A status of 400 or more is an error.
    pub fn of_bytes(callee: Id<Callee>, reply: HttpReply) -> Result<Self, CallError> {
        if reply.is_error() {
            let (media_type, wait) = (reply.content_type().map(str::to_owned), reply.retry_after());
            let mut error = CallError::upstream(ErrorReply { status: reply.status, media_type, body: reply.body });
            error.retry_after = wait.map(|wait| wait.as_secs_f64().ceil() as u64);
            return Err(error);
        }
        Ok(Reply {
            outcome: Outcome { status: reply.status, ..Outcome::default() },
            headers: reply.headers,
            from_xml: false,
            unread: (!reply.body.is_empty()).then_some((callee, reply.body)),
        })
    }

    /// The reply as it came.
    pub(crate) fn into_outcome(mut self, engine: &Engine) -> Result<Outcome, CallError> {
        if let Some((callee, body)) = &self.unread {
            let content_type = content_type(&self.headers);
            let media_type = content_type.and_then(MediaType::parse);
            self.outcome.payload = Unread::new(engine, *callee, body).payload(content_type, media_type.as_ref())?;
        }
        Ok(self.outcome)
    }

    /// The reply as a tree. None if it is empty, plain text or binary.
    pub(crate) fn tree(&mut self, engine: &Engine) -> Result<Option<Value>, CallError> {
        if let Some((callee, body)) = &self.unread {
            let (unread, content_type) = (Unread::new(engine, *callee, body), content_type(&self.headers));
            let media_type = content_type.and_then(MediaType::parse);
            if let Some(format) = unread.format_to_decode(media_type.as_ref()) {
                self.from_xml = format == RawFormat::Xml;
                return unread.decode(engine, *callee, format, media_type.as_ref()).map(Some);
            }
            self.outcome.payload = unread.payload(content_type, media_type.as_ref())?;
            self.unread = None;
        }
        match &self.outcome.payload {
            Payload::Json(value) => Ok(Some(value.clone())),
            Payload::JsonText(text) => json_text::parse(text).map(Some).map_err(json_text::unreadable),
            Payload::Empty | Payload::Text { .. } | Payload::Binary(_) => Ok(None),
        }
    }

    /// The reply as a tree, or plain text as a string. None if it is empty or binary.
    pub fn value(&mut self, engine: &Engine) -> Result<Option<Value>, CallError> {
        Ok(self.tree(engine)?.or_else(|| match &self.outcome.payload {
            Payload::Text { text, .. } => Some(text.as_str().into()),
            _ => None,
        }))
    }

    /// A file's bytes, as arguments carry them.
    pub(crate) fn base64(&self) -> Option<Value> {
        let Payload::Binary(media) = &self.outcome.payload else { return None };
        Some(media.base64().into())
    }

    pub fn replace(&mut self, value: Value) {
        self.unread = None;
        self.outcome.payload = Payload::Json(value);
    }
}

fn content_type(headers: &HeaderMap) -> Option<&str> {
    headers.get(header::CONTENT_TYPE)?.to_str().ok()
}
