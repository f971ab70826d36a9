//! Brings along the shared schemas of a file that an entry is imported from.

use std::collections::HashSet;
use std::sync::Arc;

use crate::load::each_section;
use crate::{Entry, Node, NodeKind, SHARED_PREFIX, Text};

/// The schemas of `source`, each renamed to `namespace.NAME`, since two files may both have an `Error`.
/// `entry` is changed to use the new names.
pub fn carry(source: &mut Node, entry: &mut Node, namespace: &str) -> Vec<Entry> {
    let mut schemas = Vec::new();
    each_section(source, "definitions", |it| {
        schemas.extend(it.get("schemas").into_iter().flat_map(Node::entries).cloned())
    });
    let names: HashSet<Arc<str>> = schemas.iter().map(|schema| schema.key.value.clone()).collect();
    if !names.is_empty() {
        rename(entry, &names, namespace);
    }
    for Entry { key, value } in &mut schemas {
        key.value = format!("{namespace}.{key}").into();
        rename(value, &names, namespace);
    }
    schemas
}

fn rename(node: &mut Node, names: &HashSet<Arc<str>>, namespace: &str) {
    let NodeKind::Map(entries) = &mut node.kind else {
        return node.items_mut().iter_mut().for_each(|item| rename(item, names, namespace));
    };
    for Entry { key, value } in entries {
        let NodeKind::Text(text) = &mut value.kind else {
            rename(value, names, namespace);
            continue;
        };
        let prefix = match &**key {
            "$ref" => SHARED_PREFIX,
            "schema" | "returns" => "",
            _ => continue,
        };
        if let Some(rest) = text.strip_prefix(prefix)
            && names.contains(rest.split('/').next().unwrap_or(rest))
        {
            *text = format!("{prefix}{namespace}.{rest}").into();
        }
    }
}

/// Adds `schemas` to those of `root`.
pub fn add(root: &mut Node, schemas: Vec<Entry>) {
    let Some(span) = schemas.first().map(|first| first.key.span) else { return };
    let mut holder = Some(root);
    for key in ["definitions", "schemas"] {
        holder = holder.and_then(|outer| {
            if outer.get(key).is_none_or(Node::is_null) {
                outer.set(Text::new(key, span), Node { kind: NodeKind::Map(Vec::new()), span });
            }
            outer.get_mut(key)
        });
    }
    if let Some(Node { kind: NodeKind::Map(own), .. }) = holder {
        own.extend(schemas);
    }
}
