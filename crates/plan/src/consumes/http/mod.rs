//! An HTTP operation as a request with holes.

mod body;
mod caller;
mod paginate;
mod pagination;
mod parameters;
mod path;

use std::time::Duration;

pub use body::takes_a_body;
pub use caller::{add_identity_headers, refuse_signed_headers};
use naftiko_spec::Text;
use naftiko_spec::model::{self, Place};
pub use parameters::describes_a_token;
pub use path::{Piece, pieces};

use super::callee_scope::{CalleeScope, OpenRequest};
use super::upstream::CompiledUpstream;
use crate::link::Declared;
use crate::report::{Checked, Report};
use crate::{Body, HttpTemplate, Method, Request, Retry, Signature, Throttle};

const TIMEOUT: Duration = Duration::from_secs(30);
const RETRY: Retry = Retry { max: 2, backoff: Duration::from_millis(100), idempotent: None };

/// `compiled` is none if the upstream is broken, and the operation is only being checked.
pub fn request(
    callee: &mut CalleeScope<'_>,
    declared: Declared<'_>,
    compiled: Option<&CompiledUpstream>,
    extra: &[model::Parameter],
    report: &mut Report,
) -> Checked<OpenRequest> {
    let template = template(callee, declared, compiled, extra, report)?;
    let writes = !matches!(template.method, Method::Get | Method::Head | Method::Options);
    Ok(OpenRequest { request: Request::Http(template), signature: Signature { writes, ..Signature::default() } })
}

pub fn template(
    callee: &mut CalleeScope<'_>,
    declared: Declared<'_>,
    compiled: Option<&CompiledUpstream>,
    extra: &[model::Parameter],
    report: &mut Report,
) -> Checked<Box<HttpTemplate>> {
    let Declared { upstream, operation, .. } = declared;
    let no_base = Default::default();
    let base = compiled.map_or(&no_base, |compiled| &compiled.base_path);
    let (fields, sorted) = parameters::sort(callee, declared, extra, report);
    let path = path::request_path(callee, declared, base, &fields.path, report);
    let body = body::body(callee, declared, &fields, report);
    let paginate = paginate::rule(declared, callee, &fields, report);
    let idempotency_header = idempotency_header(operation, report);
    let forward_headers = caller::forward_headers(declared, &fields.headers, report);
    let ((), (path, written_query)) = (sorted?, path?);
    let template = HttpTemplate {
        method: declared.method(),
        path,
        bound_query: base.bound_query.clone(),
        written_query,
        query: fields.query,
        strict_query: upstream.strict_query == Some(true),
        headers: fields.headers,
        cookies: fields.cookies,
        body: body?,
        paginate: paginate?,
        timeout: operation.timeout.or(upstream.timeout).map_or(TIMEOUT, |period| period.0),
        retry: upstream.retry.iter().chain(&operation.retry).fold(RETRY, |outer, model::Retry(rule)| Retry {
            max: rule.max.unwrap_or(outer.max),
            backoff: rule.backoff.map_or(outer.backoff, |period| period.0),
            idempotent: rule.idempotent.or(outer.idempotent),
        }),
        throttle: Throttle {
            rate: operation.rate_limit,
            max_concurrency: operation.max_concurrency.filter(|cap| *cap > 0),
        },
        forward_headers: forward_headers?,
        trusted_headers: None,
        trusted_reply_headers: Vec::new(),
        idempotency_header: idempotency_header?,
    };
    Ok(Box::new(template))
}

fn idempotency_header(operation: &model::Operation, report: &mut Report) -> Checked<Option<http::HeaderName>> {
    let Some(key) = &operation.idempotency_key else { return Ok(None) };
    let name = key.text().unwrap_or_else(|| Text::new("", key.span));
    match &*name.to_ascii_lowercase() {
        "false" | "no" | "off" => Ok(None),
        "true" | "yes" | "on" => Ok(Some(http::HeaderName::from_static("idempotency-key"))),
        _ => report.header_name(&name).map(Some),
    }
}

/// Where a parameter that the operation does not declare can go. None if its body is a template, or one value.
pub fn place_for_undeclared(template: &HttpTemplate) -> Option<Place> {
    match template.body {
        _ if !takes_a_body(template.method) => Some(Place::Query),
        Body::None | Body::Fields { .. } => Some(Place::Body),
        _ => None,
    }
}
