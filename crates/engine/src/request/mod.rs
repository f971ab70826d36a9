//! Builds an upstream request from a scope. Nothing here does I/O.

mod body;
pub(crate) mod forward;
mod headers;
mod multipart;
mod style;
pub(crate) mod url;

pub use forward::Forwarded;
use http::HeaderMap;
use naftiko_plan::{Binding, Field, Method, Request};
use naftiko_template::Scope;

use crate::{CallError, HttpRequest};

/// `caller` holds the caller's own headers, of which only those that the file lists are passed on.
pub(crate) fn build(request: &Request, scope: &Scope, caller: &HeaderMap) -> Result<HttpRequest, CallError> {
    let mut url = url::parse(request, url::path(request, scope)?, &url::query(request, scope)?)?;
    url::add_key(&mut url, &request.upstream);
    let (content_type, body) = body::build(request, scope)?.map(|body| (body.content_type, body.bytes.into())).unzip();
    let (method, body) = (method(request.method), body.unwrap_or_default());
    let mut headers = headers::build(request, scope, content_type.as_deref(), caller, &[])?;
    headers::state_empty_body(&mut headers, &method, &body);
    Ok(HttpRequest { operation: request.name.clone(), method, url, headers, body })
}

fn method(method: Method) -> http::Method {
    match method {
        Method::Get => http::Method::GET,
        Method::Post => http::Method::POST,
        Method::Put => http::Method::PUT,
        Method::Patch => http::Method::PATCH,
        Method::Delete => http::Method::DELETE,
        Method::Head => http::Method::HEAD,
        Method::Options => http::Method::OPTIONS,
    }
}

/// Names the field as the caller knows it, where it is a plain copy of an argument.
fn refuse(field: &Field, why: &str) -> CallError {
    let name = match &field.value {
        Binding::Copy(name) => name,
        Binding::Template(template) => template.sole_name().unwrap_or(&field.name),
        Binding::Constant(_) | Binding::Tree(_) | Binding::Step(_) => &field.name,
    };
    CallError::BadArguments(format!("`{name}` {why}"))
}
