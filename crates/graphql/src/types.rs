//! The JSON Schema of a GraphQL input type.

use apollo_compiler::Schema;
use apollo_compiler::ast::Type;
use apollo_compiler::schema::ExtendedType;
use serde_json::{Map, Value, json};

/// Generated filters refer to each other without end, so objects are spelt out as deep as this many fields allow.
const MOST_FIELDS: usize = 150;
const DEEPEST: usize = 5;

struct Writer<'w> {
    schema: Option<&'w Schema>,
    fields: usize,
}

pub fn json_schema(kind: &Type, schema: Option<&Schema>) -> Value {
    let within_bounds = |depth| {
        let mut writer = Writer { schema, fields: 0 };
        let written = writer.write(kind, depth);
        (writer.fields <= MOST_FIELDS || depth == 1).then_some(written)
    };
    (1..=DEEPEST).map_while(within_bounds).last().unwrap_or_default()
}

impl Writer<'_> {
    fn write(&mut self, kind: &Type, depth: usize) -> Value {
        if kind.is_list() {
            return json!({"type": "array", "items": self.write(kind.item_type(), depth)});
        }
        let name = kind.inner_named_type();
        match (name.as_str(), self.schema.and_then(|schema| schema.types.get(name))) {
            ("Int", _) => json!({"type": "integer"}),
            ("Float", _) => json!({"type": "number"}),
            ("Boolean", _) => json!({"type": "boolean"}),
            ("String" | "ID", _) => json!({"type": "string"}),
            (_, Some(ExtendedType::Enum(choices))) => {
                json!({"type": "string", "enum": choices.values.keys().map(|it| it.as_str()).collect::<Vec<_>>()})
            }
            (_, Some(ExtendedType::InputObject(_))) if depth == 0 => json!({"type": "object"}),
            (_, Some(ExtendedType::InputObject(object))) => {
                self.fields += object.fields.len();
                let mut properties = Map::new();
                for (name, field) in &object.fields {
                    let mut written = self.write(&field.ty, depth - 1);
                    // Null clears a field.
                    if !field.ty.is_non_null() {
                        allow_null(&mut written);
                    }
                    field.description.iter().for_each(|text| written["description"] = json!(&**text));
                    properties.insert(name.to_string(), written);
                }
                let required = object.fields.values().filter(|field| field.is_required());
                let required: Vec<&str> = required.map(|field| field.name.as_str()).collect();
                json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
            }
            // A custom scalar may be any JSON, and so may a type that no schema tells of.
            _ => json!({}),
        }
    }
}

fn allow_null(schema: &mut Value) {
    if let Some(kind) = schema.get_mut("type") {
        *kind = json!([kind.take(), "null"]);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.push(Value::Null);
    }
}
