//! The plain values of the model, and how each is read.

use std::ops::Deref;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::key::Key;
use crate::reader::{Definitions, Read, Reader};
use crate::{Code, Node, NodeKind, Span, Version};

#[derive(Clone, Debug, Default)]
pub struct Text {
    pub value: Arc<str>,
    pub span: Span,
}

impl Text {
    pub fn new(value: &str, span: Span) -> Text {
        Text { value: value.into(), span }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.value
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.value)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

/// A mapping whose keys are the user's own, in the order written.
#[derive(Clone, Debug)]
pub struct Pairs<T>(pub Vec<(Text, T)>);

impl<T> Default for Pairs<T> {
    fn default() -> Self {
        Pairs(Vec::new())
    }
}

impl Read for Text {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        let text =
            node.text().or_else(|| reader.wrong_type(node, "text", "one value, in quotes if it has brackets"))?;
        if !matches!(node.kind, NodeKind::Text(_)) {
            reader.unofficial(node.span, || format!("the official schema wants `{text}` in quotes"));
        }
        Some(text)
    }

    fn schema(_: &Key, _: &mut Definitions) -> Value {
        json!({"type": ["string", "number", "boolean"]})
    }
}

pub(crate) fn as_flag(node: &Node) -> Option<bool> {
    match node.text()?.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

impl Read for bool {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        if let NodeKind::Bool(flag) = node.kind {
            return Some(flag);
        }
        let flag = as_flag(node).or_else(|| reader.wrong_type(node, "true or false", "`true` or `false`"))?;
        reader.unofficial(node.span, || format!("the official schema wants a plain `{flag}`"));
        Some(flag)
    }

    fn schema(_: &Key, _: &mut Definitions) -> Value {
        json!({"enum": [true, false, "true", "false", "yes", "no", "on", "off"]})
    }
}

macro_rules! numbers {
    ($($type:ty: $expected:literal, $schema_type:literal;)*) => {$(
        impl Read for $type {
            fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
                let Some(text) = node.text() else { return reader.wrong_type(node, $expected, "digits") };
                let Ok(number) = text.trim().parse() else {
                    let message = format!("`{}` cannot be `{text}`", reader.key.name);
                    return reader.fail(Code::InvalidValue, node.span, message, concat!("write ", $expected));
                };
                if matches!(node.kind, NodeKind::Text(_)) {
                    reader.unofficial(node.span, || format!("the official schema wants {text} without quotes"));
                }
                Some(number)
            }

            fn schema(_: &Key, _: &mut Definitions) -> Value {
                json!({"type": [$schema_type, "string"], "minimum": 0, "pattern": "^[0-9.]+$"})
            }
        }
    )*};
}

numbers! {
    u16: "a whole number up to 65535", "integer";
    u32: "a whole number", "integer";
    f64: "a number", "number";
}

impl Read for Node {
    fn read(node: &Node, _: &mut Reader<'_>) -> Option<Self> {
        Some(node.clone())
    }

    fn schema(_: &Key, _: &mut Definitions) -> Value {
        json!({})
    }
}

macro_rules! wrappers {
    ($($type:ty: |$value:ident, $node:ident| $wrap:expr;)*) => {$(
        impl<T: Read> Read for $type {
            fn read($node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
                T::read($node, reader).map(|$value| $wrap)
            }

            fn schema(key: &Key, definitions: &mut Definitions) -> Value {
                T::schema(key, definitions)
            }
        }
    )*};
}

wrappers! {
    Option<T>: |value, node| Some(value);
    Box<T>: |value, node| Box::new(value);
    Spanned<T>: |value, node| Spanned { value, span: node.span };
}

impl<T: Read> Read for Vec<T> {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        let key = reader.key;
        let officially_keyed = reader.version >= Version::Alpha3 && key.keyed_by == Some("name");
        match (&node.kind, key.keyed_by) {
            (NodeKind::List(items), _) => {
                let may_be_list =
                    key.official.may_stay_list || key.name == "steps" && reader.version >= Version::Beta11;
                if officially_keyed && !may_be_list {
                    reader.unofficial(node.span, || format!("this version writes `{}` as a mapping by name", key.name));
                }
                Some(items.iter().filter_map(|item| T::read(item, reader)).collect())
            }
            (NodeKind::Map(entries), Some(field)) if entries.iter().all(|entry| entry.value.is_map()) => {
                if !officially_keyed {
                    reader.unofficial(node.span, || format!("this version writes `{}` as a list", key.name));
                }
                let named = entries.iter().map(|entry| {
                    let mut item = Node { span: entry.key.span, ..entry.value.clone() };
                    item.set(Text::new(field, entry.key.span), Node::from_text(&entry.key));
                    item
                });
                Some(named.filter_map(|item| T::read(&item, reader)).collect())
            }
            _ => reader.wrong_type(node, "a list", "each item on its own line after `- `"),
        }
    }

    fn schema(key: &Key, definitions: &mut Definitions) -> Value {
        let item = T::schema(key, definitions);
        match key.keyed_by {
            Some(_) => json!({"type": ["array", "object"], "items": item, "additionalProperties": item}),
            None => json!({"type": "array", "items": item}),
        }
    }
}

impl<T: Read> Read for Pairs<T> {
    fn read(node: &Node, reader: &mut Reader<'_>) -> Option<Self> {
        if !node.is_map() {
            return reader.wrong_type(node, "a mapping", "`name: value` lines");
        }
        let pairs = node.entries().iter().filter_map(|entry| Some((entry.key.clone(), T::read(&entry.value, reader)?)));
        Some(Pairs(pairs.collect()))
    }

    fn schema(key: &Key, definitions: &mut Definitions) -> Value {
        json!({"type": "object", "additionalProperties": T::schema(key, definitions)})
    }
}
