//! What search knows of one tool.

use std::collections::VecDeque;

use naftiko_plan::Input;
use serde_json::Value;

use super::thesaurus::{CREATE, DELETE, LIST, READ, UPDATE};

/// Some tools have hundreds of inputs, or a list of every country. Their first ones say what the tool is about.
const MAX_INPUT_BYTES: usize = 2000;
const MAX_SCHEMA_DEPTH: usize = 2;
/// For each input. Shared schemas may lead in a circle.
const MAX_SCHEMAS: usize = 100;

pub(crate) struct Document {
    pub name: String,
    pub description: String,
    pub tags: String,
    /// The method and path of its request, if it makes exactly one.
    pub request: Option<(String, String)>,
    pub inputs: Inputs,
}

#[derive(Default)]
pub(crate) struct Inputs {
    /// With the names of their members, and the values that they allow.
    pub(super) names: String,
    pub(super) descriptions: String,
}

impl Inputs {
    pub(crate) fn of(inputs: &[Input]) -> Self {
        let mut text = Inputs::default();
        for input in inputs {
            append(&mut text.names, &input.name);
            append(&mut text.descriptions, input.description.as_deref().unwrap_or_default());
        }
        inputs.iter().for_each(|input| text.add_members(input));
        text
    }

    /// The outermost come first.
    fn add_members(&mut self, input: &Input) {
        let mut pending: VecDeque<_> = input.keywords.iter().map(|schema| (&**schema, 0)).collect();
        for _ in 0..MAX_SCHEMAS {
            let Some((schema, depth)) = pending.pop_front() else { return };
            let list = |keyword: &str| schema.get(keyword).and_then(Value::as_array).into_iter().flatten();
            let members = || schema.get("properties").and_then(Value::as_object).into_iter().flatten();
            for word in members().map(|(name, _)| name.as_str()).chain(list("enum").filter_map(Value::as_str)) {
                append(&mut self.names, word);
            }
            let shared = input.shared.as_ref().and_then(|shared| shared.target(schema)).map(|target| &**target);
            let branches = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(list).filter_map(Value::as_object);
            pending.extend(branches.chain(shared).map(|same| (same, depth)));
            if depth < MAX_SCHEMA_DEPTH {
                let inner = members().map(|(_, member)| member).chain(schema.get("items"));
                pending.extend(inner.filter_map(Value::as_object).map(|inner| (inner, depth + 1)));
            }
        }
    }
}

fn append(text: &mut String, more: &str) {
    if let Some(room) = MAX_INPUT_BYTES.checked_sub(text.len()) {
        text.extend([more.get(..more.floor_char_boundary(room)).unwrap_or(more), " "]);
    }
}

impl Document {
    /// The description's first sentence, and the rest.
    pub(super) fn summary_and_details(&self) -> (&str, &str) {
        let text = self.description.trim_start();
        text.split_at([". ", ".<", "\n"].iter().filter_map(|end| text.find(end)).min().unwrap_or(text.len()))
    }

    /// The request's path, without its variables.
    pub(super) fn literal_path(&self) -> String {
        let path = self.request.as_ref().map_or("", |(_, path)| path);
        path.split('{').map(|part| part.rsplit('}').next().unwrap_or(part)).collect()
    }

    /// What its method does, for descriptions that do not say.
    pub(super) fn method_actions(&self) -> &'static [&'static str] {
        let Some((method, path)) = &self.request else { return &[] };
        let names_one_item = path.ends_with('}');
        match (method.as_str(), names_one_item) {
            ("GET", true) => &[READ],
            ("GET", false) => &[READ, LIST],
            ("POST", false) => &[CREATE],
            ("POST" | "PUT" | "PATCH", _) => &[UPDATE],
            ("DELETE", _) => &[DELETE],
            _ => &[],
        }
    }
}
