//! Operations that a connector offers by name, as those of `type: sdk` are.

use std::sync::Arc;

use naftiko_spec::{Code, loose, model, suggest};

use super::callee_scope::{CalleeScope, OpenRequest};
use crate::link::Declared;
use crate::report::{Checked, Report, all};
use crate::{NamedRequest, OfferedOperation, Parameter, Request, parameter};

pub fn request(callee: &mut CalleeScope<'_>, declared: Declared<'_>, report: &mut Report) -> Checked<OpenRequest> {
    let context = callee.scope.context;
    let offered = find(&(context.options.offered)(declared.upstream), declared, report)?;
    let mut arguments = all(declared.parameters().map(|spec| {
        let known = find_parameter(&offered, spec, report)?;
        let value = match spec.value.as_ref().or(spec.template.as_ref()) {
            Some(fixed) => {
                callee.reserved.push(spec.name.value.clone());
                callee.scope.value(fixed, report)?
            }
            None => callee.declare(laid_over(parameter::declared(context, spec, false, report)?, known, spec)),
        };
        Ok((known.name.clone(), value))
    }))?;
    for known in offered.signature.parameters.iter().filter(|known| known.required) {
        if !arguments.iter().any(|(name, _)| *name == known.name) {
            arguments.push((known.name.clone(), callee.declare(known.clone())));
        }
    }
    let timeout = declared.operation.timeout.or(declared.upstream.timeout).map(|period| period.0);
    let OfferedOperation { resource, name: operation, signature } = offered;
    let named = NamedRequest { resource, operation, arguments, timeout, ..NamedRequest::default() };
    Ok(OpenRequest { request: Request::Named(named), signature })
}

fn find(offered: &[OfferedOperation], declared: Declared<'_>, report: &mut Report) -> Checked<OfferedOperation> {
    let (resource, name) = (declared.resource.name.as_deref().unwrap_or(""), &declared.operation.name);
    if let Some(found) =
        offered.iter().find(|it| loose(&it.resource) == loose(resource) && loose(&it.name) == loose(name))
    {
        return Ok(found.clone());
    }
    let describe = |group: &[OfferedOperation]| {
        let names: Vec<&str> = group.iter().map(|known| &*known.name).collect();
        Some(format!("{}/{{{}}}", group.first()?.resource, names.join(",")))
    };
    let known: Vec<_> = offered.chunk_by(|a, b| a.resource == b.resource).filter_map(describe).collect();
    let protocol = super::protocol(declared.upstream).name();
    let message = format!("no connector runs the `{protocol}` operation `{resource}/{name}`");
    report.fail(Code::UnknownConnector, name.span, message, format!("the connectors are: {}", known.join(", ")))
}

fn find_parameter<'o>(
    offered: &'o OfferedOperation,
    spec: &model::Parameter,
    report: &mut Report,
) -> Checked<&'o Parameter> {
    let (name, known) = (spec.sent_as.as_ref().unwrap_or(&spec.name), &offered.signature.parameters);
    known.iter().find(|known| loose(&known.name) == loose(name)).map_or_else(
        || {
            let message = format!("the connector `{}/{}` has no parameter `{name}`", offered.resource, offered.name);
            report.fail(Code::UnknownInput, name.span, message, suggest(name, known.iter().map(|known| &*known.name)))
        },
        Ok,
    )
}

/// What the file says of a parameter, with what the connector says wherever the file is silent.
fn laid_over(mut own: Parameter, known: &Parameter, spec: &model::Parameter) -> Parameter {
    if let (Some(keywords), Some(base)) = (&mut own.keywords, &known.keywords) {
        *keywords =
            Arc::new(base.iter().chain(keywords.iter()).map(|(key, value)| (key.clone(), value.clone())).collect());
    }
    own.place = None;
    own.join(&Parameter { required: known.required && spec.default.is_none(), ..known.clone() });
    own
}
