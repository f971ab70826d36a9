//! The last touches to a result.

use naftiko_engine::{Outcome, Payload};
use serde_json::Value;

use crate::output::clip_text;

/// A text shorter than this is not worth cutting.
const LEAST_TEXT: usize = 64;

/// Puts the members of `first` before the result's own.
pub fn led_by(first: Value, mut outcome: Outcome) -> Outcome {
    if let (Value::Object(mut first), Payload::Json(Value::Object(members))) = (first, &mut outcome.payload) {
        first.append(members);
        *members = first;
    }
    outcome
}

/// Each operation keeps to the size in the way that suits it. This catches what they only pass on, such as a path.
pub fn fit(outcome: &mut Outcome, size: usize) {
    let Payload::Json(result @ Value::Object(_)) = &mut outcome.payload else { return };
    while let Some(excess) = result.to_string().len().checked_sub(size).filter(|excess| *excess > 0) {
        let Some(text) = longest_text(result).filter(|text| text.len() > LEAST_TEXT) else { return };
        clip_text(text, text.len().saturating_sub(excess + LEAST_TEXT));
        result["truncated"] = true.into();
    }
}

fn longest_text(value: &mut Value) -> Option<&mut String> {
    match value {
        Value::String(text) => Some(text),
        Value::Array(items) => items.iter_mut().filter_map(longest_text).max_by_key(|text| text.len()),
        Value::Object(members) => members.values_mut().filter_map(longest_text).max_by_key(|text| text.len()),
        _ => None,
    }
}
