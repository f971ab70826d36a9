//! The JSON Schema of what we accept, drawn from the model.

use serde_json::{Map, Value, json};

use crate::key::{Key, key};
use crate::model::{Document, Import};
use crate::reader::{Definitions, Read};
use crate::record::Shape;

pub type FieldSchema = (&'static str, fn(&Key, &mut Definitions) -> Value);

pub fn json_schema() -> Value {
    let mut definitions = Definitions::new();
    Document::schema(&key(""), &mut definitions);
    let import = Import::schema(&key(""), &mut definitions);
    for importable in ["Bind", "Upstream", "Adapter", "Aggregate"] {
        if let Some(own) = definitions.get_mut(importable) {
            *own = json!({"if": {"required": ["import"]}, "then": import, "else": own.take()});
        }
    }
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Naftiko capability, as naftiko-rs reads it",
        "$ref": "#/$defs/Document",
        "$defs": definitions,
    })
}

/// Editors offer the listed spellings; any other case is accepted too.
pub fn words(words: &[&str]) -> Value {
    let any_case = |word: &&str| -> String {
        word.chars().map(|c| format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase())).collect()
    };
    let pattern = format!("^({})$", words.iter().map(any_case).collect::<Vec<_>>().join("|"));
    json!({"anyOf": [{"enum": words}, {"type": "string", "pattern": pattern}]})
}

pub fn define(shape: &Shape, about: &str, fields: &[FieldSchema], definitions: &mut Definitions) -> Value {
    if !definitions.contains_key(shape.name) {
        // Claimed first, because some records hold records of their own kind.
        definitions.insert(shape.name.to_owned(), Value::Null);
        let mut schema = object(shape, "", fields, definitions);
        schema["description"] = about.trim().into();
        if !shape.types.is_empty() {
            let cases = shape.types.iter().map(|name| {
                let mut case = object(shape, name, fields, definitions);
                case["additionalProperties"] = false.into();
                json!({"if": {"properties": {"type": {"const": name}}, "required": ["type"]}, "then": case})
            });
            schema["allOf"] = cases.collect();
        } else {
            schema["additionalProperties"] = false.into();
        }
        definitions.insert(shape.name.to_owned(), schema);
    }
    json!({"$ref": format!("#/$defs/{}", shape.name)})
}

fn object(shape: &Shape, record_type: &str, fields: &[FieldSchema], definitions: &mut Definitions) -> Value {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for (key, (about, describe)) in shape.keys.iter().zip(fields).filter(|(key, _)| key.applies_to(record_type)) {
        // Keys that every type has are described once, outside the cases.
        let mut schema = json!({});
        if record_type.is_empty() || !key.types.is_empty() {
            schema = describe(key, definitions);
            schema["description"] = about.trim().into();
        }
        // A name may come from the key of a mapping, and a renamed key from either spelling.
        if key.required && key.later_name.is_none() && !["name", "namespace"].contains(&key.name) {
            required.push(key.name);
        }
        properties.extend(
            [key.later_name, key.latest_name].into_iter().flatten().map(|name| (name.to_owned(), schema.clone())),
        );
        properties.insert(key.name.to_owned(), schema);
    }
    json!({"type": "object", "properties": properties, "patternProperties": {"^(x-|\\$schema$)": {}}, "required": required})
}
