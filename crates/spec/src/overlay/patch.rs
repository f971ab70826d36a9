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
        for (name, tool) in named_children(target.get_mut("tools")) {
            self.apply_to(name, tool, |key| is_rule(key) || key == "confirm");
        }
        for list in ["prompts", "skills"] {
            named_children(target.get_mut(list)).into_iter().for_each(|(name, it)| self.apply_to(name, it, is_rule));
        }
        for (name, resource) in named_children(target.get_mut("resources")) {
            for (name, operation) in named_children(resource.get_mut("operations")) {
                self.apply_to(name, operation, |_| true);
            }
            if resource.get("uri").is_some() {
                self.apply_to(name, resource, is_rule);
            } else if let Some(forward) = resource.get_mut("forward").filter(|forward| forward.is_map()) {
                self.apply_to(name, forward, is_rule);
            }
        }
    }

    /// Fields that were written for a route could break a tool of the same name, so each kind `takes` only some.
    fn apply_to(&self, name: Text, operation: &mut Node, takes: fn(&str) -> bool) {
        for patch in &self.operations {
            let fields = || patch.fields.iter().filter(|field| takes(&field.key));
            if (patch.fields.is_empty() || fields().next().is_some()) && patch.glob.is_match(&*name) {
                patch.matched.store(true, Ordering::Relaxed);
                set_fields(operation, fields());
            }
        }
        self.operation_names.lock().unwrap_or_else(PoisonError::into_inner).insert(name.value);
    }

    pub fn report_unmatched_operations(&self, noun: &str, out: &mut Diagnostics) {
        let names = self.operation_names.lock().unwrap_or_else(PoisonError::into_inner);
        let names = || names.iter().map(|name| &**name).filter(|name| !name.is_empty());
        for OperationPatch { pattern, glob, .. } in
            self.operations.iter().filter(|it| !it.matched.load(Ordering::Relaxed))
        {
            let help = match names().next() {
                Some(_) if !names().any(|name| glob.is_match(name)) => suggest(pattern, names()),
                _ => "`operations` sets any field of the operations of upstreams and REST adapters, \
                      and only `authorization` and `confirm` of what else an adapter serves"
                    .to_owned(),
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

fn is_rule(key: &str) -> bool {
    key == "authorization"
}

fn set_fields<'e>(target: &mut Node, fields: impl IntoIterator<Item = &'e Entry>) {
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

/// With no `name`, an action has that of its function, and an MCP resource its URI.
fn name_of(item: &Node) -> Option<Text> {
    let of_function = |full: Text| Some(Text::new(full.split_once('.')?.1, full.span));
    let own = item.text_at("name").filter(|name| !name.is_empty());
    own.or_else(|| item.text_at("uri")).or_else(|| of_function(item.text_at("ref")?))
}

fn named_children(list: Option<&mut Node>) -> Vec<(Text, &mut Node)> {
    match list.map(|list| &mut list.kind) {
        Some(NodeKind::List(items)) => items.iter_mut().map(|item| (name_of(item).unwrap_or_default(), item)).collect(),
        Some(NodeKind::Map(entries)) => entries.iter_mut().map(|entry| (entry.key.clone(), &mut entry.value)).collect(),
        _ => Vec::new(),
    }
}
