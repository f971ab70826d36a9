//! Writes out the schemas that an adapter or an aggregate defines, each of which may name others.

use super::mapping;
use crate::reader::Reader;
use crate::{Code, Entry, Node, NodeKind, Text, suggest};

/// Schemas that each use the next twice would double at every level.
const MAX_PARTS: usize = 10_000;
const MAX_DEPTH: usize = 64;

pub fn find<'r>(name: &str, reader: &'r Reader<'_>) -> Option<&'r Node> {
    reader.surroundings.definitions.get("schemas")?.get(name)
}

#[derive(Default)]
pub struct Expansion {
    /// The named schemas that are being written out, outermost first.
    trail: Vec<Text>,
    parts: usize,
    depth: usize,
}

impl Expansion {
    /// Plain JSON Schema, with no `schema: NAME` left at any depth.
    pub fn schema(&mut self, node: &Node, reader: &mut Reader<'_>) -> Option<Node> {
        if !node.is_map() {
            return Some(node.clone());
        }
        (self.parts, self.depth) = (self.parts + 1, self.depth + 1);
        if self.parts > MAX_PARTS || self.depth > MAX_DEPTH {
            let message = format!("written out, this schema has over {MAX_PARTS} parts or {MAX_DEPTH} levels");
            let help = "move it to the file's own `definitions`, and use it with `$ref`";
            return reader.fail(Code::BadSchema, self.trail.first().map_or(node.span, |it| it.span), message, help);
        }
        let mut schema = match node.text_at("schema") {
            Some(name) => self.named(&name, reader)?,
            None => mapping(Vec::new(), node.span),
        };
        for Entry { key, value } in node.entries() {
            let mut value = value.clone();
            match (&**key, &mut value.kind) {
                ("schema", NodeKind::Text(_)) => continue,
                ("requiredProperties", _) => {
                    super::set(&mut schema, "required", value);
                    continue;
                }
                ("properties", NodeKind::Map(members)) => {
                    for member in members {
                        member.value = self.schema(&member.value, reader)?;
                    }
                }
                ("anyOf" | "oneOf" | "allOf", NodeKind::List(cases)) => {
                    for case in cases {
                        *case = self.schema(case, reader)?;
                    }
                }
                ("items" | "additionalProperties", _) => value = self.schema(&value, reader)?,
                _ => {}
            }
            schema.set(key.clone(), value);
        }
        let kind = schema.text_at("type").unwrap_or_default();
        for key in ["enum", "examples"] {
            schema.get_mut(key).into_iter().flat_map(Node::items_mut).for_each(|value| convert(value, &kind));
        }
        self.depth -= 1;
        Some(schema)
    }

    pub fn named(&mut self, name: &Text, reader: &mut Reader<'_>) -> Option<Node> {
        if self.trail.iter().any(|outer| outer.value == name.value) {
            let names: Vec<&str> = self.trail.iter().chain([name]).map(|it| &**it).collect();
            let message = format!("the schema `{name}` holds itself: {}", names.join(" -> "));
            let help = "move it to the file's own `definitions`, where `$ref` may lead in a circle";
            return reader.fail(Code::BadSchema, name.span, message, help);
        }
        let Some(found) = find(name, reader).filter(|found| found.is_map()).cloned() else {
            let known = reader.surroundings.definitions.get("schemas").into_iter().flat_map(Node::entries);
            let help = suggest(name, known.map(|schema| &*schema.key));
            let message = format!("the `definitions` of this adapter or aggregate have no schema `{name}`");
            return reader.fail(Code::BadSchema, name.span, message, help);
        };
        self.trail.push(name.clone());
        let schema = self.schema(&found, reader);
        self.trail.pop();
        schema
    }
}

/// Makes a scalar one of the type `kind`, if it reads as one.
pub fn convert(value: &mut Node, kind: &str) {
    let Some(text) = value.text().map(|text| text.value) else { return };
    value.kind = match kind {
        "string" => NodeKind::Text(text),
        "integer" | "number" if text.parse::<serde_json::Number>().is_ok() => NodeKind::Number(text),
        "boolean" if matches!(&*text, "true" | "false") => NodeKind::Bool(&*text == "true"),
        _ => return,
    };
}
