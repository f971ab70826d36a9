//! Reading a JSON Schema: what it declares for one place in a value, and its rules in words.

mod types;
pub mod words;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

pub use self::types::Types;

pub type Keywords = Map<String, Value>;

/// The schemas that may apply at one place in a value, such as `body.cargo`, whichever branch the value takes.
pub struct Declared<'s> {
    root: &'s Value,
    schemas: Vec<&'s Value>,
}

impl<'s> Declared<'s> {
    pub fn root(root: &'s Value) -> Self {
        Declared { root, schemas: vec![root] }
    }

    pub(crate) fn schemas(&self) -> &[&'s Value] {
        &self.schemas
    }

    /// A schema that names no type is passed over, since it mostly adds a description to one that does.
    pub fn types(&self) -> Types {
        let each = self.schemas.iter().map(|schema| Types::of(schema, self.root));
        each.filter(|types| *types != Types::ANY).reduce(Types::or).unwrap_or(Types::ANY)
    }

    /// Each value of `keyword`, through references and in every branch.
    pub fn values(&self, keyword: &str) -> Vec<&'s Value> {
        let (mut parts, mut waiting) = (Vec::<&Keywords>::new(), self.schemas.clone());
        waiting.reverse();
        while let Some(schema) = waiting.pop() {
            let Some(part) = schema.as_object().filter(|part| !is_among(part, &parts)) else { continue };
            parts.push(part);
            waiting.extend(["then", "else"].into_iter().filter_map(|keyword| part.get(keyword)));
            waiting.extend(["allOf", "anyOf", "oneOf"].into_iter().flat_map(|keyword| list(part, keyword)).rev());
            waiting.extend(target(part, self.root));
        }
        parts.into_iter().filter_map(|part| part.get(keyword)).collect()
    }

    pub fn member_names(&self) -> Vec<&'s str> {
        self.values("properties").into_iter().filter_map(Value::as_object).flat_map(Map::keys).map(|it| &**it).collect()
    }

    /// A member that is declared by its name.
    pub fn member(&self, name: &str) -> Option<Self> {
        self.inner(self.values("properties").into_iter().filter_map(|members| members.get(name)).collect())
    }

    /// The members that are not declared by name.
    pub fn other_members(&self) -> Option<Self> {
        self.inner(self.values("additionalProperties")).filter(|_| self.values("patternProperties").is_empty())
    }

    /// The first items, where each has a schema of its own.
    pub fn first_items(&self) -> Vec<Self> {
        let tuples: Vec<&Vec<Value>> = self.values("prefixItems").into_iter().filter_map(Value::as_array).collect();
        (0..).map_while(|at| self.inner(tuples.iter().filter_map(|tuple| tuple.get(at)).collect())).collect()
    }

    /// The items, where they are all alike.
    pub fn items(&self) -> Option<Self> {
        self.inner(self.values("items")).filter(|_| self.values("prefixItems").is_empty())
    }

    pub fn requires(&self, name: &str) -> bool {
        self.values("required").into_iter().filter_map(Value::as_array).flatten().any(|required| required == name)
    }

    fn inner(&self, mut schemas: Vec<&'s Value>) -> Option<Self> {
        schemas.retain(|schema| schema.is_object());
        (!schemas.is_empty()).then_some(Declared { root: self.root, schemas })
    }
}

/// The items under `keyword`, if it holds a list.
pub(crate) fn list<'s>(schema: &'s Keywords, keyword: &str) -> &'s [Value] {
    schema.get(keyword).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub(crate) fn is_among(part: &Keywords, parts: &[&Keywords]) -> bool {
    parts.iter().any(|known| std::ptr::eq(*known, part))
}

/// What the schema's `$ref` points to.
pub(crate) fn target<'s>(schema: &Keywords, root: &'s Value) -> Option<&'s Value> {
    let fragment = percent_decode_str(schema.get("$ref")?.as_str()?.strip_prefix('#')?).decode_utf8().ok()?;
    root.pointer(&fragment).or_else(|| root.get("$defs")?.as_object()?.values().find(|it| it["$anchor"] == *fragment))
}
