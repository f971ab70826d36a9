//! Does what [`Extractor`] does, from the text of a large reply to the text of the result.

use naftiko_plan::{Extract, Members};
use naftiko_template::{JsonPath, RawJson, TreeMaker};
use serde_json::Value;

use super::extract::{Extractor, needs_a_body, path_of};
use crate::heavy::{LARGE, Meter, Writer};
use crate::{CallError, Event, json_text};

type Written = Result<(), CallError>;

pub(super) struct TextExtractor<'s> {
    /// For the elements of a list, which are mostly small.
    pub trees: Extractor<'s>,
    pub meter: &'s Meter,
}

impl TextExtractor<'_> {
    pub fn write(&self, extract: &Extract, current: RawJson<'_>, out: &mut Writer<'_>) -> Written {
        match extract {
            Extract::Path { path, .. } if path.gives_list() => self.list(path, None, current, out),
            Extract::Path { path, max_length } => self.with_found(path, current, |found| match found {
                Some(text) if text.is_string() && max_length.is_some() => {
                    self.element(&Extract::Path { path: JsonPath::default(), max_length: *max_length }, text, out)
                }
                found => out.raw(found.map_or("null", RawJson::as_str)),
            }),
            Extract::Value { .. } | Extract::Header { .. } => out.value(&self.trees.take(extract, &Value::Null)?),
            Extract::Object { members, within: Some(path) } if self.finds_nothing(extract, current)? => {
                self.with_found(path, current, |found| self.members(members, found.unwrap_or(current), out))
            }
            Extract::Object { members, .. } => self.members(members, current, out),
            Extract::Within { path, members } => self.with_found(path, current, |found| match found {
                Some(inner) if !inner.is_null() => self.members(members, inner, out),
                _ => out.raw("null"),
            }),
            Extract::Array { path, item } if path.gives_list() => self.list(path, item.as_deref(), current, out),
            Extract::Array { path, item } => self.with_found(path, current, |found| match found {
                Some(array) if array.is_array() && item.is_none() => out.raw(array.as_str()),
                Some(array) if array.is_array() => self.array(array.elements(), item.as_deref(), out),
                one if self.trees.from_xml => self.array(one.filter(|it| it.as_str() != r#""""#), item.as_deref(), out),
                _ => out.raw("null"),
            }),
            Extract::List(items) => {
                out.raw("[")?;
                items.iter().try_for_each(|item| out.separate().and_then(|()| self.write(item, current, out)))?;
                out.raw("]")
            }
            Extract::Values { path, value } => self.with_found(path, current, |found| {
                let Some(object) = found.filter(|it| it.is_object()) else { return out.raw("null") };
                out.raw("{")?;
                for (key, member) in object.distinct_children() {
                    out.separate()?;
                    out.raw(key.as_str())?;
                    out.raw(":")?;
                    self.element(value, member, out)?;
                }
                out.raw("}")
            }),
        }
    }

    pub fn members(&self, members: &Members, current: RawJson<'_>, out: &mut Writer<'_>) -> Written {
        out.raw("{")?;
        members
            .iter()
            .try_for_each(|(name, extract)| out.key(name).and_then(|()| self.write(extract, current, out)))?;
        out.raw("}")
    }

    /// Lends what `path` finds, as [`JsonPath::find`] would give it.
    pub fn find<T>(
        &self,
        path: &JsonPath,
        current: RawJson<'_>,
        read: impl FnOnce(Option<RawJson<'_>>) -> Result<T, CallError>,
    ) -> Result<T, CallError> {
        self.meter.check()?;
        if !path.gives_list() {
            return read(path.one_in_text(current, self.trees.from_xml, self.meter)?.as_deref().map(RawJson::new));
        }
        let mut list = Writer::new(self.meter, current.as_str().len());
        self.list(path, None, current, &mut list)?;
        read(Some(json_text::raw(&list.finish())?))
    }

    fn with_found(
        &self,
        path: &JsonPath,
        current: RawJson<'_>,
        write: impl FnOnce(Option<RawJson<'_>>) -> Written,
    ) -> Written {
        self.find(path, current, |found| {
            if found.is_none() {
                self.trees.subscribers.tell(&Event::MappingMissed { path, line: self.trees.line });
            }
            write(found)
        })
    }

    /// The matches of a path that gives a list, each through `item`.
    fn list(&self, path: &JsonPath, item: Option<&Extract>, current: RawJson<'_>, out: &mut Writer<'_>) -> Written {
        out.raw("[")?;
        path.each_in_text(current, self.trees.from_xml, self.meter, &mut |found| self.item(item, found, out))?;
        out.raw("]")
    }

    fn array<'t>(
        &self,
        elements: impl IntoIterator<Item = RawJson<'t>>,
        item: Option<&Extract>,
        out: &mut Writer<'_>,
    ) -> Written {
        out.raw("[")?;
        elements.into_iter().try_for_each(|element| self.item(item, element, out))?;
        out.raw("]")
    }

    fn item(&self, item: Option<&Extract>, element: RawJson<'_>, out: &mut Writer<'_>) -> Written {
        out.separate()?;
        match item {
            Some(item) => self.element(item, element, out),
            None => out.raw(element.as_str()),
        }
    }

    /// One pass makes the tree of a small element, where each of its members would take a pass of the text.
    fn element(&self, extract: &Extract, element: RawJson<'_>, out: &mut Writer<'_>) -> Written {
        if element.as_str().len() >= LARGE && !element.is_string() {
            return self.write(extract, element, out);
        }
        self.meter.check()?;
        self.meter.with_tree(element, |tree| out.value(&self.trees.take(extract, &tree)?))
    }

    fn finds_nothing(&self, extract: &Extract, current: RawJson<'_>) -> Result<bool, CallError> {
        match (extract, path_of(extract)) {
            (Extract::Object { members, .. }, _) => {
                let mut from_body = members.iter().filter(|(_, member)| needs_a_body(member));
                from_body.try_fold(true, |so_far, (_, member)| Ok(so_far && self.finds_nothing(member, current)?))
            }
            (_, Some(path)) if !path.starts_in_text(current) => Ok(true),
            (_, Some(path)) if !path.gives_list() => self.find(path, current, |it| Ok(it.is_none_or(RawJson::is_null))),
            _ => Ok(false),
        }
    }
}
