//! Makes a result small enough for a model to read. Cut JSON is still JSON.

use naftiko_plan::schema::words::shorten;
use serde_json::Value;

use crate::{Extent, Outcome, Payload, json_text};

const OUTLINED_KEYS: usize = 30;
/// What `fit` may need for the marks around values that have no room at all.
const SLACK: usize = 16;

impl Outcome {
    /// Keeps the result and its notice to `room` bytes together. `advice` says how to ask for less, given the outline
    /// of a JSON result.
    pub fn cut_to(&mut self, room: usize, advice: impl FnOnce(Option<&str>) -> String) {
        self.notice = self.notice.take().map(|notice| start_of(notice, room / 2));
        let notice_size = |outcome: &Outcome| outcome.notice.as_ref().map_or(0, String::len);
        let whole = match &self.payload {
            Payload::Json(value) => size(value),
            Payload::JsonText(bytes) => bytes.len(),
            Payload::Text { text, .. } => text.len(),
            Payload::Empty | Payload::Binary(_) => 0,
        };
        if whole + notice_size(self) <= room {
            return;
        }
        if let Payload::JsonText(bytes) = &self.payload {
            self.payload = Payload::Json(json_text::parse(bytes).unwrap_or_default());
        }
        let shape = if let Payload::Json(value) = &self.payload { Some(outline(value)) } else { None };
        let note = format!("This result was cut: it has {whole} bytes, and at most {room} are shown.");
        let note = start_of(format!("{note} {}", advice(shape.as_deref())), room / 3);
        self.extent = Extent::Cut;
        self.notice = Some(self.notice.take().map_or_else(String::new, |earlier| earlier + "\n") + &note);
        let left = room.saturating_sub(notice_size(self) + SLACK);
        match &mut self.payload {
            Payload::Json(value) => fit(value, left),
            Payload::Text { text, .. } => *text = start_of(std::mem::take(text), left),
            Payload::JsonText(_) | Payload::Empty | Payload::Binary(_) => {}
        }
    }
}

/// At most `room` bytes, which end in a mark if there were more.
pub fn start_of(mut text: String, room: usize) -> String {
    if text.len() > room {
        text.replace_range(text.floor_char_boundary(room.saturating_sub('…'.len_utf8())).., "…");
    }
    text
}

/// Enough of the shape to write a path from: `{total, items: [250 × {id, name}]}`.
pub fn outline(value: &Value) -> String {
    shorten(outline_to(value, 2), 2000)
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// Shortens `value` to at most `room` bytes, or to the few of an empty value, and keeps it JSON.
fn fit(value: &mut Value, room: usize) {
    let mut left = room.saturating_sub(2);
    let mut takes = |bytes: usize| left.checked_sub(bytes).map(|rest| left = rest).is_some();
    match value {
        Value::String(text) => {
            let written = |c: char| if c < ' ' || c == '"' || c == '\\' { 6 } else { c.len_utf8() };
            takes('…'.len_utf8());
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
        // A number can have any count of digits, and a part of them is another number.
        Value::Number(number) if number.as_str().len() > room => *value = Value::Null,
        _ => {}
    }
}

fn outline_to(value: &Value, depth: usize) -> String {
    match value {
        Value::Array(items) => match items.first() {
            Some(first) => format!("[{} × {}]", items.len(), outline_to(first, depth)),
            None => "[]".to_owned(),
        },
        Value::Object(members) => {
            let member = |(key, member): (&String, &Value)| {
                let key = key.get(..key.floor_char_boundary(40)).unwrap_or(key);
                match member {
                    Value::Array(_) | Value::Object(_) if depth > 1 => {
                        format!("{key}: {}", outline_to(member, depth - 1))
                    }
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
