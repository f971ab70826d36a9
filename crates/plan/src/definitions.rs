//! A file's `definitions`: reads them, and checks each once however many parameters use it.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use naftiko_spec::model::Document;
use naftiko_spec::{Code, Node, NodeKind, Span, suggest};
use serde_json::{Map, Value};

use crate::report::{Checked, Report};
use crate::{Extent, SharedSchemas};

type Schema = Map<String, Value>;

pub struct Definitions {
    pub schemas: Arc<SharedSchemas>,
    /// Where each is written, and whether it is a mapping.
    written: HashMap<Arc<str>, (Span, bool)>,
    /// Those that compile, and lead only to others that do.
    sound: RefCell<HashSet<Arc<str>>>,
}

impl Definitions {
    pub fn read(document: &Document) -> Self {
        let (mut schemas, mut written) = (HashMap::new(), HashMap::new());
        for (name, node) in document.all_definitions().flat_map(|it| &it.schemas.0) {
            let schema = if let Value::Object(schema) = node.to_json() { schema } else { Map::new() };
            schemas.insert(name.value.clone(), Arc::new(schema));
            written.insert(name.value.clone(), (name.span, node.is_map()));
        }
        Definitions { schemas: Arc::new(SharedSchemas(schemas)), written, sound: RefCell::default() }
    }

    /// The value of `key`, which is a schema or the name of a shared one.
    pub fn schema(&self, key: &str, node: &Node, report: &mut Report) -> Checked<Arc<Schema>> {
        match (&node.kind, node.to_json()) {
            (_, Value::Object(schema)) => Ok(Arc::new(schema)),
            (NodeKind::Text(name), _) if !self.written.is_empty() => match self.schemas.get(name) {
                Some(shared) => Ok(shared.clone()),
                None => {
                    let mut known: Vec<&str> = self.written.keys().map(|name| &**name).collect();
                    known.sort_unstable();
                    let message = format!("`definitions` has no schema `{name}`");
                    report.fail(Code::BadSchema, node.span, message, suggest(name, known.iter().copied()))
                }
            },
            _ => {
                let help = "write a mapping such as `{type: string}`, or the name of a schema in `definitions`";
                report.fail(Code::BadSchema, node.span, format!("`{key}` takes a JSON Schema"), help)
            }
        }
    }

    /// Checks the shared schemas that `node` leads to. `schema` is what [`Definitions::schema`] made of it.
    pub fn check_used(&self, node: &Node, schema: &Schema, report: &mut Report) -> Checked<()> {
        let mut pending: Vec<Arc<str>> =
            self.schemas.named_by(schema).iter().map(|(name, _)| (*name).clone()).collect();
        pending.extend(node.text().map(|name| name.value));
        let (mut sound, mut visited) = (self.sound.borrow_mut(), HashSet::new());
        while let Some(name) = pending.pop() {
            let (Some(shared), Some(&(span, is_map))) = (self.schemas.get(&name), self.written.get(&name)) else {
                continue;
            };
            if sound.contains(&name) || !visited.insert(name.clone()) {
                continue;
            }
            if !is_map {
                let help = "write a mapping such as `{type: string}`";
                return report.fail(Code::BadSchema, span, format!("`{name}` is not a JSON Schema"), help);
            }
            self.check(&name, (**shared).clone(), span, report)?;
            pending.extend(self.schemas.named_by(shared).into_iter().map(|(name, _)| name.clone()));
        }
        sound.extend(visited);
        Ok(())
    }

    /// Checks one schema by itself, whatever the shared ones that it names hold.
    pub fn check(&self, name: &str, mut schema: Schema, span: Span, report: &mut Report) -> Checked<()> {
        self.schemas.attach(&mut schema, Extent::Stubs);
        check_schema(name, schema, span, report)
    }
}

pub fn check_schema(name: &str, schema: Schema, span: Span, report: &mut Report) -> Checked<()> {
    let Err(error) = jsonschema::validator_for(&schema.into()) else { return Ok(()) };
    let help =
        "write JSON Schema 2020-12, in which each `$ref` names one of its own `$defs` or of the file's `definitions`";
    report.fail(Code::BadSchema, span, format!("the schema of `{name}` cannot be used: {error}"), help)
}
