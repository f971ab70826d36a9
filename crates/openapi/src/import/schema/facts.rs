//! What a converted schema says about how its values travel.

use indexmap::IndexSet;
use serde_json::Value;

use super::{Schema, SchemaId, Schemas};

/// How far `$ref`, `allOf` and `anyOf` are followed.
const MAX_STEPS: usize = 8;

#[derive(Default)]
pub struct Facts {
    /// None if it does not say.
    kinds: Option<IndexSet<String>>,
    /// It is bytes, or a list of them.
    pub holds_file: bool,
    /// It is a list whose elements may be objects.
    pub lists_objects: bool,
    /// Its `default`, if the schema itself takes that.
    pub default: Option<Value>,
}

impl Facts {
    /// Whether it names this type.
    pub fn is(&self, kind: &str) -> bool {
        self.kinds.as_ref().is_some_and(|kinds| kinds.contains(kind))
    }

    pub fn may_be(&self, kind: &str) -> bool {
        self.kinds.is_none() || self.is(kind)
    }

    pub fn sole_kind(&self) -> Option<&str> {
        self.kinds.as_ref().filter(|kinds| kinds.len() == 1)?.first().map(String::as_str).filter(|kind| *kind != "null")
    }
}

impl Schemas<'_> {
    /// `default` is looked for only if `is_required`, since no other is ever sent.
    pub fn facts(&self, id: SchemaId, is_required: bool) -> Facts {
        let schema = &self.entries[id.0].schema;
        let parts = self.parts(schema);
        let items: Vec<&Schema> = parts.iter().filter_map(|part| part.get("items")?.as_object()).collect();
        let is_file = |part: &Schema| {
            part.get("format").is_some_and(|format| format == "binary")
                || (part.contains_key("contentMediaType") && !part.contains_key("contentEncoding"))
        };
        let mut inner = items.iter().flat_map(|item| self.parts(item));
        Facts {
            kinds: self.kinds(schema, 0),
            holds_file: parts.iter().copied().any(is_file) || inner.any(is_file),
            lists_objects: items.iter().any(|item| self.kinds(item, 0).is_none_or(|kinds| kinds.contains("object"))),
            default: self.note(schema, "default").filter(|it| is_required && self.takes(schema, it)).cloned(),
        }
    }

    pub fn description(&self, id: SchemaId) -> Option<&str> {
        self.note(&self.entries[id.0].schema, "description")?.as_str()
    }

    /// A keyword such as `description`, from the schema or what it refers to.
    pub(super) fn note<'s>(&'s self, schema: &'s Schema, key: &str) -> Option<&'s Value> {
        self.chain(schema).find_map(|link| link.get(key))
    }

    fn chain<'s>(&'s self, schema: &'s Schema) -> impl Iterator<Item = &'s Schema> {
        std::iter::successors(Some(schema), |link| self.target(link)).take(MAX_STEPS)
    }

    /// A wrong default would fail every call that relies on it.
    fn takes(&self, schema: &Schema, default: &Value) -> bool {
        let plain = self
            .chain(schema)
            .flatten()
            .filter(|(key, value)| *key == "enum" || !value.is_object() && !value.is_array());
        let plain: Value = plain.filter(|(key, _)| *key != "$ref").map(|(key, value)| (key, value.clone())).collect();
        let is_taken = jsonschema::draft202012::new(&plain).is_ok_and(|validator| validator.is_valid(default));
        if !is_taken {
            self.document.lose(format!("the default `{default}`, which its own schema refuses"));
        }
        is_taken
    }

    /// The schema, and all that apply to the same value.
    fn parts<'s>(&'s self, schema: &'s Schema) -> Vec<&'s Schema> {
        let (mut parts, mut seen, mut next) = (vec![schema], IndexSet::new(), 0);
        while let Some(&part) = parts.get(next) {
            let inner = listed(part, "allOf").chain(listed(part, "anyOf")).chain(self.target(part));
            parts.extend(inner.filter(|inner| seen.insert(std::ptr::from_ref(*inner))));
            next += 1;
        }
        parts
    }

    fn kinds(&self, schema: &Schema, steps: usize) -> Option<IndexSet<String>> {
        match schema.get("type") {
            Some(Value::String(kind)) => return Some([kind.clone()].into()),
            Some(Value::Array(kinds)) => return kinds.iter().map(|kind| kind.as_str().map(str::to_owned)).collect(),
            _ if steps >= MAX_STEPS => return None,
            _ => {}
        }
        let mut demanded = self.target(schema).into_iter().chain(listed(schema, "allOf"));
        demanded.find_map(|part| self.kinds(part, steps + 1)).or_else(|| {
            schema.get("anyOf")?.as_array()?.iter().try_fold(IndexSet::new(), |mut all, branch| {
                all.extend(self.kinds(branch.as_object()?, steps + 1)?);
                Some(all)
            })
        })
    }
}

fn listed<'s>(schema: &'s Schema, key: &str) -> impl Iterator<Item = &'s Schema> + use<'s> {
    schema.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_object)
}
