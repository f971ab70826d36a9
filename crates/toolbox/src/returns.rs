//! What a tool gives, in short: its reply's schema with every reference written out, as deep as there is room for.

use naftiko_plan::{Returns, SharedSchemas};
use serde_json::{Map, Value, json};

type Schema = Map<String, Value>;

/// A deeper account is given only if it fits in this. The first level is given whatever its size.
const MAX_BYTES: usize = 4 << 10;
const MAX_LEVELS: usize = 8;
/// Bounds the work, since references may lead back to themselves or fan out.
const MAX_VISITS: usize = 2000;
const MAX_HOPS: usize = 16;

pub(crate) fn outline(returns: &Returns) -> Value {
    let at = |levels| Value::from(Outliner { shared: &returns.shared, visits: 0 }.outline(&returns.schema, levels, 0));
    let mut best = at(1);
    for deeper in (2..=MAX_LEVELS).map(at) {
        if deeper == best || deeper.to_string().len() > MAX_BYTES {
            break;
        }
        best = deeper;
    }
    best
}

struct Outliner<'s> {
    shared: &'s SharedSchemas,
    visits: usize,
}

impl Outliner<'_> {
    /// `levels` is how many objects deep the members are named. `hops` counts the steps since the last of them.
    fn outline(&mut self, schema: &Schema, levels: usize, hops: usize) -> Schema {
        let mut short = Schema::new();
        self.visits += 1;
        if self.visits > MAX_VISITS || hops > MAX_HOPS {
            return short;
        }
        for (key, value) in schema {
            let outlined = match (key.as_str(), value) {
                ("type" | "enum" | "const" | "description", _) => value.clone(),
                ("items", Value::Object(inner)) => self.outline(inner, levels, hops + 1).into(),
                ("additionalProperties", Value::Object(inner)) if levels > 0 => {
                    self.outline(inner, levels - 1, 0).into()
                }
                ("properties", Value::Object(members)) if levels > 0 => {
                    let schemas = members.iter().filter_map(|(name, member)| Some((name, member.as_object()?)));
                    schemas.map(|(name, member)| (name, self.outline(member, levels - 1, 0))).collect()
                }
                ("properties", _) => {
                    short.entry("type").or_insert("object".into());
                    continue;
                }
                _ => continue,
            };
            short.insert(key.clone(), outlined);
        }
        let listed = |key| schema.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_object);
        for part in self.shared.target(schema).map(|target| &**target).into_iter().chain(listed("allOf")) {
            merge(&mut short, self.outline(part, levels, hops + 1));
        }
        let mut branches: Vec<Schema> = Vec::new();
        for branch in listed("anyOf").chain(listed("oneOf")).map(|branch| self.outline(branch, levels, hops + 1)) {
            branches.extend((!branches.contains(&branch)).then_some(branch));
        }
        merge(&mut short, choice(branches));
        short
    }
}

fn merge(schema: &mut Schema, part: Schema) {
    for (key, value) in part {
        match (schema.get_mut(&key), value) {
            (Some(Value::Object(own)), Value::Object(more)) if key == "properties" => {
                more.into_iter().for_each(|(name, member)| _ = own.entry(name).or_insert(member));
            }
            (Some(_), _) => {}
            (None, value) => _ = schema.insert(key, value),
        }
    }
}

/// Branches that are only a type, but for one at most, make one schema with a list of types.
fn choice(mut branches: Vec<Schema>) -> Schema {
    if branches.len() <= 1 {
        return branches.pop().unwrap_or_default();
    }
    let is_typed = branches.iter().all(|branch| branch.contains_key("type") && !branch.contains_key("enum"));
    if !is_typed || branches.iter().filter(|branch| branch.len() > 1).count() > 1 {
        return Schema::from_iter([("anyOf".to_owned(), json!(branches))]);
    }
    let kinds: indexmap::IndexSet<&str> = branches.iter().flat_map(|branch| kinds(&branch["type"])).collect();
    let kinds = Value::from_iter(kinds);
    let mut richest = branches.into_iter().max_by_key(Schema::len).unwrap_or_default();
    richest.insert("type".to_owned(), kinds);
    richest
}

/// The words of a `type`, which is one word or a list.
pub(crate) fn kinds(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}
