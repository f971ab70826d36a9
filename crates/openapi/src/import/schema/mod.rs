//! Schemas of any OpenAPI version to JSON Schema 2020-12.
//!
//! Each schema of the document is converted once, into a table, and a `$ref` there holds a position in that table.
//! [`layout`] then writes in place what is used once, and gives the rest a name.

mod convert;
mod facts;
mod layout;
mod repair;
mod subtypes;

use std::collections::HashMap;

use serde_json::{Map, Value, json};

pub use self::convert::has_mark;
pub use self::facts::Facts;
pub use self::layout::Layout;
use super::document::Document;
use super::part::Part;

type Schema = Map<String, Value>;

const ONE_SCHEMA: &[&str] = &[
    "items",
    "additionalProperties",
    "unevaluatedProperties",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "propertyNames",
];
const SCHEMA_LISTS: &[&str] = &["allOf", "anyOf", "prefixItems"];
const SCHEMA_MAPS: &[&str] = &["properties", "patternProperties", "dependentSchemas"];
/// Keywords that say something of a value, and refuse none.
const NOTES: &[&str] = &["description", "default", "examples", "deprecated"];

/// A position in the table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SchemaId(usize);

/// One schema of the document gives a different one for each use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    /// Without what only the server writes.
    Request,
    /// As that, for its subtypes to extend: without the list of them, and open to their members.
    Base,
    /// As for a request, with how each part is written in XML.
    Xml,
    /// Names and types alone, without what only the client writes.
    Reply,
    /// An argument, which describes itself and says whether its default is ours to send.
    Argument { is_required: bool },
}

struct Entry {
    /// What it is called if it needs a name.
    name: String,
    schema: Schema,
}

pub struct Schemas<'a> {
    document: &'a Document,
    entries: Vec<Entry>,
    /// By the address of the source.
    known: HashMap<(usize, Use), SchemaId>,
    /// Referred to and not yet converted. A queue keeps a long chain of references off the stack.
    pending: Vec<(SchemaId, Part<'a>, Use)>,
    subtypes: subtypes::Index<'a>,
    /// Whether each regular expression compiles.
    patterns: HashMap<&'a str, bool>,
    /// How many schemas hold the one that is being converted.
    depth: usize,
}

/// What an argument's schema is made from.
pub struct Argument<'s, 'a> {
    /// The parameter, body or property. Its schema is converted once, however many operations share it.
    pub owner: Option<Part<'a>>,
    pub name: &'s str,
    /// A value must fit one of these.
    pub choices: &'s [Part<'a>],
    pub description: Option<&'s str>,
    pub is_required: bool,
}

impl<'a> Schemas<'a> {
    pub fn new(document: &'a Document) -> Self {
        Schemas {
            document,
            entries: Vec::new(),
            known: HashMap::new(),
            pending: Vec::new(),
            subtypes: subtypes::Index::new(document),
            patterns: HashMap::new(),
            depth: 0,
        }
    }

    pub fn argument(&mut self, argument: &Argument<'_, 'a>) -> SchemaId {
        let Argument { owner, name, choices, description, is_required } = *argument;
        // Keys beside a `$ref` make it an owner of its own.
        let is_bare = |owner: &Part| owner.written.as_object().is_some_and(|keys| keys.len() == 1);
        let address = |it: Part| if is_bare(&it) { it.address() } else { std::ptr::from_ref(it.written).addr() };
        let key = owner.map(|owner| (address(owner), Use::Argument { is_required }));
        if let Some(known) = key.and_then(|key| self.known.get(&key)) {
            return *known;
        }
        let mut converted: Vec<Schema> = choices.iter().map(|choice| self.object(*choice, Use::Request)).collect();
        let mut schema = match converted.pop() {
            Some(last) if !converted.is_empty() => {
                converted.push(last);
                Schema::from_iter([("anyOf".to_owned(), json!(converted))])
            }
            only => only.unwrap_or_default(),
        };
        self.convert_pending();
        let mut description = description.or_else(|| self.note(&schema, "description")?.as_str()).map(str::to_owned);
        // The server applies its own default. Sent by us, it would narrow a search or overwrite a field.
        if let Some(default) = self.note(&schema, "default").filter(|_| !is_required) {
            let sentence = format!("The API's default is {default}.");
            description = Some(description.map_or(sentence.clone(), |text| format!("{text}\n{sentence}")));
        }
        schema.extend(description.map(|text| ("description".to_owned(), text.into())));
        if let Some(example) = owner.and_then(|owner| repair::example(owner.get("example"))) {
            schema.insert("examples".to_owned(), example);
        }
        let id = self.add(name, schema);
        self.known.extend(key.map(|key| (key, id)));
        id
    }

    /// A body that a caller gives as a value, or as XML text.
    pub fn xml_body(&mut self, schema: Part<'a>, name: &str, description: &str) -> SchemaId {
        let value = self.object(schema, Use::Xml);
        self.convert_pending();
        let mut body = Schema::from_iter([("description".to_owned(), description.into())]);
        // The root element is named after its schema, unless that says otherwise.
        if let Some(reference) = schema.written["$ref"].as_str().filter(|_| !schema.get("xml").get("name").exists()) {
            body.insert("xml".to_owned(), json!({"name": self.document.bundle.name_of(reference)}));
        }
        body.insert("anyOf".to_owned(), json!([value, {"type": "string"}]));
        self.add(name, body)
    }

    /// None if it says nothing.
    pub fn reply(&mut self, schema: Part<'a>, name: &str) -> Option<SchemaId> {
        let id = self.refer(schema, name, Use::Reply);
        self.convert_pending();
        (!self.entries[id.0].schema.is_empty()).then_some(id)
    }

    /// Adds a schema that is converted already.
    pub fn add(&mut self, name: &str, schema: Schema) -> SchemaId {
        self.entries.push(Entry { name: name.to_owned(), schema });
        SchemaId(self.entries.len() - 1)
    }

    /// Adds one that takes what either `id` or `other` does.
    pub fn either(&mut self, id: SchemaId, other: Value) -> SchemaId {
        let Entry { name, schema } = &self.entries[id.0];
        let mut either: Schema =
            schema.get_key_value("description").map(|(k, v)| (k.clone(), v.clone())).into_iter().collect();
        either.insert("anyOf".to_owned(), json!([other, reference_to(id)]));
        self.add(&name.clone(), either)
    }

    fn refer(&mut self, schema: Part<'a>, name: &str, purpose: Use) -> SchemaId {
        let key = (std::ptr::from_ref(schema.written).addr(), purpose);
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        let suffix = match purpose {
            Use::Base => ".base",
            Use::Xml => ".xml",
            Use::Reply => ".reply",
            Use::Request | Use::Argument { .. } => "",
        };
        let id = self.add(&format!("{name}{suffix}"), Schema::new());
        self.known.insert(key, id);
        self.pending.push((id, schema, purpose));
        id
    }

    fn convert_pending(&mut self) {
        while let Some((id, source, purpose)) = self.pending.pop() {
            let name = self.entries[id.0].name.clone();
            let family = (purpose == Use::Request).then(|| self.family(source, &name)).flatten();
            self.entries[id.0].schema = family.unwrap_or_else(|| self.object(source, purpose));
        }
    }

    fn target(&self, schema: &Schema) -> Option<&Schema> {
        Some(&self.entries.get(referred(schema)?.0)?.schema)
    }
}

fn reference_to(id: SchemaId) -> Schema {
    Schema::from_iter([("$ref".to_owned(), id.0.into())])
}

fn referred(schema: &Schema) -> Option<SchemaId> {
    Some(SchemaId(usize::try_from(schema.get("$ref")?.as_u64()?).ok()?))
}

fn is_note(key: &str) -> bool {
    NOTES.contains(&key)
}

/// The schemas directly inside one, each with the keyword that holds it.
fn children(schema: &mut Schema) -> impl Iterator<Item = (&str, &mut Schema)> {
    schema.iter_mut().flat_map(|(key, value)| {
        let inner: Vec<&mut Value> = match value {
            one if ONE_SCHEMA.contains(&&**key) => vec![one],
            Value::Array(items) if SCHEMA_LISTS.contains(&&**key) => items.iter_mut().collect(),
            Value::Object(members) if SCHEMA_MAPS.contains(&&**key) => members.values_mut().collect(),
            _ => Vec::new(),
        };
        inner.into_iter().filter_map(Value::as_object_mut).map(move |child| (key.as_str(), child))
    })
}

/// A schema that `target` and `own` must both take. The notes of `own` win.
fn combine(mut target: Schema, mut own: Schema) -> Schema {
    let adds_nothing = |(key, value): (&String, &Value)| is_note(key) || target.get(key) == Some(value);
    // Older validators ignore whatever stands beside a `$ref`.
    let can_merge = |key: &String| !target.contains_key(key) && !target.contains_key("$ref");
    if own.iter().all(|keyword| adds_nothing(keyword) || can_merge(keyword.0)) {
        target.extend(own);
        return target;
    }
    demand(&mut own, target);
    own
}

fn demand(schema: &mut Schema, part: Schema) {
    if let Value::Array(parts) = schema.entry("allOf").or_insert_with(|| json!([])) {
        parts.push(part.into());
    }
}
