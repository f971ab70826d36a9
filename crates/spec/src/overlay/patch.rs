//! The fields that an overlay sets, on an upstream or an adapter and on its operations.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use globset::GlobMatcher;

use super::compile;
use crate::{Code, Diagnostics, Entry, Node, NodeKind, Span, Text, suggest};

/// What an overlay sets on each upstream, or on each adapter, that it matches.
pub(super) struct Patch {
    /// The `consumes` or `exposes` that it stands under.
    pub span: Span,
    pub fields: Vec<Entry>,
    operations: Vec<OperationPatch>,
    matched: AtomicBool,
    /// The operations that it has met, from which a misspelt name gets its suggestion.
    operation_names: Mutex<BTreeSet<Arc<str>>>,
}

/// One entry of `operations`, such as `list-*: {timeout: 5s}`.
struct OperationPatch {
    pattern: Text,
    glob: GlobMatcher,
    fields: Vec<Entry>,
    matched: AtomicBool,
}

impl Patch {
    pub fn read(span: Span, entries: &[Entry], out: &mut Diagnostics) -> Self {
        let (selectors, fields): (Vec<_>, _) = entries.iter().cloned().partition(|entry| *entry.key == *"operations");
        let operations = selectors.iter().flat_map(|entry| read_operations(entry, out)).collect();
        Patch { span, fields, operations, matched: AtomicBool::new(false), operation_names: Mutex::default() }
    }

    pub fn is_matched(&self) -> bool {
        self.matched.load(Ordering::Relaxed)
    }

    pub fn apply(&self, target: &mut Node) {
        self.matched.store(true, Ordering::Relaxed);
        set_fields(target, &self.fields);
        if self.operations.is_empty() {
            return;
        }
        for (_, resource) in named_children(target.get_mut("resources")) {
            for (name, operation) in named_children(resource.get_mut("operations")) {
                for patch in self.operations.iter().filter(|patch| patch.glob.is_match(&*name)) {
                    patch.matched.store(true, Ordering::Relaxed);
                    set_fields(operation, &patch.fields);
                }
                self.operation_names.lock().unwrap_or_else(PoisonError::into_inner).insert(name.value);
            }
        }
    }

    pub fn report_unmatched_operations(&self, noun: &str, out: &mut Diagnostics) {
        let names = self.operation_names.lock().unwrap_or_else(PoisonError::into_inner);
        let names = || names.iter().map(|name| &**name).filter(|name| !name.is_empty());
        for OperationPatch { pattern, .. } in self.operations.iter().filter(|it| !it.matched.load(Ordering::Relaxed)) {
            let help = match names().next() {
                Some(_) => suggest(pattern, names()),
                None => "`operations` reaches the named operations of upstreams and REST adapters".to_owned(),
            };
            let message = format!("`{pattern}` matches no operation of any {noun} that `match` selects");
            out.report(Code::UnmatchedOverlay, pattern.span, message, help);
        }
    }
}

fn read_operations(operations: &Entry, out: &mut Diagnostics) -> Vec<OperationPatch> {
    const FORM: &str = "write `operations: {GLOB: {FIELD: VALUE}}`";
    if operations.value.entries().is_empty() {
        out.report(Code::UnmatchedOverlay, operations.key.span, "`operations` selects no operation", FORM);
    }
    let read = |Entry { key, value }: &Entry| {
        if !value.is_map() {
            out.report(Code::WrongType, value.span, format!("`{key}` takes a mapping of fields to set"), FORM);
        }
        let (pattern, glob) = compile(key.clone(), Code::UnmatchedOverlay, out)?;
        Some(OperationPatch { pattern, glob, fields: value.entries().to_vec(), matched: AtomicBool::new(false) })
    };
    operations.value.entries().iter().filter_map(read).collect()
}

fn set_fields(target: &mut Node, fields: &[Entry]) {
    for Entry { key, value } in fields {
        // A credential with no `type` amends the one that is there, as when only `tokenUrl` moves.
        let amends = **key == *"headers" || (**key == *"authentication" && value.get("type").is_none());
        if let Some(existing) = target.get_mut(key).filter(|existing| amends && existing.is_map() && value.is_map()) {
            value.entries().iter().for_each(|entry| existing.set(entry.key.clone(), entry.value.clone()));
        } else {
            target.set(key.clone(), value.clone());
        }
    }
}

fn named_children(list: Option<&mut Node>) -> Vec<(Text, &mut Node)> {
    match list.map(|list| &mut list.kind) {
        Some(NodeKind::List(items)) => {
            items.iter_mut().map(|item| (item.text_at("name").unwrap_or_default(), item)).collect()
        }
        Some(NodeKind::Map(entries)) => entries.iter_mut().map(|entry| (entry.key.clone(), &mut entry.value)).collect(),
        _ => Vec::new(),
    }
}
