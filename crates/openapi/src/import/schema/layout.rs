//! Writes each schema once: in place if it is used once or is small, and otherwise by name in `definitions`.

use std::collections::HashMap;

use naftiko_spec::SHARED_PREFIX;
use serde_json::Value;

use super::{Entry, Schema, SchemaId, Schemas, children, combine, is_note, referred};
use crate::names::{Names, identifier};

/// A schema of up to this many bytes that refers to no other is repeated, since a name would save little.
const MAX_REPEATED_BYTES: usize = 200;
/// Deeper schemas get a name, so that the file stays within what YAML readers take.
const MAX_DEPTH: usize = 12;

pub struct Layout {
    entries: Vec<Entry>,
    uses: Vec<usize>,
    names: HashMap<SchemaId, String>,
    taken: Names,
    /// Those that have a name, in the order in which they got it.
    named: Vec<SchemaId>,
}

/// An argument's schema, or a reply's.
pub struct Written {
    /// A name, or the schema itself without `description` and `default`.
    pub schema: Value,
    /// Present unless it is that of the named schema.
    pub description: Option<Value>,
}

impl Schemas<'_> {
    /// `roots` has each use of a schema by an operation.
    pub fn lay_out(mut self, roots: impl Iterator<Item = SchemaId>) -> Layout {
        self.cut_loops();
        let mut uses = vec![0; self.entries.len()];
        let mut pending: Vec<SchemaId> = roots.collect();
        while let Some(id) = pending.pop() {
            let schema = &mut self.entries[id.0].schema;
            uses[id.0] += 1;
            // An alias is written wherever it is used, so what it stands for is used as often.
            if uses[id.0] == 1 || (uses[id.0] == 2 && is_alias(schema)) {
                each_reference(schema, false, &mut |reference| pending.extend(referred(reference)));
            }
        }
        for (Entry { schema, .. }, uses) in self.entries.iter_mut().zip(&mut uses).filter(|(_, uses)| **uses > 1) {
            let mut is_leaf = true;
            each_reference(schema, false, &mut |_| is_leaf = false);
            if is_leaf && serde_json::to_vec(schema).is_ok_and(|text| text.len() <= MAX_REPEATED_BYTES) {
                *uses = 1;
            }
        }
        Layout { entries: self.entries, uses, names: HashMap::new(), taken: Names::default(), named: Vec::new() }
    }

    /// A schema that leads back to itself without going into a member would send a validator round for ever.
    fn cut_loops(&mut self) {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            New,
            Open,
            Done,
        }
        let mut states = vec![State::New; self.entries.len()];
        let mut pending: Vec<(usize, State)> = (0..states.len()).rev().map(|at| (at, State::Open)).collect();
        while let Some((at, next)) = pending.pop() {
            if next == State::Open && states[at] != State::New {
                continue;
            }
            states[at] = next;
            if next == State::Done {
                continue;
            }
            pending.push((at, State::Done));
            let Entry { name, schema } = &mut self.entries[at];
            each_reference(schema, true, &mut |reference| match referred(reference) {
                Some(SchemaId(target)) if states[target] == State::Open => {
                    reference.shift_remove("$ref");
                    if !name.ends_with(".reply") {
                        self.document.lose(format!("a reference by which the schema `{name}` is a part of itself"));
                    }
                }
                target => pending.extend(target.map(|SchemaId(target)| (target, State::Open))),
            });
        }
    }
}

impl Layout {
    pub fn write(&mut self, mut id: SchemaId) -> Written {
        let mut notes = Schema::new();
        // The top is never a bare `$ref`, since clients read an argument's type there.
        while let Some(target) = referred(&self.entries[id.0].schema).filter(|_| is_alias(&self.entries[id.0].schema)) {
            let own = self.entries[id.0].schema.iter().filter(|(key, _)| is_note(key));
            own.for_each(|(key, value)| _ = notes.entry(key).or_insert_with(|| value.clone()));
            id = target;
        }
        if self.uses[id.0] > 1 {
            let own = self.entries[id.0].schema.get("description");
            let description = notes.shift_remove("description").filter(|text| Some(text) != own);
            return Written { schema: self.name(id).into(), description };
        }
        let mut schema = self.expanded(id, 0);
        schema.extend(notes);
        schema.shift_remove("default");
        Written { description: schema.shift_remove("description"), schema: schema.into() }
    }

    /// Every schema that has been given a name, with those that they give one in turn.
    pub fn definitions(mut self) -> Schema {
        let mut definitions = Schema::new();
        while let Some(&id) = self.named.get(definitions.len()) {
            definitions.insert(self.name(id), self.expanded(id, 0).into());
        }
        definitions.sort_keys();
        definitions
    }

    fn name(&mut self, id: SchemaId) -> String {
        let claim = || {
            self.named.push(id);
            self.taken.claim(&identifier(&self.entries[id.0].name, "schema"))
        };
        self.names.entry(id).or_insert_with(claim).clone()
    }

    fn expanded(&mut self, id: SchemaId, depth: usize) -> Schema {
        let mut schema = self.entries[id.0].schema.clone();
        self.expand(&mut schema, depth);
        schema
    }

    fn expand(&mut self, schema: &mut Schema, depth: usize) {
        children(schema).for_each(|(_, child)| self.expand(child, depth + 1));
        let Some(id) = referred(schema) else { return };
        if self.uses[id.0] > 1 || depth > MAX_DEPTH {
            schema.insert("$ref".to_owned(), format!("{SHARED_PREFIX}{}", self.name(id)).into());
        } else {
            schema.shift_remove("$ref");
            *schema = combine(self.expanded(id, depth + 1), std::mem::take(schema));
        }
    }
}

fn is_alias(schema: &Schema) -> bool {
    schema.contains_key("$ref") && schema.keys().all(|key| key == "$ref" || is_note(key))
}

/// Visits each schema that has a `$ref`. With `in_place`, only those that apply to the same value as the whole.
fn each_reference(schema: &mut Schema, in_place: bool, visit: &mut dyn FnMut(&mut Schema)) {
    if schema.contains_key("$ref") {
        visit(schema);
    }
    for (key, child) in children(schema) {
        if !in_place || matches!(key, "allOf" | "anyOf" | "not" | "if" | "then" | "else" | "dependentSchemas") {
            each_reference(child, in_place, visit);
        }
    }
}
