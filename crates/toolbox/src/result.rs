//! Makes a result small enough to read.

use naftiko_engine::{CallError, Outcome, Payload};
use naftiko_template::JsonPath;
use serde_json::Value;

/// About 10,000 tokens.
pub(crate) const MAX_BYTES: usize = 40_000;

pub(crate) fn json_value(payload: Payload) -> Result<Value, CallError> {
    match payload {
        Payload::Json(value) => Ok(value),
        Payload::JsonText(bytes) => naftiko_engine::parse_json(&bytes)
            .map_err(|error| CallError::bad_reply(format!("the reply cannot be read as JSON: {error}"))),
        Payload::Text { text, .. } => Ok(text.into()),
        Payload::Empty | Payload::Binary(_) => Ok(Value::Null),
    }
}

/// The call has been made by now, and may have changed something, so a `select` that misses is a note and no error.
pub(crate) async fn narrow(mut outcome: Outcome, select: Option<&JsonPath>, room: usize) -> Result<Outcome, CallError> {
    let mut unselected = None;
    match (select, &outcome.payload) {
        (Some(path), Payload::Json(_) | Payload::JsonText(_)) if !outcome.failed => {
            let (shape, is_found) = outcome.select(path).await?;
            if !is_found {
                outcome.add_notice(format!("The call succeeded, and `select` found nothing. The result is {shape}."));
            }
            unselected = Some(shape);
        }
        (None, _) | (_, Payload::Json(_) | Payload::JsonText(_)) => {}
        _ => outcome.add_notice("`select` was not applied, since the result is not JSON.".to_owned()),
    }
    outcome.cut_to(room, |shape| match unselected.as_deref().or(shape) {
        Some(shape) => format!(
            "To narrow it, pass `select`, a JSONPath such as `$.items[*].name` or `$[20:40]`, or ask for less through \
             the tool's own arguments. Before `select`, the result is {shape}."
        ),
        None => "To narrow it, ask for less through the tool's own arguments.".to_owned(),
    });
    Ok(outcome)
}
