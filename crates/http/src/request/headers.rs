//! The headers of a request. Later ones win: our defaults, the file's, the credential, those passed on.

use std::borrow::Cow;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use naftiko_engine::{CallError, Frame};
use naftiko_plan::{Credential, Expr, Field, ForwardHeader, Placement, RawFormat, Style};
use naftiko_spec::MediaType;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

use super::{refuse, refuse_if_left_out, style};
use crate::Exchange;

const USER_AGENT: &str = concat!("naftiko-rs/", env!("CARGO_PKG_VERSION"));
const NOT_IN_COOKIE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\');

/// `trusted` are passed on from the caller too, but cannot replace what the file sets.
pub(super) fn build(
    exchange: &Exchange<'_>,
    frame: &Frame<'_>,
    content_type: Option<&str>,
    trusted: &[HeaderName],
) -> Result<HeaderMap, CallError> {
    let caller = &exchange.invocation.call.headers;
    let mut headers = HeaderMap::with_capacity(8 + exchange.template.headers.len());
    headers.insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
    headers.insert(header::ACCEPT, HeaderValue::from_static(accept(exchange.invocation.callee.reply.format)));
    if let Some(value) = content_type.and_then(value_of) {
        headers.insert(header::CONTENT_TYPE, value);
    }
    trusted.iter().for_each(|name| pass_on(&mut headers, caller, (name, name), ""));
    for field in &exchange.template.headers {
        let Some(value) = value_to_send(field, frame)? else { continue };
        let name = name_of(&field.name)?;
        let mut text = style::joined(field, &value, &str::to_owned);
        // Only we know the boundary.
        if name == header::CONTENT_TYPE
            && let Some(ours) = content_type.and_then(MediaType::parse)
            && let Some(boundary) = ours.get_param("boundary")
        {
            text = format!("{}; boundary={boundary}", MediaType::parse(&text).as_ref().unwrap_or(&ours).essence_str());
        }
        if !frames_the_message(&name) {
            let fault = || refuse(field, "is sent as a header, and cannot hold a line break or control character");
            headers.insert(name, value_of(&text).ok_or_else(fault)?);
        }
    }
    let mut cookies = Vec::new();
    for field in &exchange.template.cookies {
        if let Some(value) = value_to_send(field, frame)? {
            add_cookies(&mut cookies, field, &value);
        }
    }
    match &exchange.credential {
        Some(Credential::Key { name, placement: Placement::Header, value }) => {
            headers.insert(name_of(name)?, secret_value(exchange, value.reveal())?);
        }
        Some(Credential::Key { name, placement: Placement::Cookie, value }) => {
            cookies.push(format!("{name}={}", cookie_value(value.reveal())));
        }
        _ => {}
    }
    if !cookies.is_empty() {
        let written = headers.get(header::COOKIE).and_then(|written| written.to_str().ok());
        cookies.splice(..0, written.map(str::to_owned));
        headers.insert(header::COOKIE, secret_value(exchange, &cookies.join("; "))?);
    }
    for ForwardHeader { from, to, prefix, .. } in &exchange.template.forward_headers {
        pass_on(&mut headers, caller, (from, to), prefix);
    }
    if let Some(name) = exchange.template.idempotency_header.as_ref().filter(|name| !headers.contains_key(*name)) {
        headers.extend(value_of(&random_uuid()?).map(|key| (name.clone(), key)));
    }
    Ok(headers)
}

fn random_uuid() -> Result<String, CallError> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| CallError::internal(format!("there is no randomness: {error}")))?;
    // The version, 4, and the variant.
    (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
    Ok([0..4, 4..6, 6..8, 8..10, 10..16].map(|range| hex::encode(&bytes[range])).join("-"))
}

fn add_cookies(cookies: &mut Vec<String>, field: &Field, value: &Value) {
    // The file's own text and its secrets are copied from a browser, and so are escaped already.
    let is_ready = matches!(field.value, Expr::Const(_)) || field.value.holds_secret();
    let escape = |text: &str| if is_ready { cookie_value(text) } else { cookie_value(&text.replace('%', "%25")) };
    let mut add = |name: &str, value| cookies.push(format!("{name}={}", style::joined(field, value, &escape)));
    match value {
        _ if field.explode != Some(true) || field.style == Some(Style::Json) => add(&field.name, value),
        Value::Array(items) => items.iter().filter(|item| !item.is_null()).for_each(|item| add(&field.name, item)),
        Value::Object(members) => {
            let given = members.iter().filter(|(_, member)| !member.is_null());
            given.for_each(|(key, member)| add(&escape(key).replace('=', "%3D"), member));
        }
        _ => add(&field.name, value),
    }
}

fn value_to_send<'v>(field: &'v Field, frame: &'v Frame<'_>) -> Result<Option<Cow<'v, Value>>, CallError> {
    let value = frame.given(&field.value)?;
    refuse_if_left_out(field, value.is_some()).map(|()| value)
}

/// Some servers answer 411 to a POST that does not state its length, even a length of nothing.
pub(super) fn state_empty_body(headers: &mut HeaderMap, method: &Method, body: &Bytes) {
    if body.is_empty() && matches!(*method, Method::POST | Method::PUT | Method::PATCH) {
        headers.insert(header::CONTENT_LENGTH, HeaderValue::from_static("0"));
    }
}

fn pass_on(headers: &mut HeaderMap, caller: &HeaderMap, (from, to): (&HeaderName, &HeaderName), prefix: &str) {
    if caller.contains_key(from) && !frames_the_message(to) && to != header::HOST {
        headers.remove(to);
        for value in caller.get_all(from) {
            if let Ok(mut value) = HeaderValue::from_bytes(&[prefix.as_bytes(), value.as_bytes()].concat()) {
                value.set_sensitive(true);
                headers.append(to, value);
            }
        }
    }
}

pub(super) fn frames_the_message(name: &HeaderName) -> bool {
    matches!(name.as_str(), "content-length" | "transfer-encoding" | "connection" | "accept-encoding" | "upgrade")
}

fn accept(format: Option<RawFormat>) -> &'static str {
    match format {
        None | Some(RawFormat::Json) => "application/json, */*;q=0.8",
        Some(RawFormat::Xml) => "application/xml, text/xml, */*;q=0.8",
        Some(RawFormat::Csv) => "text/csv, */*;q=0.8",
        Some(RawFormat::Html) => "text/html, */*;q=0.8",
        Some(_) => "*/*",
    }
}

fn cookie_value(text: &str) -> String {
    utf8_percent_encode(text, NOT_IN_COOKIE).to_string()
}

fn name_of(name: &str) -> Result<HeaderName, CallError> {
    HeaderName::try_from(name).map_err(|_| CallError::internal(format!("`{name}` cannot be the name of a header")))
}

fn value_of(text: &str) -> Option<HeaderValue> {
    HeaderValue::from_bytes(text.as_bytes()).ok()
}

fn secret_value(exchange: &Exchange<'_>, text: &str) -> Result<HeaderValue, CallError> {
    let mut value = value_of(text).ok_or_else(|| {
        let namespace = &exchange.invocation.upstream.namespace;
        CallError::internal(format!("the credential of `{namespace}` holds a line break or a control character"))
    })?;
    value.set_sensitive(true);
    Ok(value)
}
