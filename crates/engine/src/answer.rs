//! What an action gave, before it is shaped. A reply is read only as far as its use demands.

use bytes::Bytes;
use encoding_rs::Encoding;
use http::{HeaderMap, header};
use naftiko_plan::{Memo, RawFormat, ReplyFormat, Request};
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
            self.outcome.payload = unread.payload(content_type(&self.headers))?;
        }
        Ok(self.outcome)
    }

    /// The reply as a tree. None if it is empty, plain text or binary.
    pub fn tree(&mut self) -> Result<Option<Value>, CallError> {
        let content_type = content_type(&self.headers);
        if let Some(unread) = &self.unread {
            let declared = &unread.request.reply;
            // An HTML page where data was expected is a login or error page, and its tables would hide that.
            let announced = content_type.and_then(formats::announced).filter(|format| *format != RawFormat::Html);
            let guessed = ReplyFormat { format: announced, schema: None, memo: Memo::default() };
            let format = match declared.format {
                None if !opens_as_json(&unread.body) => &guessed,
                _ => declared,
            };
            if !matches!(format.format, None | Some(RawFormat::Json | RawFormat::Text | RawFormat::Binary)) {
                self.from_xml = format.format == Some(RawFormat::Xml);
                let decoded = formats::decode(format, &unread.body, content_type);
                return decoded
                    .map(Some)
                    .map_err(|cause| CallError::Unreachable(format!("`{}`: {cause}", unread.request.name)));
            }
            self.outcome.payload = unread.payload(content_type)?;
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
    fn payload(&self, content_type: Option<&str>) -> Result<Payload, CallError> {
        use RawFormat::{Avro, Binary, Json, Protobuf};
        let format = self.request.reply.format;
        let essence = essence(content_type);
        if matches!(format, Some(Binary | Protobuf | Avro)) {
            return Ok(self.binary(content_type));
        }
        let says_json = essence.ends_with("/json") || essence.ends_with("+json");
        if matches!(format, None | Some(Json)) && (says_json || essence.is_empty() || opens_as_json(&self.body)) {
            if says_json && self.body.trim_ascii().is_empty() {
                return Ok(Payload::Empty);
            }
            match json_text::compact(json_as_utf8(&self.body, content_type), self.max_depth) {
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
        let is_unlabelled_text = essence.is_empty() && std::str::from_utf8(&self.body).is_ok();
        let may_be_text = is_unlabelled_text || is_textual(&essence) || !matches!(format, None | Some(Json));
        let text = may_be_text.then(|| formats::text(&self.body, content_type).ok()).flatten();
        // What cannot be read as text is handed over as bytes, so that nothing is lost.
        Ok(match text.filter(|text| !text.contains('\0')) {
            Some(text) if essence.is_empty() => Payload::Text { text, media_type: "text/plain".to_owned() },
            Some(text) => Payload::Text { text, media_type: essence },
            None => self.binary(content_type),
        })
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

/// The media type without its parameters.
fn essence(content_type: Option<&str>) -> String {
    content_type.and_then(|value| value.split(';').next()).unwrap_or_default().trim().to_ascii_lowercase()
}

fn opens_as_json(body: &[u8]) -> bool {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    matches!(body.trim_ascii_start().first(), Some(b'{' | b'['))
}

fn is_textual(essence: &str) -> bool {
    const ENDINGS: [&str; 10] =
        ["xml", "json", "jsonl", "yaml", "javascript", "urlencoded", "graphql", "sql", "toml", "csv"];
    essence.starts_with("text/") || ENDINGS.iter().any(|ending| essence.ends_with(ending))
}

/// JSON is UTF-8 by definition, so a `charset` counts only where the bytes are not.
fn json_as_utf8(body: &Bytes, content_type: Option<&str>) -> Bytes {
    let names_charset = || content_type.is_some_and(|value| value.to_ascii_lowercase().contains("charset"));
    let is_recoded = Encoding::for_bom(body).is_some()
        || body.iter().take(2).any(|byte| *byte == 0)
        || (!body.is_ascii() && names_charset() && std::str::from_utf8(body).is_err());
    is_recoded.then(|| formats::text(body, content_type).ok()).flatten().map_or_else(|| body.clone(), Bytes::from)
}
