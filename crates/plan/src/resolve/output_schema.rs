//! The JSON Schema of a result whose shape the file declares.

use naftiko_spec::model::{self, Items, Output};
use serde_json::{Map, Value, json};

use super::Callables;
use crate::{Extract, Flow, Node, RawFormat, Shape, ValueType};

/// Clients refuse a result that breaks its schema, so this promises no more than the mapping ensures.
pub fn output_schema(spec: &model::Action, flow: &Flow, callables: Callables<'_>) -> Option<Value> {
    // The leaves of XML, CSV and the like are text, whatever type the file gives them.
    let mut formats = callables.callees(flow).into_iter().map(|id| callables.consumed.callees[id].reply.format);
    let typed = formats.all(|format| matches!(format, None | Some(RawFormat::Json | RawFormat::Yaml)));
    let of_named = || json!({"type": "object", "properties": members(&spec.outputs, typed)});
    match (&flow.shape, spec.outputs.as_slice()) {
        (Shape::PassThrough, _) => match &flow.answering_step()?.node {
            Node::Invoke(last) => callables.callee(last.target)?.signature.output.clone(),
            _ => None,
        },
        (_, []) => None,
        (Shape::Assembled(_), _) => Some(of_named()),
        _ if flow.steps.is_empty() => Some(of_named()),
        (Shape::Mapped(extracts), [only]) if only.header.is_none() => {
            let kind = match extracts.first()? {
                Extract::Object { .. } => "object",
                Extract::Array { item: Some(_), .. } => "array",
                _ => return None,
            };
            let mut schema = schema(only, typed);
            schema.insert("type".to_owned(), kind.into());
            Some(schema.into())
        }
        (Shape::Mapped(_), _) => None,
    }
}

fn members(outputs: &[Output], typed: bool) -> Value {
    outputs.iter().map(|output| (output.name.as_deref().unwrap_or("value"), schema(output, typed))).collect()
}

fn schema(output: &Output, typed: bool) -> Map<String, Value> {
    let mut schema = Map::new();
    if let Some(kind) = output.kind.filter(|kind| typed && !matches!(kind, ValueType::File | ValueType::Null)) {
        schema.insert("type".to_owned(), json!([kind.name(), "null"]));
    }
    schema.extend(output.description.as_deref().map(|text| ("description".to_owned(), text.into())));
    if let Some(properties) = &output.properties {
        schema.insert(
            "properties".to_owned(),
            properties.0.iter().map(|(name, member)| (&**name, self::schema(member, typed))).collect(),
        );
    }
    let items = output.items.as_ref().map(|items| match items {
        Items::One(item) => self::schema(item, typed).into(),
        Items::Members(named) => json!({"properties": members(named, typed)}),
    });
    schema.extend(items.map(|items| ("items".to_owned(), items)));
    schema
}
