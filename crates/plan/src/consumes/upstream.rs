//! What all the operations of an upstream share: its address, its credential and its limits.

use naftiko_spec::model::{self, UpstreamKind};
use naftiko_spec::{Code, Text};
use url::Url;

use super::base_uri::{self, BasePath};
use super::{credential, protocol};
use crate::binds::NamedSecret;
use crate::context::Context;
use crate::protocol::{Checker, Operations, ProtocolUpstream};
use crate::report::{Checked, Report, fail_if_broken};
use crate::{
    Credential, Id, Placement, Rows, SecretName, Throttle, UNKNOWN_BASE_URI, Upstream, UpstreamFacts, locations,
};

pub struct CompiledUpstream {
    pub id: Id<Upstream>,
    pub base_path: BasePath,
    /// Present for a type that has a crate of its own.
    pub operations: Option<Box<dyn Operations>>,
}

pub fn compile(
    context: &Context<'_>,
    spec: &model::Upstream,
    upstreams: &mut Rows<Upstream>,
    report: &mut Report,
) -> Checked<CompiledUpstream> {
    // An SDK's connector knows its own address, and takes a `baseUri` only from a stand-in.
    let (is_http, is_sdk) = (protocol(spec) == UpstreamKind::Http, protocol(spec) == UpstreamKind::Sdk);
    let written =
        spec.base_uri.as_ref().or(spec.endpoint.as_ref()).cloned().unwrap_or_else(|| Text::new("", spec.span));
    let moved = context.capability.moved_base_uris.iter().any(|(span, _)| *span == written.span);
    let (first_variable, first_diagnostic) = (report.variables.len(), report.diagnostics.len());
    let mut credential =
        spec.authentication.as_ref().map_or(Ok(None), |it| credential::credential(context, it, report));
    fail_if_broken(spec.fault)?;
    let is_set = report.variables.iter().skip(first_variable).all(|(_, variable)| variable.is_set);
    let declared = Url::parse(&written).ok();
    let facts = UpstreamFacts {
        is_sdk,
        host: declared.as_ref().and_then(Url::host_str),
        moved,
        credential_resolves: matches!(credential, Ok(Some(_))) && is_set,
    };
    let stand_in = if is_http || is_sdk { (context.options.stand_in)(&facts) } else { None };
    let own_key = stand_in.as_ref().and_then(|stand_in| stand_in.credential.as_ref());
    if let Some((name, key)) = own_key {
        // The file's credential is not sent, so it need not be set.
        let about_credential = report.diagnostics.split_off(first_diagnostic).into_iter();
        report.diagnostics.extend(about_credential.filter(|it| !matches!(it.code, Code::MissingSecret | Code::Fenced)));
        report.variables.truncate(first_variable);
        let value =
            NamedSecret::hide(context, SecretName::new("stand-in key", name), key.reveal(), report).keep(report);
        credential = Ok(Some(Credential::Key { name: name.clone(), placement: Placement::Header, value }));
    }
    let base = match &stand_in {
        Some(stand_in) => base_uri::read(context, spec, &Text::new(&stand_in.base_uri, written.span), true, report),
        None if !is_http && spec.endpoint.is_none() => Ok((None, BasePath::default())),
        None => base_uri::read(context, spec, &written, moved, report),
    };
    let (tunnel, connection) = (check_tunnel(spec, report), super::connection::connection(context, spec, report));
    let own = (!is_http && !is_sdk).then(|| by_its_own_crate(context, spec, report)).transpose();
    let (own, (url, base_path), credential, ()) = (own?, base?, credential?, tunnel?);
    if let Some(url) = url.as_ref().filter(|_| stand_in.is_none()) {
        locations::check_host(context, url, written.span, report)?;
    }
    let origin = match (url.map(|url| url.origin().ascii_serialization()), is_sdk) {
        (origin, true) => origin.unwrap_or_default() + &base_path.written,
        (origin, false) => origin.unwrap_or_else(|| UNKNOWN_BASE_URI.to_owned()),
    };
    let mut upstream = Upstream {
        namespace: spec.namespace.value.clone(),
        file: context.about.file.clone(),
        protocol: protocol(spec).name(),
        origin,
        credential,
        connection: connection?,
        variables: report.variables.iter().skip(first_variable).map(|(_, variable)| variable.clone()).collect(),
        stands_in: own_key.is_some(),
        notes: stand_in.map(|stand_in| stand_in.notes).unwrap_or_default(),
        throttle: Throttle { rate: spec.rate_limit, max_concurrency: spec.max_concurrency.filter(|cap| *cap > 0) },
        uses_transport: is_http,
        ..Upstream::default()
    };
    let operations = own.map(|ProtocolUpstream { address, settings, secrets, uses_transport, operations }| {
        (upstream.settings, upstream.secrets, upstream.uses_transport) = (settings, secrets, uses_transport);
        address.into_iter().for_each(|address| upstream.origin = address);
        operations
    });
    Ok(CompiledUpstream { id: upstreams.push(upstream), base_path, operations })
}

fn by_its_own_crate(context: &Context<'_>, spec: &model::Upstream, report: &mut Report) -> Checked<ProtocolUpstream> {
    let Some(known) = context.options.protocols.iter().find(|known| known.kind() == protocol(spec)) else {
        let message = format!("this build of naftiko-rs has no connector for `type: {}`", protocol(spec).name());
        return report.fail(Code::Unsupported, spec.span, message, "use one that is built with the default features");
    };
    known.upstream(spec, &mut Checker { context, report })
}

fn check_tunnel(spec: &model::Upstream, report: &mut Report) -> Checked<()> {
    let Some(tunnel) = &spec.tunnel else { return Ok(()) };
    if tunnel.text_at("fallback").as_deref() == Some("direct") {
        let message = "Ziti tunnels are not supported, so `baseUri` is called directly";
        report.warn(Code::NoEffect, tunnel.span, message, "remove `tunnel`");
        return Ok(());
    }
    let help = "run a Ziti tunneller beside the server, and remove `tunnel`";
    report.fail(Code::Unsupported, tunnel.span, "Ziti tunnels are not supported", help)
}
