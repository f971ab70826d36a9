//! The fields of a form or a multipart body. Each is a parameter, since each has its own style and may be a file.

use indexmap::{IndexMap, IndexSet};
use serde_json::json;

use super::body::Body;
use super::media::{Encoding, JSON, Media};
use super::parameter::Parameter;
use super::part::Part;
use super::schema::{Argument, Schemas, has_mark};

/// From Swagger's `in: formData` parameters. `consumed` are the operation's media types.
pub fn from_parameters<'a>(
    sources: impl Iterator<Item = Part<'a>>,
    consumed: impl Iterator<Item = &'a str>,
    schemas: &mut Schemas<'a>,
) -> Option<Body> {
    let mut parameters: Vec<Parameter> = sources.map(|source| Parameter::read(source, "body", schemas)).collect();
    parameters.iter_mut().filter(|field| field.facts.holds_file).for_each(|field| make_file(field, schemas));
    let consumed: Vec<String> = consumed.map(str::to_ascii_lowercase).collect();
    let offers = |name: &str| consumed.iter().any(|own| own.starts_with(name));
    let is_multipart = parameters.iter().any(|field| field.facts.holds_file)
        || (offers("multipart/form-data") && !offers("application/x-www-form-urlencoded"));
    let encoding = if is_multipart { Encoding::Multipart } else { Encoding::Form };
    (!parameters.is_empty()).then_some(Body { encoding, content_type: None, is_optional: false, parameters })
}

/// `is_certain` says that the body is always sent, so that a required field's default may be too.
pub fn fields<'a>(media: &Media<'a>, is_certain: bool, schemas: &mut Schemas<'a>) -> Vec<Parameter> {
    // What only one branch demands is optional in the whole.
    let binding = parts_of(media.schema, &["allOf"]);
    let demanded: IndexSet<&str> = binding.iter().flat_map(|part| part.get("required").texts()).collect();
    let mut fields = Vec::new();
    for (name, choices) in properties(media.schema) {
        let is_required = demanded.contains(name);
        let argument = Argument {
            owner: choices.first().copied().filter(|only| choices.len() == 1 && only.written.get("$ref").is_none()),
            name,
            choices: &choices,
            description: choices.iter().find_map(|choice| choice.get("description").text()),
            is_required: is_required && is_certain,
        };
        let mut field = Parameter { required: is_required, ..Parameter::new(&argument, "body", schemas) };
        match media.encoding {
            Encoding::Multipart => write_as_part(&mut field, media.fields.get(name), &choices, schemas),
            _ => write_in_form(&mut field, media.fields.get(name)),
        }
        fields.push(field);
    }
    let takes_others = |part: &Part| {
        let others = part.get("additionalProperties");
        others.exists() && others.flag() != Some(false)
    };
    if !fields.is_empty() && binding.iter().any(takes_others) {
        media.schema.document.lose("the fields of its form that have no name (`additionalProperties`)".to_owned());
    }
    fields
}

pub fn has_file<'a>(media: &Media<'a>, schemas: &mut Schemas<'a>) -> bool {
    fields(media, false, schemas).iter().any(|field| field.is_file || field.facts.holds_file)
}

/// Each property that a client may write, with the schemas of which its value must fit one.
pub fn properties(schema: Part<'_>) -> IndexMap<&str, Vec<Part<'_>>> {
    let mut properties: IndexMap<&str, Vec<Part>> = IndexMap::new();
    for (name, property) in
        parts_of(schema, &["allOf", "anyOf", "oneOf"]).iter().flat_map(|it| it.get("properties").members())
    {
        let choices = properties.entry(name).or_default();
        choices.extend(choices.iter().all(|known| known.written != property.written).then_some(property));
    }
    for (name, property) in parts_of(schema, &["allOf"]).iter().flat_map(|part| part.get("properties").members()) {
        properties.insert(name, vec![property]);
    }
    properties.retain(|_, choices| !choices.iter().all(|choice| has_mark(*choice, "readOnly")));
    properties
}

/// The schema, and all that it reaches through `keywords`.
fn parts_of<'a>(schema: Part<'a>, keywords: &[&str]) -> Vec<Part<'a>> {
    let (mut parts, mut next) = (IndexMap::from([(schema.address(), schema)]), 0);
    while let Some((_, &part)) = parts.get_index(next) {
        for inner in keywords.iter().flat_map(|keyword| part.get(keyword).elements()) {
            parts.entry(inner.address()).or_insert(inner);
        }
        next += 1;
    }
    parts.into_values().collect()
}

fn has_style(encoding: Part<'_>) -> bool {
    ["style", "explode", "allowReserved"].iter().any(|key| encoding.get(key).exists())
}

/// With a style a field is written as in a query. Without one its media type decides, and an object's is JSON.
fn write_in_form(field: &mut Parameter, encoding: Part<'_>) {
    let says_json = encoding.get("contentType").text().is_some_and(|name| name.contains("json"));
    if has_style(encoding) {
        field.read_style(encoding);
        if field.facts.may_be("object") {
            field.keys.entry("style").or_insert("form".into());
        }
        field.keys.extend(encoding.get("allowReserved").is_true().then(|| ("allowReserved".to_owned(), true.into())));
    } else if says_json && field.facts.is("array") {
        field.keys.insert("style".to_owned(), "json".into());
    } else if field.facts.may_be("object") || field.facts.lists_objects {
        field.keys.insert("contentType".to_owned(), JSON.into());
    }
}

fn write_as_part<'a>(field: &mut Parameter, encoding: Part<'a>, choices: &[Part<'a>], schemas: &mut Schemas<'a>) {
    let own_type = || choices.iter().find_map(|choice| choice.get("contentMediaType").text());
    let content_type = encoding.get("contentType").text().or_else(|| own_type().filter(|_| field.facts.holds_file));
    let content_type = content_type.filter(|name| !name.contains(char::is_control));
    // OpenAPI 3.1 gives bytes no schema at all, but only a media type.
    let is_untyped = field.facts.may_be("string") && !field.facts.is("string");
    let is_opaque = |name: &str| !name.contains("json") && !name.starts_with("text/plain");
    if field.facts.holds_file || (is_untyped && content_type.is_some_and(is_opaque)) {
        make_file(field, schemas);
        // That is the default, and a type guessed from the file's name says more.
        let stated = content_type.filter(|name| *name != "application/octet-stream");
        field.keys.extend(stated.filter(|_| field.is_file).map(|name| ("contentType".to_owned(), name.into())));
    } else if has_style(encoding) {
        field.read_style(encoding);
    } else if let Some(name) =
        content_type.and_then(|names| names.split(',').map(str::trim).find(|it| !it.contains('*')))
    {
        field.keys.insert("contentType".to_owned(), name.into());
    }
    for (name, _) in encoding.get("headers").members() {
        encoding.document.lose(format!("the header `{name}` of the part `{}`", field.name));
    }
}

/// Gives it the schema of a file as callers write one, in place of that of bytes.
fn make_file(field: &mut Parameter, schemas: &mut Schemas<'_>) {
    let Some(id) = field.schema else { return };
    let text = json!({"type": "string"});
    if field.facts.is("object") {
        // It may be something else too, so only an object with a file's members is taken for one.
        let bytes = json!({"type": "string", "format": "byte"});
        let members = json!({"filename": text, "contentType": text, "content": text, "base64": bytes});
        let file = json!({"type": "object", "description": "A file.", "properties": members, "required": ["filename"]});
        field.schema = Some(schemas.either(id, file));
        field.facts = Default::default();
        field.facts.holds_file = true;
        return;
    }
    match (field.facts.is("array"), field.facts.is("string")) {
        (true, false) => field.keys.insert("schema".to_owned(), json!({"type": "array"})),
        (true, true) => {
            let either = json!({"type": ["string", "object", "array"], "items": {"type": ["string", "object"]}});
            field.keys.insert("schema".to_owned(), either)
        }
        (false, _) => None,
    };
    field.keys.extend(schemas.description(id).map(|text| ("description".to_owned(), text.into())));
    (field.is_file, field.schema, field.facts.default) = (true, None, None);
}
