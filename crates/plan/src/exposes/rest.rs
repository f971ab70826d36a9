//! The routes of a REST adapter.

use std::collections::HashMap;
use std::sync::Arc;

use naftiko_spec::model::{self, Adapter, Forward, RestResource};
use naftiko_spec::{Code, Node, Text};

use super::operation::{Exposure, action_name, operation, warn_misplaced};
use super::route_inputs::{self, Pattern};
use super::{Exposer, Offer};
use crate::consumes::{Piece, pieces};
use crate::report::{Checked, Report, fail_if_broken, non_empty_text};
use crate::resolve::{self, Owner};
use crate::{
    Argument, Flow, Guard, Input, InputSource, Invoke, Method, Operation, OperationKind, Parameter, Route, Step,
    StepId, Target,
};

/// A path without its variables' names. Two routes of one shape cannot be told apart.
pub fn route_shape(path: &str) -> String {
    path.split('{').map(|part| part.split_once('}').map_or(part, |(_, after)| after)).collect::<Vec<_>>().join("{}")
}

pub fn offer(
    exposer: &mut Exposer<'_>,
    adapter: &Adapter,
    namespace: &Arc<str>,
    guard: Option<&Guard>,
    report: &mut Report,
) -> Offer {
    let (mut routes, mut seen) = (Vec::new(), HashMap::new());
    for resource in &adapter.rest_resources {
        // None stands for the `forward`.
        for spec in resource.operations.iter().map(Some).chain(resource.forward.as_ref().map(|_| None)) {
            let method = spec.map(|spec| spec.method.unwrap_or(Method::Get));
            let written = spec.and_then(|spec| spec.path.as_ref()).unwrap_or(&resource.path);
            let title = format!("{} {written}", method.map_or("ANY", Method::name));
            let name =
                &spec.map_or(resource.name.clone(), action_name).map_or_else(|| title.clone(), |it| it.to_string());
            routes.extend(exposer.entry(name, Some(namespace), report, |exposer, report| {
                fail_if_broken(resource.fault)?;
                let pattern = pattern(written, report)?;
                let span = spec.map_or(written.span, |spec| spec.span);
                let first = *seen.entry((method, route_shape(&pattern.path))).or_insert(span);
                let operation = match (spec, &resource.forward) {
                    (Some(spec), _) => {
                        let rule = spec.authorization.as_ref().or(resource.authorization.as_ref());
                        let exposure = Exposure { kind: OperationKind::Route, name, spec, adapter, namespace, rule };
                        route_operation(exposer, exposure, resource, &pattern, guard, report)
                    }
                    (None, spec) => {
                        let blank =
                            Operation::new(exposer.operations.next_id(), OperationKind::Forward, name, namespace);
                        let rule =
                            spec.as_ref().and_then(|it| it.authorization.as_ref()).or(resource.authorization.as_ref());
                        let (description, authorization) =
                            (non_empty_text(&resource.description), exposer.rules.of(rule, report)?);
                        let blank = Operation { description, authorization, ..blank };
                        forward(exposer, (spec.as_ref().ok_or(Code::MissingKey)?, adapter), blank, &pattern, report)
                    }
                };
                if first != span {
                    let message = format!(
                        "the route `{title}` is shadowed by the one at line {}",
                        exposer.context.line(first).number
                    );
                    return report.fail(Code::ShadowedRoute, span, message, "give it a path or method of its own");
                }
                let (binary_status, binary_media_type) = spec.map(binary_reply).unwrap_or_default();
                let mut operation = operation?;
                let cache_headers = spec
                    .and_then(|spec| super::cache::of_route(exposer, (spec, adapter), guard, &mut operation, report));
                let (spans_slashes, operation) = (pattern.path.ends_with("/{path}"), exposer.add(operation));
                Ok(Route {
                    method,
                    path: pattern.path,
                    spans_slashes,
                    operation,
                    binary_status,
                    binary_media_type,
                    cache_headers,
                })
            }));
        }
    }
    super::authorization::warn_open_forwards(exposer, &routes, report);
    Offer { routes, ..Offer::default() }
}

fn pattern(written: &Text, report: &mut Report) -> Checked<Pattern> {
    let [pieces, _] = pieces(written, report)?;
    let mut pattern =
        Pattern { path: if written.starts_with('/') { "" } else { "/" }.to_owned(), variables: Vec::new() };
    for piece in pieces {
        match piece {
            Piece::Literal(text) => pattern.path += text,
            Piece::Name(name) | Piece::Template(name) => {
                let name = name.trim_matches(['{', '}', ' ']);
                pattern.path += &format!("{{{name}}}");
                pattern.variables.push(name.into());
            }
        }
    }
    Ok(pattern)
}

fn route_operation(
    exposer: &Exposer<'_>,
    exposure: Exposure<'_>,
    resource: &RestResource,
    pattern: &Pattern,
    guard: Option<&Guard>,
    report: &mut Report,
) -> Checked<Operation> {
    let (context, spec) = (exposer.context, exposure.spec);
    let misplaced = [
        ("uri", spec.uri.is_some()),
        ("semantics", spec.semantics.is_some()),
        ("attach", !spec.attach.is_empty()),
        ("inputSchema", spec.input_schema.is_some()),
    ];
    warn_misplaced(spec, "a route", &misplaced, report);
    let mut declared: Vec<&model::Parameter> = Vec::new();
    for parameter in exposure.adapter.inputs.iter().chain(&resource.inputs).chain(spec.inputs.iter().flatten()) {
        declared.retain(|outer| outer.name.value != parameter.name.value);
        declared.push(parameter);
    }
    let owner = Owner {
        namespace: exposure.namespace,
        declared: declared.iter().map(|parameter| (parameter.name.value.clone(), parameter.place)).collect(),
        variables: pattern.variables.clone(),
        lists_inputs: !declared.is_empty() || spec.inputs.is_some(),
    };
    let open = resolve::action(context, spec, &owner, exposer.callables, report);
    let own = route_inputs::declared(context, &declared, pattern, report);
    let (open, mut own) = (open?, own?);
    own.add_needed(open.needs(), spec, &owner, guard, report)?;
    let (names, inputs) = own.finish();
    let mut route = operation(exposer, exposure, open.close(&names), inputs, report)?;
    exposer.settle_approval(&mut route, spec.confirm.as_ref(), report).map(|()| route)
}

fn forward(
    exposer: &Exposer<'_>,
    (spec, adapter): (&Forward, &Adapter),
    blank: Operation,
    pattern: &Pattern,
    report: &mut Report,
) -> Checked<Operation> {
    let consumed = exposer.callables.consumed;
    let id = consumed.find(&spec.target, report)?;
    let arguments = vec![Argument::default(); consumed.callees[id].signature.parameters.len()];
    let (line, node) =
        (exposer.context.line(spec.span), crate::Node::Invoke(Invoke { target: Target::Callee(id), arguments }));
    let steps = vec![Step::sole(line.clone(), node)];
    let input = |name: &Arc<str>| Input {
        sources: vec![InputSource::RouteVariable(name.clone())],
        ..Input::of(Parameter::named(name))
    };
    let mut operation = Operation {
        inputs: pattern.variables.iter().map(input).collect(),
        flow: Arc::new(Flow { steps, groups: vec![vec![StepId(0)]], line, ..Flow::default() }),
        callees: vec![id],
        caller_needs: super::caller_needs::needs(
            exposer,
            (consumed.callees[id].signature.claims.clone(), &[id]),
            (adapter, spec.span),
            report,
        ),
        writes: true,
        about: exposer.context.about.clone(),
        span: spec.span,
        ..blank
    };
    exposer.settle_approval(&mut operation, spec.confirm.as_ref(), report).map(|()| operation)
}

fn binary_reply(spec: &model::Action) -> (Option<u16>, Option<Arc<str>>) {
    if let Some(binary) = &spec.response_binary {
        return (binary.status, Some(binary.media_type.value.clone()));
    }
    let found = spec.responses.iter().flat_map(Node::entries).find_map(|reply| {
        let is_binary = |content: &Node| content.text_at("binary").as_deref() == Some("true");
        let content = reply.value.get("content")?.entries().iter().find(|content| is_binary(&content.value))?;
        Some((reply.key.parse().ok(), Some(content.key.value.clone())))
    });
    found.unwrap_or_default()
}
