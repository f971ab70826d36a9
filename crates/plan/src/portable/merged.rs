//! One view of all the schemas that a value must fit at once, through `$ref` and `allOf`.

use indexmap::IndexMap;
use serde_json::Value;

use crate::schema::{Keywords, Types, is_among, list, target};

pub(super) struct Merged<'s> {
    pub parts: Vec<&'s Keywords>,
    /// Each `anyOf` and `oneOf` that offers a real choice, with the part that holds it.
    pub unions: Vec<(&'s Keywords, &'static str)>,
    pub types: Types,
    pub has_null_branch: bool,
}

impl<'s> Merged<'s> {
    /// `applied` are the parts of the schema that this is a branch of. A subtype names its base again.
    pub fn new(schemas: &[&'s Value], root: &'s Value, applied: &[&'s Keywords]) -> Self {
        let mut merged = Merged { parts: Vec::new(), unions: Vec::new(), types: Types::ANY, has_null_branch: false };
        // With each schema, whether null may stand in its place.
        let mut waiting: Vec<(&Value, bool)> = schemas.iter().rev().map(|schema| (*schema, false)).collect();
        while let Some((schema, or_null)) = waiting.pop() {
            let is_new = |part: &&Keywords| !is_among(part, &merged.parts) && !is_among(part, applied);
            let Some(part) = schema.as_object().filter(is_new) else { continue };
            merged.parts.push(part);
            merged.types = merged.types.and(Types::stated(part).or(if or_null { Types::NULL } else { Types::NONE }));
            for keyword in ["anyOf", "oneOf"] {
                let branches = list(part, keyword);
                let others: Vec<&Value> = branches.iter().filter(|branch| !is_null(branch, root)).collect();
                merged.has_null_branch |= others.len() < branches.len();
                match others[..] {
                    [] => {}
                    // The usual way to write a nullable type.
                    [only] => waiting.push((only, or_null || branches.len() > 1)),
                    _ => merged.unions.push((part, keyword)),
                }
            }
            waiting.extend(list(part, "allOf").iter().rev().chain(target(part, root)).map(|inner| (inner, or_null)));
        }
        merged
    }

    pub fn all(&self, keyword: &str) -> impl Iterator<Item = &'s Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub fn first(&self, keyword: &str) -> Option<&'s Value> {
        self.all(keyword).next()
    }

    /// Each member, with all the schemas that are given for it.
    pub fn members(&self) -> IndexMap<&'s str, Vec<&'s Value>> {
        let mut members = IndexMap::<_, Vec<_>>::new();
        for (name, schema) in self.all("properties").filter_map(Value::as_object).flatten() {
            members.entry(name.as_str()).or_default().push(schema);
        }
        members
    }

    pub fn required(&self) -> Vec<&'s str> {
        let names = self.parts.iter().flat_map(|part| list(part, "required")).filter_map(Value::as_str);
        names.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// The values that every `enum` and `const` allows. None where there is neither.
    pub fn choices(&self) -> Option<Vec<Value>> {
        let constants = self.all("const").map(std::slice::from_ref);
        let mut lists = constants.chain(self.all("enum").filter_map(|it| Some(it.as_array()?.as_slice())));
        let (first, others): (_, Vec<_>) = (lists.next()?, lists.collect());
        let allowed = first.iter().filter(|value| others.iter().all(|other| other.contains(value)));
        Some(allowed.collect::<indexmap::IndexSet<_>>().into_iter().cloned().collect())
    }

    /// Equal for two places that have the same structure, as a tree's node and its children do.
    pub fn structure(&self) -> Vec<*const Keywords> {
        const NESTING: [&str; 3] = ["properties", "items", "additionalProperties"];
        let nests = |part: &&&Keywords| NESTING.iter().any(|keyword| part.get(*keyword).is_some_and(Value::is_object));
        let parts = self.parts.iter().filter(nests).chain(self.unions.iter().map(|(part, _)| part));
        parts.map(|part| std::ptr::from_ref(*part)).collect()
    }
}

pub(super) fn is_null(schema: &Value, root: &Value) -> bool {
    Types::of(schema, root) == Types::NULL
}
