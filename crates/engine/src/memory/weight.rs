//! About how many bytes a tree of JSON takes, which is ten to twenty times its text.

use serde_json::Value;

const VALUE: usize = size_of::<Value>();
/// A key, a value, and their hash and index.
const MEMBER: usize = size_of::<String>() + VALUE + 16;
/// The allocator's smallest block. A number is kept as text too.
const BLOCK: usize = 16;
/// Walking or writing out this much takes about a millisecond.
const HEAVY: usize = 1 << 20;

pub fn weight(value: &Value) -> usize {
    weight_up_to(value, usize::MAX)
}

/// Whether work on these values is too long for an async worker. It looks no further than it must.
pub fn is_heavy<'v>(values: impl IntoIterator<Item = &'v Value>) -> bool {
    add_up(0, values.into_iter(), HEAVY) >= HEAVY
}

fn weight_up_to(value: &Value, most: usize) -> usize {
    match value {
        Value::Null | Value::Bool(_) => 0,
        Value::Number(_) => BLOCK,
        Value::String(text) => text.len() + BLOCK,
        Value::Array(items) => add_up(items.capacity() * VALUE, items.iter(), most),
        Value::Object(members) if members.is_empty() => 0,
        Value::Object(members) => {
            let table = members.len().next_power_of_two().max(4) * MEMBER;
            let keys = if table < most { members.keys().map(|key| key.len() + BLOCK / 2).sum() } else { 0 };
            add_up(table + keys, members.values(), most)
        }
    }
}

fn add_up<'v>(mut total: usize, mut values: impl Iterator<Item = &'v Value>, most: usize) -> usize {
    while total < most
        && let Some(value) = values.next()
    {
        total += weight_up_to(value, most - total);
    }
    total
}

/// The weight that the tree of this text would have, so that room can be found before it is built.
pub fn weight_once_parsed(json: &[u8]) -> usize {
    let (mut total, mut at) = (json.len(), 0);
    while let Some(byte) = json.get(at) {
        match byte {
            b'"' => at = crate::json_text::closing_quote(json, at + 1),
            b'[' | b'{' => total += 3 * VALUE,
            b',' => total += VALUE + BLOCK,
            b':' => total += MEMBER - VALUE + BLOCK,
            _ => {}
        }
        at += 1;
    }
    total
}
