//! Short forms and named pieces, which are written out while a record is read. The model has only the long forms.

mod inputs;
mod outputs;
mod schemas;

pub use inputs::{operation, parameter, resource, rest_resource};
pub use outputs::output;

use crate::load::each_section;
use crate::model::{Action, NAMED_OPERATIONS};
use crate::reader::Reader;
use crate::record::Plain;
use crate::{Code, Entry, Node, NodeKind, Span, Text, Version};

/// What a short form may refer to.
#[derive(Default)]
pub struct Surroundings {
    /// Every operation of the file's upstreams, as its namespace and its name.
    pub operations: Vec<(Text, Text)>,
    /// Whether the file has `definitions` of its own, which an input's `schema` may name too.
    pub has_shared_schemas: bool,
    /// The `definitions` of the adapter or aggregate that is being read.
    definitions: Node,
    /// Whether the action that is being read has `steps`, whose outputs take no paths.
    has_steps: bool,
}

pub fn with_definitions<T>(node: &Node, reader: &mut Reader<'_>, read: Plain<T>) -> Option<T> {
    reader.surroundings.definitions = node.get("definitions").cloned().unwrap_or_default();
    // A schema that nothing uses yet is checked too. Its users, and not the whole entry, are what a mistake leaves out.
    let mut names = named(node.get("definitions").and_then(|it| it.get("schemas")));
    apart(reader, |reader| names.all(|(name, _)| schemas::Expansion::default().named(&name, reader).is_some()));
    let record = read(node, reader);
    reader.surroundings.definitions = Node::default();
    record
}

pub fn action(node: &Node, reader: &mut Reader<'_>, read: Plain<Action>) -> Option<Action> {
    reader.surroundings.has_steps = node.get("steps").is_some();
    warn_misplaced(node, reader);
    let (longer, fault) = apart(reader, |reader| inputs::with_sets(node, reader));
    let mut action = read(longer.as_ref().unwrap_or(node), reader)?;
    action.fault = action.fault.or(fault);
    let is_mock = !action.outputs.is_empty() && !action.outputs.iter().any(outputs::reads_a_reply);
    let has_action = action.call.is_some() || action.reference.is_some() || !action.steps.is_empty() || is_mock;
    if reader.role == "tool" && !has_action && action.fault.is_none() {
        (action.call, action.fault) = apart(reader, |reader| namesake(action.name.as_ref()?, reader));
    }
    Some(action)
}

/// Every kind of action has the one record, and these keys belong to some kinds only.
fn warn_misplaced(node: &Node, reader: &mut Reader<'_>) {
    for Entry { key, .. } in node.entries() {
        let roles: &[&str] = match &**key {
            "inputParameterSets" => &["tool", "function", "route"],
            "ui" => &["tool", "resource"],
            "ttlMs" | "cacheScope" => &["route", "resource"],
            "ttlFromUpstream" => &["resource"],
            _ => continue,
        };
        if !roles.contains(&reader.role) {
            reader.out.report(
                Code::NoEffect,
                key.span,
                format!("`{key}` does nothing on a {}", reader.role),
                "remove it",
            );
        }
    }
}

/// The `call` of a tool that has none.
fn namesake(tool: &Text, reader: &mut Reader<'_>) -> Option<Text> {
    let operations = reader.surroundings.operations.iter().filter(|(_, name)| name.value == tool.value);
    let calls: Vec<String> = operations.map(|(namespace, name)| format!("{namespace}.{name}")).collect();
    match calls.as_slice() {
        [only] => Some(Text::new(only, tool.span)),
        [first, second, ..] => {
            let message = format!("`{tool}` has no `call`, and both `{first}` and `{second}` have its name");
            reader.fail(Code::MissingKey, tool.span, message, format!("add `call: {first}`, or the other"))
        }
        [] if reader.version < Version::Beta6 => None,
        [] => {
            let message = format!("`{tool}` has no `call`, and no upstream operation has its name");
            reader.fail(Code::MissingKey, tool.span, message, "add `call: namespace.operation`, `steps` or `ref`")
        }
    }
}

pub fn operation_names(root: &mut Node) -> Vec<(Text, Text)> {
    let mut names = Vec::new();
    each_section(root, "consumes", |upstreams| {
        for upstream in upstreams.items() {
            let namespace = upstream.text_at("namespace").unwrap_or_default();
            let resources = named(upstream.get("resources"));
            let operations = resources.flat_map(|(_, resource)| named(resource.get("operations")));
            let all = operations.chain(NAMED_OPERATIONS.iter().flat_map(|key| named(upstream.get(key))));
            names.extend(all.map(|(name, _)| (namespace.clone(), name)));
        }
    });
    names
}

/// The items of a list whose items have `name`, or of a mapping by name.
fn named(list: Option<&Node>) -> impl Iterator<Item = (Text, &Node)> {
    let listed = list.into_iter().flat_map(Node::items).map(|item| (item.text_at("name").unwrap_or_default(), item));
    listed.chain(list.into_iter().flat_map(Node::entries).map(|entry| (entry.key.clone(), &entry.value)))
}

/// For a record that stands alone: a mistake in `work` is that record's fault, and not its parent's.
fn apart<'a, T>(reader: &mut Reader<'a>, work: impl FnOnce(&mut Reader<'a>) -> T) -> (T, Option<Code>) {
    let outer = reader.fault.take();
    let result = work(reader);
    (result, std::mem::replace(&mut reader.fault, outer))
}

/// `--strict` is about what the author wrote, and not about what was made of it.
fn read_leniently<T>(node: &Node, reader: &mut Reader<'_>, read: Plain<T>) -> Option<T> {
    let strict = std::mem::take(&mut reader.strict);
    let record = read(node, reader);
    reader.strict = strict;
    record
}

fn text(text: &str, span: Span) -> Node {
    Node::from_text(&Text::new(text, span))
}

fn mapping(entries: Vec<Entry>, span: Span) -> Node {
    Node { kind: NodeKind::Map(entries), span }
}

fn set(node: &mut Node, key: &str, value: Node) {
    node.set(Text::new(key, value.span), value);
}
