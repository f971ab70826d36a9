//! Media types, by how we write and read them.

use naftiko_spec::MediaType;

use super::part::Part;

pub const JSON: &str = "application/json";

/// In the order of preference, where an operation takes several.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Json,
    Form,
    Multipart,
    Xml,
    Text,
    Binary,
}

impl Encoding {
    pub fn word(self) -> &'static str {
        match self {
            Encoding::Json => "json",
            Encoding::Form => "form",
            Encoding::Multipart => "multipart",
            Encoding::Xml => "xml",
            Encoding::Text => "text",
            Encoding::Binary => "binary",
        }
    }
}

/// One form of a body or a reply.
#[derive(Clone, Copy)]
pub struct Media<'a> {
    pub name: &'a str,
    pub schema: Part<'a>,
    /// The Encoding Objects of its fields.
    pub fields: Part<'a>,
    pub encoding: Encoding,
}

impl<'a> Media<'a> {
    /// From `content` in OpenAPI 3.
    pub fn all(content: Part<'a>) -> impl Iterator<Item = Media<'a>> {
        content
            .members()
            .map(|(name, media)| Media { fields: media.get("encoding"), ..Media::new(name, media.get("schema")) })
    }

    pub fn new(name: &'a str, schema: Part<'a>) -> Self {
        Media { name, schema, fields: schema.at(&serde_json::Value::Null), encoding: encoding(name, schema) }
    }

    pub fn is(&self, essence: &str) -> bool {
        parse(self.name).is_some_and(|own| own.essence_str().eq_ignore_ascii_case(essence))
    }

    /// Header values are templates, and a range such as `image/*` names no type.
    pub fn is_literal(&self) -> bool {
        !self.name.contains(['*', '{']) && !self.name.contains(char::is_control) && self.name.contains('/')
    }
}

/// Documents put placeholders in types, as in `application/vnd.{version}+json`.
fn parse(name: &str) -> Option<MediaType> {
    MediaType::parse(&name.replace(['{', '}'], ""))
}

fn encoding(name: &str, schema: Part<'_>) -> Encoding {
    let is_bytes = is_bytes(schema);
    let Some(media_type) = parse(name) else { return if is_bytes { Encoding::Binary } else { Encoding::Json } };
    let syntax = media_type.syntax();
    let is_text =
        syntax == "xml" || ["yaml", "ndjson", "jsonl", "graphql", "sql"].iter().any(|end| syntax.ends_with(end));
    match media_type.essence_str() {
        "application/x-www-form-urlencoded" => Encoding::Form,
        "*/*" | "application/*" if !is_bytes => Encoding::Json,
        _ if media_type.type_() == "multipart" => Encoding::Multipart,
        _ if media_type.is_json() => Encoding::Json,
        _ if syntax == "xml" && is_structured(schema) => Encoding::Xml,
        _ if is_text || media_type.type_() == "text" => Encoding::Text,
        _ => Encoding::Binary,
    }
}

pub fn is_bytes(schema: Part<'_>) -> bool {
    schema.get("format").text() == Some("binary") || schema.get("type").text() == Some("file")
}

/// Whether a schema describes members or elements, and not one text.
pub fn is_structured(schema: Part<'_>) -> bool {
    matches!(schema.get("type").text(), Some("object" | "array"))
        || ["properties", "allOf", "oneOf", "anyOf"].iter().any(|key| schema.get(key).exists())
}
