//! A schema of any OpenAPI version to JSON Schema 2020-12 that stands alone.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::document::{Document, elements, members};
use crate::names::identifier;

const ONE_SCHEMA: &[&str] =
    &["items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"];
const SCHEMA_LISTS: &[&str] = &["allOf", "anyOf", "oneOf", "prefixItems"];
const SCHEMA_MAPS: &[&str] = &["properties", "patternProperties", "dependentSchemas"];
const NUMBERS: &[&str] = &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const COUNTS: &[&str] = &["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"];
const TEXTS: &[&str] = &["description", "format", "contentMediaType", "contentEncoding"];
/// Deeper references go to `$defs`, so that the file stays within what YAML readers take.
const MAX_INLINE_DEPTH: usize = 16;

/// The schema for a request. What is used once is written in place; shared parts and cycles go to `$defs`.
pub fn convert(document: &Document, schema: &Value, notes: &mut Vec<String>) -> Map<String, Value> {
    let mut converter = Converter { document, uses: HashMap::new(), defined: IndexSet::new(), notes };
    converter.count_uses(schema);
    let mut result = converter.object(schema, 0);
    let mut definitions = Map::new();
    while let Some(&reference) = converter.defined.get_index(definitions.len()) {
        let target = document.target(reference).unwrap_or(&Value::Null);
        definitions.insert(definition_name(reference), converter.object(target, 0).into());
    }
    if !definitions.is_empty() {
        result.insert("$defs".to_owned(), definitions.into());
    }
    if let Err(error) = jsonschema::draft202012::meta::validate(&Value::Object(result.clone())) {
        notes.push(format!("a schema that is not valid ({error})"));
        result.retain(|key, _| key == "description");
    }
    // It is sent when the caller gives nothing, so a wrong one would fail every such call.
    if let Some(default) = result.get("default").filter(|default| refuses(&result, default)) {
        notes.push(format!("the default {default}, which its own schema refuses"));
        result.shift_remove("default");
    }
    result
}

fn refuses(schema: &Map<String, Value>, value: &Value) -> bool {
    jsonschema::draft202012::new(&Value::Object(schema.clone())).is_ok_and(|validator| !validator.is_valid(value))
}

struct Converter<'a, 'n> {
    document: &'a Document,
    uses: HashMap<&'a str, usize>,
    defined: IndexSet<&'a str>,
    notes: &'n mut Vec<String>,
}

impl<'a> Converter<'a, '_> {
    fn count_uses(&mut self, root: &'a Value) {
        let mut pending = vec![root];
        while let Some(schema) = pending.pop() {
            if let Some(reference) = schema["$ref"].as_str() {
                let uses = self.uses.entry(reference).or_default();
                *uses += 1;
                if *uses == 1 {
                    pending.extend(self.document.target(reference));
                }
            }
            pending.extend(children(schema));
        }
    }

    fn schema(&mut self, schema: &'a Value, depth: usize) -> Value {
        if schema.is_boolean() { schema.clone() } else { self.object(schema, depth + 1).into() }
    }

    fn object(&mut self, schema: &'a Value, depth: usize) -> Map<String, Value> {
        let mut own = Map::new();
        for (key, value) in members(schema) {
            if let Some((key, value)) = self.keyword(schema, key, value, depth) {
                own.insert(key.to_owned(), value);
            }
        }
        for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
            if schema[flag] == true
                && let Some(limit) = own.shift_remove(bound)
            {
                own.insert(flag.to_owned(), limit);
            }
        }
        // One part may demand what another marks as the server's.
        let parts = own.get_mut("allOf").and_then(Value::as_array_mut).into_iter().flatten();
        for names in parts.filter_map(|part| part.get_mut("required")?.as_array_mut()) {
            names.retain(|name| !self.is_read_only(schema, name.as_str().unwrap_or_default(), 0));
        }
        if schema["type"] == "string" {
            quote_scalars(&mut own);
        }
        if let Some(reference) = schema["$ref"].as_str() {
            own = combine(self.reference(reference, depth), own);
        }
        if schema["nullable"] == true || schema["x-nullable"] == true { allow_null(own) } else { own }
    }

    fn keyword(&mut self, schema: &Value, key: &'a str, value: &'a Value, depth: usize) -> Option<(&'a str, Value)> {
        let converted = match key {
            "type" if value == "file" => json!("string"),
            "type" | "const" => value.clone(),
            "default" if !value.is_null() => value.clone(),
            "example" => return Some(("examples", json!([value]))),
            "enum" | "examples" if value.is_array() => value.clone(),
            "uniqueItems" | "deprecated" if *value == true => value.clone(),
            "pattern" if jsonschema::draft202012::new(&json!({"pattern": value})).is_ok() => value.clone(),
            "pattern" => {
                self.notes.push(format!("the pattern {value}, which is not a valid regular expression"));
                return None;
            }
            "required" => {
                let names = value.as_array()?.iter().filter_map(Value::as_str);
                let sent: IndexSet<&str> = names.filter(|name| !self.is_read_only(schema, name, 0)).collect();
                sent.into_iter().collect()
            }
            "items" if value.is_array() => return self.keyword(schema, "prefixItems", value, depth),
            // The discriminator picks the branch, so several may match.
            "oneOf" if schema.get("discriminator").is_some() && schema.get("anyOf").is_none() => {
                return self.keyword(schema, "anyOf", value, depth);
            }
            _ if ONE_SCHEMA.contains(&key) => self.schema(value, depth),
            _ if SCHEMA_LISTS.contains(&key) => elements(value).map(|item| self.schema(item, depth)).collect(),
            _ if SCHEMA_MAPS.contains(&key) => {
                let sent: Vec<_> = members(value).filter(|(name, _)| !self.is_read_only(schema, name, 0)).collect();
                sent.into_iter().map(|(name, member)| (name, self.schema(member, depth))).collect()
            }
            _ if (NUMBERS.contains(&key) || COUNTS.contains(&key)) && value.is_number() => value.clone(),
            _ if TEXTS.contains(&key) => value.as_str()?.trim().into(),
            _ => return None,
        };
        Some((key, converted))
    }

    /// Whether only the server writes this property, here or in a schema that this one extends.
    fn is_read_only(&self, schema: &Value, name: &str, depth: usize) -> bool {
        let property = &schema["properties"][name];
        let mut bases = elements(&schema["allOf"]).filter_map(|base| self.document.resolve(base).ok());
        property["readOnly"] == true
            || self.document.resolve(property).is_ok_and(|target| target["readOnly"] == true)
            || (depth < 4 && bases.any(|base| self.is_read_only(base, name, depth + 1)))
    }

    fn reference(&mut self, reference: &'a str, depth: usize) -> Map<String, Value> {
        let found = self.document.target(reference).and_then(|target| self.document.resolve(target).map(|_| target));
        let Ok(target) = found.map_err(|reason| self.notes.push(format!("a schema, because {reason}"))) else {
            return Map::new();
        };
        let is_leaf = target.get("$ref").is_none() && children(target).next().is_none();
        let is_alone = self.uses.get(reference) == Some(&1) && depth < MAX_INLINE_DEPTH;
        // The top is always spelt out, since clients read an argument's type there.
        if is_leaf || is_alone || depth == 0 {
            return self.object(target, depth + 1);
        }
        self.defined.insert(reference);
        Map::from_iter([("$ref".to_owned(), json!(format!("#/$defs/{}", definition_name(reference))))])
    }
}

/// YAML reads an unquoted `true` or `1` as no string, and a string's `enum` of those would take nothing.
fn quote_scalars(schema: &mut Map<String, Value>) {
    for (key, value) in schema.iter_mut() {
        let values = match (key.as_str(), value) {
            ("enum", Value::Array(choices)) => choices.as_mut_slice(),
            ("default" | "const", value) => std::slice::from_mut(value),
            _ => continue,
        };
        for value in values.iter_mut().filter(|value| value.is_number() || value.is_boolean()) {
            *value = value.to_string().into();
        }
    }
}

fn children(schema: &Value) -> impl Iterator<Item = &Value> {
    let single = ONE_SCHEMA.iter().filter_map(|key| schema.get(key));
    let listed = SCHEMA_LISTS.iter().chain(&["items"]).flat_map(|key| elements(&schema[key]));
    single.chain(listed).chain(SCHEMA_MAPS.iter().flat_map(|key| members(&schema[key]).map(|(_, member)| member)))
}

/// Distinct references get distinct names, and the same one in every parameter.
fn definition_name(reference: &str) -> String {
    let short = ["#/components/schemas/", "#/definitions/"].iter().find_map(|prefix| reference.strip_prefix(prefix));
    match short {
        Some(name) if identifier(name, "") == name => name.to_owned(),
        _ => {
            let last = identifier(reference.rsplit('/').next().unwrap_or(""), "schema");
            format!("{last}-{}", crate::names::fingerprint(reference))
        }
    }
}

/// A referenced schema with the keywords that stood beside its `$ref`.
fn combine(mut target: Map<String, Value>, mut own: Map<String, Value>) -> Map<String, Value> {
    let is_note = |key: &str| TEXTS.contains(&key) || matches!(key, "default" | "examples");
    if own.keys().all(|key| is_note(key) || !target.contains_key(key)) {
        target.extend(own);
        return target;
    }
    let mut parts: Vec<Value> = own.get("allOf").into_iter().flat_map(elements).cloned().collect();
    parts.push(target.into());
    own.insert("allOf".to_owned(), parts.into());
    own
}

fn allow_null(mut schema: Map<String, Value>) -> Map<String, Value> {
    if ["$ref", "allOf", "anyOf", "oneOf", "const"].iter().any(|key| schema.contains_key(*key)) {
        let description = schema.shift_remove_entry("description");
        return description.into_iter().chain([("anyOf".to_owned(), json!([schema, {"type": "null"}]))]).collect();
    }
    if let Some(kind) = schema.get_mut("type").filter(|kind| kind.is_string() && **kind != "null") {
        *kind = json!([kind, "null"]);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum")
        && !choices.contains(&Value::Null)
    {
        choices.push(Value::Null);
    }
    schema
}
