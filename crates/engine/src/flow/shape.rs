//! Builds a result in the shape that the file declares.

use std::sync::Arc;

use http::{HeaderMap, StatusCode};
use naftiko_plan::{Extract, Shape, ValueType};
use naftiko_template::{JsonPath, Scope, as_text};
use serde_json::{Map, Value};

use crate::CallError;
use crate::answer::Answer;

type Members = [(Arc<str>, Extract)];

pub(super) fn apply(shape: &Shape, answer: &mut Answer<'_>, scope: &Scope) -> Result<(), CallError> {
    let shaped = match shape {
        Shape::PassThrough => return Ok(()),
        Shape::Orchestrated(mappings) => {
            let mut result = Map::new();
            for (target, path) in mappings {
                if let Some(value) = path.select_in(scope) {
                    write_at(&mut result, target, value);
                }
            }
            answer.outcome.status = StatusCode::OK;
            result.into()
        }
        Shape::Mapped(extracts) => {
            let root = match answer.tree()? {
                Some(root) => root,
                // An object of nulls would hide that the reply was empty, text or a file.
                None if extracts.iter().all(needs_a_body) => return Ok(()),
                None => Value::Null,
            };
            let source = Source::of(answer, scope);
            let mut values = extracts.iter().map(|extract| source.take(extract, &root));
            match values.find(|value| !matches!(value, Ok(Value::Null))) {
                Some(value) => value?,
                None => return Ok(()),
            }
        }
    };
    // These statuses cannot carry the body that there now is.
    if matches!(answer.outcome.status.as_u16(), 204 | 205 | 304) {
        answer.outcome.status = StatusCode::OK;
    }
    answer.replace(shaped);
    Ok(())
}

/// What later steps see of a call: its `outputParameters` in place of an object, or added to each element of an array.
pub(super) fn step_result(
    outputs: &Members,
    answer: &mut Answer<'_>,
    scope: &Scope,
) -> Result<Option<Value>, CallError> {
    let value = answer.value()?;
    let source = Source::of(answer, scope);
    match value {
        _ if outputs.is_empty() => Ok(value.or_else(|| answer.base64())),
        Some(Value::Array(mut elements)) => {
            for element in &mut elements {
                let added = source.members(outputs, element)?;
                if let Value::Object(members) = element {
                    members.extend(added);
                }
            }
            Ok(Some(elements.into()))
        }
        _ => Ok(Some(source.members(outputs, &value.unwrap_or_default())?.into())),
    }
}

struct Source<'a> {
    headers: &'a HeaderMap,
    scope: &'a Scope,
    from_xml: bool,
}

impl<'a> Source<'a> {
    fn of(answer: &'a Answer<'_>, scope: &'a Scope) -> Self {
        Source { headers: &answer.headers, scope, from_xml: answer.from_xml }
    }

    fn select(&self, path: &JsonPath, current: &Value) -> Option<Value> {
        if self.from_xml { path.select_in_xml(current) } else { path.select(current) }
    }

    fn take(&self, extract: &Extract, current: &Value) -> Result<Value, CallError> {
        Ok(match extract {
            Extract::Constant(value) => value.clone(),
            Extract::Path { path, max_length } => match (self.select(path, current), max_length) {
                (Some(Value::String(text)), Some(most)) => text.chars().take(*most).collect::<String>().into(),
                (found, _) => found.unwrap_or_default(),
            },
            Extract::Template { template, kind } => {
                read_as(template.value(self.scope).map_err(CallError::BadArguments)?.unwrap_or_default(), *kind)
            }
            Extract::Header { name, kind } => {
                let values = self.headers.get_all(name).iter();
                match values.map(|value| String::from_utf8_lossy(value.as_bytes())).collect::<Vec<_>>() {
                    values if values.is_empty() => Value::Null,
                    values if *kind == Some(ValueType::Array) => values.into(),
                    values => read_as(values.join(", ").into(), *kind),
                }
            }
            Extract::Object { members, within } => {
                let object = self.members(members, current)?;
                let mut found = members.iter().filter(|(_, extract)| needs_a_body(extract));
                let is_blank = found.all(|(name, _)| object.get(&**name).is_none_or(is_blank));
                match within.as_ref().filter(|_| is_blank).and_then(|path| self.select(path, current)) {
                    Some(inner) => self.members(members, &inner)?.into(),
                    None => object.into(),
                }
            }
            Extract::Within { path, members } => match self.select(path, current).filter(|inner| !inner.is_null()) {
                Some(inner) => self.members(members, &inner)?.into(),
                None => Value::Null,
            },
            Extract::Array { path, item } => {
                let elements = match self.select(path, current) {
                    Some(Value::Array(elements)) => elements,
                    found if self.from_xml => found.into_iter().filter(|one| one != "").collect(),
                    _ => return Ok(Value::Null),
                };
                match item {
                    Some(item) => elements.iter().map(|element| self.take(item, element)).collect::<Result<_, _>>()?,
                    None => elements.into(),
                }
            }
            Extract::List(items) => items.iter().map(|item| self.take(item, current)).collect::<Result<_, _>>()?,
            Extract::Values { path, value } => {
                let Some(Value::Object(mut members)) = self.select(path, current) else { return Ok(Value::Null) };
                for member in members.values_mut() {
                    *member = self.take(value, member)?;
                }
                members.into()
            }
        })
    }

    fn members(&self, members: &Members, current: &Value) -> Result<Map<String, Value>, CallError> {
        members.iter().map(|(name, extract)| Ok((name.to_string(), self.take(extract, current)?))).collect()
    }
}

/// Whether it has nothing to give but what it finds in the body.
fn needs_a_body(extract: &Extract) -> bool {
    match extract {
        Extract::Path { .. } | Extract::Array { .. } | Extract::Values { .. } | Extract::Within { .. } => true,
        Extract::Template { .. } | Extract::Constant(_) | Extract::Header { .. } => false,
        Extract::Object { members, .. } => members.iter().all(|(_, member)| needs_a_body(member)),
        Extract::List(items) => items.iter().all(needs_a_body),
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(|members| members.values().all(is_blank))
}

/// Text that does not spell the declared type stays text.
fn read_as(value: Value, kind: Option<ValueType>) -> Value {
    let fits = match kind {
        Some(ValueType::String) => return as_text(&value).into(),
        Some(ValueType::Number | ValueType::Integer) => Value::is_number,
        Some(ValueType::Boolean) => Value::is_boolean,
        Some(ValueType::Array) => Value::is_array,
        Some(ValueType::Object) => Value::is_object,
        Some(ValueType::File | ValueType::Null) | None => return value,
    };
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(fits).unwrap_or(value)
}

fn write_at(object: &mut Map<String, Value>, target: &[Arc<str>], value: Value) {
    match target {
        [] => {}
        [key] => drop(object.insert(key.to_string(), value)),
        [key, rest @ ..] => {
            let slot = object.entry(&**key).or_insert(Value::Null);
            let mut inner = if let Value::Object(inner) = slot.take() { inner } else { Map::new() };
            write_at(&mut inner, rest, value);
            *slot = inner.into();
        }
    }
}
