//! The `lookup` step: joins a value to the entries of an earlier step.

use std::collections::HashMap;
use std::sync::Arc;

use naftiko_template::{as_text, look_up};
use serde_json::{Map, Value};

/// An array of wanted values gives an array of the hits, in its order. Values are compared as text.
pub(super) fn find(index: &Value, field: &str, wanted: &Value, keep: &[Arc<str>]) -> Option<Value> {
    let entries = index.as_array().map_or(std::slice::from_ref(index), Vec::as_slice);
    let mut keyed = entries
        .iter()
        .filter_map(|entry| Some((as_text(look_up(entry.as_object()?, field).filter(|key| !key.is_null())?), entry)));
    let kept = |entry: &Value| match keep {
        [] => entry.clone(),
        _ => keep.iter().map(|name| (name.to_string(), entry[&**name].clone())).collect::<Map<_, _>>().into(),
    };
    match wanted {
        Value::Array(wanted) => {
            // Reversed, so that the first of equal keys is the one that stays.
            let table: HashMap<_, _> = keyed.rev().collect();
            let hits = wanted.iter().filter(|key| !key.is_null()).filter_map(|key| table.get(&as_text(key)));
            Some(hits.map(|entry| kept(entry)).collect())
        }
        _ => {
            let wanted = as_text(wanted);
            keyed.find(|(key, _)| *key == wanted).map(|(_, entry)| kept(entry))
        }
    }
}
