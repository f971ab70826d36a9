//! What an operation takes from its caller, and whether its adapter can give that.

use naftiko_spec::model::{self, Action, Adapter, AuthKind, all_steps};
use naftiko_spec::{Code, Span};

use super::Exposer;
use crate::report::Report;
use crate::{Callee, CallerNeeds, Claim, Credential, Id, Placement};

/// `span` is where the operation is declared.
pub fn needs(
    exposer: &Exposer<'_>,
    (claims, callees): (Vec<Claim>, &[Id<Callee>]),
    (adapter, span): (&Adapter, Span),
    report: &mut Report,
) -> CallerNeeds {
    let mut needs = CallerNeeds { claims, ..CallerNeeds::default() };
    for callee in callees.iter().map(|id| &exposer.callables.consumed.callees[*id]) {
        let upstream = &exposer.callables.consumed.upstreams[callee.upstream];
        needs.token |= upstream.credential.as_ref().is_some_and(Credential::exchanges_callers_token);
        for header in callee.request.over_http().iter().flat_map(|template| &template.forward_headers) {
            needs.headers.extend((!header.is_optional).then(|| header.from.clone()));
            if is_taken_by_guard(adapter, header.from.as_str()) {
                warn_of_taken_header(exposer, header.from.as_str(), report);
            }
        }
    }
    let knows_callers = adapter
        .authentication
        .as_ref()
        .is_some_and(|auth| auth.kind == Some(AuthKind::OAuth2) || !auth.callers.is_empty());
    if let Some(Claim { name, .. }) = needs.claims.iter().find(|claim| !claim.is_optional && !knows_callers) {
        let message = format!("this reads the claim `{name}`, and its adapter tells no callers apart: each is refused");
        let help = "give the adapter `authentication` with `type: oauth2`, or with `callers`";
        report.warn(Code::UnknownCaller, span, message, help);
    }
    if needs.token && adapter.authentication.as_ref().is_none_or(|auth| auth.kind != Some(AuthKind::OAuth2)) {
        let message = "this exchanges the caller's OAuth token, and its adapter takes none: each call is refused";
        report.warn(Code::UnknownCaller, span, message, "give the adapter `authentication` with `type: oauth2`");
    }
    needs
}

fn is_taken_by_guard(adapter: &Adapter, header: &str) -> bool {
    let Some(auth) = &adapter.authentication else { return false };
    match auth.kind {
        Some(AuthKind::Bearer | AuthKind::Basic | AuthKind::OAuth2) => header == "authorization",
        Some(AuthKind::ApiKey) if auth.placement.is_none_or(|it| it == Placement::Header) => {
            auth.key.as_ref().is_some_and(|key| key.eq_ignore_ascii_case(header))
        }
        _ => false,
    }
}

/// The warning stands at the entry of `forwardHeaders`, so that it is given once and not for each tool.
fn warn_of_taken_header(exposer: &Exposer<'_>, header: &str, report: &mut Report) {
    let rules = exposer.context.document.all_upstreams().flat_map(|upstream| {
        let operations = upstream.resources.iter().flat_map(|resource| &resource.operations);
        upstream.forward_headers.iter().chain(operations.flat_map(|operation| &operation.forward_headers))
    });
    for model::ForwardHeader(model::HeaderRule { name, if_missing, .. }) in rules {
        if name.eq_ignore_ascii_case(header) {
            let fate = match if_missing {
                Some(model::IfMissing::Omit) => "every caller acts as the upstream's shared credential",
                _ => "every call is refused",
            };
            let message =
                format!("the adapter's `authentication` takes `{name}`, so it is never passed on, and {fate}");
            let help = format!(
                "have callers send their own key in another header, with `{{name: X-Upstream-Key, sentAs: {name}}}`; \
                 or exchange their OAuth token, with `flow: token_exchange`"
            );
            report.warn(Code::NoEffect, name.span, message, help);
        }
    }
}

/// Only a route reads `rest.header.X` from a header. In a tool it names an argument.
pub fn warn_of_header_arguments(tool: &Action, report: &mut Report) {
    let steps = all_steps(&tool.steps);
    for (_, value) in tool.with.0.iter().chain(steps.iter().flat_map(|step| &step.with.0)) {
        if value.text().is_some_and(|text| ["rest.header.", "rest.headers."].iter().any(|it| text.contains(it))) {
            let message = "in a tool this reads no header: it becomes an argument, which the model sees and fills";
            let help = "pass the caller's header on with the upstream's `forwardHeaders`, where `sentAs` renames it";
            report.warn(Code::HeaderAsArgument, value.span, message, help);
        }
    }
}
