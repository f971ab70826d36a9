//! XML: the root is dropped, attributes and children become keys, and repeated siblings an array.

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use serde_json::{Map, Value, map::Entry};

use super::{MAX_DEPTH, SizeBudget};

/// About what an element or an attribute takes in a tree, beyond its text.
const MEMBER_BYTES: usize = 200;

#[derive(Default)]
struct Element {
    name: String,
    members: Map<String, Value>,
    text: String,
    is_nil: bool,
}

impl Element {
    fn open(tag: &BytesStart) -> Result<Self, String> {
        let mut element = Element { name: tag.local_name().into_inner().to_owned(), ..Element::default() };
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            let value = attribute.normalized_value(XmlVersion::Explicit1_0).map_err(|error| error.to_string())?;
            let name = attribute.key.local_name().into_inner();
            if name == "nil" && attribute.key.prefix().is_some() {
                element.is_nil = matches!(&*value, "true" | "1");
            } else if attribute.key.as_namespace_binding().is_none() {
                element.add(name.to_owned(), value.into());
            }
        }
        Ok(element)
    }

    fn add(&mut self, name: String, value: Value) {
        match self.members.entry(name) {
            Entry::Vacant(entry) => drop(entry.insert(value)),
            Entry::Occupied(entry) => match entry.into_mut() {
                Value::Array(siblings) => siblings.push(value),
                first => *first = Value::Array(vec![first.take(), value]),
            },
        }
    }

    fn close(mut self) -> (String, Value) {
        let value = match self.members.is_empty() {
            true if self.is_nil => Value::Null,
            true => Value::String(self.text),
            false => {
                if !self.text.trim().is_empty() {
                    self.members.insert(String::new(), self.text.into());
                }
                Value::Object(self.members)
            }
        };
        (self.name, value)
    }
}

pub(super) fn decode(text: &str, budget: &mut SizeBudget<'_>) -> Result<Value, String> {
    budget.spend(text.len())?;
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    document(&mut reader, budget).map_err(|cause| {
        let read = text.bytes().take(reader.buffer_position() as usize);
        format!("line {}: {cause}", read.filter(|byte| *byte == b'\n').count() + 1)
    })
}

fn document(reader: &mut Reader<&[u8]>, budget: &mut SizeBudget<'_>) -> Result<Value, String> {
    let mut open: Vec<Element> = Vec::new();
    let mut root = None;
    loop {
        let text = match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(_) if root.is_some() => return Err("there is a second root element".to_owned()),
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(format!("it nests deeper than {MAX_DEPTH} levels"));
            }
            Event::Start(tag) => {
                let element = Element::open(&tag)?;
                budget.spend((1 + element.members.len()) * MEMBER_BYTES)?;
                open.push(element);
                continue;
            }
            Event::End(_) => {
                let (name, value) = open.pop().unwrap_or_default().close();
                match open.last_mut() {
                    Some(parent) => parent.add(name, value),
                    None => root = Some(value),
                }
                continue;
            }
            Event::Text(text) => text.xml10_content(),
            Event::CData(text) => text.xml10_content(),
            Event::GeneralRef(reference) => resolve(&reference)?.into(),
            Event::Eof => break,
            _ => continue,
        };
        match open.last_mut() {
            Some(element) => element.text.push_str(&text),
            None if text.trim().is_empty() => {}
            None => return Err("there is text outside the root element".to_owned()),
        }
    }
    match (root, open.last()) {
        (_, Some(element)) => Err(format!("it ends inside <{}>", element.name)),
        (None, _) => Err("it has no root element".to_owned()),
        // Mappings expect an object at `$`, however little the root holds.
        (Some(Value::String(text)), _) if text.trim().is_empty() => Ok(Value::Object(Map::new())),
        (Some(Value::String(text)), _) => Ok(serde_json::json!({ "": text })),
        (Some(value), _) => Ok(value),
    }
}

/// Entities that a DTD defines are never expanded: they can name local files, or multiply without end.
fn resolve(reference: &BytesRef) -> Result<String, String> {
    if let Some(character) = reference.resolve_char_ref().map_err(|error| error.to_string())? {
        return Ok(character.to_string());
    }
    let name = reference.xml10_content();
    resolve_xml_entity(&name).map(str::to_owned).ok_or_else(|| format!("`&{name};` is not one of XML's five entities"))
}
