//! The URL of a request. No value can change the host or leave its place in the path.

use std::borrow::Cow;

use naftiko_plan::{Credential, Field, PathPart, Placement, Request, Upstream};
use naftiko_template::{Escape, Scope};
use url::Url;

use super::{refuse, style};
use crate::CallError;
use crate::scope::given;

/// The most that the `http` crate takes.
const MAX_URL_BYTES: usize = 65_000;

/// The origin and the path.
pub(super) fn path(request: &Request, scope: &Scope) -> Result<String, CallError> {
    let mut target = String::with_capacity(128);
    target.push_str(&request.upstream.origin);
    if !matches!(request.path.first(), Some(PathPart::Literal(text)) if text.starts_with('/')) {
        target.push('/');
    }
    let mut last_field = None;
    for part in &request.path {
        match part {
            PathPart::Literal(text) => target.push_str(text),
            PathPart::Value(field) => {
                target.push_str(&path_value(field, scope)?);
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

fn path_value(field: &Field, scope: &Scope) -> Result<String, CallError> {
    let value = given(&field.value, scope)?.ok_or_else(|| refuse(field, "is part of the path, and has no value"))?;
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

pub(super) fn has_dot_segment(path: &str) -> bool {
    // Servlet containers read `..;x` as `..`.
    path.split(['/', '\\']).any(|segment| matches!(segment.split(';').next(), Some("." | "..")))
}

pub(super) fn query(request: &Request, scope: &Scope) -> Result<String, CallError> {
    let mut query = match &request.written_query {
        Some(written) => written.render(scope, Escape::Form).map_err(CallError::BadArguments)?,
        None => String::new(),
    };
    for field in &request.query {
        if let Some(value) = given(&field.value, scope)? {
            style::append_pairs(&mut query, &field.name, &value, field.into());
        }
    }
    Ok(query)
}

pub(super) fn parse(request: &Request, mut target: String, query: &str) -> Result<Url, CallError> {
    if !query.is_empty() {
        target.push('?');
        target.push_str(query);
    }
    if target.len() > MAX_URL_BYTES {
        let message = format!("the arguments make a URL of {} bytes, and {MAX_URL_BYTES} is the most", target.len());
        return Err(CallError::BadArguments(message));
    }
    Url::parse(&target).map_err(|cause| CallError::Internal(format!("`{}` has no valid URL: {cause}", request.name)))
}

fn query_key(upstream: &Upstream) -> Option<(&str, &str)> {
    match &upstream.credential {
        Some(Credential::Key { name, placement: Placement::Query, value }) => Some((name, value.reveal())),
        _ => None,
    }
}

pub(crate) fn add_key(url: &mut Url, upstream: &Upstream) {
    if let Some((name, value)) = query_key(upstream) {
        set_parameter(url, name, Some(value));
    }
}

pub(crate) fn remove_key(url: &mut Url, upstream: &Upstream) {
    if let Some((name, value)) = query_key(upstream)
        && url.query_pairs().any(|pair| pair == (name.into(), value.into()))
    {
        set_parameter(url, name, None);
    }
}

/// Replaces every pair of that name, and leaves the spelling of the others alone.
pub(crate) fn set_parameter(url: &mut Url, name: &str, value: Option<&str>) {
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
