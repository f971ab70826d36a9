//! What a caller must know of an upstream operation or a function.

use std::sync::Arc;

use naftiko_spec::model::Place;
use serde_json::{Map, Value};

use crate::{BodyEncoding, SharedSchemas, ValueType};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// Names that it declares but that a caller may not set, such as a fixed parameter. `with` passes over them.
    pub reserved: Vec<Arc<str>>,
    /// The caller's claims that it reads.
    pub claims: Vec<crate::Claim>,
    pub writes: bool,
    /// A POST may be a search, but this is known to write, so nothing that promises only to read may reach it.
    pub surely_writes: bool,
    /// Whether it runs a caller's code or reaches into a sandbox.
    pub runs_code: bool,
    /// Whether its upstream may put a question to the caller.
    pub asks: bool,
    /// Whether a named operation is sent null for a parameter that takes it.
    pub sends_null: bool,
    /// They are those of a tool that calls only this, and gives none of its own.
    pub hints: crate::Hints,
    /// The JSON Schema of its result, where its upstream states one.
    pub output: Option<Value>,
    pub returns: Option<Returns>,
}

/// What the file says that a reply looks like. Callers are told, and nothing is held to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Returns {
    pub schema: Arc<Map<String, Value>>,
    pub shared: Arc<SharedSchemas>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameter {
    pub name: Arc<str>,
    pub kind: Option<ValueType>,
    pub description: Option<Arc<str>>,
    /// JSON Schema keywords beyond `type` and `description`, `default` among them.
    pub keywords: Option<Arc<Map<String, Value>>>,
    /// Present if `keywords` are, or refer to, one of its file's shared schemas.
    pub shared: Option<Arc<SharedSchemas>>,
    /// The call fails if no value reaches it. One with a `default` is never required.
    pub required: bool,
    /// It is, or goes into, a value that the upstream cannot do without, though a default may stand in for it or a
    /// caller leave it out. A step that is to fill it must fill it whole.
    pub is_essential: bool,
    /// It travels where an empty list or object comes to nothing, as in a query.
    pub drops_empty: bool,
    /// Where it goes upstream, which tells a route where to look for it.
    pub place: Option<Place>,
    /// Present if it is the whole body of a request.
    pub whole_body: Option<BodyEncoding>,
    /// It takes a value that the caller has under its name, but never becomes one of the caller's inputs.
    pub is_unlisted: bool,
    /// Its value can reach a result or a script, so it may not be a secret.
    pub is_shown: bool,
}

impl Parameter {
    pub fn named(name: &Arc<str>) -> Parameter {
        Parameter { name: name.clone(), ..Parameter::default() }
    }

    pub fn from_schema(name: &str, schema: Value, required: bool) -> Parameter {
        let mut keywords = if let Value::Object(keywords) = schema { keywords } else { Map::new() };
        let description = keywords.shift_remove("description").and_then(|text| text.as_str().map(Arc::from));
        let kind = keywords.get("type").and_then(|name| type_named(name.as_str()?));
        let keywords = Some(Arc::new(keywords));
        Parameter {
            name: name.into(),
            kind,
            description,
            keywords,
            required,
            is_essential: required,
            ..Parameter::default()
        }
    }

    pub fn default_value(&self) -> Option<&Value> {
        self.keywords.as_ref()?.get("default")
    }

    /// Whether null is a value for it, and not the lack of one.
    pub fn takes_null(&self) -> bool {
        fn lists_null(schema: &Map<String, Value>) -> bool {
            let list = |key: &str| schema.get(key).and_then(Value::as_array).into_iter().flatten();
            list("type").chain(schema.get("type")).any(|kind| kind == "null")
                || list("anyOf").chain(list("oneOf")).filter_map(Value::as_object).any(lists_null)
        }
        self.keywords.as_deref().is_some_and(lists_null)
    }

    /// Joins two accounts of one parameter. Where both say something, this one wins.
    pub(crate) fn join(&mut self, other: &Parameter) {
        self.required |= other.required;
        self.is_essential |= other.is_essential;
        self.drops_empty |= other.drops_empty;
        self.is_shown |= other.is_shown;
        self.kind = self.kind.or(other.kind);
        self.whole_body = self.whole_body.or(other.whole_body);
        self.place = if other.place == Some(Place::Path) { other.place } else { self.place.or(other.place) };
        self.description = self.description.take().or_else(|| other.description.clone());
        self.keywords = self.keywords.take().or_else(|| other.keywords.clone());
        self.shared = self.shared.take().or_else(|| other.shared.clone());
    }
}

pub(crate) fn type_named(name: &str) -> Option<ValueType> {
    use ValueType::{Array, Boolean, Integer, Number, Object, String};
    [String, Number, Integer, Boolean, Array, Object].into_iter().find(|kind| kind.name() == name)
}
