//! Takes a GraphQL response apart: its `data` is the result, and its `errors` fail the call whatever the HTTP status.

use std::collections::HashMap;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use naftiko_engine::{CallError, HttpReply, Invocation, Reply};
use naftiko_spec::to_text_lossy;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// One failing field of a long list gives an error for each item.
const ERRORS_SHOWN: usize = 10;

#[derive(Deserialize)]
struct Response<'r> {
    #[serde(borrow)]
    data: Option<&'r RawValue>,
    errors: Option<Vec<Value>>,
}

pub fn read(invocation: &Invocation<'_>, allows_partial_data: bool, reply: HttpReply) -> Result<Reply, CallError> {
    if reply.is_error() {
        return Reply::of_bytes(invocation.callee_id, reply);
    }
    let (name, text) = (&invocation.callee.name, to_text_lossy(&reply.body));
    let (data, errors) = match serde_json::from_str(&text) {
        Ok(Response { data, errors }) => (data, errors.unwrap_or_default()),
        Err(_) => (None, Vec::new()),
    };
    let data = data.filter(|data| data.get().starts_with('{') && (errors.is_empty() || has_a_value(data)));
    let Some(data) = data else {
        let Some(first) = errors.first() else {
            let kind = reply.content_type().unwrap_or("no media type");
            return Err(CallError::bad_reply(format!(
                "the reply to `{name}` ({kind}) is no GraphQL response: it has neither `data` nor `errors`; check `endpoint`"
            )));
        };
        return Err(CallError::reported(status_for(first), format!("`{name}` failed: "), describe(&errors)));
    };
    if !errors.is_empty() && !allows_partial_data {
        let done = if invocation.callee.signature.writes { ", and the rest of it was done" } else { "" };
        let lead = format!("`{name}` failed in part{done} (`partialData: allow` takes such a reply): ");
        return Err(CallError::reported(StatusCode::BAD_GATEWAY, lead, describe(&errors)));
    }
    let headers = HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    let body = Bytes::copy_from_slice(data.get().as_bytes());
    let mut reply = Reply::of_bytes(invocation.callee_id, HttpReply { status: StatusCode::OK, headers, body })?;
    if !errors.is_empty() {
        let errors = invocation.engine.secrets().redactor().mask(&describe(&errors)).into_owned();
        reply.outcome.add_notice(format!("`{name}` gave only part of its data: {errors}"));
    }
    Ok(reply)
}

fn has_a_value(data: &RawValue) -> bool {
    let fields: HashMap<String, Option<&RawValue>> = serde_json::from_str(data.get()).unwrap_or_default();
    fields.values().any(Option::is_some)
}

/// GitHub has the code under `type`.
fn code(error: &Value) -> Option<&str> {
    error.pointer("/extensions/code").or(error.get("type"))?.as_str()
}

fn status_for(error: &Value) -> StatusCode {
    match code(error).unwrap_or_default() {
        "BAD_USER_INPUT" | "GRAPHQL_VALIDATION_FAILED" => StatusCode::BAD_REQUEST,
        "UNAUTHENTICATED" => StatusCode::UNAUTHORIZED,
        "FORBIDDEN" => StatusCode::FORBIDDEN,
        "NOT_FOUND" => StatusCode::NOT_FOUND,
        "RATE_LIMITED" | "THROTTLED" => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::BAD_GATEWAY,
    }
}

/// As in "no such shelf (NOT_FOUND, at book.shelf)".
fn describe(errors: &[Value]) -> String {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let one = |error: &Value| {
        let path = error.get("path").and_then(Value::as_array);
        let path = path.map(|path| format!("at {}", path.iter().map(plain).collect::<Vec<_>>().join(".")));
        let about: Vec<String> = code(error).map(str::to_owned).into_iter().chain(path).collect();
        let message = plain(error.get("message").unwrap_or(error));
        if about.is_empty() { message } else { format!("{message} ({})", about.join(", ")) }
    };
    let more = errors.len().checked_sub(ERRORS_SHOWN).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    errors.iter().take(ERRORS_SHOWN).map(one).chain(more).collect::<Vec<_>>().join("; ")
}
