//! The URL of a request. No value can change the host or leave its place in the path.

use std::borrow::Cow;

use naftiko_engine::{CallError, Frame, Invocation};
use naftiko_plan::{Credential, Field, PathPart, Placement};
use naftiko_template::Escape;
use url::Url;

use super::style::Serialization;
use super::{refuse, refuse_if_left_out, style};
use crate::Exchange;

/// The most that the `http` crate takes.
const MAX_URL_BYTES: usize = 65_000;

pub(super) fn path(exchange: &Exchange<'_>, frame: &Frame<'_>) -> Result<String, CallError> {
    let mut target = String::with_capacity(128);
    if !matches!(exchange.template.path.first(), Some(PathPart::Literal(text)) if text.starts_with('/'))
        && !matches!(exchange.template.path.first(), Some(PathPart::Bound(_)))
    {
        target.push('/');
    }
    let mut last_field = None;
    for part in &exchange.template.path {
        match part {
            PathPart::Literal(text) => target.push_str(text),
            PathPart::Bound(name) => target.push_str(exchange.invocation.engine.secrets().get(name).reveal()),
            PathPart::Value(field) => {
                target.push_str(&path_value(field, frame)?);
                last_field = Some(field);
            }
        }
    }
    // A value can also make a dot segment together with what stands beside it.
    match last_field {
        Some(field) if has_dot_segment(&target) => Err(refuse(field, "would make `.` or `..` a path segment")),
        _ => Ok(target),
    }
}

fn path_value(field: &Field, frame: &Frame<'_>) -> Result<String, CallError> {
    let value = frame.given(&field.value)?.ok_or_else(|| refuse(field, "is part of the path, and has no value"))?;
    if value.is_object() && !field.takes_objects {
        return Err(refuse(field, "is part of the path, and an object came for it; name one of its members"));
    }
    let escape = |text: &str| match Escape::PathSegment.apply(text) {
        escaped if field.allow_reserved => escaped.replace("%2F", "/"),
        escaped => escaped,
    };
    match style::joined(field, &value, &escape) {
        text if text.trim_matches('/').is_empty() => Err(refuse(field, "is part of the path, and cannot be empty")),
        text if has_dot_segment(&text) => Err(refuse(field, "is part of the path, where `.` and `..` are refused")),
        text => Ok(text),
    }
}

pub fn has_dot_segment(path: &str) -> bool {
    // Servlet containers read `..;x` as `..`.
    path.split(['/', '\\']).any(|segment| matches!(segment.split(';').next(), Some("." | "..")))
}

pub(super) fn query(exchange: &Exchange<'_>, frame: &Frame<'_>) -> Result<String, CallError> {
    let mut query = String::new();
    if let Some(name) = &exchange.template.bound_query {
        query.push_str(exchange.invocation.engine.secrets().get(name).reveal());
    }
    if let Some(written) = &exchange.template.written_query {
        query.extend((!query.is_empty()).then_some('&'));
        query.push_str(&frame.render(written, Escape::Form)?);
    }
    for field in &exchange.template.query {
        let before = query.len();
        if let Some(value) = frame.given(&field.value)? {
            let serialization = Serialization { is_strict: exchange.template.strict_query, ..field.into() };
            style::append_pairs(&mut query, &field.name, &value, serialization);
        }
        refuse_if_left_out(field, query.len() > before)?;
    }
    Ok(query)
}

pub(super) fn join(exchange: &Exchange<'_>, path: &str, query: &str) -> Result<Url, CallError> {
    let Invocation { upstream, callee, .. } = exchange.invocation;
    let length = upstream.origin.len() + path.len() + query.len();
    if length > MAX_URL_BYTES {
        let message = format!("the arguments make a URL of {length} bytes, and {MAX_URL_BYTES} is the most");
        return Err(CallError::bad_arguments(message));
    }
    let origin = exchange.http.origins[callee.upstream].get_or_init(|| Url::parse(&upstream.origin));
    let no_url = |cause| CallError::internal(format!("`{}` has no valid URL: {cause}", exchange.name()));
    let mut url = origin.clone().map_err(no_url)?;
    url.set_path(path);
    url.set_query(Some(query).filter(|query| !query.is_empty()));
    Ok(url)
}

fn query_key<'e>(exchange: &'e Exchange<'_>) -> Option<(&'e str, &'e str)> {
    match &exchange.credential {
        Some(Credential::Key { name, placement: Placement::Query, value }) => Some((name, value.reveal())),
        _ => None,
    }
}

pub fn add_key(url: &mut Url, exchange: &Exchange<'_>) {
    if let Some((name, value)) = query_key(exchange) {
        set_parameter(url, name, Some(value));
    }
}

pub fn remove_key(url: &mut Url, exchange: &Exchange<'_>) {
    if let Some((name, value)) = query_key(exchange)
        && url.query_pairs().any(|pair| pair == (name.into(), value.into()))
    {
        set_parameter(url, name, None);
    }
}

/// Replaces every pair of that name, and leaves the spelling of the others alone.
pub fn set_parameter(url: &mut Url, name: &str, value: Option<&str>) {
    let pairs = url.query().unwrap_or_default().split('&');
    let mut query = pairs.filter(|pair| !pair.is_empty() && name_of(pair) != name).collect::<Vec<_>>().join("&");
    if let Some(value) = value {
        style::append(&mut query, name, &Escape::Form.apply(value));
    }
    url.set_query(Some(&*query).filter(|query| !query.is_empty()));
}

pub(super) fn name_of(pair: &str) -> Cow<'_, str> {
    form_urlencoded::parse(pair.as_bytes()).next().map(|(name, _)| name).unwrap_or_default()
}
