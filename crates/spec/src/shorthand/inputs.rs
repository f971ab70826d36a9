//! `inputParameterSets`, `queryParameters`, and the JSON Schema keywords that stand directly on an input.

use super::schemas::{self, Expansion};
use super::{apart, mapping, named, read_leniently, set, text};
use crate::model::{Operation, Parameter, Resource, RestResource, ValueType};
use crate::reader::Reader;
use crate::record::Plain;
use crate::{Code, Entry, Node, NodeKind, SHARED_PREFIX, Text, Version, suggest, unsupported};

const INPUTS: &str = "inputParameters";

pub fn rest_resource(node: &Node, reader: &mut Reader<'_>, read: Plain<RestResource>) -> Option<RestResource> {
    let (longer, fault) = apart(reader, |reader| with_sets(node, reader));
    read(longer.as_ref().unwrap_or(node), reader).map(|it| RestResource { fault: it.fault.or(fault), ..it })
}

pub fn resource(node: &Node, reader: &mut Reader<'_>, read: Plain<Resource>) -> Option<Resource> {
    let (longer, fault) = apart(reader, |reader| with_query(node, reader));
    read(longer.as_ref().unwrap_or(node), reader).map(|it| Resource { fault: it.fault.or(fault), ..it })
}

pub fn operation(node: &Node, reader: &mut Reader<'_>, read: Plain<Operation>) -> Option<Operation> {
    let (longer, fault) = apart(reader, |reader| with_query(node, reader));
    read(longer.as_ref().unwrap_or(node), reader).map(|it| Operation { fault: it.fault.or(fault), ..it })
}

pub(super) fn with_sets(node: &Node, reader: &mut Reader<'_>) -> Option<Node> {
    let names = node.get("inputParameterSets")?.items();
    let sets = reader.surroundings.definitions.get("inputParameterSets").cloned().unwrap_or_default();
    let mut added: Vec<(Text, Entry)> = Vec::new();
    for name in names.iter().filter_map(Node::text) {
        let Some(inputs) = sets.get(&name).filter(|set| matches!(set.kind, NodeKind::Map(_) | NodeKind::List(_)))
        else {
            let message = format!("the `definitions` of this adapter or aggregate have no set of inputs `{name}`");
            let help = suggest(&name, sets.entries().iter().map(|set| &*set.key));
            return reader.fail(Code::UnknownInput, name.span, message, help);
        };
        for (key, input) in named(Some(inputs)) {
            if let Some((other, _)) = added.iter().find(|(_, known)| known.key.value == key.value) {
                let message = format!("the sets `{other}` and `{name}` both have the input `{key}`");
                return reader.fail(Code::DuplicateName, name.span, message, "take it out of one of them");
            }
            added.push((name.clone(), Entry { key, value: input.clone() }));
        }
    }
    let is_replaced = |input: &Entry| named(node.get(INPUTS)).any(|(own, _)| own.value == input.key.value);
    Some(with_inputs(node, added.into_iter().map(|(_, input)| input).filter(|it| !is_replaced(it)).collect()))
}

fn with_query(node: &Node, reader: &mut Reader<'_>) -> Option<Node> {
    let mut added: Vec<Entry> = Vec::new();
    for name in node.get("queryParameters")?.items().iter().filter_map(Node::text) {
        let mut known = named(node.get(INPUTS)).map(|(own, _)| own).chain(added.iter().map(|it| it.key.clone()));
        if known.any(|own| own.value == name.value) {
            let help = "name it once, in `queryParameters` or in `inputParameters`";
            return reader.fail(Code::DuplicateName, name.span, format!("`{name}` is declared twice"), help);
        }
        let mut value = mapping(Vec::new(), name.span);
        set(&mut value, "in", text("query", name.span));
        added.push(Entry { key: name, value });
    }
    Some(with_inputs(node, added))
}

/// Puts `added` before the node's own inputs, in the form that those have.
fn with_inputs(node: &Node, added: Vec<Entry>) -> Node {
    let mut inputs = node.get(INPUTS).filter(|it| !it.is_null()).cloned().unwrap_or(mapping(Vec::new(), node.span));
    let as_item = |Entry { key, mut value }| {
        set(&mut value, "name", Node::from_text(&key));
        value
    };
    match &mut inputs.kind {
        NodeKind::Map(own) => drop(own.splice(..0, added)),
        NodeKind::List(own) => drop(own.splice(..0, added.into_iter().map(as_item))),
        _ => {}
    }
    let mut node = node.clone();
    set(&mut node, INPUTS, inputs);
    node
}

pub fn parameter(node: &Node, reader: &mut Reader<'_>, read: Plain<Parameter>) -> Option<Parameter> {
    let can_only_be_local = !reader.surroundings.has_shared_schemas && reader.surroundings.definitions.is_map();
    let is_local =
        node.text_at("schema").is_some_and(|name| can_only_be_local || schemas::find(&name, reader).is_some());
    // The schema may give the type and the description that are otherwise demanded.
    let mut input = if is_local { read_leniently(node, reader, read) } else { read(node, reader) }?;
    let mut keywords = take_keywords(&mut input);
    let is_recent = input.written_in >= Version::Beta6;
    let idle = if is_recent && reader.role != "prompt" { Vec::new() } else { std::mem::take(&mut keywords) };
    for Entry { key, .. } in idle {
        let (why, help) = match reader.role {
            "prompt" => ("on a prompt's argument", "remove it"),
            _ => ("before 1.0.0-beta6", "put it under `schema`, or declare a later version"),
        };
        reader.out.report(Code::NoEffect, key.span, format!("`{key}` does nothing {why}"), help);
    }
    if is_local || !keywords.is_empty() {
        let schema = full_schema(&input, keywords, is_local, reader);
        input.fault = input.fault.or(schema.is_none().then_some(Code::BadSchema));
        input.schema = schema;
    }
    if is_recent && matches!(reader.role, "tool" | "function") {
        settle_input(&mut input, reader);
    }
    Some(input)
}

fn take_keywords(input: &mut Parameter) -> Vec<Entry> {
    let keywords = [
        ("examples", input.examples.take()),
        ("format", input.format.take()),
        ("minimum", input.minimum.take()),
        ("maximum", input.maximum.take()),
        ("items", input.items.take()),
        ("properties", input.properties.take()),
        ("additionalProperties", input.additional_properties.take()),
        ("requiredProperties", input.required_properties.take()),
    ];
    let entry =
        |(key, value): (&str, Option<Node>)| value.map(|value| Entry { key: Text::new(key, value.span), value });
    keywords.into_iter().filter_map(entry).collect()
}

/// The input's `schema` and its other keywords, as one.
fn full_schema(input: &Parameter, keywords: Vec<Entry>, is_local: bool, reader: &mut Reader<'_>) -> Option<Node> {
    let mut schema = input.schema.clone().filter(Node::is_map).unwrap_or(mapping(Vec::new(), input.span));
    match input.schema.as_ref().and_then(Node::text) {
        Some(name) if is_local => set(&mut schema, "schema", Node::from_text(&name)),
        Some(name) => set(&mut schema, "$ref", text(&format!("{SHARED_PREFIX}{name}"), name.span)),
        None => {}
    }
    let is_text_by_default = input.schema.is_none() && matches!(reader.role, "tool" | "function");
    let kind = input.kind.or(is_text_by_default.then_some(ValueType::String)).filter(|it| *it != ValueType::File);
    kind.into_iter().for_each(|kind| set(&mut schema, "type", text(kind.name(), input.span)));
    keywords.into_iter().for_each(|Entry { key, value }| schema.set(key, value));
    Expansion::default().schema(&schema, reader)
}

/// From beta6 on, `enum` is written as text whatever the type, and a `default` must fit both.
fn settle_input(input: &mut Parameter, reader: &mut Reader<'_>) {
    if input.kind == Some(ValueType::File) {
        return unsupported::refuse_file_input(&input.name, reader);
    }
    let of_schema = input.schema.as_ref().map(|schema| schema.text_at("type").unwrap_or_default());
    let kind = input.kind.map(ValueType::name).or(of_schema.as_deref()).unwrap_or("string");
    input.choices.iter_mut().for_each(|choice| schemas::convert(choice, kind));
    let Some(default) = &input.default else { return };
    let value = default.to_json();
    let fits = match kind {
        "string" => value.is_string(),
        "integer" => value.as_f64().is_some_and(|number| number.fract() == 0.0),
        "number" => value.is_number(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        "object" => value.is_object(),
        _ => true,
    };
    let is_same =
        |choice: &Node| choice.to_json() == value || value.is_number() && choice.to_json().as_f64() == value.as_f64();
    let fault = match fits {
        false => format!("is not of its type, `{kind}`"),
        true if input.choices.is_empty() || input.choices.iter().any(is_same) => return,
        true => "is not in its `enum`".to_owned(),
    };
    let message = format!("the `default` of `{}` {fault}", input.name);
    reader.fail::<()>(Code::InvalidValue, default.span, message, "change one of the two");
}
