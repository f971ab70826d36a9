//! What tools, routes and resources have in common.

use std::sync::Arc;

use naftiko_spec::model::{self, Adapter};
use naftiko_spec::{Code, Text, Version};

use super::Exposer;
use crate::report::{Checked, Report, non_empty_text};
use crate::resolve::output_schema;
use crate::{Callee, Flow, Hints, Input, Method, Operation, OperationKind, Purpose, RawFormat, parameter};

const WRITE_VERBS: [&str; 12] =
    ["create", "update", "delete", "remove", "add", "set", "put", "patch", "cancel", "upload", "send", "start"];

/// An action, with the adapter that exposes it.
#[derive(Clone, Copy)]
pub struct Exposure<'e> {
    pub kind: OperationKind,
    pub name: &'e str,
    pub spec: &'e model::Action,
    pub adapter: &'e Adapter,
    pub namespace: &'e Arc<str>,
    /// Its own, or else its REST resource's.
    pub rule: Option<&'e model::Authorization>,
}

/// With `ref`, the name may be left to the function.
pub fn action_name(spec: &model::Action) -> Option<Text> {
    let inherited = || {
        spec.reference.as_ref().map(|full| Text::new(full.split_once('.').map_or(full, |(_, name)| name), full.span))
    };
    spec.name.clone().filter(|name| !name.is_empty()).or_else(inherited)
}

/// Actions share one record, so a key of another kind of action is caught here.
pub fn warn_misplaced(spec: &model::Action, noun: &str, keys: &[(&str, bool)], report: &mut Report) {
    for (key, _) in keys.iter().filter(|(_, present)| *present) {
        report.warn(Code::NoEffect, spec.span, format!("`{key}` does nothing on {noun}"), "remove it");
    }
}

fn note<'u>(callee: &Callee, upstream: &'u crate::Upstream) -> Option<&'u Arc<str>> {
    let called = &callee.request.as_named()?.operation;
    upstream.notes.iter().find_map(|(operation, note)| (operation == called).then_some(note))
}

fn as_sentence(text: &str) -> String {
    let text = text.trim_end();
    format!("{text}{}", if text.ends_with(char::is_alphanumeric) { "." } else { "" })
}

pub fn operation(
    exposer: &Exposer<'_>,
    exposure: Exposure<'_>,
    mut flow: Flow,
    inputs: Vec<Input>,
    report: &mut Report,
) -> Checked<Operation> {
    let (Exposer { context, callables, .. }, Exposure { kind, name, spec, adapter, namespace, .. }) =
        (exposer, exposure);
    let target = flow.invokes().next().map(|invoke| invoke.target).filter(|_| spec.steps.is_empty());
    let (function, called) = (target.and_then(|it| callables.function(it)), target.and_then(|it| callables.callee(it)));
    let ids = callables.callees(&flow);
    let callees: Vec<&Callee> = ids.iter().map(|id| &callables.consumed.callees[*id]).collect();
    let writes = callees.iter().any(|callee| callee.signature.writes);
    let own_tags = spec.tags.iter().map(|tag| &tag.value);
    let file_tags = context.document.info.iter().flat_map(|info| &info.tags).map(|tag| &tag.value);
    let tags = own_tags
        .chain(called.iter().flat_map(|it| &it.tags))
        .chain(file_tags)
        .chain(function.iter().flat_map(|it| &it.tags));
    let description = non_empty_text(&spec.description)
        .or_else(|| function?.description.clone())
        .or_else(|| called?.description.clone());
    let note = called.and_then(|callee| note(callee, &callables.consumed.upstreams[callee.upstream]));
    if kind == OperationKind::Tool {
        super::caller_needs::warn_of_header_arguments(spec, report);
    }
    let operation = Operation {
        caller_needs: super::caller_needs::needs(
            exposer,
            (callables.claims(&mut flow), &ids),
            (adapter, spec.span),
            report,
        ),
        title: non_empty_text(&spec.label),
        description: match (description, note) {
            (Some(description), Some(note)) => Some(format!("{} {note}", as_sentence(&description)).into()),
            (description, note) => description.or_else(|| note.cloned()),
        },
        tags: tags.cloned().collect(),
        hints: hints(exposure, function.map(|it| it.hints).or(called.map(|it| it.signature.hints)), writes, report),
        authorization: exposer.rules.of(exposure.rule, report)?,
        inputs,
        output_schema: output_schema(spec, &flow, *callables).or_else(|| function?.output_schema.clone()),
        writes,
        runs_code: callees.iter().any(|callee| callee.signature.runs_code),
        asks: flow.steps.iter().any(|step| callables.asks(&step.node)),
        task: super::task_mode(context, spec, report).or_else(|| function?.task),
        durability: super::durability::durability(context, report)?,
        whole_body: callees.iter().flat_map(|callee| &callee.signature.parameters).find_map(|it| it.whole_body),
        binary_media_type: flow.media_type.clone().or_else(|| match callees.as_slice() {
            [only] if only.reply.format == Some(RawFormat::Binary) => {
                only.reply.media_type.clone().or(Some("*/*".into()))
            }
            _ => None,
        }),
        flow: Arc::new(flow),
        callees: ids,
        max_binary_size: adapter.max_binary_size.map(|size| size.0),
        about: context.about.clone(),
        span: spec.name.as_ref().map_or(spec.span, |name| name.span),
        ..Operation::new(exposer.operations.next_id(), kind, name, namespace)
    };
    check_only_reads(&operation, spec, &callees, report)?;
    // `inputSchema` may hold the definitions that the inputs refer to, and is checked together with them.
    if context.options.purpose != Purpose::Validate && spec.input_schema.is_none() {
        parameter::check_inputs(&operation.inputs, || operation.input_schema(), operation.span, report)?;
    }
    Ok(operation)
}

/// Clients call what promises only to read without asking their user, and call it again unbidden.
fn check_only_reads(
    operation: &Operation,
    spec: &model::Action,
    callees: &[&Callee],
    report: &mut Report,
) -> Checked<()> {
    let Some(write) = callees.iter().find(|callee| callee.signature.surely_writes) else { return Ok(()) };
    let is_get = matches!(spec.method, None | Some(Method::Get | Method::Head));
    let (promise, help) = match operation.kind {
        OperationKind::Resource => ("is a resource", "make it a tool"),
        OperationKind::Route if is_get => ("answers GET", "set `method: POST`"),
        _ if operation.hints.read_only == Some(true) => ("is marked read-only", "set `readOnly: false` in its `hints`"),
        _ => return Ok(()),
    };
    let message = format!("`{}` {promise}, but `{}` writes", operation.name, write.name);
    report.fail(Code::NotReadOnly, operation.span, message, help)
}

/// Each hint is the tool's own, or else that of what it calls, or else its adapter's.
fn hints(exposure: Exposure<'_>, inherited: Option<Hints>, writes: bool, report: &mut Report) -> Hints {
    let Exposure { name, spec, adapter, kind, .. } = exposure;
    let (mut own, inherited) = (spec.hints.clone().unwrap_or_default(), inherited.unwrap_or_default());
    let usual = adapter.hints.clone().filter(|_| kind == OperationKind::Tool).unwrap_or_default();
    if own.destructive == Some(true) && (spec.written_in >= Version::Beta6 || adapter.hints.is_some()) {
        own.read_only.get_or_insert(false);
    }
    if own.read_only.is_none() && inherited.read_only.is_none() {
        (own.read_only, own.span) = (usual.read_only, spec.span);
    }
    let verb = name.split(['-', '_']).take(3).find(|word| WRITE_VERBS.contains(word) || ["get", "list"].contains(word));
    if own.read_only == Some(true) && writes && verb.is_some_and(|word| WRITE_VERBS.contains(&word)) {
        let message = format!("`{name}` is marked `readOnly`, but it writes");
        report.warn(Code::WrongHint, own.span, message, "set `readOnly: false`");
    }
    Hints {
        read_only: own.read_only.or(inherited.read_only),
        destructive: own.destructive.or(inherited.destructive).or(usual.destructive),
        idempotent: own.idempotent.or(inherited.idempotent).or(usual.idempotent),
        open_world: own.open_world.or(inherited.open_world).or(usual.open_world),
    }
}
