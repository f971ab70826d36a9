//! What an action gave, before it is shaped. A reply is read only as far as its use demands.

use bytes::Bytes;
use http::{HeaderMap, header};
use naftiko_plan::{Memo, RawFormat, ReplyFormat, Request};
use naftiko_spec::{Declaration, Expected, MediaType, to_text};
use serde_json::Value;

use crate::json_text::{self, Fault};
use crate::{CallError, HttpReply, Media, Outcome, Payload, formats};

#[derive(Default)]
pub(crate) struct Answer<'a> {
    /// Its payload is empty while there is an `unread` body.
    pub outcome: Outcome,
    pub headers: HeaderMap,
    /// XML cannot tell a list of one from a single value.
    pub from_xml: bool,
    unread: Option<Unread<'a>>,
}

struct Unread<'a> {
    request: &'a Request,
    body: Bytes,
    max_depth: usize,
}

impl From<Outcome> for Answer<'_> {
    fn from(outcome: Outcome) -> Self {
        Answer { outcome, ..Answer::default() }
    }
}

impl<'a> Answer<'a> {
    /// A status of 400 or more is an error.
    pub fn of_reply(request: &'a Request, reply: HttpReply, max_depth: usize) -> Result<Self, CallError> {
        if reply.is_error() {
            let media_type = reply.content_type().map(str::to_owned);
            let retry_after = reply.retry_after().map(|wait| wait.as_secs_f64().ceil() as u64);
            let HttpReply { status, body, .. } = reply;
            return Err(CallError::Upstream { status, media_type, body, retry_after, place: String::new() });
        }
        Ok(Answer {
            outcome: Outcome { status: reply.status, ..Outcome::default() },
            headers: reply.headers,
            from_xml: false,
            unread: (!reply.body.is_empty()).then_some(Unread { request, body: reply.body, max_depth }),
        })
    }

    /// The reply as it came.
    pub fn into_outcome(mut self) -> Result<Outcome, CallError> {
        if let Some(unread) = &self.unread {
            let content_type = content_type(&self.headers);
            self.outcome.payload = unread.payload(content_type, content_type.and_then(MediaType::parse).as_ref())?;
        }
        Ok(self.outcome)
    }

    /// The reply as a tree. None if it is empty, plain text or binary.
    pub fn tree(&mut self) -> Result<Option<Value>, CallError> {
        let content_type = content_type(&self.headers);
        if let Some(unread) = &self.unread {
            let media_type = content_type.and_then(MediaType::parse);
            let media_type = media_type.as_ref();
            let declared = &unread.request.reply;
            // An HTML page where data was expected is a login or error page, and its tables would hide that.
            let announced = media_type.and_then(formats::announced).filter(|format| *format != RawFormat::Html);
            let guessed = ReplyFormat { format: announced, schema: None, memo: Memo::default() };
            let format = match declared.format {
                None if !opens_as_json(&unread.body) => &guessed,
                _ => declared,
            };
            if !matches!(format.format, None | Some(RawFormat::Json | RawFormat::Text | RawFormat::Binary)) {
                self.from_xml = format.format == Some(RawFormat::Xml);
                let decoded = formats::decode(format, &unread.body, media_type);
                return decoded
                    .map(Some)
                    .map_err(|cause| CallError::Unreachable(format!("`{}`: {cause}", unread.request.name)));
            }
            self.outcome.payload = unread.payload(content_type, media_type)?;
            self.unread = None;
        }
        match &self.outcome.payload {
            Payload::Json(value) => Ok(Some(value.clone())),
            Payload::JsonText(text) => json_text::parse(text)
                .map(Some)
                .map_err(|error| CallError::Unreachable(format!("the upstream's JSON cannot be read: {error}"))),
            Payload::Empty | Payload::Text { .. } | Payload::Binary(_) => Ok(None),
        }
    }

    /// As [`Answer::tree`], with plain text as a string.
    pub fn value(&mut self) -> Result<Option<Value>, CallError> {
        Ok(self.tree()?.or_else(|| match &self.outcome.payload {
            Payload::Text { text, .. } => Some(text.as_str().into()),
            _ => None,
        }))
    }

    /// A file's bytes, as arguments carry them.
    pub fn base64(&self) -> Option<Value> {
        let Payload::Binary(media) = &self.outcome.payload else { return None };
        Some(media.base64().into())
    }

    pub fn replace(&mut self, value: Value) {
        self.unread = None;
        self.outcome.payload = Payload::Json(value);
    }
}

impl Unread<'_> {
    /// `media_type` is `content_type`, parsed. Bytes are handed over under the label as it was written.
    fn payload(&self, content_type: Option<&str>, media_type: Option<&MediaType>) -> Result<Payload, CallError> {
        use RawFormat::{Avro, Binary, Json, Protobuf};
        let format = self.request.reply.format;
        if matches!(format, Some(Binary | Protobuf | Avro)) {
            return Ok(self.binary(content_type));
        }
        let says_json = media_type.is_some_and(MediaType::is_json);
        if matches!(format, None | Some(Json)) && (says_json || media_type.is_none() || opens_as_json(&self.body)) {
            if says_json && self.body.trim_ascii().is_empty() {
                return Ok(Payload::Empty);
            }
            match self.json(media_type) {
                Ok(json) => return Ok(Payload::JsonText(json)),
                Err(Fault::TooDeep) => {
                    let most = self.max_depth;
                    return Err(self.unusable(&format!("nests deeper than {most} levels; see `--max-json-depth`")));
                }
                Err(Fault::Invalid(cause)) if says_json => {
                    let cure = "if it is not meant to be, set `outputRawFormat: text`";
                    return Err(self.unusable(&format!("is not valid JSON ({cause}); {cure}")));
                }
                Err(Fault::Invalid(_)) => {}
            }
        }
        let may_be_text = !matches!(format, None | Some(Json))
            || media_type.map_or_else(|| std::str::from_utf8(&self.body).is_ok(), is_textual);
        let text = may_be_text.then(|| formats::text(&self.body, media_type).ok()).flatten();
        // What cannot be read as text is handed over as bytes, so that nothing is lost.
        Ok(match text.filter(|text| !text.contains('\0')) {
            Some(text) => {
                Payload::Text { text, media_type: media_type.map_or("text/plain", |it| it.essence_str()).to_owned() }
            }
            None => self.binary(content_type),
        })
    }

    /// JSON is UTF-8 by definition, so a mark or a `charset` counts only where the bytes do not read as they are.
    fn json(&self, media_type: Option<&MediaType>) -> Result<Bytes, Fault> {
        let as_sent = json_text::compact(self.body.clone(), self.max_depth);
        let Err(Fault::Invalid(_)) = as_sent else { return as_sent };
        let expected = match media_type.and_then(MediaType::charset) {
            None => Expected::Unicode,
            charset => Expected::AnyCharset { charset, declaration: Declaration::None },
        };
        match to_text(&self.body, expected) {
            Ok(text) if text.as_bytes() != self.body => json_text::compact(text.into_owned().into(), self.max_depth),
            _ => as_sent,
        }
    }

    fn binary(&self, content_type: Option<&str>) -> Payload {
        let media_type = self.request.media_type.as_deref().or(content_type).unwrap_or("application/octet-stream");
        Payload::Binary(Media { media_type: media_type.to_owned(), bytes: self.body.clone() })
    }

    fn unusable(&self, why: &str) -> CallError {
        CallError::Unreachable(format!("the reply to `{}` {why}", self.request.name))
    }
}

fn content_type(headers: &HeaderMap) -> Option<&str> {
    headers.get(header::CONTENT_TYPE)?.to_str().ok()
}

fn opens_as_json(body: &[u8]) -> bool {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    matches!(body.trim_ascii_start().first(), Some(b'{' | b'['))
}

fn is_textual(media_type: &MediaType) -> bool {
    const ENDINGS: [&str; 10] =
        ["xml", "json", "jsonl", "yaml", "javascript", "urlencoded", "graphql", "sql", "toml", "csv"];
    media_type.type_() == "text" || ENDINGS.iter().any(|ending| media_type.syntax().ends_with(ending))
}
