//! How a value is spelled in a template and in each part of a request, as in `docs/upstreams.md`.

use serde_json::Value;

use crate::flow::Place;
use crate::upstream::Received;

pub fn add(request: &mut Received, place: Place, name: &str, value: Value) {
    match place {
        Place::Path => request.path.extend([(name.to_owned(), joined(&value))]),
        Place::Header => request.headers.extend([(name.to_owned(), joined(&value))]),
        Place::Body => request.body.extend([(name.to_owned(), value)]),
        Place::Query => {
            query(name, &value).into_iter().for_each(|(key, text)| request.query.entry(key).or_default().push(text));
        }
    }
}

pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A value in a path or a header.
pub fn joined(value: &Value) -> String {
    let parts: Vec<_> = match value {
        Value::Array(items) => items.iter().filter(|item| !item.is_null()).map(text).collect(),
        Value::Object(members) => {
            let members = members.iter().filter(|(_, member)| !member.is_null());
            members.flat_map(|(key, member)| [key.clone(), text(member)]).collect()
        }
        scalar => vec![text(scalar)],
    };
    parts.join(",")
}

/// The pairs of a query. A list of plain values repeats its key, and anything deeper is written with brackets.
pub fn query(key: &str, value: &Value) -> Vec<(String, String)> {
    let is_plain = |item: &Value| !item.is_array() && !item.is_object();
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) if items.iter().all(is_plain) && !key.contains('[') => {
            items.iter().flat_map(|item| query(key, item)).collect()
        }
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(index, item)| query(&format!("{key}[{index}]"), item)).collect()
        }
        Value::Object(members) => {
            members.iter().flat_map(|(name, member)| query(&format!("{key}[{name}]"), member)).collect()
        }
        scalar => vec![(key.to_owned(), text(scalar))],
    }
}
