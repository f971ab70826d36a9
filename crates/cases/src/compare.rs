//! What was expected, held against what happened.

use base64::prelude::{BASE64_STANDARD, Engine};
use naftiko_spec::{loose, to_yaml};
use naftiko_template::MASK;
use regex_lite::Regex;
use serde_json::Value;
use similar::TextDiff;

use crate::file::Message;

/// The parts of `sent` that `expected` speaks of, in the form in which it does.
pub fn as_expected(sent: &Message, expected: &Message) -> Message {
    let header = |name: &String| (name.clone(), sent.headers.get(name).cloned().unwrap_or_default());
    let text = || String::from_utf8_lossy(&sent.body()).into_owned();
    let is_same_connector = sent.call.as_deref().map(loose) == expected.call.as_deref().map(loose);
    let other_kind = expected.call.is_some() != sent.call.is_some();
    let asked =
        |sent: &Option<String>, expected: &Option<String>| sent.clone().filter(|_| other_kind || expected.is_some());
    let mut seen = Message {
        call: if is_same_connector { expected.call.clone() } else { asked(&sent.call, &expected.call) },
        method: asked(&sent.method, &expected.method),
        path: asked(&sent.path, &expected.path),
        status: None,
        headers: expected.headers.keys().map(header).collect(),
        json: expected.json.as_ref().map(|_| serde_json::from_slice(&sent.body()).unwrap_or_else(|_| text().into())),
        text: expected.text.as_ref().map(|_| text()),
        base64: expected.base64.as_ref().map(|_| BASE64_STANDARD.encode(sent.body())),
    };
    for (text, pattern) in [(&mut seen.path, &expected.path), (&mut seen.text, &expected.text)] {
        text.iter_mut().zip(pattern).for_each(|(text, pattern)| mask_like(text, pattern));
    }
    let headers = seen.headers.values_mut().zip(expected.headers.values());
    headers
        .chain(seen.json.iter_mut().zip(&expected.json))
        .for_each(|(value, pattern)| mask_value_like(value, pattern));
    seen
}

/// `***` in a case stands for a value that was kept out of it, and so matches any value that stands alone there.
/// A bracket matches its percent-encoded form, since API docs and older recordings write `filter[x]`.
fn mask_like(text: &mut String, pattern: &str) {
    let literal = |piece| regex_lite::escape(piece).replace(r"\[", r"(?:\[|%5B)").replace(r"\]", r"(?:\]|%5D)");
    let expression = || format!("^{}$", pattern.split(MASK).map(literal).collect::<Vec<_>>().join("[^&]+"));
    if (pattern.contains(MASK) || pattern.contains('[')) && Regex::new(&expression()).is_ok_and(|it| it.is_match(text))
    {
        pattern.clone_into(text);
    }
}

fn mask_value_like(value: &mut Value, pattern: &Value) {
    match (value, pattern) {
        (Value::String(text), Value::String(pattern)) if pattern == MASK => pattern.clone_into(text),
        (Value::Object(members), _) => {
            members.iter_mut().for_each(|(name, member)| mask_value_like(member, &pattern[name]))
        }
        _ => {}
    }
}

pub fn diff(what: &str, expected: &Value, actual: &Value) -> String {
    let [before, after] = [expected, &ordered_like(actual, expected)].map(show);
    let lines = TextDiff::from_lines(&before, &after).unified_diff().header("expected", "actual").to_string();
    format!("{what} differs:\n{lines}")
}

pub fn show(value: &Value) -> String {
    to_yaml(value).unwrap_or_else(|_| format!("{value:#}\n"))
}

/// Key order is not compared, so it should not show in a diff.
fn ordered_like(value: &Value, model: &Value) -> Value {
    match value {
        Value::Object(members) => {
            let shared = model.as_object().into_iter().flatten().filter_map(|(key, _)| members.get_key_value(key));
            let others = members.iter().filter(|(key, _)| model.get(key).is_none());
            shared.chain(others).map(|(key, member)| (key.clone(), ordered_like(member, &model[key]))).collect()
        }
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| ordered_like(item, &model[at])).collect(),
        other => other.clone(),
    }
}
