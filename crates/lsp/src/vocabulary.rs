//! The keys and words of the language, as the model declares them, and which of them belong at a place in a file.

use std::collections::HashMap;
use std::sync::LazyLock;

use naftiko_spec::{Node, Version, loose};
use serde::Deserialize;
use serde_json::Value;

static RECORDS: LazyLock<HashMap<String, Record>> =
    LazyLock::new(|| serde_json::from_value(naftiko_spec::records()).unwrap_or_default());

#[derive(Deserialize)]
pub struct Record {
    pub name: String,
    /// The values of its `type` that select keys. The first is the default.
    types: Vec<String>,
    pub importable: bool,
    keys: Vec<Key>,
}

#[derive(Deserialize)]
pub struct Key {
    /// The first is its name in the first versions.
    pub names: Vec<String>,
    later: String,
    pub help: String,
    pub required: bool,
    types: Vec<String>,
    role: Option<String>,
    /// The first official version that has it. An extension has none.
    pub since: Option<String>,
    official_in: Vec<String>,
    schema: Value,
}

/// What belongs at one place in a file.
#[derive(Clone, Copy)]
pub struct Expected {
    /// None where the author chooses the keys, as inside a JSON Schema.
    schema: Option<&'static Value>,
    /// Such as `tool` or `route`, for the records that serve in several.
    role: &'static str,
    /// Whether the record here takes its name from the key above it.
    pub is_named: bool,
}

impl Expected {
    pub fn file() -> Expected {
        static DOCUMENT: LazyLock<Value> = LazyLock::new(|| serde_json::json!({"$ref": "#/$defs/Document"}));
        Expected { schema: Some(&DOCUMENT), role: "", is_named: false }
    }

    /// Each form that a value here may take.
    fn forms(self) -> impl Iterator<Item = &'static Value> {
        let alternatives = self.schema.and_then(|schema| schema["anyOf"].as_array());
        alternatives.into_iter().flatten().chain(self.schema)
    }

    /// The record that `node` is, if it is a mapping.
    pub fn record(self, node: &Node) -> Option<&'static Record> {
        let record = self.forms().find_map(|form| RECORDS.get(form["$ref"].as_str()?.rsplit('/').next()?))?;
        if record.importable && node.get("import").is_some() { import() } else { Some(record) }
    }

    pub fn takes_keys(self) -> bool {
        self.forms().any(|form| form.get("$ref").is_some() || form["type"] == "object")
    }

    pub fn item(self) -> Expected {
        Expected { schema: self.forms().find_map(|form| form.get("items")), is_named: false, ..self }
    }

    /// What belongs under `name` in the mapping `node`, and the key of the language that this is, if any.
    pub fn under(self, node: &Node, name: &str) -> (Expected, Option<&'static Key>) {
        let Some(record) = self.record(node) else {
            let by_name = self.forms().find(|form| form.get("additionalProperties").is_some());
            let is_named = by_name.is_some_and(|form| form.get("items").is_some());
            return (Expected { schema: by_name.map(|form| &form["additionalProperties"]), is_named, ..self }, None);
        };
        let key = record.keys_of(node).find(|key| key.is_named(name));
        let role = key.and_then(|key| key.role.as_deref()).unwrap_or(self.role);
        (Expected { schema: key.map(|key| &key.schema), role, is_named: false }, key)
    }

    /// The words that a value here may be.
    pub fn words(self) -> Vec<String> {
        let listed: Vec<&Value> = self.forms().filter_map(|form| form["enum"].as_array()).flatten().collect();
        // A flag may also be `yes` or `on`, which nobody needs to be offered.
        let is_flag = listed.iter().any(|word| word.is_boolean());
        let word = |word: &Value| word.as_str().map_or_else(|| word.to_string(), str::to_owned);
        listed.into_iter().filter(|word| word.is_boolean() == is_flag).map(word).collect()
    }

    /// Whether the official language has `key` here.
    pub fn is_official(self, key: &Key, node: &Node) -> bool {
        let kind = node.text_at("type").unwrap_or_default();
        let is_here = |place: &String| place == self.role || **place == *kind;
        key.since.is_some() && (key.official_in.is_empty() || key.official_in.iter().any(is_here))
    }

    /// Tools, routes, resources and functions share one record, whose help says whom a key is for: "On a route: …".
    pub fn suits(self, record: &Record, key: &Key) -> bool {
        let owners = key.help.strip_prefix("On a").and_then(|help| help.split_once(':'));
        record.name != "Action" || owners.is_none_or(|(owners, _)| owners.contains(self.role))
    }
}

pub fn import() -> Option<&'static Record> {
    RECORDS.get("Import")
}

impl Record {
    /// Those that go with the `type` of `node`.
    pub fn keys_of(&'static self, node: &Node) -> impl Iterator<Item = &'static Key> + use<> {
        let kind = match node.text_at("type") {
            Some(written) => self.types.iter().find(|kind| loose(kind) == loose(&written)),
            None => self.types.first().filter(|_| !self.keys.iter().any(|key| key.is_named("type") && key.required)),
        };
        self.keys.iter().filter(move |key| key.types.is_empty() || kind.is_some_and(|kind| key.types.contains(kind)))
    }
}

impl Key {
    pub fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    pub fn name_in(&self, version: Version) -> &str {
        self.names.first().filter(|_| version < Version::Alpha3).unwrap_or(&self.later)
    }

    /// As Markdown.
    pub fn describe(&self) -> String {
        let origin = match &self.since {
            None => " It is not in the official language, so `--strict` reports it.".to_owned(),
            Some(version) if Version::parse(version) > Some(Version::Alpha1) => {
                format!(" It is official from {version}.")
            }
            Some(_) => String::new(),
        };
        let notes = format!("{}{origin}", if self.required { "It is required." } else { "" });
        format!("{}\n\n{}", self.help, notes.trim()).trim().to_owned()
    }
}
