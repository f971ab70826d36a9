//! Between JSON and CEL's values.

use std::collections::HashMap;
use std::sync::Arc;

use cel::objects::Key;
use serde_json::{Map, Number, Value};

/// Only what `paths` lead to, so that a condition on one field of a large reply copies just that field.
pub(super) fn parts_of(value: &Value, paths: &[&[Arc<str>]]) -> cel::Value {
    let Some(members) = value.as_object().filter(|_| paths.iter().all(|path| !path.is_empty())) else {
        return whole(value);
    };
    let mut parts = HashMap::new();
    for (key, _) in paths.iter().filter_map(|path| path.split_first()) {
        let Some(member) = members.get(&**key) else { continue };
        let inner: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(std::slice::from_ref(key))).collect();
        parts.entry(key.to_string()).or_insert_with(|| parts_of(member, &inner));
    }
    parts.into()
}

fn whole(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => cel::Value::Bool(*flag),
        Value::Number(number) => (number.as_i64().map(cel::Value::Int))
            .or_else(|| number.as_u64().map(cel::Value::UInt))
            .unwrap_or_else(|| cel::Value::Float(number.as_str().parse().unwrap_or(f64::NAN))),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(whole).collect::<Vec<_>>().into(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (key.clone(), whole(member))).collect::<HashMap<_, _>>().into()
        }
    }
}

pub(super) fn to_json(value: &cel::Value) -> Result<Value, String> {
    Ok(match value {
        cel::Value::Null => Value::Null,
        cel::Value::Bool(flag) => (*flag).into(),
        cel::Value::Int(number) => (*number).into(),
        cel::Value::UInt(number) => (*number).into(),
        cel::Value::Float(number) => Number::from_f64(*number).ok_or(format!("it gives {number}"))?.into(),
        cel::Value::String(text) => text.as_str().into(),
        cel::Value::List(items) => items.iter().map(to_json).collect::<Result<_, _>>()?,
        cel::Value::Map(map) => {
            let members = map.map.iter().map(|(key, member)| Ok((key_text(key), to_json(member)?)));
            let mut members = members.collect::<Result<Map<_, _>, String>>()?;
            // CEL's maps have no order, and one call must give what the next gives.
            members.sort_keys();
            members.into()
        }
        other => return Err(format!("it gives a value of type {}, which JSON lacks", other.type_of())),
    })
}

fn key_text(key: &Key) -> String {
    match key {
        Key::String(text) => text.to_string(),
        Key::Int(number) => number.to_string(),
        Key::Uint(number) => number.to_string(),
        Key::Bool(flag) => flag.to_string(),
    }
}
