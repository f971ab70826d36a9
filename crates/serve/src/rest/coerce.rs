//! Text from a URL, header or form, read as the type that its input declares.
//!
//! Text that does not fit stays text, so that the engine's refusal can show what came.

use naftiko_plan::Input;
use serde_json::{Map, Number, Value};

/// Occurrences of one query or form key.
pub(super) fn from_repeated<'t>(input: &Input, texts: impl Iterator<Item = &'t str>) -> Option<Value> {
    let texts: Vec<&str> = texts.collect();
    match (kind(input), texts.as_slice()) {
        (_, []) => None,
        (Some("array"), [only]) if only.starts_with('[') => {
            serde_json::from_str(only).ok().or_else(|| Some(items(input, &texts)))
        }
        (Some("array"), _) | (None, [_, _, ..]) => Some(items(input, &texts)),
        (kind, [first, ..]) => Some(scalar(kind, first)),
    }
}

/// A path variable, header or cookie, where commas separate the items of an array.
pub(crate) fn from_list(input: &Input, text: &str) -> Value {
    match kind(input) {
        Some("array") if !text.starts_with('[') => items(input, &text.split(',').map(str::trim).collect::<Vec<_>>()),
        kind => scalar(kind, text),
    }
}

/// An object that came as `name[member]=text`.
pub(super) fn from_brackets<'t>(
    input: &Input,
    name: &str,
    pairs: impl Iterator<Item = (&'t str, &'t str)>,
) -> Option<Value> {
    let properties = keyword(input, "properties");
    let member = |(key, text): (&str, &str)| {
        let member = key.strip_prefix(name)?.strip_prefix('[')?.strip_suffix(']')?;
        Some((
            member.to_owned(),
            scalar(properties.and_then(|properties| type_name(properties.get(member)?.get("type")?)), text),
        ))
    };
    let members: Map<_, _> = pairs.filter_map(member).collect();
    (!members.is_empty()).then(|| members.into())
}

fn keyword<'i>(input: &'i Input, name: &str) -> Option<&'i Value> {
    input.keywords.as_ref()?.get(name)
}

fn kind(input: &Input) -> Option<&str> {
    keyword(input, "type").and_then(type_name).or(input.kind.map(|kind| kind.name()))
}

fn type_name(kind: &Value) -> Option<&str> {
    kind.as_str().or_else(|| kind.as_array()?.iter().filter_map(Value::as_str).find(|name| *name != "null"))
}

fn items(input: &Input, texts: &[&str]) -> Value {
    let kind = keyword(input, "items").and_then(|items| type_name(items.get("type")?));
    texts.iter().map(|text| scalar(kind, text)).collect()
}

fn scalar(kind: Option<&str>, text: &str) -> Value {
    let read = match kind {
        Some("integer" | "number") => {
            text.parse::<Number>().ok().or_else(|| text.parse::<i64>().ok().map(Into::into)).map(Value::from)
        }
        Some("boolean") => text.to_ascii_lowercase().parse::<bool>().ok().map(Value::from),
        Some("array" | "object") => serde_json::from_str(text).ok(),
        _ => None,
    };
    read.unwrap_or_else(|| text.into())
}
