//! A body that came as bytes: what it is, by its callee's format, its label and its content.

use bytes::Bytes;
use naftiko_plan::{Callee, Id, RawFormat, ReplyFormat};
use naftiko_spec::{Declaration, Expected, MediaType, to_text};
use serde_json::Value;

use crate::formats::{Decoder, SizeBudget};
use crate::heavy::Meter;
use crate::json_text::{self, Fault};
use crate::{CallError, Engine, Media, Payload, formats};

pub(super) struct Unread<'u> {
    /// Of its callee.
    pub name: &'u str,
    pub reply: &'u ReplyFormat,
    pub body: &'u Bytes,
    pub max_depth: usize,
}

impl<'u> Unread<'u> {
    pub fn new(engine: &'u Engine, callee: Id<Callee>, body: &'u Bytes) -> Self {
        let Callee { name, reply, .. } = &engine.catalogue().tables.callees[callee];
        Unread { name, reply, body, max_depth: engine.limits().max_json_depth }
    }

    /// The format that makes a tree of it, if that is not JSON.
    pub fn format_to_decode(&self, media_type: Option<&MediaType>) -> Option<RawFormat> {
        // An HTML page where data was expected is a login or error page, and its tables would hide that.
        let announced =
            || media_type.and_then(formats::announced).filter(|it| *it != RawFormat::Html && !opens_as_json(self.body));
        let format = self.reply.format.or_else(announced);
        format.filter(|format| !matches!(format, RawFormat::Json | RawFormat::Text | RawFormat::Binary))
    }

    pub fn decode(
        &self,
        engine: &Engine,
        id: Id<Callee>,
        format: RawFormat,
        media_type: Option<&MediaType>,
    ) -> Result<Value, CallError> {
        let (meter, charset) = (Meter::default(), media_type.and_then(MediaType::charset));
        let mut budget = SizeBudget::new(&meter);
        let mut decode = |decoder: &Decoder| decoder.decode(self.body, charset, &mut budget);
        // Only a format that the file declares has a schema, and only a schema is worth compiling just once.
        let decoded = match self.reply.schema.as_deref() {
            Some(schema) => {
                let decoder = engine.decoders[id].get_or_init(|| Box::new(Decoder::new(format, Some(schema))));
                decoder.as_ref().as_ref().map_err(String::clone).and_then(decode)
            }
            None => Decoder::new(format, None).and_then(|decoder| decode(&decoder)),
        };
        decoded.map_err(|cause| self.undecodable(format, media_type, &cause, budget))
    }

    pub fn undecodable(
        &self,
        format: RawFormat,
        media_type: Option<&MediaType>,
        cause: &str,
        budget: SizeBudget<'_>,
    ) -> CallError {
        budget.into_refusal().unwrap_or_else(|| {
            let (name, label) = (self.name, media_type.map(|it| format!(" (sent as {it})")).unwrap_or_default());
            let format = format.name();
            CallError::bad_reply(format!(
                "`{name}`: the reply{label} cannot be read as {format}: {cause}; check `outputRawFormat`"
            ))
            .because(format!("the reply cannot be read as {format}"))
        })
    }

    /// `media_type` is `content_type`, parsed. Bytes are handed over under the label as it was written.
    pub fn payload(&self, content_type: Option<&str>, media_type: Option<&MediaType>) -> Result<Payload, CallError> {
        use RawFormat::{Avro, Binary, Json, Protobuf};
        let format = self.reply.format;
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
        let media_type = self.reply.media_type.as_deref().or(content_type).unwrap_or("application/octet-stream");
        Payload::Binary(Media { media_type: media_type.to_owned(), bytes: self.body.clone() })
    }

    fn unusable(&self, why: &str) -> CallError {
        CallError::bad_reply(format!("the reply to `{}` {why}", self.name))
    }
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
