//! Says why a mapping, a lookup or a condition came to nothing, and what was there instead.

use std::sync::Arc;

use indexmap::IndexSet;
use naftiko_engine::{Unmet, start_of};
use naftiko_spec::{closest, loose};
use naftiko_template::{JsonPath, Redactor, descend, look_up};
use serde_json::{Map, Value};

const SHOWN_KEYS: usize = 8;
/// The elements of a list whose keys are looked at.
const SAMPLED: usize = 50;

/// None where the path is right, and the list that it leads to is empty.
pub(super) fn mapping(path: &JsonPath, within: Option<&Value>, written: Option<&str>) -> Option<String> {
    let whole = path.to_string();
    let why = match within {
        Some(within) => dead_end(&whole, within)?,
        None => "the step that it reads has no result".to_owned(),
    };
    Some(format!("`{}` found nothing: {why}", dotted(written.unwrap_or(&whole))))
}

/// Follows the path one segment at a time, as far as it leads anywhere.
fn dead_end(path: &str, root: &Value) -> Option<String> {
    let ends = path.match_indices(['.', '[']).map(|(at, _)| at).skip(1).chain([path.len()]);
    // A mark within a filter or a quoted name ends no segment, and what is before it does not parse.
    let prefixes = ends.filter_map(|end| Some((end, JsonPath::parse(&path[..end]).ok()?)));
    let (mut reached, mut start, mut is_matches) = (std::borrow::Cow::Borrowed(root), 1, false);
    for (end, prefix) in prefixes {
        let segment = dotted(&path[start..end]);
        // Such a path gives a list of its matches, even where it has nothing to start from.
        let gives_matches = prefix.find(None, false).is_some();
        match prefix.find(Some(root), false).filter(|found| !gives_matches || **found != Value::Array(Vec::new())) {
            Some(found) => (reached, start, is_matches) = (found, end, gives_matches),
            None => {
                let key = segment.strip_prefix('.').filter(|key| !key.starts_with(['.', '*']) && !key.ends_with(')'));
                return match (key, &*reached) {
                    (Some(key), Value::Array(matches)) if is_matches => Some(lacks(key, matches)),
                    (Some(key), one) => Some(lacks(key, std::slice::from_ref(one))),
                    (None, Value::Array(items)) if items.is_empty() && gives_matches => None,
                    // A filter may well pick nothing, unless it tests a key that is not there.
                    (None, Value::Array(items)) if segment.starts_with("[?") => {
                        let mut tested = segment.split("@.").skip(1).filter_map(|rest| rest.split(ends_a_key).next());
                        tested.find(|key| none_has(key, items)).map(|key| lacks(key, items))
                    }
                    (None, other) => Some(format!("`{segment}` picks nothing from {}", kind_of(other))),
                };
            }
        }
    }
    None
}

fn ends_a_key(c: char) -> bool {
    !c.is_alphanumeric() && !"_-".contains(c)
}

/// `["name"]`, as a path is printed after an index, becomes `.name`, as files write it.
fn dotted(path: &str) -> String {
    let mut pieces = path.split("[\"");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| match piece.split_once("\"]") {
        Some((key, rest)) if !key.contains(ends_a_key) => {
            format!("{text}.{key}{rest}")
        }
        _ => format!("{text}[\"{piece}"),
    })
}

fn objects(values: &[Value]) -> impl Iterator<Item = &Map<String, Value>> {
    values.iter().take(SAMPLED).filter_map(Value::as_object)
}

/// What a key that none of `values` has is likely a slip for.
fn meant(key: &str, values: &[Value]) -> Option<String> {
    let keys = || objects(values).flat_map(|object| object.keys().map(String::as_str));
    let plain = loose(key);
    let deeper = || objects(values).flatten().find(|(_, inner)| inner.get(key).is_some());
    let longer = || keys().find(|known| plain.len() > 1 && loose(known).contains(&plain));
    closest(key, keys())
        .map(str::to_owned)
        .or_else(|| deeper().map(|(holder, _)| format!("{holder}.{key}")))
        .or_else(|| longer().map(str::to_owned))
}

fn none_has(key: &str, items: &[Value]) -> bool {
    items.iter().any(Value::is_object) && items.iter().all(|item| item.get(key).is_none())
}

/// Why none of `values` has the key.
fn lacks(key: &str, values: &[Value]) -> String {
    let keys: IndexSet<&str> = objects(values).flat_map(|object| object.keys().map(String::as_str)).collect();
    if let Some(meant) = meant(key, values) {
        format!("there is no `{key}`; did you mean `{meant}`?")
    } else if keys.is_empty() {
        format!("there is no `{key}` in {}", values.first().map_or_else(|| "an empty list".to_owned(), kind_of))
    } else {
        let named: Vec<String> = keys.iter().take(SHOWN_KEYS).map(|key| format!("`{key}`")).collect();
        let more = (keys.len() > SHOWN_KEYS).then(|| format!(" and {} more", keys.len() - SHOWN_KEYS));
        format!("there is no `{key}` among {}{}", named.join(", "), more.unwrap_or_default())
    }
}

fn kind_of(value: &Value) -> String {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a text",
        Value::Array(items) if items.is_empty() => "an empty list",
        Value::Array(items) => return format!("a list of {}", items.len()),
        Value::Object(members) if members.is_empty() => "an empty object",
        Value::Object(_) => "an object",
    }
    .to_owned()
}

pub(super) fn lookup(index: &Value, field: &str, wanted: &Value, redactor: &Redactor) -> String {
    let entries = index.as_array().map_or(std::slice::from_ref(index), Vec::as_slice);
    let why = match entries.iter().filter_map(Value::as_object).any(|entry| look_up(entry, field).is_some()) {
        true => format!("no entry's `{field}` is {}", brief(wanted, redactor)),
        false => lacks(field, entries),
    };
    format!("the lookup found nothing: {why}")
}

/// The formula and what each name in it stood for, and whether it seems to misspell a key.
pub(super) fn unmet(Unmet { formula, values }: Unmet<'_>, verdict: &str, redactor: &Redactor) -> (String, bool) {
    let (mut facts, mut slips) = (IndexSet::new(), IndexSet::new());
    for (variable, value) in formula.cel.variables().iter().zip(values) {
        let Some(value) = value.as_deref() else {
            facts.insert(format!("`{}` has no value", variable.name));
            continue;
        };
        let mut missing = Vec::new();
        for keys in &variable.paths {
            match follow(&variable.name, keys, value) {
                (name, found, None) => drop(facts.insert(format!("`{name}` is {}", brief(found, redactor)))),
                (name, holder, Some(key)) => missing.push((format!("`{name}`"), std::slice::from_ref(holder), key)),
            }
        }
        for (list, key) in &variable.item_keys {
            if let (name, Value::Array(items), None) = follow(&variable.name, list, value)
                && none_has(key, items)
            {
                missing.push((format!("the items of `{name}`"), items, key));
            }
        }
        for (place, holders, key) in missing {
            let kind = if meant(key, holders).is_some() { &mut slips } else { &mut facts };
            kind.insert(format!("in {place} {}", lacks(key, holders)));
        }
    }
    // A slip says all that matters.
    let is_slip = !slips.is_empty();
    let said = if is_slip { Vec::from_iter(slips).join(" Also, ") } else { Vec::from_iter(facts).join(", and ") };
    let colon = if said.is_empty() { "" } else { ": " };
    (format!("`{}` {verdict}{colon}{said}", formula.cel.source()), is_slip)
}

/// As far as the keys lead: the name and the value there, and the key that is then missing.
fn follow<'v>(variable: &str, keys: &'v [Arc<str>], mut value: &'v Value) -> (String, &'v Value, Option<&'v str>) {
    let mut name = variable.to_owned();
    for key in keys {
        let Some(inner) = descend(value, [&**key]) else { return (name, value, Some(key)) };
        (value, name) = (inner, format!("{name}.{key}"));
    }
    (name, value, None)
}

fn brief(value: &Value, redactor: &Redactor) -> String {
    match value {
        Value::Array(_) | Value::Object(_) => kind_of(value),
        plain => start_of(redactor.mask(&plain.to_string()).into_owned(), 80),
    }
}
