//! The keys that a mapping could have, and does not have yet.

use naftiko_plan::Symbols;
use serde_json::{Value, json};

use super::{Icon, Item, Place};
use crate::vocabulary::{self, Key};

/// The required ones come first, and those that are not official here come last.
pub fn of_the_language(place: &Place<'_>) -> Vec<Item> {
    let Some((level, record)) = place.cursor.levels.last().and_then(|level| Some((level, level.record()?))) else {
        return Vec::new();
    };
    let (node, expected) = (level.mapping, level.expected);
    let is_there = |key: &Key| {
        node.entries().iter().any(|entry| key.is_named(&entry.key)) || (expected.is_named && key.is_named("name"))
    };
    let import = vocabulary::import().filter(|_| record.importable && node.entries().len() == 1);
    let import = import.and_then(|import| import.keys_of(node).find(|key| key.is_named("import")));
    let mut keys: Vec<&Key> =
        record.keys_of(node).filter(|key| !is_there(key) && expected.suits(record, key)).collect();
    keys.sort_by_key(|key| (!key.required, !expected.is_official(key, node)));
    let item = |key: &Key| {
        let documentation = Some(json!({"kind": "markdown", "value": key.describe()}));
        let detail = if key.required { "required" } else { "" }.to_owned();
        as_key(place, Item { detail, documentation, ..Item::new(key.name_in(place.version), Icon::Key) })
    };
    keys.into_iter().chain(import).map(item).collect()
}

/// The parameters that a `with` could still fill.
pub fn parameters(place: &Place<'_>, symbols: &Symbols) -> Vec<Item> {
    let is_there = |name: &str| place.cursor.levels.last().is_some_and(|level| level.mapping.get(name).is_some());
    let fillable = place.cursor.get(&symbols.fillable).into_iter().flat_map(|all| all.iter());
    fillable.filter(|it| !is_there(&it.name)).map(|it| as_key(place, Item::of(symbols, it, &*it.name))).collect()
}

fn as_key(place: &Place<'_>, item: Item) -> Item {
    if place.after.starts_with(['"', '\'']) {
        return item;
    }
    // An upstream may name a parameter `page[size]` or `@type`.
    let is_plain = item.label.chars().all(|c| c.is_alphanumeric() || "-_.$".contains(c));
    let name = if is_plain { item.label.clone() } else { Value::from(item.label.as_str()).to_string() };
    Item { text: if place.after.trim_start().starts_with(':') { name } else { name + ": " }, ..item }
}
