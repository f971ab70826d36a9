//! The second pass: upstreams, and those of their operations that something calls.
//!
//! Each protocol turns an operation as the file declares it into a signature and a request. [`Consumer::request`] is
//! the one place that picks the protocol.

mod base_uri;
mod callee_scope;
mod connection;
mod credential;
mod http;
mod named;
mod oauth;
mod protocol;
mod reply;
mod upstream;

use std::collections::HashMap;
use std::rc::Rc;

pub use http::{Piece, describes_a_token, pieces, takes_a_body};
use naftiko_spec::model::{self, Forward, UpstreamKind};
use naftiko_spec::{Code, Text, suggest};
use upstream::CompiledUpstream;

use self::callee_scope::{CalleeScope, OpenRequest};
use crate::context::Context;
use crate::link::{CallSite, Declared, Links, NodeId};
use crate::report::{Checked, Deferred, Report, all, fail_if_broken, non_empty_text};
use crate::resolve::{Needs, Reference, input_in};
use crate::{Callee, Id, Purpose, Request, Rows, Upstream};

pub struct Consumed {
    pub upstreams: Rows<Upstream>,
    pub callees: Rows<Callee>,
    /// By the address of each `call`, and of the target of each `forward`.
    targets: HashMap<NodeId, Deferred<Id<Callee>>>,
}

impl Consumed {
    pub fn find(&self, call: &Text, report: &mut Report) -> Checked<Id<Callee>> {
        self.targets.get(&NodeId::of(call)).ok_or(Code::UnknownOperation)?.get(report)
    }
}

struct Consumer<'a> {
    context: &'a Context<'a>,
    consumed: Consumed,
    upstreams: HashMap<NodeId, Deferred<Rc<CompiledUpstream>>>,
    operations: HashMap<NodeId, Deferred<Id<Callee>>>,
}

pub fn compile<'a>(context: &'a Context<'a>, links: &Links<'a>, report: &mut Report) -> Consumed {
    let consumed =
        Consumed { upstreams: Rows::new(context.file), callees: Rows::new(context.file), targets: HashMap::new() };
    let mut consumer = Consumer { context, consumed, upstreams: HashMap::new(), operations: HashMap::new() };
    for call in &links.calls {
        let callee = report.defer(|report| consumer.call(call, report));
        consumer.consumed.targets.insert(NodeId::of(call.name), callee);
    }
    for forward in &links.forwards {
        let callee = report.defer(|report| consumer.forward(forward, report));
        consumer.consumed.targets.insert(NodeId::of(&forward.target), callee);
    }
    if context.options.purpose == Purpose::Validate {
        context.document.all_upstreams().for_each(|upstream| _ = consumer.upstream(upstream, report));
        links.declared.iter().for_each(|declared| _ = consumer.operation(*declared, report));
    }
    consumer.consumed
}

impl Consumer<'_> {
    fn call(&mut self, call: &CallSite<'_>, report: &mut Report) -> Checked<Id<Callee>> {
        let declared = call.operation.get(report)?;
        let id = self.operation(declared, report)?;
        // Published files pass on inputs that the operation forgets to declare.
        let Callee { signature, request, .. } = &self.consumed.callees[id];
        let Some(place) = request.as_http().and_then(http::place_for_undeclared) else { return Ok(id) };
        let references: Vec<Reference> = signature.parameters.iter().map(Reference::to).collect();
        let needs = Needs {
            references: &references,
            reserved: &signature.reserved,
            callee: Some(call.name),
            is_function: false,
        };
        let inputs =
            call.with.0.iter().filter(|(_, value)| value.text().is_some_and(|text| input_in("", &text).is_some()));
        let mut extra = Vec::new();
        for (key, _) in inputs.filter(|(key, _)| !needs.knows(key)) {
            needs.warn_unknown(key, &format!("it is sent in the {}", place.name()), report);
            extra.push(model::Parameter { name: key.clone(), place: Some(place), ..model::Parameter::default() });
        }
        if extra.is_empty() { Ok(id) } else { self.callee(declared, &extra, report) }
    }

    fn forward(&mut self, spec: &Forward, report: &mut Report) -> Checked<Id<Callee>> {
        let upstreams = self.context.document.all_upstreams().filter(|it| protocol(it) == UpstreamKind::Http);
        let Some(upstream) = upstreams.clone().find(|upstream| upstream.namespace.value == spec.target.value) else {
            fail_if_broken(self.context.failed_import(&spec.target))?;
            let help = suggest(&spec.target, upstreams.map(|upstream| &*upstream.namespace));
            let message = format!("there is no `http` upstream `{}`", spec.target);
            return report.fail(Code::UnknownOperation, spec.target.span, message, help);
        };
        let trusted_headers = all(spec.trusted_headers.iter().map(|name| report.header_name(name)));
        let reply_headers = all(spec.trusted_response_headers.iter().map(|name| report.header_name(name)));
        let operation =
            model::Operation { name: Text::new("forward", spec.span), span: spec.span, ..Default::default() };
        let id =
            self.callee(Declared { upstream, resource: &Default::default(), operation: &operation }, &[], report)?;
        let Callee { signature, request, .. } = &mut self.consumed.callees[id];
        // The caller's request goes on as it is, with whatever method and parameters it has.
        signature.writes = true;
        signature.parameters.iter_mut().for_each(|parameter| parameter.required = false);
        if let Request::Http(template) = request {
            template.trusted_headers = Some(trusted_headers?);
            template.trusted_reply_headers = reply_headers?;
            template.fields_mut().for_each(|field| field.required = false);
            http::refuse_signed_headers(spec, upstream, report)?;
            http::add_identity_headers(spec, template, signature, report)?;
        }
        Ok(id)
    }

    fn upstream(&mut self, spec: &model::Upstream, report: &mut Report) -> Checked<Rc<CompiledUpstream>> {
        let (context, upstreams) = (self.context, &mut self.consumed.upstreams);
        let compile = || report.defer(|report| upstream::compile(context, spec, upstreams, report).map(Rc::new));
        self.upstreams.entry(NodeId::of(spec)).or_insert_with(compile).get(report)
    }

    fn operation(&mut self, declared: Declared<'_>, report: &mut Report) -> Checked<Id<Callee>> {
        let address = NodeId::of(declared.operation);
        if let Some(known) = self.operations.get(&address) {
            return known.get(report);
        }
        let compiled = report.defer(|report| self.callee(declared, &[], report));
        self.operations.entry(address).or_insert(compiled).get(report)
    }

    /// Compiles an operation as if it also declared `extra`.
    fn callee(
        &mut self,
        declared: Declared<'_>,
        extra: &[model::Parameter],
        report: &mut Report,
    ) -> Checked<Id<Callee>> {
        let Declared { resource, operation, .. } = declared;
        let compiled = self.upstream(declared.upstream, report);
        let first_variable = report.variables.len();
        let mut scope = CalleeScope::new(self.context, declared.name());
        // A mistake in the upstream must not hide those in its operations.
        let open = Self::request(&mut scope, declared, compiled.as_deref().map_err(|code| *code), extra, report);
        let reply = reply::format(self.context, operation, report);
        let returns = reply::returns(self.context, operation, report);
        let outputs = scope.outputs(&operation.outputs, report);
        fail_if_broken(resource.fault.or(operation.fault))?;
        // The upstream's fault comes last: a flag or a variable may mend it, and would leave the others.
        let (open, reply, returns, outputs, upstream) = (open?, reply?, returns?, outputs?, compiled?.id);
        let variables = report.variables.iter().skip(first_variable).map(|(_, variable)| variable.clone());
        self.consumed.upstreams[upstream].variables.extend(variables);
        let (mut signature, request, outputs) = scope.close(open, outputs);
        signature.returns = returns;
        let tags = operation.tags.iter().chain(&resource.tags).map(|tag| tag.value.clone()).collect();
        let (name, description) = (declared.name().into(), non_empty_text(&operation.description));
        Ok(self.consumed.callees.push(Callee { name, upstream, signature, request, reply, outputs, description, tags }))
    }

    fn request(
        scope: &mut CalleeScope<'_>,
        declared: Declared<'_>,
        compiled: Checked<&CompiledUpstream>,
        extra: &[model::Parameter],
        report: &mut Report,
    ) -> Checked<OpenRequest> {
        match protocol(declared.upstream) {
            UpstreamKind::Http => http::request(scope, declared, compiled.ok(), extra, report),
            UpstreamKind::Sdk => named::request(scope, declared, report),
            _ => {
                fail_if_broken(declared.operation.fault)?;
                let operations = compiled?.operations.as_deref().ok_or(Code::Unsupported)?;
                protocol::request(scope, declared, compiled?, operations, report)
            }
        }
    }
}

fn protocol(upstream: &model::Upstream) -> UpstreamKind {
    upstream.kind.unwrap_or(UpstreamKind::Http)
}
