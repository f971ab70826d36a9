//! The fields that an overlay sets, on an upstream or an adapter and on its operations.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use globset::GlobMatcher;

use super::compile;
use crate::{Code, Diagnostics, Entry, Node, NodeKind, Span, Text, closest, suggest};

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
    /// Each with whether any operation has taken it.
    fields: Vec<(Entry, AtomicBool)>,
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
        // What is meant for all adapters must not close the one that has no callers.
        let is_control = target.text_at("type").is_some_and(|kind| *kind == *"control");
        let is_for_callers = |key: &str| is_rule(key) || key == "rateLimit";
        set_fields(target, self.fields.iter().filter(|field| !(is_control && is_for_callers(&field.key))));
        if self.operations.is_empty() {
            return;
        }
        for (name, tool) in named_children(target.get_mut("tools")) {
            self.apply_to(name, tool, is_rule_or_approval);
        }
        for list in ["prompts", "skills"] {
            named_children(target.get_mut(list)).into_iter().for_each(|(name, it)| self.apply_to(name, it, is_rule));
        }
        for (name, resource) in named_children(target.get_mut("resources")) {
            for (name, operation) in named_children(resource.get_mut("operations")) {
                self.apply_to(name, operation, |_| true);
            }
            if resource.get("uri").is_some() {
                self.apply_to(name, resource, is_rule_or_approval);
            } else if let Some(forward) = resource.get_mut("forward").filter(|forward| forward.is_map()) {
                self.apply_to(name, forward, is_rule_or_approval);
            }
        }
    }

    /// Fields that were written for a route could break a tool of the same name, so each kind `takes` only some.
    fn apply_to(&self, name: Text, operation: &mut Node, takes: fn(&str) -> bool) {
        let fields = self.operations.iter().filter(|patch| patch.glob.is_match(&*name)).flat_map(|patch| &patch.fields);
        for (field, is_taken) in fields.filter(|(field, _)| takes(&field.key)) {
            is_taken.store(true, Ordering::Relaxed);
            set_fields(operation, [field]);
        }
        self.operation_names.lock().unwrap_or_else(PoisonError::into_inner).insert(name.value);
    }

    pub fn report_unmatched_operations(&self, noun: &str, out: &mut Diagnostics) {
        const WHAT_IS_SET: &str = "`operations` sets any field of the operations of upstreams and REST adapters, \
                                   and only `authorization` and `confirm` of what else an adapter serves";
        let names = self.operation_names.lock().unwrap_or_else(PoisonError::into_inner);
        let known = || names.iter().map(|name| &**name).filter(|name| !name.is_empty());
        for OperationPatch { pattern, glob, fields } in &self.operations {
            if !names.iter().any(|name| glob.is_match(&**name)) {
                let help = if known().next().is_some() { suggest(pattern, known()) } else { WHAT_IS_SET.to_owned() };
                let message = format!("`{pattern}` matches no operation of any {noun} that `match` selects");
                out.report(Code::UnmatchedOverlay, pattern.span, message, help);
                continue;
            }
            for (Entry { key, .. }, _) in fields.iter().filter(|(_, is_taken)| !is_taken.load(Ordering::Relaxed)) {
                let meant = closest(key, ["authorization", "confirm"]).filter(|meant| **meant != **key);
                let help = meant.map_or_else(|| WHAT_IS_SET.to_owned(), |meant| format!("did you mean `{meant}`?"));
                let message = format!("`{key}` sets nothing on what `{pattern}` matches");
                out.report(Code::UnmatchedOverlay, key.span, message, help);
            }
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
        let fields = value.entries().iter().map(|field| (field.clone(), AtomicBool::new(false))).collect();
        Some(OperationPatch { pattern, glob, fields })
    };
    operations.value.entries().iter().filter_map(read).collect()
}

fn is_rule(key: &str) -> bool {
    key == "authorization"
}

fn is_rule_or_approval(key: &str) -> bool {
    is_rule(key) || key == "confirm"
}

fn set_fields<'e>(target: &mut Node, fields: impl IntoIterator<Item = &'e Entry>) {
    for Entry { key, value } in fields {
        // A credential with no `type` amends the one that is there, as when only `tokenUrl` moves.
        let amends = matches!(&**key, "headers" | "connection" | "pool" | "env")
            || (**key == *"authentication" && value.get("type").is_none());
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
