//! Makes a result small enough for a model to read. Cut JSON is still JSON.

use std::collections::HashSet;

use naftiko_plan::schema::words::shorten;
use naftiko_template::{RawJson, as_text};
use serde_json::Value;

use crate::heavy::{self, LARGE};
use crate::{Extent, Outcome, Payload, json_text};

const OUTLINED_KEYS: usize = 30;
/// The bytes of `"…"`, which is what is left of a text that has no room.
const LEAST_VALUE: usize = 5;
const LEAST_SHARE: usize = 256;
const MOST_SHARES: usize = 8;
/// Text that is written as `\u00e9` takes a third of that once it has been through a tree.
const ESCAPES_SHRINK: usize = 3;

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
        let shape = match &self.payload {
            Payload::JsonText(bytes) => {
                let read = || {
                    json_text::raw(bytes)
                        .map(|json| (abridge(json, room.saturating_mul(ESCAPES_SHRINK)), outline_of_text(json)))
                };
                let (tree, shape) = if whole < LARGE { read() } else { heavy::in_place(read) }.unwrap_or_default();
                self.payload = Payload::Json(tree);
                Some(shape)
            }
            Payload::Json(value) => Some(outline(value)),
            _ => None,
        };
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

/// As [`outline`].
pub(crate) fn outline_of_text(json: RawJson<'_>) -> String {
    shorten(text_outline_to(json, 2), 2000)
}

/// As much of a large text as [`fit`] can have a use for, as a tree that is still larger than `room`.
fn abridge(json: RawJson<'_>, room: usize) -> Value {
    let tree = |json: RawJson<'_>| json_text::parse(json.as_str().as_bytes()).unwrap_or_default();
    let size = |json: &RawJson<'_>| json.as_str().len();
    if size(&json) <= room || !(json.is_array() || json.is_object()) {
        return tree(json);
    }
    // Of an array `fit` keeps the first elements, and of an object the smallest members.
    let mut children: Vec<_> =
        json.children().take(if json.is_array() { room } else { usize::MAX }).enumerate().collect();
    if json.is_object() {
        children.sort_by_key(|(_, (key, member))| size(key) + size(member));
    }
    let mut bytes = 0;
    let whole = children.iter().take_while(|(_, (key, member))| {
        bytes += size(key) + size(member);
        bytes <= room
    });
    let wanted = whole.count() + if json.is_array() { 1 } else { MOST_SHARES };
    children.truncate(wanted);
    children.sort_by_key(|(position, _)| *position);
    let children = children.into_iter().map(|(_, (key, member))| (key, abridge(member, room)));
    match json.is_array() {
        true => children.map(|(_, element)| element).collect(),
        false => children.map(|(key, member)| (as_text(&tree(key)).into_owned(), member)).collect(),
    }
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
        Value::Object(members) => outline_members(members.iter().map(|(key, member)| {
            let goes_on = depth > 1 && (member.is_array() || member.is_object());
            (key.clone(), goes_on.then(|| outline_to(member, depth - 1)))
        })),
        Value::String(_) => "text".to_owned(),
        Value::Number(_) => "number".to_owned(),
        other => other.to_string(),
    }
}

fn text_outline_to(json: RawJson<'_>, depth: usize) -> String {
    let tree = |json: RawJson<'_>| json_text::parse(json.as_str().as_bytes()).unwrap_or_default();
    match json.elements().next() {
        Some(first) => format!("[{} × {}]", json.elements().count(), text_outline_to(first, depth)),
        None if json.is_object() => outline_members(json.children().map(|(key, member)| {
            let goes_on = depth > 1 && (member.is_array() || member.is_object());
            (as_text(&tree(key)).into_owned(), goes_on.then(|| text_outline_to(member, depth - 1)))
        })),
        None => outline_to(&tree(json), depth),
    }
}

/// Each key comes with the outline of its value, where that is shown.
fn outline_members(mut members: impl Iterator<Item = (String, Option<String>)>) -> String {
    let member = |(mut key, inner): (String, Option<String>)| {
        key.truncate(key.floor_char_boundary(40));
        inner.map_or_else(|| key.clone(), |inner| format!("{key}: {inner}"))
    };
    let shown: Vec<String> = members.by_ref().take(OUTLINED_KEYS).map(member).collect();
    format!("{{{}{}}}", shown.join(", "), if members.next().is_some() { ", …" } else { "" })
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
