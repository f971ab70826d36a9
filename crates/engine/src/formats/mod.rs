//! Replies that are not JSON, as JSON.

mod avro;
mod budget;
mod delimited;
mod html;
mod markdown;
mod protobuf;
mod table;
mod xml;

use bytes::Bytes;
use naftiko_plan::{RawFormat, ReplyFormat};
use naftiko_spec::{Declaration, Expected, MediaType, to_text};
use serde_json::Value;

pub(crate) use self::budget::SizeBudget;
use crate::heavy::Writer;

const MAX_DEPTH: usize = 128;
/// Where a library builds the tree in one go, this many times the reply's bytes are charged ahead.
const GROWTH: usize = 30;
const MARKDOWN_GROWTH: usize = 10;

/// A format with its schema compiled.
pub(crate) enum Decoder {
    Json,
    Xml,
    Yaml,
    Delimited(u8),
    Html(scraper::Selector),
    /// With the start of the heading to keep.
    Markdown(Option<String>),
    Protobuf(prost_reflect::MessageDescriptor),
    Avro(Box<apache_avro::Schema>),
    Text,
}

/// Says what is wrong with a reply's schema or selector.
pub fn check(reply: &ReplyFormat) -> Result<(), String> {
    match reply.format {
        Some(format) if format != RawFormat::Binary => Decoder::new(format, reply.schema.as_deref()).map(drop),
        _ => Ok(()),
    }
}

/// A reply as text, by its byte order mark or its `Content-Type`.
pub fn text(bytes: &[u8], media_type: Option<&MediaType>) -> Result<String, String> {
    let declaration = match media_type.and_then(announced) {
        Some(RawFormat::Xml) => Declaration::Xml,
        Some(RawFormat::Html) => Declaration::Html,
        _ => Declaration::None,
    };
    let charset = media_type.and_then(MediaType::charset);
    to_text(bytes, Expected::AnyCharset { charset, declaration }).map(Into::into)
}

pub(crate) fn announced(media_type: &MediaType) -> Option<RawFormat> {
    Some(match media_type.syntax() {
        "json" => RawFormat::Json,
        "html" => RawFormat::Html,
        "xml" if media_type.subtype() == "xhtml" => RawFormat::Html,
        "xml" => RawFormat::Xml,
        "yaml" | "x-yaml" => RawFormat::Yaml,
        "csv" => RawFormat::Csv,
        "tab-separated-values" => RawFormat::Tsv,
        "markdown" => RawFormat::Markdown,
        _ => return None,
    })
}

impl Decoder {
    pub fn new(format: RawFormat, schema: Option<&str>) -> Result<Self, String> {
        let required = |kind: &str| schema.ok_or_else(|| format!("`outputSchema` must name a `{kind}` file"));
        Ok(match format {
            RawFormat::Json => Decoder::Json,
            RawFormat::Xml => Decoder::Xml,
            RawFormat::Yaml => Decoder::Yaml,
            RawFormat::Csv => Decoder::Delimited(b','),
            RawFormat::Tsv => Decoder::Delimited(b'\t'),
            RawFormat::Psv => Decoder::Delimited(b'|'),
            RawFormat::Html => Decoder::Html(html::compile(schema)?),
            RawFormat::Markdown => Decoder::Markdown(schema.map(str::to_owned)),
            RawFormat::Protobuf => Decoder::Protobuf(protobuf::compile(required(".proto")?)?),
            RawFormat::Avro => Decoder::Avro(Box::new(avro::compile(required(".avsc")?)?)),
            RawFormat::Text => Decoder::Text,
            RawFormat::Binary => return Err("a binary reply has no fields to read".to_owned()),
        })
    }

    pub fn decode_to_text(
        &self,
        bytes: &[u8],
        charset: Option<&str>,
        budget: &mut SizeBudget<'_>,
    ) -> Result<Bytes, String> {
        if let Decoder::Delimited(delimiter) = self {
            let text = to_text(bytes, Expected::AnyCharset { charset, declaration: Declaration::None })?;
            return delimited::decode_to_text(&text, *delimiter, budget);
        }
        let (tree, mut out) = (self.decode(bytes, charset, budget)?, Writer::new(budget.meter, 2 * bytes.len()));
        out.value(&tree).map_err(|error| budget.refuse(error))?;
        Ok(out.finish())
    }

    pub fn decode(&self, bytes: &[u8], charset: Option<&str>, budget: &mut SizeBudget<'_>) -> Result<Value, String> {
        match self {
            Decoder::Json | Decoder::Yaml | Decoder::Protobuf(_) | Decoder::Avro(_) => {
                budget.spend(GROWTH * bytes.len())?
            }
            Decoder::Markdown(_) => budget.spend(MARKDOWN_GROWTH * bytes.len())?,
            Decoder::Xml | Decoder::Delimited(_) | Decoder::Html(_) | Decoder::Text => {}
        }
        let text = |declaration| to_text(bytes, Expected::AnyCharset { charset, declaration });
        match self {
            // JSON is UTF-8 by definition, and servers that label it otherwise are mostly wrong.
            Decoder::Json => serde_json::from_slice(bytes)
                .or_else(|_| serde_json::from_str(&text(Declaration::None)?).map_err(|error| error.to_string())),
            Decoder::Xml => xml::decode(&text(Declaration::Xml)?, budget),
            Decoder::Yaml => naftiko_spec::yaml::to_json(&text(Declaration::None)?),
            Decoder::Delimited(delimiter) => delimited::decode(&text(Declaration::None)?, *delimiter, budget),
            Decoder::Html(selector) => html::decode(&text(Declaration::Html)?, selector, budget),
            Decoder::Markdown(heading) => markdown::decode(&text(Declaration::None)?, heading.as_deref(), budget),
            Decoder::Protobuf(message) => protobuf::decode(bytes, message),
            Decoder::Avro(schema) => avro::decode(bytes, schema),
            Decoder::Text => Ok(text(Declaration::None)?.into()),
        }
    }
}
