//! Reads what older versions, vendors' extensions and common slips mean.

use std::collections::HashSet;

use serde_json::{Number, Value, json};

use super::{Schema, is_note};
use crate::import::part::Part;

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
/// A longer example costs a model more than it tells.
const MAX_EXAMPLE_BYTES: usize = 300;

/// The value of `type`. One that is unknown is noted, and then any value is taken.
pub fn kind(part: Part<'_>) -> Option<Value> {
    let one = |word: Part<'_>| {
        let word = if word.exists() { word.text()? } else { "null" };
        let known = match word.to_ascii_lowercase().as_str() {
            "file" => Some("string"),
            "int" | "long" => Some("integer"),
            "float" | "double" => Some("number"),
            "bool" => Some("boolean"),
            "any" => return None,
            lower => TYPES.into_iter().find(|known| *known == lower),
        };
        known.or_else(|| {
            part.document.lose(format!("the unknown type `{word}`; any value is taken"));
            None
        })
    };
    if !part.value().is_array() {
        return part.exists().then(|| one(part))?.map(Value::from);
    }
    let kinds: indexmap::IndexSet<&str> = part.elements().map(one).collect::<Option<_>>()?;
    (!kinds.is_empty()).then(|| kinds.into_iter().collect())
}

pub fn number(part: Part<'_>) -> Option<Number> {
    part.value().as_number().cloned().or_else(|| part.text()?.parse().ok())
}

/// The value of `examples`, from one example.
pub fn example(part: Part<'_>) -> Option<Value> {
    let example = part.checked().ok().filter(|value| !value.is_null())?;
    (example.to_string().len() <= MAX_EXAMPLE_BYTES).then(|| json!([example]))
}

/// `schema` is what the keywords of `written` gave one by one.
pub fn mend(schema: &mut Schema, written: &Value) {
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if written[flag] == true
            && let Some(limit) = schema.shift_remove(bound)
        {
            schema.insert(flag.to_owned(), limit);
        }
    }
    if written["type"] == "file" {
        schema.insert("format".to_owned(), "binary".into());
    }
    if written["format"] == "int-or-string" || written["x-kubernetes-int-or-string"] == true {
        schema.shift_remove("format");
        schema.insert("type".to_owned(), json!(["string", "integer"]));
    }
    // The values of a list's elements, written on the list.
    let lists_scalars = |choices: &Value| choices.as_array().is_some_and(|all| all.iter().all(|it| !it.is_array()));
    if written["type"] == "array"
        && schema.get("enum").is_some_and(lists_scalars)
        && let Some(choices) = schema.shift_remove("enum")
        && let Value::Object(items) = schema.entry("items").or_insert_with(|| json!({}))
        && !items.contains_key("$ref")
    {
        items.entry("enum").or_insert(choices);
        respell(items);
    }
    respell(schema);
}

/// YAML reads an unquoted `1` as a number and a quoted one as text, and an `enum` of the wrong kind would take nothing.
fn respell(schema: &mut Schema) {
    let kind = schema.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
    for (key, value) in schema.iter_mut() {
        let values = match (key.as_str(), value) {
            ("enum", Value::Array(choices)) => choices.as_mut_slice(),
            ("default" | "const", value) => std::slice::from_mut(value),
            _ => continue,
        };
        for value in values {
            let respelt = match (kind.as_str(), &*value) {
                ("string", Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
                ("integer" | "number", Value::String(text)) => text.parse().ok().map(Value::Number),
                ("boolean", Value::String(text)) => text.parse().ok().map(Value::Bool),
                _ => None,
            };
            *value = respelt.unwrap_or_else(|| value.take());
        }
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        let mut seen = HashSet::new();
        choices.retain(|choice| seen.insert(choice.to_string()));
    }
}

pub fn allow_null(mut schema: Schema) -> Schema {
    if ["$ref", "allOf", "anyOf", "const"].iter().any(|key| schema.contains_key(*key)) {
        let (mut outer, mut inner): (Schema, Schema) = schema.into_iter().partition(|(key, _)| is_note(key));
        let mut branches = match inner.get_mut("anyOf").and_then(Value::as_array_mut).map(std::mem::take) {
            Some(branches) if inner.len() == 1 => branches,
            branches => {
                inner.extend(branches.map(|branches| ("anyOf".to_owned(), branches.into())));
                vec![inner.into()]
            }
        };
        branches.push(json!({"type": "null"}));
        outer.insert("anyOf".to_owned(), branches.into());
        return outer;
    }
    match schema.get_mut("type") {
        Some(Value::Array(kinds)) if !kinds.contains(&json!("null")) => kinds.push("null".into()),
        Some(kind) if kind.is_string() && *kind != "null" => *kind = json!([kind, "null"]),
        _ => {}
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum")
        && !choices.contains(&Value::Null)
    {
        choices.push(Value::Null);
    }
    schema
}
