//! The JSON Schema of what we accept, drawn from the model.

use serde_json::{Map, Value, json};

use crate::Version;
use crate::key::{Key, key};
use crate::model::{Document, Import};
use crate::reader::{Definitions, Read};
use crate::record::Shape;

pub type FieldSchema = (&'static str, fn(&Key, &mut Definitions) -> Value);

const IMPORTABLE: [&str; 4] = ["Bind", "Upstream", "Adapter", "Aggregate"];
/// Where each definition holds its entry of [`records`], until that is taken out.
const RECORD: &str = "x-record";

/// The schema of each record, and the rules for its keys that a schema cannot state.
fn define_all() -> (Definitions, Value) {
    let mut definitions = Definitions::new();
    Document::schema(&key(""), &mut definitions);
    Import::schema(&key(""), &mut definitions);
    let records =
        definitions.iter_mut().filter_map(|(name, it)| Some((name, it.as_object_mut()?.shift_remove(RECORD)?)));
    let records = records.collect();
    (definitions, records)
}

/// Every record by name, with its keys and their help, for the language server.
pub fn records() -> Value {
    define_all().1
}

pub fn json_schema() -> Value {
    let (mut definitions, _) = define_all();
    let import = Import::schema(&key(""), &mut definitions);
    for importable in IMPORTABLE {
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
        schema[RECORD] = record(shape, fields, definitions);
        definitions.insert(shape.name.to_owned(), schema);
    }
    json!({"$ref": format!("#/$defs/{}", shape.name)})
}

fn record(shape: &Shape, fields: &[FieldSchema], definitions: &mut Definitions) -> Value {
    let keys = shape.keys.iter().zip(fields).map(|(key, (about, describe))| {
        let names: Vec<&str> = [Some(key.name), key.later_name, key.latest_name].into_iter().flatten().collect();
        let since = Version::NAMES.iter().find(|(_, version)| Some(*version) == key.official.since);
        let official_in = [key.official.allowed_in, key.official.later_in].concat();
        json!({
            "names": names, "later": key.name_in(Version::Alpha3), "help": about.trim(), "required": key.required,
            "types": key.types, "role": key.role, "since": since.map(|(name, _)| name), "official_in": official_in,
            "schema": describe(key, definitions),
        })
    });
    let (keys, importable) = (keys.collect::<Value>(), IMPORTABLE.contains(&shape.name));
    json!({"name": shape.name, "types": shape.types, "importable": importable, "keys": keys})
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
