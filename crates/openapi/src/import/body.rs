//! Request bodies and reply formats.

use naftiko_spec::MediaType;
use serde_json::{Map, Value, json};

use super::document::{Document, Endpoint, elements, members, prose};
use super::parameter::{Parameter, style};
use super::schema;

/// In the order of preference, where an operation takes several.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Encoding {
    Json,
    Form,
    Multipart,
    Text,
    Binary,
}

impl Encoding {
    fn of(media_type: &str) -> Self {
        // Documents put placeholders in types, as in `application/vnd.{version}+json`.
        let Some(media_type) = MediaType::parse(&media_type.replace(['{', '}'], "")) else { return Encoding::Binary };
        let syntax = media_type.syntax();
        let is_text = syntax == "xml" || ["yaml", "ndjson", "jsonl", "graphql"].iter().any(|end| syntax.ends_with(end));
        match media_type.essence_str() {
            "application/x-www-form-urlencoded" => Encoding::Form,
            "multipart/form-data" => Encoding::Multipart,
            "*/*" => Encoding::Json,
            _ if media_type.is_json() => Encoding::Json,
            _ if is_text || media_type.type_() == "text" => Encoding::Text,
            _ => Encoding::Binary,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Encoding::Json => "json",
            Encoding::Form => "form",
            Encoding::Multipart => "multipart",
            Encoding::Text => "text",
            Encoding::Binary => "binary",
        }
    }
}

pub struct Body {
    pub encoding: Encoding,
    /// Where it is not the encoding's own.
    pub content_type: Option<String>,
    pub parameters: Vec<Parameter>,
}

impl Body {
    pub fn read(document: &Document, source: &Value, notes: &mut Vec<String>) -> Result<Option<Self>, String> {
        let source = document.resolve(source)?;
        let offered = || members(&source["content"]);
        let Some((media_type, media)) = offered().min_by_key(|(name, _)| (Encoding::of(name), name.len())) else {
            return Ok(None);
        };
        let encoding = Encoding::of(media_type);
        if encoding != Encoding::Multipart && MediaType::parse(media_type).is_some_and(|it| it.type_() == "multipart") {
            return Err(format!("a `{media_type}` body cannot be written"));
        }
        let others = offered().filter(|(name, _)| Encoding::of(name) != encoding);
        notes.extend(others.map(|(name, _)| format!("the `{name}` form of its body; `{media_type}` is sent")));
        let mut body = Body::whole(document, source, media_type, &media["schema"], notes);
        if matches!(encoding, Encoding::Form | Encoding::Multipart) {
            let fields = fields(document, media, source["required"] == true, encoding, notes);
            if !fields.is_empty() {
                body.parameters = fields;
            }
        }
        Ok(Some(body))
    }

    /// From Swagger's `in: body` parameter, or its `in: formData` ones.
    pub fn read_swagger(
        document: &Document,
        endpoint: &Endpoint,
        sources: &[&Value],
        notes: &mut Vec<String>,
    ) -> Option<Self> {
        let offered = swagger_media_types(document, endpoint, "consumes");
        if let Some(source) = sources.iter().find(|source| source["in"] == "body") {
            let media_type = offered.into_iter().min_by_key(|name| Encoding::of(name)).unwrap_or("application/json");
            return Some(Body::whole(document, source, media_type, &source["schema"], notes));
        }
        let fields = sources.iter().filter(|source| source["in"] == "formData");
        let parameters: Vec<_> = fields.map(|source| Parameter::read(document, source, "body", notes)).collect();
        let offers = |encoding| offered.iter().any(|name| Encoding::of(name) == encoding);
        let has_file = parameters.iter().any(|parameter| parameter.is_file);
        let is_multipart = has_file || (offers(Encoding::Multipart) && !offers(Encoding::Form));
        let encoding = if is_multipart { Encoding::Multipart } else { Encoding::Form };
        (!parameters.is_empty()).then_some(Body { encoding, content_type: None, parameters })
    }

    fn whole(document: &Document, source: &Value, media_type: &str, shape: &Value, notes: &mut Vec<String>) -> Self {
        let encoding = Encoding::of(media_type);
        let text = |what: &str| json!({"type": "string", "description": format!("The `{media_type}` body, {what}.")});
        let schema = match encoding {
            Encoding::Text => schema::convert(document, &text("as text"), notes),
            Encoding::Binary => schema::convert(document, &text("in base64"), notes),
            _ => schema::convert(document, shape, notes),
        };
        let description = match (prose(&source["description"]), encoding) {
            (Some(description), Encoding::Binary) => Some(format!("{description} (in base64)")),
            (description, _) => description.map(str::to_owned),
        };
        let is_implied = matches!(encoding, Encoding::Form | Encoding::Multipart) || media_type == "application/json";
        let parameter = Parameter {
            name: "body".to_owned(),
            place: "body",
            required: source["required"] == true,
            is_whole_body: true,
            description,
            schema,
            ..Parameter::default()
        };
        let content_type = (!is_implied && is_literal(media_type)).then(|| media_type.to_owned());
        Body { encoding, content_type, parameters: vec![parameter] }
    }
}

/// A form's properties as parameters, since each has its own style and may be a file.
fn fields<'a>(
    document: &'a Document,
    media: &'a Value,
    is_required: bool,
    encoding: Encoding,
    notes: &mut Vec<String>,
) -> Vec<Parameter> {
    let parts = parts_of(document, &media["schema"], &["allOf", "anyOf", "oneOf"]);
    // What only one branch demands is optional in the whole.
    let binding = parts_of(document, &media["schema"], &["allOf"]);
    let demands = |name: &str| binding.iter().flat_map(|part| elements(&part["required"])).any(|own| own == name);
    let properties: indexmap::IndexMap<_, _> = parts.iter().flat_map(|part| members(&part["properties"])).collect();
    let mut fields = Vec::new();
    for (name, _) in properties.into_iter().filter(|(_, property)| property["readOnly"] != true) {
        let stated = |parts: &[&'a Value]| parts.iter().filter_map(|part| part["properties"].get(name)).collect();
        let (in_all, mut in_some): (Vec<&Value>, Vec<&Value>) = (stated(&binding), stated(&parts));
        in_some.dedup();
        let schema = match (in_all.last(), in_some.as_slice()) {
            (Some(property), _) | (None, [property]) => schema::convert(document, property, notes),
            (None, choices) => schema::convert(document, &json!({"anyOf": choices}), notes),
        };
        let is_file = encoding == Encoding::Multipart && holds_file(&Value::Object(schema.clone()));
        match prose(&media["encoding"][name]["contentType"]) {
            None | Some("application/json" | "text/plain" | "application/octet-stream") => {}
            Some(stated) if is_file => {
                notes.push(format!("the type `{stated}` of `{name}`; callers give `contentType`"))
            }
            Some(stated) => notes.push(format!("the type `{stated}` of the field `{name}`")),
        }
        fields.push(Parameter {
            name: name.to_owned(),
            place: "body",
            required: is_required && demands(name),
            is_file,
            writing: style(&media["encoding"][name], notes),
            schema,
            ..Parameter::default()
        });
    }
    fields
}

/// The schema, and all that it reaches through `keywords`.
fn parts_of<'a>(document: &'a Document, schema: &'a Value, keywords: &[&str]) -> Vec<&'a Value> {
    let mut parts: Vec<&Value> = document.resolve(schema).into_iter().collect();
    let mut next = 0;
    while let Some(&part) = parts.get(next) {
        let listed = keywords.iter().flat_map(|keyword| elements(&part[keyword]));
        for base in listed.filter_map(|base| document.resolve(base).ok()) {
            if !parts.contains(&base) {
                parts.push(base);
            }
        }
        next += 1;
    }
    parts
}

fn holds_file(schema: &Value) -> bool {
    schema["format"] == "binary"
        || (schema.get("contentMediaType").is_some() && schema.get("contentEncoding").is_none())
        || schema.get("items").into_iter().chain(elements(&schema["anyOf"])).any(holds_file)
}

/// The `Accept` header and `outputRawFormat` that a successful reply needs, where JSON's will not do.
pub fn reply_format(document: &Document, endpoint: &Endpoint) -> (Option<String>, Option<&'static str>) {
    let successes = members(&endpoint.operation["responses"]).filter(|(status, _)| status.starts_with('2'));
    let contents = successes.filter_map(|(_, reply)| document.resolve(reply).ok()?["content"].as_object());
    let mut offered = swagger_media_types(document, endpoint, "produces");
    offered.extend(contents.flat_map(Map::keys).map(String::as_str));
    let Some(best) = offered.into_iter().min_by_key(|name| (Encoding::of(name), *name != "application/json")) else {
        return (None, None);
    };
    let format = match Encoding::of(best) {
        Encoding::Json => None,
        Encoding::Text | Encoding::Form => Some("text"),
        Encoding::Binary | Encoding::Multipart => Some("binary"),
    };
    ((best != "application/json" && is_literal(best)).then(|| best.to_owned()), format)
}

fn swagger_media_types<'a>(document: &'a Document, endpoint: &Endpoint<'a>, key: &str) -> Vec<&'a str> {
    elements(endpoint.operation.get(key).unwrap_or(&document.root[key])).filter_map(Value::as_str).collect()
}

/// Header values are templates, and a range such as `image/*` names no type.
fn is_literal(media_type: &str) -> bool {
    !media_type.contains(['*', '{']) && !media_type.contains(char::is_control)
}
