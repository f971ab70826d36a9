//! What clients and caches are told about keeping a result. We keep none ourselves.

use std::sync::Arc;

use http::header::{CACHE_CONTROL, VARY};
use http::{HeaderMap, HeaderValue};
use naftiko_spec::Code;
use naftiko_spec::model::{Action, Adapter, AuthKind};

use super::Exposer;
use crate::report::Report;
use crate::{CacheScope, Guard, InputSource, Method, Operation, Placement, ResourceCache, ResourceSource};

/// `written`, with `auto` decided for an MCP adapter.
pub fn mcp_scope(exposer: &Exposer<'_>, adapter: &Adapter, written: Option<CacheScope>) -> Option<CacheScope> {
    if written != Some(CacheScope::Auto) {
        return written;
    }
    let is_guarded = adapter.authentication.as_ref().is_some_and(|it| it.kind != Some(AuthKind::None))
        || adapter.trust.as_ref().is_some_and(|it| it.mode != Some(naftiko_spec::model::TrustMode::None));
    let mut callees = exposer.callables.consumed.callees.iter();
    let passes_headers = callees.any(|it| it.request.over_http().is_some_and(|it| !it.forward_headers.is_empty()));
    Some(if is_guarded || passes_headers { CacheScope::Private } else { CacheScope::Public })
}

/// A shared cache would give one caller's result to the next.
fn is_personal(operation: &Operation, (spec, adapter): (&Action, &Adapter), report: &mut Report) -> bool {
    let is_personal = operation.caller_needs.is_personal();
    if is_personal && spec.cache_scope.or(adapter.cache_scope) == Some(CacheScope::Public) {
        let message = "`cacheScope: public` does nothing here, since the result depends on who calls";
        report.warn(Code::NoEffect, spec.span, message, "write `cacheScope: private`");
    }
    is_personal
}

pub fn of_resource(
    exposer: &Exposer<'_>,
    spec: &Action,
    adapter: &Adapter,
    source: &ResourceSource,
    report: &mut Report,
) -> ResourceCache {
    let is_one_request = matches!(source, ResourceSource::Operation(it) if it.flow.sole_callee().is_some());
    let from_upstream = spec.ttl_from_upstream == Some(true);
    if from_upstream && !is_one_request {
        report.warn(Code::NoEffect, spec.span, "`ttlFromUpstream` does nothing without `call`", "use `ttlMs`");
    }
    let scope = match source {
        ResourceSource::Operation(operation) if is_personal(operation, (spec, adapter), report) => {
            Some(CacheScope::Private)
        }
        _ => mcp_scope(exposer, adapter, spec.cache_scope),
    };
    ResourceCache { ttl_ms: spec.ttl_ms, scope, from_upstream: from_upstream && is_one_request }
}

/// It also keeps the route from reading a body where the URL would do, since no cache tells two bodies apart.
pub fn of_route(
    exposer: &Exposer<'_>,
    (spec, adapter): (&Action, &Adapter),
    guard: Option<&Guard>,
    operation: &mut Operation,
    report: &mut Report,
) -> Option<Arc<HeaderMap>> {
    let ttl_ms = spec.ttl_ms.or(adapter.ttl_ms).filter(|_| spec.method.is_none_or(|it| it == Method::Get));
    if ttl_ms.is_none() && (spec.ttl_ms.is_some() || spec.cache_scope.is_some()) {
        report.warn(Code::NoEffect, spec.span, "cache hints do nothing but on a GET with `ttlMs`", "remove them");
    }
    let seconds = ttl_ms?.div_ceil(1000);
    if seconds == 0 {
        return Some(Arc::new(HeaderMap::from_iter([(CACHE_CONTROL, HeaderValue::from_static("no-store"))])));
    }
    let is_in_url = |source: &InputSource| matches!(source, InputSource::Query(_) | InputSource::RouteVariable(_));
    for input in operation.inputs.iter_mut().filter(|input| input.sources.iter().any(is_in_url)) {
        input.sources.retain(|source| !matches!(source, InputSource::BodyField(_)));
    }
    let mut requests =
        operation.callees.iter().filter_map(|id| exposer.callables.consumed.callees[*id].request.as_http());
    let reads_beyond_url = !operation.inputs.iter().flat_map(|input| &input.sources).all(is_in_url)
        || requests.any(|request| !request.forward_headers.is_empty());
    let has_own_header = matches!(guard, Some(Guard::ApiKey { name, placement: Placement::Header, .. }) if !name.eq_ignore_ascii_case("authorization"));
    let is_public = match spec.cache_scope.or(adapter.cache_scope) {
        _ if is_personal(operation, (spec, adapter), report) => false,
        // A shared cache would give it to those whom the rule keeps out.
        _ if operation.authorization.is_some() => false,
        Some(CacheScope::Public) => true,
        Some(CacheScope::Auto) => guard.is_none() && !reads_beyond_url,
        Some(CacheScope::Private) | None => false,
    };
    let control = format!("{}, max-age={seconds}", if is_public { "public" } else { "private" });
    let mut headers = HeaderMap::from_iter([(CACHE_CONTROL, control.parse::<HeaderValue>().ok()?)]);
    if reads_beyond_url || has_own_header {
        headers.insert(VARY, HeaderValue::from_static("*"));
    } else if !is_public || guard.is_some() {
        headers.insert(VARY, HeaderValue::from_static("Authorization"));
    }
    Some(Arc::new(headers))
}
