//! What a step gave, before it is shaped. A reply is read only as far as its use demands.

use bytes::Bytes;
use http::{HeaderMap, header};
use naftiko_plan::{Callee, Id, RawFormat};
use naftiko_spec::{Declaration, Expected, MediaType, to_text};
use serde_json::Value;

use crate::formats::Decoder;
use crate::json_text::{self, Fault};
use crate::{CallError, Engine, ErrorReply, HttpReply, Media, Outcome, Payload, formats};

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

struct Unread<'u> {
    callee: &'u Callee,
    body: &'u Bytes,
    max_depth: usize,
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
            Payload::JsonText(text) => json_text::parse(text)
                .map(Some)
                .map_err(|error| CallError::bad_reply(format!("the upstream's JSON cannot be read: {error}"))),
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

impl<'u> Unread<'u> {
    fn new(engine: &'u Engine, callee: Id<Callee>, body: &'u Bytes) -> Self {
        Unread { callee: &engine.catalogue().tables.callees[callee], body, max_depth: engine.limits().max_json_depth }
    }

    /// The format that makes a tree of it, if that is not JSON.
    fn format_to_decode(&self, media_type: Option<&MediaType>) -> Option<RawFormat> {
        // An HTML page where data was expected is a login or error page, and its tables would hide that.
        let announced =
            || media_type.and_then(formats::announced).filter(|it| *it != RawFormat::Html && !opens_as_json(self.body));
        let format = self.callee.reply.format.or_else(announced);
        format.filter(|format| !matches!(format, RawFormat::Json | RawFormat::Text | RawFormat::Binary))
    }

    fn decode(
        &self,
        engine: &Engine,
        id: Id<Callee>,
        format: RawFormat,
        media_type: Option<&MediaType>,
    ) -> Result<Value, CallError> {
        let decode = |decoder: &Decoder| decoder.decode(self.body, media_type.and_then(MediaType::charset));
        // Only a format that the file declares has a schema, and only a schema is worth compiling just once.
        let decoded = match self.callee.reply.schema.as_deref() {
            Some(schema) => {
                let decoder = engine.decoders[id].get_or_init(|| Box::new(Decoder::new(format, Some(schema))));
                decoder.as_ref().as_ref().map_err(String::clone).and_then(decode)
            }
            None => Decoder::new(format, None).and_then(|decoder| decode(&decoder)),
        };
        decoded.map_err(|cause| {
            let (name, label) =
                (&self.callee.name, media_type.map(|it| format!(" (sent as {it})")).unwrap_or_default());
            let format = format.name();
            CallError::bad_reply(format!(
                "`{name}`: the reply{label} cannot be read as {format}: {cause}; check `outputRawFormat`"
            ))
            .because(format!("the reply cannot be read as {format}"))
        })
    }

    /// `media_type` is `content_type`, parsed. Bytes are handed over under the label as it was written.
    fn payload(&self, content_type: Option<&str>, media_type: Option<&MediaType>) -> Result<Payload, CallError> {
        use RawFormat::{Avro, Binary, Json, Protobuf};
        let format = self.callee.reply.format;
        if matches!(format, Some(Binary | Protobuf | Avro)) {
            return Ok(self.binary(content_type));
        }
        let says_json = media_type.is_some_and(MediaType::is_json);
        if matches!(format, None | Some(Json)) && (says_json || media_type.is_none() || opens_as_json(self.body)) {
            if says_json && self.body.trim_ascii().is_empty() {
                return Ok(Payload::Empty);
            }
            match self.json(media_type) {
                Ok(json) => return Ok(Payload::JsonText(json)),
                Err(Fault::TooDeep) => {
                    let most = self.max_depth;
                    return Err(self
                        .unusable(&format!("nests deeper than {most} levels; see `--max-json-depth`"))
                        .because("the reply nests deeper than `--max-json-depth`"));
                }
                Err(Fault::Invalid(cause)) if says_json => {
                    let cure = "if it is not meant to be, set `outputRawFormat: text`";
                    return Err(self
                        .unusable(&format!("is not valid JSON ({cause}); {cure}"))
                        .because("the reply is not valid JSON"));
                }
                Err(Fault::Invalid(_)) => {}
            }
        }
        let may_be_text = !matches!(format, None | Some(Json))
            || media_type.map_or_else(|| std::str::from_utf8(self.body).is_ok(), is_textual);
        let text = may_be_text.then(|| formats::text(self.body, media_type).ok()).flatten();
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
        match to_text(self.body, expected) {
            Ok(text) if text.as_bytes() != *self.body => json_text::compact(text.into_owned().into(), self.max_depth),
            _ => as_sent,
        }
    }

    fn binary(&self, content_type: Option<&str>) -> Payload {
        let media_type = self.callee.reply.media_type.as_deref().or(content_type).unwrap_or("application/octet-stream");
        Payload::Binary(Media { media_type: media_type.to_owned(), bytes: self.body.clone() })
    }

    fn unusable(&self, why: &str) -> CallError {
        CallError::bad_reply(format!("the reply to `{}` {why}", self.callee.name))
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
