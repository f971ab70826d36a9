//! Says why a mapping, a lookup or a condition came to nothing, and what was there instead.

use std::sync::Arc;

use indexmap::IndexSet;
use naftiko_engine::{Unmet, start_of};
use naftiko_spec::{closest, loose};
use naftiko_template::{JsonPath, Redactor, descend, look_up};
use serde_json::Value;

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
                    (None, other) => Some(format!("`{segment}` picks nothing from {}", kind_of(other))),
                };
            }
        }
    }
    None
}

/// `["name"]`, as a path is printed after an index, becomes `.name`, as files write it.
fn dotted(path: &str) -> String {
    let mut pieces = path.split("[\"");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| match piece.split_once("\"]") {
        Some((key, rest)) if key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) => {
            format!("{text}.{key}{rest}")
        }
        _ => format!("{text}[\"{piece}"),
    })
}

/// Why none of `values` has the key.
fn lacks(key: &str, values: &[Value]) -> String {
    let objects = || values.iter().take(SAMPLED).filter_map(Value::as_object);
    let keys: IndexSet<&str> = objects().flat_map(|object| object.keys().map(String::as_str)).collect();
    let holder = objects().flatten().find(|(_, inner)| inner.get(key).is_some());
    let plain = loose(key);
    let is_longer = |known: &&str| plain.len() > 1 && loose(known).contains(&plain);
    if let Some(meant) = closest(key, keys.iter().copied()) {
        format!("there is no `{key}`; did you mean `{meant}`?")
    } else if let Some((holder, _)) = holder {
        format!("there is no `{key}`; did you mean `{holder}.{key}`?")
    } else if let Some(meant) = keys.iter().copied().find(is_longer) {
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

/// The formula, and what each name in it stood for.
pub(super) fn unmet(Unmet { formula, values }: Unmet<'_>, verdict: &str, redactor: &Redactor) -> String {
    let mut facts = IndexSet::new();
    for (variable, value) in formula.cel.variables().iter().zip(values) {
        let Some(value) = value.as_deref() else {
            facts.insert(format!("`{}` has no value", variable.name));
            continue;
        };
        facts.extend(variable.paths.iter().map(|keys| fact(&variable.name, keys, value, redactor)));
    }
    let colon = if facts.is_empty() { "" } else { ": " };
    format!("`{}` {verdict}{colon}{}", formula.cel.source(), Vec::from_iter(facts).join(", and "))
}

fn fact(variable: &str, keys: &[Arc<str>], mut value: &Value, redactor: &Redactor) -> String {
    let mut name = variable.to_owned();
    for key in keys {
        match descend(value, [&**key]) {
            Some(inner) => (value, name) = (inner, format!("{name}.{key}")),
            None => return format!("in `{name}` {}", lacks(key, std::slice::from_ref(value))),
        }
    }
    format!("`{name}` is {}", brief(value, redactor))
}

fn brief(value: &Value, redactor: &Redactor) -> String {
    match value {
        Value::Array(_) | Value::Object(_) => kind_of(value),
        plain => start_of(redactor.mask(&plain.to_string()).into_owned(), 80),
    }
}
