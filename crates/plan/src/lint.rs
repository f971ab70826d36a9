//! The official lint rules. They judge style and safety, and never keep anything from being served.

use std::collections::HashSet;

use naftiko_spec::model::{Action, Adapter, AdapterKind, AuthKind, Capability, Document, Method, Transport};
use naftiko_spec::{Code, Text};

use crate::is_loopback;
use crate::report::Report;

pub fn check(capability: &Capability, strict: bool, report: &mut Report) {
    let document = &capability.document;
    check_namespaces(document, report);
    check_prose(document, report);
    for upstream in document.all_upstreams().filter(|upstream| upstream.fault.is_none()) {
        if upstream.description.is_none() {
            report.warn(
                Code::UpstreamDescription,
                upstream.span,
                format!("the upstream `{}` has no description", upstream.namespace),
                "say what the API is",
            );
        }
        // We run these two forms as people mean them; only the Java engine trips over them.
        if let Some(uri) = upstream.base_uri.as_ref().filter(|uri| strict && uri.ends_with('/')) {
            report.warn(Code::BaseUriSlash, uri.span, "`baseUri` ends in a slash", "remove it");
        }
        for path in upstream
            .resources
            .iter()
            .filter_map(|resource| resource.path.as_ref())
            .filter(|path| strict && path.contains('?'))
        {
            report.warn(Code::QueryInPath, path.span, "the path holds a query", "declare parameters with `in: query`");
        }
    }
    let mut controls = 0;
    for adapter in document.all_adapters() {
        check_routes(adapter, strict, report);
        check_guard(adapter, report);
        if let Some(address) = adapter.address.as_ref().filter(|address| address.ends_with("example.com")) {
            report.warn(
                Code::ExampleAddress,
                address.span,
                format!("`{address}` is no address of this machine"),
                "use `localhost` or `0.0.0.0`",
            );
        }
        if adapter.kind == Some(AdapterKind::Control) {
            controls += 1;
            let port = |adapter: &Adapter| adapter.port.map(|port| port.value).filter(|port| *port != 0);
            if controls > 1
                || (port(adapter).is_some()
                    && document.all_adapters().filter(|other| port(other) == port(adapter)).count() > 1)
            {
                report.warn(
                    Code::ControlPort,
                    adapter.span,
                    "a file has one control adapter, on a port of its own",
                    "remove the second, or change the port",
                );
            }
            if let Some(address) = adapter.address.as_ref().filter(|address| !is_loopback(address)) {
                report.warn(
                    Code::ControlAddress,
                    address.span,
                    "the control adapter listens beyond loopback",
                    "use `localhost`, unless probes must reach it",
                );
            }
        }
        actions(adapter).for_each(|action| check_semantics(action, document, report));
    }
    let functions = document.all_aggregates().flat_map(|aggregate| &aggregate.functions);
    for function in functions.clone().filter(|function| function.description.is_none()) {
        report.warn(Code::FunctionDescription, function.span, "this function has no description", "say what it does");
    }
    let steps = document
        .all_adapters()
        .flat_map(actions)
        .chain(functions)
        .flat_map(|action| naftiko_spec::model::all_steps(&action.steps));
    for step in steps.filter(|step| !step.name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))) {
        report.warn(
            Code::StepName,
            step.name.span,
            format!("paths cannot name the step `{}`", step.name),
            "use letters, digits, `_` and `-`",
        );
    }
}

pub fn actions(adapter: &Adapter) -> impl Iterator<Item = &Action> {
    adapter
        .tools
        .iter()
        .chain(&adapter.mcp_resources)
        .chain(adapter.rest_resources.iter().flat_map(|resource| &resource.operations))
}

fn check_namespaces(document: &Document, report: &mut Report) {
    let mut seen = HashSet::new();
    let binds = document.all_binds().filter_map(|bind| bind.namespace.as_ref());
    let upstreams = document.all_upstreams().map(|upstream| &upstream.namespace);
    let adapters = document.all_adapters().filter_map(|adapter| adapter.namespace.as_ref());
    for name in binds.chain(upstreams).chain(adapters).filter(|name| !name.is_empty() && !seen.insert(&name.value)) {
        report.warn(
            Code::NamespacesUnique,
            name.span,
            format!("the namespace `{name}` is used twice"),
            "give each bind, upstream and adapter its own",
        );
    }
}

fn check_prose(document: &Document, report: &mut Report) {
    let mut texts: Vec<&Option<Text>> =
        document.info.iter().flat_map(|info| [&info.label, &info.description]).collect();
    for upstream in document.all_upstreams() {
        texts.push(&upstream.description);
        for resource in &upstream.resources {
            texts.push(&resource.description);
            texts.extend(resource.operations.iter().map(|operation| &operation.description));
        }
    }
    for adapter in document.all_adapters() {
        texts.push(&adapter.description);
        texts.extend(adapter.rest_resources.iter().map(|resource| &resource.description));
        texts.extend(actions(adapter).map(|action| &action.description));
    }
    texts.extend(
        document.all_aggregates().flat_map(|aggregate| &aggregate.functions).map(|function| &function.description),
    );
    for text in texts.into_iter().flatten() {
        let has_eval = text
            .match_indices("eval(")
            .any(|(at, _)| !text.get(..at).is_some_and(|before| before.ends_with(char::is_alphabetic)));
        if text.contains('<') && text.to_ascii_lowercase().contains("<script") {
            report.warn(
                Code::ScriptTag,
                text.span,
                "this text holds `<script`",
                "remove it: clients may show the text as HTML",
            );
        }
        if has_eval {
            report.warn(
                Code::EvalCall,
                text.span,
                "this text holds `eval(`",
                "remove it: clients may show the text as HTML",
            );
        }
    }
}

fn check_routes(adapter: &Adapter, strict: bool, report: &mut Report) {
    for resource in adapter.rest_resources.iter().filter(|resource| resource.fault.is_none()) {
        let path = &resource.path;
        if resource.description.is_none() {
            report.warn(
                Code::ResourceDescription,
                resource.span,
                format!("the resource `{path}` has no description"),
                "say what it is",
            );
        }
        if strict && path.len() > 1 && path.ends_with('/') {
            report.warn(Code::RouteSlash, path.span, "the path ends in a slash", "remove it");
        }
        if path.contains('?') {
            report.warn(
                Code::QueryInRoute,
                path.span,
                "the query in this path is ignored",
                "declare parameters with `in: query`",
            );
        }
    }
}

fn check_guard(adapter: &Adapter, report: &mut Report) {
    let Some(auth) = &adapter.authentication else { return };
    if adapter.transport == Some(Transport::Stdio) {
        report.warn(
            Code::StdioAuth,
            auth.span,
            "`authentication` cannot apply on stdio",
            "remove it, or use `transport: http`",
        );
    }
    if auth.kind != Some(AuthKind::OAuth2) {
        return;
    }
    let is_plain = |uri: &&Text| {
        url::Url::parse(uri).is_ok_and(|url| url.scheme() == "http" && !is_loopback(url.host_str().unwrap_or("")))
    };
    for (code, uri) in [(Code::HttpsAuthServer, &auth.authorization_server), (Code::HttpsResource, &auth.resource)] {
        uri.iter()
            .filter(is_plain)
            .for_each(|uri| report.warn(code, uri.span, format!("`{uri}` is not HTTPS"), "use `https://`"));
    }
    if auth.scopes.is_empty() {
        report.warn(
            Code::ScopesDefined,
            auth.span,
            "any token for this audience is accepted",
            "list the `scopes` that callers need",
        );
    }
}

fn check_semantics(action: &Action, document: &Document, report: &mut Report) {
    let Some((reference, (namespace, name))) =
        action.reference.as_ref().and_then(|full| Some((full, full.split_once('.')?)))
    else {
        return;
    };
    let functions = document
        .all_aggregates()
        .filter(|aggregate| *aggregate.namespace == *namespace)
        .flat_map(|aggregate| &aggregate.functions);
    let Some(semantics) = functions
        .filter(|function| function.name.as_deref() == Some(name))
        .find_map(|function| function.semantics.as_ref())
    else {
        return;
    };
    let hints = action.hints.clone().unwrap_or_default();
    let differ = |left: Option<bool>, right: Option<bool>| left.zip(right).is_some_and(|(left, right)| left != right);
    let contradiction = [
        (differ(semantics.safe, hints.read_only), "`readOnly` contradicts `safe`"),
        (semantics.safe == Some(true) && hints.destructive == Some(true), "`destructive` contradicts `safe`"),
        (differ(semantics.idempotent, hints.idempotent), "the hint contradicts `idempotent`"),
        (
            differ(semantics.safe, action.method.map(|method| matches!(method, Method::Get | Method::Head))),
            "the method contradicts `safe`",
        ),
        (semantics.idempotent == Some(true) && action.method == Some(Method::Post), "POST contradicts `idempotent`"),
    ];
    if let Some((_, what)) = contradiction.iter().find(|(holds, _)| *holds) {
        report.warn(
            Code::Semantics,
            reference.span,
            format!("{what} in the semantics of `{reference}`"),
            "make them agree",
        );
    }
}
