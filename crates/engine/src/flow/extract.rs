//! Takes the values that `outputParameters` name from a reply.

use std::borrow::Cow;

use http::HeaderMap;
use naftiko_plan::{Extract, Line, Members, ValueType};
use naftiko_template::{JsonPath, as_text};
use serde_json::{Map, Value};

use super::misses::is_nothing;
use crate::{CallError, Detail, Event, Frame, Subscribers};

/// What outputs are taken from, beside the reply's body.
pub(super) struct Extractor<'s> {
    pub headers: &'s HeaderMap,
    pub from_xml: bool,
    pub frame: &'s Frame<'s>,
    pub subscribers: &'s Subscribers,
    pub line: &'s Line,
}

impl Extractor<'_> {
    pub fn take(&self, extract: &Extract, current: &Value) -> Result<Value, CallError> {
        Ok(match extract {
            Extract::Path { path, max_length } => match (self.find(path, current), max_length) {
                (Some(text), Some(most)) if text.is_string() => {
                    as_text(&text).chars().take(*most).collect::<String>().into()
                }
                (found, _) => found.map(Cow::into_owned).unwrap_or_default(),
            },
            Extract::Value { value, kind } => {
                read_as(self.frame.evaluate(value)?.map(Cow::into_owned).unwrap_or_default(), *kind)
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
                let within = within.as_ref().filter(|_| self.finds_nothing(extract, current));
                self.members(members, within.and_then(|path| self.find(path, current)).as_deref().unwrap_or(current))?
                    .into()
            }
            Extract::Within { path, members } => match self.find(path, current).filter(|inner| !inner.is_null()) {
                Some(inner) => self.members(members, &inner)?.into(),
                None => Value::Null,
            },
            Extract::Array { path, item } => {
                let found = self.find(path, current);
                let elements = match found.as_deref() {
                    Some(Value::Array(elements)) => elements.as_slice(),
                    one if self.from_xml => one.filter(|one| *one != "").map_or(&[][..], std::slice::from_ref),
                    _ => return Ok(Value::Null),
                };
                match item {
                    Some(item) => elements.iter().map(|element| self.take(item, element)).collect::<Result<_, _>>()?,
                    None => elements.to_vec().into(),
                }
            }
            Extract::List(items) => items.iter().map(|item| self.take(item, current)).collect::<Result<_, _>>()?,
            Extract::Values { path, value } => {
                let found = self.find(path, current);
                let Some(members) = found.as_deref().and_then(Value::as_object) else { return Ok(Value::Null) };
                let members = members.iter().map(|(name, member)| Ok((name.clone(), self.take(value, member)?)));
                members.collect::<Result<Map<_, _>, CallError>>()?.into()
            }
        })
    }

    pub fn members(&self, members: &Members, current: &Value) -> Result<Map<String, Value>, CallError> {
        members.iter().map(|(name, extract)| Ok((name.to_string(), self.take(extract, current)?))).collect()
    }

    /// Whether the body has nothing for it. A path such as `$.missing[*]` gives an empty list, and still finds nothing.
    pub fn finds_nothing(&self, extract: &Extract, current: &Value) -> bool {
        match (extract, path_of(extract)) {
            (Extract::Object { members, .. }, _) => {
                members.iter().all(|(_, member)| !needs_a_body(member) || self.finds_nothing(member, current))
            }
            (_, Some(path)) => {
                !path.starts_in(current) || path.find(Some(current), self.from_xml).is_none_or(|it| it.is_null())
            }
            (_, None) => false,
        }
    }

    fn find<'v>(&self, path: &JsonPath, current: &'v Value) -> Option<Cow<'v, Value>> {
        let found = path.find(Some(current), self.from_xml);
        if found.is_none() {
            self.subscribers.tell(&Event::MappingMissed { path, line: self.line });
        }
        if is_nothing(found.as_deref()) {
            self.subscribers.detail(Detail::Missed {
                path,
                within: Some(current),
                written: None,
                line: Some(self.line),
            });
        }
        found
    }
}

/// The path at which it starts, if it is one value of the body.
pub(super) fn path_of(extract: &Extract) -> Option<&JsonPath> {
    match extract {
        Extract::Path { path, .. }
        | Extract::Array { path, .. }
        | Extract::Values { path, .. }
        | Extract::Within { path, .. } => Some(path),
        Extract::Value { .. } | Extract::Header { .. } | Extract::Object { .. } | Extract::List(_) => None,
    }
}

/// Whether it has nothing to give but what it finds in the body.
pub(super) fn needs_a_body(extract: &Extract) -> bool {
    match extract {
        Extract::Object { members, .. } => members.iter().all(|(_, member)| needs_a_body(member)),
        Extract::List(items) => items.iter().all(needs_a_body),
        other => path_of(other).is_some(),
    }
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
