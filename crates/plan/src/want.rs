//! A value that something needs from the scope, on its way to becoming a caller's input.

use std::sync::Arc;

use naftiko_spec::model::{Parameter, Place};
use naftiko_spec::{Code, Node, Span};
use serde_json::{Map, Value, json};

use crate::compiler::{Checked, Compiler, shared};
use crate::{Input, Purpose, ValueType};

#[derive(Clone, Debug, Default)]
pub struct Want {
    pub key: Arc<str>,
    pub kind: Option<ValueType>,
    pub description: Option<Arc<str>>,
    pub keywords: Option<Arc<Map<String, Value>>>,
    pub required: bool,
    /// Where it goes upstream.
    pub target: Option<Place>,
    pub is_whole_body: bool,
    /// Where a REST caller must put it, if the file says (`rest.query.x`), and under which name.
    pub source: Option<(Place, Arc<str>)>,
    /// Where the action itself names it. Wants that only an upstream has are none.
    pub named_at: Option<Span>,
    /// It may be a member of a section's element, and so no input at all.
    pub in_section: bool,
}

impl Want {
    pub fn into_input(self) -> Input {
        let Want { key, kind, description, keywords, required, .. } = self;
        Input { name: key.clone(), key, kind, description, keywords, required, sources: Vec::new() }
    }
}

pub fn defaults(wants: &[Want]) -> Vec<(Arc<str>, Value)> {
    let default = |want: &Want| Some((want.key.clone(), want.keywords.as_ref()?.get("default")?.clone()));
    wants.iter().filter_map(default).collect()
}

/// Adds a want, or joins it to the one of its name.
pub fn add(wants: &mut Vec<Want>, want: Want) {
    let Some(known) = wants.iter_mut().find(|known| known.key == want.key) else { return wants.push(want) };
    known.required |= want.required;
    known.in_section &= want.in_section;
    known.is_whole_body |= want.is_whole_body;
    known.kind = known.kind.or(want.kind);
    known.target = if want.target == Some(Place::Path) { want.target } else { known.target.or(want.target) };
    known.named_at = known.named_at.or(want.named_at);
    known.description = known.description.take().or(want.description);
    known.keywords = known.keywords.take().or(want.keywords);
}

impl Compiler<'_> {
    pub fn declared(&mut self, parameter: &Parameter, required_by_default: bool) -> Checked<Want> {
        let mut keywords = Map::new();
        let mut kind = parameter.kind;
        if kind == Some(ValueType::File) {
            let members =
                ["filename", "contentType", "content", "base64"].map(|name| (name, json!({"type": "string"})));
            let mut file = Map::new();
            file.insert("type".to_owned(), json!(["string", "object"]));
            file.insert("properties".to_owned(), Value::from_iter(members));
            let listed = parameter.schema.as_ref().and_then(|schema| schema.text_at("type"));
            let is_list = listed.is_some_and(|kind| *kind == *"array");
            keywords = if is_list { Map::from_iter([("items".to_owned(), file.into())]) } else { file };
            kind = None;
        }
        if let Some(schema) = &parameter.schema {
            let Value::Object(own) = schema.to_json() else {
                return self.fail(
                    Code::BadSchema,
                    schema.span,
                    "`schema` takes a JSON Schema",
                    "write a mapping such as `{type: string}`",
                );
            };
            kind = kind.or_else(|| type_named(own.get("type")?.as_str()?));
            keywords.extend(own);
        }
        keywords.extend(parameter.pattern.as_deref().map(|pattern| ("pattern".to_owned(), pattern.into())));
        keywords.extend(parameter.default.as_ref().map(|value| ("default".to_owned(), value.to_json())));
        if !parameter.choices.is_empty() {
            let as_declared = |choice: &Node| match choice.text().filter(|_| kind == Some(ValueType::String)) {
                Some(text) => Value::from(&*text),
                None => choice.to_json(),
            };
            keywords.insert("enum".to_owned(), parameter.choices.iter().map(as_declared).collect());
        }
        if self.options.purpose == Purpose::Validate
            && (parameter.schema.is_some() || parameter.pattern.is_some())
            && let Err(error) = jsonschema::validator_for(&keywords.clone().into())
        {
            let message = format!("the schema of `{}` cannot be used: {error}", parameter.name);
            return self.fail(
                Code::BadSchema,
                parameter.span,
                message,
                "write JSON Schema 2020-12, with every `$ref` inside its own `$defs`",
            );
        }
        Ok(Want {
            key: parameter.name.value.clone(),
            kind,
            description: shared(&parameter.description),
            required: parameter.required.unwrap_or(required_by_default) && parameter.default.is_none(),
            keywords: (!keywords.is_empty()).then(|| Arc::new(keywords)),
            target: parameter.place,
            ..Want::default()
        })
    }
}

pub fn type_named(name: &str) -> Option<ValueType> {
    use ValueType::{Array, Boolean, Integer, Number, Object, String};
    [String, Number, Integer, Boolean, Array, Object].into_iter().find(|kind| kind.name() == name)
}
