//! Listing and calling tools.

use super::content;
use super::view::{View, owned};
use futures_util::future::join;
use naftiko_engine::{Arguments, Call, CallError, Media, Outcome, Payload, Progress};
use naftiko_plan::{Hints, Operation};
use rmcp::model::{
    CallToolResult, ContentBlock, JsonObject, ProgressNotificationParam, ProgressToken, Tool, ToolAnnotations,
};
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::sync::mpsc;

/// Before 2026-07-28 a structured result must be an object, so anything else goes under this key.
const WRAPPER: &str = "result";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Era {
    Handshake,
    Stateless,
}

pub(super) struct Described {
    tool: Tool,
    mirrors_arguments: bool,
}

impl View {
    fn described(&self, index: usize) -> Option<&Described> {
        let (name, operation) = self.offer.tools.get_index(index)?;
        Some(self.tools.get(index)?.get_or_init(|| {
            let tool = describe(name, operation);
            let mirrors_arguments = tool.input_schema.values().any(mentions_header);
            Box::new(Described { tool, mirrors_arguments })
        }))
    }

    pub fn tool(&self, index: usize) -> Option<&Tool> {
        self.described(index).map(|described| &described.tool)
    }

    /// Whether clients must repeat some of the tool's arguments in headers. `None` for an unknown tool.
    pub fn mirrors_arguments(&self, name: &str) -> Option<bool> {
        self.described(self.offer.tools.get_index_of(name)?).map(|described| described.mirrors_arguments)
    }

    pub fn list_tools(&self, era: Era) -> Vec<Tool> {
        let mut tools: Vec<Tool> = (0..self.tools.len()).filter_map(|index| self.tool(index).cloned()).collect();
        for schema in tools.iter_mut().filter_map(|tool| tool.output_schema.as_mut()) {
            if era == Era::Handshake && !describes_object(schema) {
                let wrapped =
                    [("type".to_owned(), json!("object")), ("properties".to_owned(), json!({WRAPPER: **schema}))];
                *schema = Arc::new(wrapped.into_iter().collect());
            }
        }
        tools
    }

    /// Sends each piece of output as a progress notification, all before the result.
    pub async fn invoke_reporting(
        &self,
        operation: &Operation,
        arguments: Arguments,
        call: &Call,
        peer: &Peer<RoleServer>,
        token: ProgressToken,
    ) -> Result<Outcome, CallError> {
        let (sender, mut receiver) = mpsc::channel(16);
        let report = async move {
            let mut count = 0.0;
            while let Some(Progress::Stdout(text) | Progress::Stderr(text) | Progress::Status(text)) =
                receiver.recv().await
            {
                count += 1.0;
                let note = ProgressNotificationParam::new(token.clone(), count).with_message(text);
                // A client that has gone cancels the call by itself.
                peer.notify_progress(note).await.ok();
            }
        };
        // The report ends when the sender is dropped, so that goes with the call.
        let work = async move {
            self.runner.invoke(operation, arguments, &Call { progress: Some(sender), ..call.clone() }).await
        };
        join(work, report).await.0
    }
}

fn describe(name: &str, operation: &Operation) -> Tool {
    let mut tool =
        Tool::new_with_raw(name.to_owned(), owned(&operation.description).map(Into::into), operation.input_schema());
    tool.title = owned(&operation.title);
    tool.output_schema = operation.output_schema.as_ref().and_then(Value::as_object).cloned().map(Arc::new);
    let Hints { read_only, destructive, idempotent, open_world } = operation.hints;
    tool.annotations = (tool.title.is_some() || operation.hints != Hints::default())
        .then(|| ToolAnnotations::from_raw(tool.title.clone(), read_only, destructive, idempotent, open_world));
    tool
}

fn mentions_header(schema: &Value) -> bool {
    match schema {
        Value::Object(members) => members.contains_key("x-mcp-header") || members.values().any(mentions_header),
        Value::Array(items) => items.iter().any(mentions_header),
        _ => false,
    }
}

fn describes_object(schema: &JsonObject) -> bool {
    schema.get("type").is_some_and(|kind| kind == "object")
}

pub(super) fn failure(message: impl ToString) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message.to_string())])
}

pub(super) fn result(operation: &Operation, outcome: Outcome, era: Era) -> CallToolResult {
    let declares_object = operation.output_schema.as_ref().and_then(Value::as_object).map(describes_object);
    let media_block = |media: &Media| {
        let uri = format!("naftiko://tools/{}/result", crate::pattern::encode(&operation.name));
        content::block(content::blob(&uri, &media.media_type, &media.bytes))
    };
    let (first, value) = match outcome.payload {
        Payload::Empty => (None, declares_object.map(|object| if object { json!({}) } else { Value::Null })),
        Payload::Json(value) => {
            (Some(ContentBlock::text(serde_json::to_string(&value).unwrap_or_default())), Some(value))
        }
        Payload::JsonText(bytes) => {
            let text = String::from_utf8(bytes.into()).unwrap_or_default();
            let value = naftiko_engine::parse_json(text.as_bytes()).ok();
            (Some(ContentBlock::text(text)), value)
        }
        Payload::Text { text, .. } => {
            let value = declares_object.map(|_| text.as_str().into());
            (Some(ContentBlock::text(text)), value)
        }
        Payload::Binary(media) => (Some(media_block(&media)), None),
    };
    let blocks =
        first.into_iter().chain(outcome.media.iter().map(media_block)).chain(outcome.notice.map(ContentBlock::text));
    let mut result = CallToolResult::success(blocks.collect());
    result.is_error = Some(outcome.failed);
    result.structured_content = value.and_then(|value| {
        let wrap = |value| Value::Object([(WRAPPER.to_owned(), value)].into_iter().collect());
        // A list whose `mapping` missed. The text blocks say so.
        let value = if declares_object == Some(false) && !value.is_array() { json!([]) } else { value };
        match (declares_object, era) {
            // A client that holds a schema refuses a result without the structure that it promises.
            (Some(true), _) if !value.is_object() => Some(wrap(value)),
            (Some(false), Era::Handshake) => Some(wrap(value)),
            (None, Era::Handshake) if value.is_array() => Some(wrap(value)),
            (None, _) if !value.is_object() && !value.is_array() => None,
            _ => Some(value),
        }
    });
    result
}
