//! The schemas of a file's `definitions`. They are kept once, and copied only into a schema that is asked for.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;
use std::sync::Arc;

use naftiko_spec::SHARED_PREFIX;
use serde_json::{Map, Value};

/// In a listed schema, the definitions that come after this many bytes lose their descriptions and examples.
const DESCRIBED_BYTES: usize = 64 << 10;
/// Those after this many are only a type. Some APIs lead from any one schema to all the others.
const LISTED_BYTES: usize = 160 << 10;

type Schema = Map<String, Value>;

#[derive(Default, PartialEq, Eq)]
pub struct SharedSchemas(pub(crate) HashMap<Arc<str>, Arc<Schema>>);

/// How much of the shared schemas that it uses a schema is given.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// Within a bound, so that a list of tools grows with their number and no faster.
    Listed,
    /// Only those that it names itself, and those as `true`. That is enough to compile it.
    Stubs,
}

impl fmt::Debug for SharedSchemas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} shared schemas", self.0.len())
    }
}

impl SharedSchemas {
    pub fn get(&self, name: &str) -> Option<&Arc<Schema>> {
        self.0.get(name)
    }

    /// The shared schema that `schema` is a `$ref` to.
    pub fn target(&self, schema: &Schema) -> Option<&Arc<Schema>> {
        self.get(schema.get("$ref")?.as_str()?.strip_prefix(SHARED_PREFIX)?)
    }

    /// The shared schemas that `schema` names, less those that its own `$defs` hide.
    pub fn named_by(&self, schema: &Schema) -> Vec<(&Arc<str>, &Arc<Schema>)> {
        let mut names = Vec::new();
        references(schema, &mut names);
        let own = schema.get("$defs").unwrap_or(&Value::Null);
        names.into_iter().filter(|name| own.get(name).is_none()).filter_map(|name| self.0.get_key_value(name)).collect()
    }

    /// Makes `schema` stand alone, by adding to its `$defs` all that it leads to, the nearest first.
    pub fn attach(&self, schema: &mut Schema, extent: Extent) {
        let mut pending = VecDeque::from(self.named_by(schema));
        let (mut seen, mut added, mut bytes) = (HashSet::new(), Map::new(), 0);
        while let Some((name, shared)) = pending.pop_front() {
            if !seen.insert(name) {
                continue;
            }
            let mut copy = match extent {
                Extent::Stubs => Map::new(),
                Extent::Listed if bytes > LISTED_BYTES => {
                    shared.get_key_value("type").into_iter().map(|(key, kind)| (key.clone(), kind.clone())).collect()
                }
                _ => (**shared).clone(),
            };
            if extent == Extent::Listed {
                if bytes > DESCRIBED_BYTES {
                    drop_prose(&mut copy);
                }
                bytes += serde_json::to_vec(&copy).map_or(0, |text| text.len());
            }
            pending.extend(self.named_by(&copy));
            added.insert(name.to_string(), copy.into());
        }
        if !added.is_empty()
            && let Value::Object(own) = schema.entry("$defs").or_insert_with(|| Map::new().into())
        {
            added.into_iter().for_each(|(name, copy)| _ = own.entry(name).or_insert(copy));
        }
    }
}

/// The name in each `$ref` into `$defs`, at any depth.
fn references<'s>(schema: &'s Schema, names: &mut Vec<&'s str>) {
    for (key, value) in schema {
        match value {
            Value::String(target) if key == "$ref" => {
                names.extend(target.strip_prefix(SHARED_PREFIX).and_then(|rest| rest.split('/').next()));
            }
            Value::Object(inner) => references(inner, names),
            Value::Array(items) => items.iter().filter_map(Value::as_object).for_each(|it| references(it, names)),
            _ => {}
        }
    }
}

fn drop_prose(schema: &mut Schema) {
    // A property of either name holds a schema, which is neither text nor a list.
    schema.retain(|key, value| !(key == "description" && value.is_string() || key == "examples" && value.is_array()));
    for (_, value) in schema.iter_mut().filter(|(key, _)| !matches!(key.as_str(), "const" | "enum" | "default")) {
        match value {
            Value::Object(inner) => drop_prose(inner),
            Value::Array(items) => items.iter_mut().filter_map(Value::as_object_mut).for_each(drop_prose),
            _ => {}
        }
    }
}
