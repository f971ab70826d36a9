//! Whether two operations are the same: the same inputs, requests, credentials and result.

use std::fmt::Write;

use crate::{Action, Flow, Operation, StepKind, Target};

/// Equal for operations that differ only in their file, namespaces and prose.
pub fn identity(operation: &Operation) -> String {
    let mut text = String::new();
    for input in &operation.inputs {
        note(&mut text, &(&input.name, &input.key, input.kind, input.required, &input.keywords, &input.sources));
    }
    note(&mut text, &(&operation.input_rules, &operation.attach));
    note_flow(&mut text, &operation.flow);
    text
}

fn note(text: &mut String, value: &dyn std::fmt::Debug) {
    // Writing to a string cannot fail.
    write!(text, "{value:?}").ok();
}

fn note_flow(text: &mut String, flow: &Flow) {
    note(text, &(&flow.defaults, &flow.with, &flow.shape));
    match &flow.action {
        Action::Mock => {}
        Action::Call(target) => note_target(text, target),
        Action::Ref { flow, .. } => note_flow(text, flow),
        Action::Forward { request, trusted_headers } => {
            note(text, trusted_headers);
            note_target(text, &Target::Http(request.clone()));
        }
        Action::Steps(steps) => steps.iter().for_each(|step| {
            note(text, &(&step.name, &step.with));
            match &step.kind {
                StepKind::Call(target) => note_target(text, target),
                other => note(text, other),
            }
        }),
    }
}

fn note_target(text: &mut String, target: &Target) {
    let upstream = target.upstream();
    // Without the secrets' values, as in `list` and `validate`, their names must tell credentials apart.
    note(text, &(&upstream.origin, &upstream.credential, upstream.variables.iter().collect::<Vec<_>>()));
    match target {
        Target::Connector(call) => note(text, &(call.resource, call.operation, &call.arguments, &call.outputs)),
        Target::Http(it) => {
            note(
                text,
                &(it.method, &it.path, &it.written_query, &it.query, &it.headers, &it.cookies, &it.fixed, &it.body),
            );
            note(
                text,
                &(it.reply.format, &it.reply.schema, &it.outputs, &it.paginate, &it.forward_headers, &it.defaults),
            );
        }
    }
}
