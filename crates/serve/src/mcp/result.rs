//! How a call ended, as a tool's result.

use super::content;
use super::splice::Splice;
use super::tools::Era;
use naftiko_engine::heavy::LARGE;
use naftiko_engine::{CallError, Extent, Media, Outcome, Payload};
use naftiko_plan::Operation;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};

/// The member that holds a structured result which is no object.
pub(super) const WRAPPER: &str = "result";
/// The member that repeats a notice, for clients that pass on the structured result alone.
const NOTICE: &str = "_notice";

/// Before 2026-07-28 a structured result must be an object. A compact one is too, so that it can hold a notice.
pub(super) fn wraps(era: Era, compact: Option<usize>) -> bool {
    era == Era::Handshake || compact.is_some()
}

pub(super) fn describes_object(schema: &JsonObject) -> bool {
    schema.get("type").is_some_and(|kind| kind == "object")
}

pub(super) fn failure(message: impl ToString) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message.to_string())])
}

/// Finds room for the copies that writing a large result takes, and builds its tree where there is no `splice`.
pub(super) async fn prepare(outcome: &mut Outcome, splice: Option<&Splice>) -> Result<(), CallError> {
    let as_base64 = |media: &Media| media.bytes.len() * 4 / 3;
    let own = match &outcome.payload {
        Payload::JsonText(json) if json.len() >= LARGE && splice.is_none() => {
            return Box::pin(outcome.build_tree()).await;
        }
        Payload::Text { text, .. } => text.len(),
        Payload::Binary(media) => as_base64(media),
        Payload::Empty | Payload::Json(_) | Payload::JsonText(_) => 0,
    };
    // Once in the result, and once in the message.
    Ok(outcome.charge.add(2 * (own + outcome.media.iter().map(as_base64).sum::<usize>())).await?)
}

pub(super) fn of(
    operation: &Operation,
    outcome: Outcome,
    (era, compact): (Era, Option<usize>),
    splice: Option<&Splice>,
) -> CallToolResult {
    let repeated = outcome.notice.as_ref().filter(|_| compact.is_some() || outcome.extent != Extent::Whole);
    let declares_object = operation.output_schema.as_ref().and_then(Value::as_object).map(describes_object);
    let media_block = |media: &Media| {
        let uri = format!("naftiko://tools/{}/result", crate::pattern::encode(&operation.name));
        content::block(content::blob(&uri, &media.media_type, &media.bytes))
    };
    let nothing = || declares_object.map(|object| if object { json!({}) } else { Value::Null });
    let (first, value) = match outcome.payload {
        Payload::Empty => (None, nothing()),
        Payload::Json(value) => {
            (Some(ContentBlock::text(serde_json::to_string(&value).unwrap_or_default())), Some(value))
        }
        Payload::JsonText(bytes) => {
            // A notice is added to any that the result has of its own, which takes its tree.
            let has_notice = || memchr::memmem::find(&bytes, NOTICE.as_bytes()).is_some();
            match splice.filter(|_| repeated.is_none() || !has_notice()).and_then(|it| it.marks_for(&bytes)) {
                Some((text, structure)) => (Some(ContentBlock::text(text)), Some(structure)),
                None => {
                    let text = String::from_utf8(bytes.into()).unwrap_or_default();
                    let value = naftiko_engine::parse_json(text.as_bytes()).ok();
                    (Some(ContentBlock::text(text)), value)
                }
            }
        }
        Payload::Text { text, .. } => {
            let value = declares_object.map(|_| text.as_str().into());
            (Some(ContentBlock::text(text)), value)
        }
        Payload::Binary(media) => (Some(media_block(&media)), nothing()),
    };
    // A program that turns pages by itself expects every page in one form.
    let (wraps, is_cut) = (wraps(era, compact), outcome.extent == Extent::Cut);
    let mut structured = value.and_then(|value| {
        let wrap = |value| Value::Object([(WRAPPER.to_owned(), value)].into_iter().collect());
        // A list whose `mapping` missed. The notice says so.
        let value = if declares_object == Some(false) && !value.is_array() { json!([]) } else { value };
        match declares_object {
            // A client that holds a schema refuses a result without the structure that it promises.
            Some(true) if !value.is_object() => Some(wrap(value)),
            Some(false) if wraps => Some(wrap(value)),
            None if value.is_array() && (wraps || is_cut) => Some(wrap(value)),
            None if !value.is_object() && !value.is_array() => None,
            _ => Some(value),
        }
    });
    if let (Some(notice), Some(structured)) = (repeated, &mut structured) {
        add_notice(structured, notice);
    }
    let first = first.filter(|_| outcome.content.is_empty());
    let own = outcome.content.into_iter().filter_map(|block| serde_json::from_value(block).ok());
    let blocks =
        own.chain(first).chain(outcome.media.iter().map(media_block)).chain(outcome.notice.map(ContentBlock::text));
    let mut result = CallToolResult::success(blocks.collect());
    (result.is_error, result.structured_content) = (Some(outcome.failed), structured);
    if let Some(splice) = splice {
        splice.hold(outcome.charge);
    }
    result
}

pub(super) fn add_notice(structured: &mut Value, notice: &str) {
    match structured.as_object_mut().map(|members| members.entry(NOTICE).or_insert_with(|| "".into())) {
        Some(Value::String(earlier)) if earlier.is_empty() => earlier.push_str(notice),
        Some(Value::String(earlier)) => *earlier = format!("{earlier}\n{notice}"),
        _ => {}
    }
}
