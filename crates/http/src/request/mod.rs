//! Builds an upstream request from a callee's arguments. Nothing here does I/O.

mod body;
pub mod forward;
mod headers;
mod multipart;
mod style;
pub mod url;
mod xml;

use naftiko_engine::{CallError, Frame, HttpRequest, RequestPurpose};
use naftiko_plan::{Field, Method};

use crate::Exchange;

pub fn build(exchange: &Exchange<'_>, frame: &Frame<'_>) -> Result<HttpRequest, CallError> {
    let mut url = url::join(exchange, &url::path(exchange, frame)?, &url::query(exchange, frame)?)?;
    url::add_key(&mut url, exchange);
    let (content_type, body) = body::build(exchange, frame)?.map(|body| (body.content_type, body.bytes.into())).unzip();
    let (method, body) = (method(exchange.template.method), body.unwrap_or_default());
    let mut headers = headers::build(exchange, frame, content_type.as_deref(), &[])?;
    headers::state_empty_body(&mut headers, &method, &body);
    Ok(HttpRequest { operation: exchange.name().clone(), method, url, headers, body, purpose: RequestPurpose::First })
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

fn refuse(field: &Field, why: &str) -> CallError {
    CallError::bad_arguments(format!("`{}` {why}", field.label))
}

/// An empty list puts nothing in a query or a form, and a request without its filter is about everything.
fn refuse_if_left_out(field: &Field, was_written: bool) -> Result<(), CallError> {
    if field.required && !was_written { Err(refuse(field, "is required, and has no value to send")) } else { Ok(()) }
}
