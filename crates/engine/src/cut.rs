//! Makes a result small enough for a model to read. Cut JSON is still JSON.

use std::collections::HashSet;

use naftiko_plan::schema::words::shorten;
use serde_json::Value;

use crate::{Extent, Outcome, Payload, json_text};

const OUTLINED_KEYS: usize = 30;
/// The bytes of `"…"`, which is what is left of a text that has no room.
const LEAST_VALUE: usize = 5;
const LEAST_SHARE: usize = 256;
const MOST_SHARES: usize = 8;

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
        let mut note = format!("This result was cut: it has {whole} bytes, and at most {room} are shown.");
        if self.extent == Extent::Page {
            note.push_str(" What was cut is not on the next page.");
        }
        let note = start_of(format!("{note} {}", advice(shape.as_deref())), room / 3);
        self.extent = Extent::Cut;
        self.notice = Some(self.notice.take().map_or_else(String::new, |earlier| earlier + "\n") + &note);
        let left = room.saturating_sub(notice_size(self));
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

/// A key with its quotes, colon and comma.
fn written_size(key: &str) -> usize {
    size(&key.into()) + 2
}

fn size(value: &Value) -> usize {
    value.to_string().len()
}

/// Shortens `value` to at most `room` bytes, which are at least `LEAST_VALUE`, and keeps it JSON.
pub(crate) fn fit(value: &mut Value, room: usize) {
    if !value.is_array() && !value.is_object() && size(value) <= room {
        return;
    }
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
            items.truncate(whole.max(usize::from(left >= LEAST_VALUE)));
            if let (0, Some(first)) = (whole, items.first_mut()) {
                fit(first, left);
            }
        }
        // Small members go first, so that a count or a cursor outlives the long list beside it.
        Value::Object(members) => {
            let mut sizes: Vec<_> = members.iter().map(|(key, member)| (size(member), key.clone())).collect();
            sizes.sort_by_key(|(size, key)| size + key.len());
            let whole = sizes.iter().take_while(|(size, key)| takes(size + written_size(key))).count();
            let mut over: Vec<String> = sizes.into_iter().skip(whole).map(|(_, key)| key).collect();
            // The others share what is left, as many of them as would still say something.
            let dropped = over.split_off(over.len().min((left / LEAST_SHARE).clamp(1, MOST_SHARES)));
            let (share, mut dropped) = (left / over.len().max(1), HashSet::<String>::from_iter(dropped));
            for key in over {
                match share.checked_sub(written_size(&key) + LEAST_VALUE).zip(members.get_mut(&key)) {
                    Some((room, member)) => fit(member, room + LEAST_VALUE),
                    None => drop(dropped.insert(key)),
                }
            }
            members.retain(|key, _| !dropped.contains(key));
        }
        // A number can have any count of digits, and a part of them is another number.
        _ => *value = Value::Null,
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn any_json() -> impl Strategy<Value = Value> {
        let text = "[a\"\u{1}é🦀]{0,60}";
        let leaf = prop_oneof![text.prop_map(Value::from), any::<i64>().prop_map(Value::from), Just(false.into())];
        leaf.prop_recursive(4, 200, 12, move |inner| {
            let members = prop::collection::vec((text, inner.clone()), 0..12).prop_map(Value::from_iter);
            prop_oneof![prop::collection::vec(inner, 0..12).prop_map(Value::from), members]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn a_value_keeps_to_its_room(mut value in any_json(), room in LEAST_VALUE..3000) {
            let whole = value.clone();
            fit(&mut value, room);
            prop_assert!(size(&value) <= room, "{value}");
            prop_assert!(value == whole || size(&whole) + 1 > room);
        }
    }
}
