//! What operations share: schemas and security schemes.

use std::sync::Arc;

use indexmap::IndexSet;
use naftiko_plan::{Extent, Guard, Input, Placement};
use serde_json::{Map, Value, json};

use crate::names::{fingerprint, identifier};

const PROBLEM: &str = "Problem";

#[derive(Default)]
pub struct Components {
    schemas: Map<String, Value>,
    schemes: Map<String, Value>,
    /// The address of each file's shared schemas. Those of later files get a number after their names.
    files: IndexSet<usize>,
}

impl Components {
    /// The Security Requirement that stands for `guard`.
    pub fn add_guard(&mut self, guard: &Guard) -> Value {
        let (name, scheme, scopes) = match guard {
            Guard::Bearer(_) => ("bearer".to_owned(), json!({"type": "http", "scheme": "bearer"}), &[][..]),
            Guard::Basic { .. } => ("basic".to_owned(), json!({"type": "http", "scheme": "basic"}), &[][..]),
            Guard::ApiKey { name, placement, .. } => {
                let place = if *placement == Placement::Body { "header" } else { placement.name() };
                let scheme = json!({"type": "apiKey", "name": name, "in": place});
                (identifier(&format!("{place}-{name}"), "key"), scheme, &[][..])
            }
            Guard::OAuth { settings: oauth, .. } => {
                let description = format!("An OAuth access token from {} for {}.", oauth.issuer, oauth.audience);
                let name = format!("oauth-{}", fingerprint(&description));
                (name, json!({"type": "http", "scheme": "bearer", "description": description}), &oauth.scopes[..])
            }
        };
        let requirement = json!({&name: scopes});
        self.schemes.insert(name, scheme);
        requirement
    }

    /// The schema of `input`. The shared ones that it leads to are kept here, once for all the routes of their file.
    pub fn schema_of(&mut self, input: &Input) -> Value {
        let own = input.own_schema();
        let Some(shared) = input.shared.as_ref().filter(|_| !own.contains_key("$defs")) else {
            return self.adopt(input.schema_with(Extent::Whole));
        };
        let (number, _) = self.files.insert_full(Arc::as_ptr(shared).addr());
        let suffix = if number == 0 { String::new() } else { format!("-{}", number + 1) };
        let mut pending = shared.named_by(&own);
        while let Some((name, schema)) = pending.pop() {
            let name = component_name(name, &suffix);
            if !self.schemas.contains_key(&name) {
                self.schemas.insert(name, repoint(&(**schema).clone().into(), &suffix));
                pending.extend(shared.named_by(schema));
            }
        }
        repoint(&own.into(), &suffix)
    }

    /// Moves a schema's `$defs` here, since `#` in a document means the document.
    pub fn adopt(&mut self, mut schema: Map<String, Value>) -> Value {
        let Some(Value::Object(definitions)) = schema.shift_remove("$defs") else { return schema.into() };
        let renamed = |suffix: &str| -> Vec<(String, Value)> {
            let rename = |(name, value): (&String, &Value)| (component_name(name, suffix), repoint(value, suffix));
            definitions.iter().map(rename).collect()
        };
        let clashes = |(name, value): &(String, Value)| self.schemas.get(name).is_some_and(|known| known != value);
        let suffix = match renamed("").iter().any(clashes) {
            true => format!("-{}", fingerprint(&json!(definitions).to_string())),
            false => String::new(),
        };
        self.schemas.extend(renamed(&suffix));
        repoint(&schema.into(), &suffix)
    }

    pub fn into_value(mut self) -> Value {
        let text = json!({"type": "string"});
        let problem = json!({
            "type": "object",
            "description": "A refusal, as in RFC 9457.",
            "properties": {"type": text, "title": text, "status": {"type": "integer"}, "detail": text},
        });
        self.schemas.insert(PROBLEM.to_owned(), problem);
        json!({"schemas": self.schemas, "securitySchemes": self.schemes})
    }
}

/// A refusal of ours. The upstream may use the same status, with a body of its own.
pub fn problem(description: &str) -> Value {
    let schema = json!({"$ref": format!("#/components/schemas/{PROBLEM}")});
    json!({"description": description, "content": {"application/problem+json": {"schema": schema}, "*/*": {}}})
}

fn component_name(name: &str, suffix: &str) -> String {
    let name = format!("{}{suffix}", identifier(name, "schema"));
    if name == PROBLEM { format!("{name}-upstream") } else { name }
}

fn repoint(value: &Value, suffix: &str) -> Value {
    let member = |(key, value): (&String, &Value)| {
        let local = value.as_str().filter(|_| key == "$ref").and_then(|target| target.strip_prefix("#/$defs/"));
        let moved = local.map(|target| {
            let (name, rest) = target.split_at(target.find('/').unwrap_or(target.len()));
            json!(format!("#/components/schemas/{}{rest}", component_name(name, suffix)))
        });
        (key.clone(), moved.unwrap_or_else(|| repoint(value, suffix)))
    };
    match value {
        Value::Object(members) => members.iter().map(member).collect(),
        Value::Array(items) => items.iter().map(|item| repoint(item, suffix)).collect(),
        other => other.clone(),
    }
}
