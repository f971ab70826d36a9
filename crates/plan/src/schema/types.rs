//! A set of JSON types.

use serde_json::Value;

use super::{Keywords, list, target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(u8);

const NAMES: [(&str, Types); 7] = [
    ("object", Types::OBJECT),
    ("array", Types::ARRAY),
    ("number", Types::NUMBER),
    ("integer", Types::INTEGER),
    ("boolean", Types::BOOLEAN),
    ("string", Types::STRING),
    ("null", Types::NULL),
];

impl Types {
    pub const NONE: Types = Types(0);
    pub const NULL: Types = Types(1);
    pub const BOOLEAN: Types = Types(2);
    pub const INTEGER: Types = Types(4);
    /// The integers, and the numbers with a fraction.
    pub const NUMBER: Types = Types(4 | 8);
    pub const STRING: Types = Types(16);
    pub const ARRAY: Types = Types(32);
    pub const OBJECT: Types = Types(64);
    pub const ANY: Types = Types(127);

    /// The types that `schema` can accept.
    pub fn of(schema: &Value, root: &Value) -> Types {
        Types::within(schema, root, &mut Vec::new())
    }

    /// `seen` holds each reference's answer, which ends a cycle and keeps a shared schema from being read again.
    fn within<'s>(schema: &'s Value, root: &'s Value, seen: &mut Vec<(&'s Value, Types)>) -> Types {
        let Some(keywords) = schema.as_object() else { return Types::ANY };
        let mut types = Types::stated(keywords);
        if let Some(target) = target(keywords, root) {
            let at = seen.iter().position(|(known, _)| std::ptr::eq(*known, target)).unwrap_or_else(|| {
                let at = seen.len();
                seen.push((target, Types::ANY));
                seen[at].1 = Types::within(target, root, seen);
                at
            });
            types = types.and(seen[at].1);
        }
        for (keyword, join) in [("allOf", Types::and as fn(_, _) -> _), ("anyOf", Types::or), ("oneOf", Types::or)] {
            let branches = list(keywords, keyword).iter().map(|branch| Types::within(branch, root, seen));
            types = types.and(branches.reduce(join).unwrap_or(Types::ANY));
        }
        types
    }

    /// What the schema's own `type`, `enum` and `const` allow.
    pub(crate) fn stated(schema: &Keywords) -> Types {
        let names = list(schema, "type").iter().chain(schema.get("type")).filter_map(Value::as_str);
        let values = list(schema, "enum").iter().chain(schema.get("const"));
        let named = names.map(Types::named).reduce(Types::or).unwrap_or(Types::ANY);
        named.and(values.map(Types::of_value).reduce(Types::or).unwrap_or(Types::ANY))
    }

    pub fn named(name: &str) -> Types {
        NAMES.iter().find(|(known, _)| *known == name).map_or(Types::NONE, |(_, types)| *types)
    }

    pub fn of_value(value: &Value) -> Types {
        match value {
            Value::Null => Types::NULL,
            Value::Bool(_) => Types::BOOLEAN,
            Value::Number(number) if number.as_f64().is_some_and(|it| it.fract() == 0.0) => Types::INTEGER,
            Value::Number(_) => Types::NUMBER,
            Value::String(_) => Types::STRING,
            Value::Array(_) => Types::ARRAY,
            Value::Object(_) => Types::OBJECT,
        }
    }

    pub fn has(self, other: Types) -> bool {
        self.and(other) == other
    }

    pub fn and(self, other: Types) -> Types {
        Types(self.0 & other.0)
    }

    pub fn or(self, other: Types) -> Types {
        Types(self.0 | other.0)
    }

    pub(crate) fn without(self, other: Types) -> Types {
        Types(self.0 & !other.0)
    }

    /// As JSON Schema names them, with `string` and `null` last.
    pub fn names(self) -> Vec<&'static str> {
        let is_named = |types: Types| self.has(types) && !(types == Types::INTEGER && self.has(Types::NUMBER));
        NAMES.iter().filter(|(_, types)| is_named(*types)).map(|(name, _)| *name).collect()
    }
}
