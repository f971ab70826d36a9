//! The operations of an upstream type that has a crate of its own.

use std::time::Duration;

use naftiko_spec::{Code, Text, model};

use super::callee_scope::{CalleeScope, OpenRequest};
use super::http;
use super::upstream::CompiledUpstream;
use crate::link::Declared;
use crate::protocol::{Checker, Operations, ProtocolInput, ProtocolOperation};
use crate::report::{Checked, Report, all};
use crate::{HttpTemplate, Method, NamedRequest, Request};

const TIMEOUT: Duration = Duration::from_secs(30);

pub fn request(
    callee: &mut CalleeScope<'_>,
    declared: Declared<'_>,
    compiled: &CompiledUpstream,
    operations: &dyn Operations,
    report: &mut Report,
) -> Checked<OpenRequest> {
    let Declared { upstream, resource, operation } = declared;
    let index = resource.operations.iter().position(|it| std::ptr::eq(it, operation)).ok_or(Code::UnknownOperation)?;
    let own = operations.operation(upstream, index, &mut Checker { context: callee.scope.context, report });
    let endpoint = upstream.endpoint.as_ref().map(|_| endpoint(callee, declared, compiled, report)).transpose();
    let (ProtocolOperation { inputs, signature, definition, text, verb }, mut endpoint) = (own?, endpoint?);
    if let Some(endpoint) = &mut endpoint {
        // Every request is a POST, so its method cannot tell whether a repeat is safe.
        endpoint.retry.idempotent.get_or_insert(!signature.writes);
    }
    let arguments = all(inputs.into_iter().map(|ProtocolInput { sent_as, parameter, fixed }| {
        let Some(fixed) = fixed else { return Ok((sent_as.value, callee.declare(parameter))) };
        let first = callee.scope.references.len();
        let value = callee.scope.value(&fixed, report)?;
        callee.fix(&Text::new(&parameter.name, fixed.span), value.clone(), first, parameter.is_essential, report);
        Ok((sent_as.value, value))
    }))?;
    let named = NamedRequest {
        resource: upstream.namespace.value.clone(),
        operation: operation.name.value.clone(),
        arguments,
        timeout: Some(operation.timeout.or(upstream.timeout).map_or(TIMEOUT, |period| period.0)),
        definition,
        text,
        verb,
        endpoint,
    };
    Ok(OpenRequest { request: Request::Named(named), signature })
}

/// A POST to the upstream's `endpoint`, with its headers and no body.
fn endpoint(
    callee: &mut CalleeScope<'_>,
    declared: Declared<'_>,
    compiled: &CompiledUpstream,
    report: &mut Report,
) -> Checked<Box<HttpTemplate>> {
    let model::Operation { name, timeout, span, .. } = declared.operation;
    let post = model::Operation {
        name: name.clone(),
        method: Some(Method::Post),
        path: compiled.base_path.ends_in_slash.then(|| Text::new("/", *span)),
        timeout: *timeout,
        span: *span,
        ..model::Operation::default()
    };
    http::template(callee, Declared { operation: &post, ..declared }, Some(compiled), &[], report)
}
