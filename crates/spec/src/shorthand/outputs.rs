//! An output that takes its shape from a named schema, and its paths from `mappings`.

use super::schemas::{self, Expansion};
use super::{mapping, read_leniently, set, text};
use crate::model::Output;
use crate::reader::Reader;
use crate::record::Plain;
use crate::{Code, Entry, Node, Version, suggest};

pub fn output(node: &Node, reader: &mut Reader<'_>, read: Plain<Output>) -> Option<Output> {
    if let Some(schema) = node.get("schema")
        && reader.version_at(schema.span) < Version::Beta6
        && schema.text().is_none_or(|name| schemas::find(&name, reader).is_none())
    {
        // Earlier files have `schema` here as a note, and must go on working.
        let help = "name a schema in the `definitions` of this adapter or aggregate, or remove it";
        let code = if reader.strict { Code::NotOfficial } else { Code::NoEffect };
        reader.out.report(code, schema.span, "this `schema` does nothing on an output", help);
        let others = node.entries().iter().filter(|entry| *entry.key != *"schema").cloned();
        return read(&mapping(others.collect(), node.span), reader);
    }
    let paths = node.get("mappings");
    let has_steps = reader.surroundings.has_steps;
    let name = node.text_at("schema");
    if let Some(paths) = paths.filter(|_| name.is_none() || has_steps) {
        let message = "an output's `mappings` do nothing without `schema`, or beside `steps`";
        reader.out.report(Code::NoEffect, paths.span, message, "remove them");
    }
    let Some(name) = name else { return read(node, reader) };
    let schema = Expansion::default().named(&name, reader)?;
    let mut binder = Binder { paths: paths.filter(|_| !has_steps), known: Vec::new(), unbound: Vec::new() };
    let mut longer = binder.output(&schema, String::new());
    let mut written = binder.paths.into_iter().flat_map(Node::entries).map(|entry| &entry.key);
    if let Some(path) = written.find(|path| binder.known.iter().all(|known| *known != ***path)) {
        let help = suggest(path, binder.known.iter().map(String::as_str));
        return reader.fail(Code::InvalidValue, path.span, format!("the schema `{name}` has no `{path}`"), help);
    }
    if let Some(path) = binder.unbound.first().filter(|_| !has_steps) {
        let message = format!("nothing fills `{}` of the schema `{name}`", binder.unbound.join("`, `"));
        return reader.fail(Code::MissingKey, name.span, message, format!("add `{path}: $.…` to `mappings`"));
    }
    longer.span = node.span;
    node.entries().iter().for_each(|Entry { key, value }| longer.set(key.clone(), value.clone()));
    read_leniently(&longer, reader, read)
}

pub(super) fn reads_a_reply(output: &Output) -> bool {
    output.mapping.is_some() || output.header.is_some() || output.children().any(reads_a_reply)
}

struct Binder<'n> {
    paths: Option<&'n Node>,
    /// The path of each part of the schema.
    known: Vec<String>,
    /// Those that need a JSONPath and have none.
    unbound: Vec<String>,
}

impl Binder<'_> {
    fn output(&mut self, schema: &Node, path: String) -> Node {
        let mut output = mapping(Vec::new(), schema.span);
        for key in ["type", "description"] {
            schema.get(key).into_iter().for_each(|value| set(&mut output, key, value.clone()));
        }
        if schema.text_at("type").as_deref() == Some("integer") {
            set(&mut output, "type", text("number", schema.span));
        }
        let members = schema.get("properties").map_or(&[][..], Node::entries);
        match self.paths.and_then(|paths| paths.get(&path)) {
            Some(found) => set(&mut output, "mapping", found.clone()),
            None if members.is_empty() && !path.is_empty() && !path.ends_with("[]") => self.unbound.push(path.clone()),
            None => {}
        }
        if !members.is_empty() {
            let member = |Entry { key, value }: &Entry| {
                let path = if path.is_empty() { key.to_string() } else { format!("{path}.{key}") };
                Entry { key: key.clone(), value: self.output(value, path) }
            };
            set(&mut output, "properties", mapping(members.iter().map(member).collect(), schema.span));
        }
        let items = schema.get("items").map(|items| self.output(items, format!("{path}[]")));
        items.into_iter().filter(|it| !it.entries().is_empty()).for_each(|items| set(&mut output, "items", items));
        self.known.extend((!path.is_empty()).then_some(path));
        output
    }
}
