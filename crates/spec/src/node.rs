//! A YAML tree in which everything knows where it was written.

use std::sync::Arc;

use serde_json::Value;

use crate::{Span, Text};

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub enum NodeKind {
    #[default]
    Null,
    Bool(bool),
    /// As written, so that no digit is lost.
    Number(Arc<str>),
    Text(Arc<str>),
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Text,
    pub value: Node,
}

impl Node {
    pub fn from_text(text: &Text) -> Node {
        Node { kind: NodeKind::Text(text.value.clone()), span: text.span }
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.kind {
            NodeKind::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.kind {
            NodeKind::List(items) => items,
            _ => &[],
        }
    }

    pub fn items_mut(&mut self) -> &mut [Node] {
        match &mut self.kind {
            NodeKind::List(items) => items,
            _ => &mut [],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| *entry.key == *key).map(|entry| &entry.value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        match &mut self.kind {
            NodeKind::Map(entries) => entries.iter_mut().find(|entry| *entry.key == *key).map(|entry| &mut entry.value),
            _ => None,
        }
    }

    /// Sets a key of a mapping, in place if it is there already.
    pub fn set(&mut self, key: Text, value: Node) {
        if let Some(slot) = self.get_mut(&key) {
            *slot = value;
        } else if let NodeKind::Map(entries) = &mut self.kind {
            entries.push(Entry { key, value });
        }
    }

    /// Any scalar but null, as it was written.
    pub fn text(&self) -> Option<Text> {
        let value = match &self.kind {
            NodeKind::Text(text) | NodeKind::Number(text) => text.clone(),
            NodeKind::Bool(flag) => flag.to_string().into(),
            _ => return None,
        };
        Some(Text { value, span: self.span })
    }

    pub fn text_at(&self, key: &str) -> Option<Text> {
        self.get(key)?.text()
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, NodeKind::Map(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, NodeKind::Null)
    }

    pub fn describe(&self) -> String {
        match &self.kind {
            NodeKind::Null => "nothing".to_owned(),
            NodeKind::Bool(flag) => format!("`{flag}`"),
            NodeKind::Number(number) => format!("the number {number}"),
            NodeKind::Text(_) => "text".to_owned(),
            NodeKind::List(_) => "a list".to_owned(),
            NodeKind::Map(_) => "a mapping".to_owned(),
        }
    }

    pub fn to_json(&self) -> Value {
        match &self.kind {
            NodeKind::Null => Value::Null,
            NodeKind::Bool(flag) => Value::Bool(*flag),
            NodeKind::Number(digits) => digits.parse().map_or_else(|_| Value::from(&**digits), Value::Number),
            NodeKind::Text(text) => Value::from(&**text),
            NodeKind::List(items) => items.iter().map(Node::to_json).collect(),
            NodeKind::Map(entries) => entries.iter().map(|entry| (&*entry.key, entry.value.to_json())).collect(),
        }
    }
}
