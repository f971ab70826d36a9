//! Makes a result small enough to read.

use naftiko_engine::{CallError, Outcome, Payload};
use naftiko_template::JsonPath;
use serde_json::Value;

/// About 10,000 tokens.
const MAX_BYTES: usize = 40_000;
const OUTLINED_KEYS: usize = 30;

pub(crate) fn json_value(payload: Payload) -> Result<Value, CallError> {
    match payload {
        Payload::Json(value) => Ok(value),
        Payload::JsonText(bytes) => naftiko_engine::parse_json(&bytes)
            .map_err(|error| CallError::bad_reply(format!("the reply cannot be read as JSON: {error}"))),
        Payload::Text { text, .. } => Ok(text.into()),
        Payload::Empty | Payload::Binary(_) => Ok(Value::Null),
    }
}

/// The call has been made by now, and may have changed something, so a `select` that misses is a note and no error.
pub(crate) fn narrow(mut outcome: Outcome, select: Option<&JsonPath>) -> Result<Outcome, CallError> {
    let mut notes: Vec<String> = outcome.notice.take().into_iter().collect();
    outcome.payload = match outcome.payload {
        Payload::JsonText(bytes) if select.is_none() && bytes.len() <= MAX_BYTES => Payload::JsonText(bytes),
        payload @ (Payload::Json(_) | Payload::JsonText(_)) => {
            Payload::Json(narrow_json(json_value(payload)?, select.filter(|_| !outcome.failed), &mut notes))
        }
        mut payload => {
            notes.extend(select.map(|_| "`select` was not applied, since the result is not JSON.".to_owned()));
            if let Payload::Text { text, .. } = &mut payload
                && text.len() > MAX_BYTES
            {
                notes.push(cut_note(text.len(), "To narrow it, ask for less through the tool's own arguments."));
                text.truncate(text.floor_char_boundary(MAX_BYTES));
            }
            payload
        }
    };
    outcome.notice = (!notes.is_empty()).then(|| notes.join(" "));
    Ok(outcome)
}

fn narrow_json(whole: Value, select: Option<&JsonPath>, notes: &mut Vec<String>) -> Value {
    let shape = outline(&whole, 2);
    let mut value = match select.map(|path| path.select(&whole)) {
        None => whole,
        Some(found) => {
            if found.as_ref().is_none_or(|found| found.as_array().is_some_and(Vec::is_empty)) {
                notes.push(format!("The call succeeded, and `select` found nothing. The result is {shape}."));
            }
            found.unwrap_or_default()
        }
    };
    let whole_size = size(&value);
    if whole_size > MAX_BYTES {
        let advice = format!(
            "To narrow it, pass `select`, a JSONPath such as `$.items[*].name` or `$[20:40]`, or ask for less through \
             the tool's own arguments. Before `select`, the result is {shape}."
        );
        notes.push(cut_note(whole_size, &advice));
        fit(&mut value, MAX_BYTES);
    }
    value
}

fn cut_note(size: usize, advice: &str) -> String {
    format!("This result was cut: it has {size} bytes, and at most {MAX_BYTES} are shown. {advice}")
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// Shortens `value` to about `room` bytes, and keeps it JSON.
fn fit(value: &mut Value, room: usize) {
    let mut left = room.saturating_sub(2);
    let mut takes = |bytes: usize| left.checked_sub(bytes).map(|rest| left = rest).is_some();
    match value {
        Value::String(text) => {
            let written = |c: char| if c < ' ' || c == '"' || c == '\\' { 6 } else { c.len_utf8() };
            *text = text.chars().take_while(|c| takes(written(*c))).collect::<String>() + "…";
        }
        Value::Array(items) => {
            let whole = items.iter().take_while(|item| takes(size(item) + 1)).count();
            items.truncate(whole.max(1));
            if let (0, Some(first)) = (whole, items.first_mut()) {
                fit(first, left);
            }
        }
        // Small members go first, so that a count or a cursor outlives the long list beside it.
        Value::Object(members) => {
            let mut sizes: Vec<_> = members.iter().map(|(key, member)| (size(member), key.clone())).collect();
            sizes.sort_by_key(|(size, key)| size + key.len());
            let whole = sizes.iter().take_while(|(size, key)| takes(size + key.len() + 4)).count();
            let mut over = sizes.into_iter().skip(whole).map(|(_, key)| key);
            let shortened = over.next().filter(|key| takes(key.len() + 4) || members.shift_remove(key).is_none());
            let dropped: std::collections::HashSet<String> = over.collect();
            members.retain(|key, _| !dropped.contains(key));
            if let Some(member) = shortened.and_then(|key| members.get_mut(&key)) {
                fit(member, left);
            }
        }
        _ => {}
    }
}

/// Enough of the shape to write a path from: `{total, items: [250 × {id, name}]}`.
fn outline(value: &Value, depth: usize) -> String {
    match value {
        Value::Array(items) => match items.first() {
            Some(first) => format!("[{} × {}]", items.len(), outline(first, depth)),
            None => "[]".to_owned(),
        },
        Value::Object(members) => {
            let member = |(key, member): (&String, &Value)| {
                let key = key.get(..key.floor_char_boundary(40)).unwrap_or(key);
                match member {
                    Value::Array(_) | Value::Object(_) if depth > 1 => format!("{key}: {}", outline(member, depth - 1)),
                    _ => key.to_owned(),
                }
            };
            let shown: Vec<String> = members.iter().take(OUTLINED_KEYS).map(member).collect();
            format!("{{{}{}}}", shown.join(", "), if members.len() > OUTLINED_KEYS { ", …" } else { "" })
        }
        Value::String(_) => "text".to_owned(),
        Value::Number(_) => "number".to_owned(),
        other => other.to_string(),
    }
}
