//! Writes a value as XML, as the `xml` keywords of its schema say in OpenAPI's terms.

use naftiko_engine::CallError;
use naftiko_plan::{Parameter, SharedSchemas};
use naftiko_template::{Escape, as_text, refuse_outside_xml};
use serde_json::{Map, Value};

type Schema = Map<String, Value>;

/// Text is taken to be XML already. `parameter` is the one that holds the body.
pub(super) fn document(value: &Value, parameter: Option<&Parameter>) -> Result<String, CallError> {
    if let Value::String(text) = value {
        return Ok(text.clone());
    }
    let shared = parameter.and_then(|it| it.shared.as_deref());
    let shape = Shape::of(parameter.and_then(|it| it.keywords.as_deref()), shared);
    let mut text = r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned();
    element(&mut text, "body", value, &shape).map_err(CallError::bad_arguments)?;
    Ok(text)
}

/// All the schemas that apply to one value, the nearest first.
struct Shape<'s> {
    parts: Vec<&'s Schema>,
    shared: Option<&'s SharedSchemas>,
}

impl<'s> Shape<'s> {
    fn of(schemas: impl IntoIterator<Item = &'s Schema>, shared: Option<&'s SharedSchemas>) -> Self {
        let (mut parts, mut next): (Vec<&Schema>, _) = (schemas.into_iter().collect(), 0);
        while let Some(&part) = parts.get(next) {
            let lists = ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| part.get(key)?.as_array());
            let target = shared.and_then(|shared| shared.target(part)).map(|target| &**target);
            for inner in target.into_iter().chain(lists.flatten().filter_map(Value::as_object)) {
                parts.extend(parts.iter().all(|known| !std::ptr::eq(*known, inner)).then_some(inner));
            }
            next += 1;
        }
        Shape { parts, shared }
    }

    fn inner(&self, pick: impl Fn(&'s Schema) -> Option<&'s Value>) -> Self {
        Shape::of(self.parts.iter().filter_map(|part| pick(part)?.as_object()), self.shared)
    }

    fn xml(&self, key: &str) -> &'s Value {
        self.parts.iter().find_map(|part| part.get("xml")?.get(key)).unwrap_or(&Value::Null)
    }

    /// Its name with its prefix, and the declaration of its namespace.
    fn name(&self, default: &str) -> Result<(String, String), String> {
        let local = self.xml("name").as_str().unwrap_or(default);
        let is_inner = |c: char| c.is_alphanumeric() || "_-.:".contains(c);
        if !local.starts_with(|c: char| c.is_alphabetic() || c == '_') || !local.chars().all(is_inner) {
            return Err(format!("the body is sent as XML, where `{local}` cannot be a name; rename that member"));
        }
        let (name, attribute) = match self.xml("prefix").as_str() {
            Some(prefix) => (format!("{prefix}:{local}"), format!("xmlns:{prefix}")),
            None => (local.to_owned(), "xmlns".to_owned()),
        };
        let namespace =
            self.xml("namespace").as_str().map(|uri| format!(" {attribute}=\"{}\"", Escape::Xml.apply(uri)));
        Ok((name, namespace.unwrap_or_default()))
    }

    /// In the order of the schema, since XML schemas often demand one.
    fn members<'v>(&self, members: &'v Map<String, Value>) -> Vec<(&'v str, &'v Value, Shape<'s>)> {
        let declared = || self.parts.iter().filter_map(|part| part.get("properties")?.as_object()).flat_map(Map::keys);
        let mut given: Vec<_> = members.iter().filter(|(_, member)| !member.is_null()).collect();
        given.sort_by_cached_key(|(key, _)| declared().position(|name| name == *key).unwrap_or(usize::MAX));
        let shape = |key: &str| self.inner(|part| part.get("properties")?.get(key));
        given.into_iter().map(|(key, member)| (key.as_str(), member, shape(key))).collect()
    }
}

fn element(out: &mut String, default_name: &str, value: &Value, shape: &Shape<'_>) -> Result<(), String> {
    let (name, namespace) = shape.name(default_name)?;
    let (mut attributes, mut content) = (namespace, String::new());
    match value {
        Value::Array(items) => {
            elements(&mut content, shape.xml("name").as_str().unwrap_or(default_name), items, shape)?
        }
        Value::Object(members) => {
            for (key, member, inner) in shape.members(members) {
                if inner.xml("attribute") == true || inner.xml("nodeType") == "attribute" {
                    let (name, namespace) = inner.name(key)?;
                    // A parser would turn these into spaces.
                    let text = escaped(member)?.replace('\n', "&#10;").replace('\t', "&#9;");
                    attributes.extend((name.contains(':') && !attributes.contains(&namespace)).then_some(namespace));
                    attributes.push_str(&format!(" {name}=\"{text}\""));
                } else if inner.xml("x-ms-text") == true || inner.xml("nodeType") == "text" {
                    content.push_str(&escaped(member)?);
                } else if let Value::Array(items) = member
                    && inner.xml("wrapped") != true
                    && inner.xml("nodeType") != "element"
                {
                    elements(&mut content, inner.xml("name").as_str().unwrap_or(key), items, &inner)?;
                } else {
                    element(&mut content, key, member, &inner)?;
                }
            }
        }
        scalar => content = escaped(scalar)?,
    }
    out.push_str(&format!("<{name}{attributes}>{content}</{name}>"));
    Ok(())
}

fn elements(out: &mut String, default_name: &str, items: &[Value], list: &Shape<'_>) -> Result<(), String> {
    let shape = list.inner(|part| part.get("items"));
    items.iter().filter(|item| !item.is_null()).try_for_each(|item| element(out, default_name, item, &shape))
}

fn escaped(value: &Value) -> Result<String, String> {
    let text = as_text(value);
    refuse_outside_xml(&text).map(|()| Escape::Xml.apply(&text))
}
