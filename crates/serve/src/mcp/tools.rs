//! Listing and calling tools.

use super::compact;
use super::result::{self, WRAPPER, describes_object};
use super::selection::Selection;
use super::splice::Splice;
use super::view::{View, owned};
use futures_util::future::join;
use naftiko_engine::{Arguments, Call, CallError, Outcome, Progress};
use naftiko_plan::portable::{self, Listed, Schemas, ToolNames};
use naftiko_plan::{Hints, Operation};
use rmcp::model::{CallToolResult, JsonObject, ProgressNotificationParam, ProgressToken, Tool, ToolAnnotations};
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use std::sync::Arc;
use tokio::sync::mpsc;

const HEADER_MARK: &str = "x-mcp-header";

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
    fn names(&self) -> &ToolNames {
        self.names
            .get_or_init(|| ToolNames::new(self.offer.tools.keys(), self.runner.lifecycle.settings.mcp.longest_name))
    }

    /// A tool's position, by its own name or its listed one.
    pub fn find_tool(&self, name: &str) -> Option<usize> {
        self.offer.tools.get_index_of(name).or_else(|| self.offer.tools.get_index_of(self.names().served(name)))
    }

    fn described(&self, index: usize) -> Option<&Described> {
        let (name, operation) = self.offer.tools.get_index(index)?;
        Some(self.tools.get(index)?.get_or_init(|| {
            let tool = describe(self.names().listed(name), operation, self.runner.lifecycle.settings.mcp.schemas);
            let mirrors_arguments = tool.input_schema.values().any(mentions_header);
            Box::new(Described { tool, mirrors_arguments })
        }))
    }

    pub fn tool(&self, index: usize) -> Option<&Tool> {
        self.described(index).map(|described| &described.tool)
    }

    /// Whether clients must repeat some of the tool's arguments in headers. `None` for an unknown tool.
    pub fn mirrors_arguments(&self, name: &str) -> Option<bool> {
        self.described(self.find_tool(name)?).map(|described| described.mirrors_arguments)
    }

    /// `wraps` says that a result which is no object goes inside one.
    pub fn list_tools(&self, selection: &Selection<'_>, era: Era, wraps: bool) -> Vec<Tool> {
        let hides_marks = era == Era::Handshake && self.runner.lifecycle.settings.mcp.schemas == Schemas::Portable;
        let list = |described: &Described| {
            let mut tool = described.tool.clone();
            if let Some(schema) = tool.output_schema.as_mut().filter(|schema| wraps && !describes_object(schema)) {
                let wrapped =
                    [("type".to_owned(), json!("object")), ("properties".to_owned(), json!({WRAPPER: **schema}))];
                *schema = Arc::new(wrapped.into_iter().collect());
            }
            if described.mirrors_arguments && hides_marks {
                remove_header_marks(Arc::make_mut(&mut tool.input_schema));
            }
            tool
        };
        let shown = self.offer.tools.iter().enumerate().filter(|(_, (name, tool))| selection.shows(name, tool));
        shown.filter_map(|(index, _)| self.described(index)).map(list).collect()
    }

    /// How a call ended, as its client is to get it.
    pub async fn tool_result(
        self: &Arc<Self>,
        operation: &Operation,
        outcome: Result<Outcome, CallError>,
        era: Era,
        call: &Call,
    ) -> CallToolResult {
        self.spliced_result(operation, outcome, era, call, None).await
    }

    /// With a `splice`, the result is whole only once that has filled it.
    pub async fn spliced_result(
        self: &Arc<Self>,
        operation: &Operation,
        mut outcome: Result<Outcome, CallError>,
        era: Era,
        call: &Call,
        splice: Option<&Splice>,
    ) -> CallToolResult {
        if let (Some(room), Ok(outcome)) = (call.compact, &mut outcome) {
            compact::shape(operation, outcome, room);
        }
        // A compact result is small by now, and its blocks have yet to be measured.
        let splice = splice.filter(|_| call.compact.is_none());
        if let Ok(whole) = &mut outcome
            && let Err(error) = result::prepare(whole, splice).await
        {
            return result::failure(format!("the call was made, and its result cannot be sent: {error}"));
        }
        let attached = outcome.as_mut().map(|outcome| std::mem::take(&mut outcome.attachments)).unwrap_or_default();
        let mut result =
            outcome.map_or_else(result::failure, |outcome| result::of(operation, outcome, (era, call.compact), splice));
        if !attached.is_empty() && result.is_error != Some(true) {
            Box::pin(self.attach_to(&mut result, &attached, call)).await;
        }
        if let Some(room) = call.compact {
            compact::fit_blocks(operation, &mut result, room);
        }
        result
    }

    /// Sends each piece of output as a progress notification, all before the result. `count` numbers them.
    pub async fn invoke_reporting(
        &self,
        operation: &Operation,
        arguments: Arguments,
        call: &Call,
        peer: &Peer<RoleServer>,
        token: ProgressToken,
        count: &mut f64,
    ) -> Result<Outcome, CallError> {
        let (sender, mut receiver) = mpsc::channel(16);
        let report = async move {
            while let Some(progress) = receiver.recv().await {
                let note = notification(token.clone(), progress, count);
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

/// `count` is the last number sent. The next must be higher, also where a second step counts from the start again.
pub(super) fn notification(token: ProgressToken, progress: Progress, count: &mut f64) -> ProgressNotificationParam {
    let (number, total, message) = match progress {
        Progress::Count { done, total, note } if done > *count || *count == 0.0 => (done, total, note),
        other => (*count + 1.0, None, Some(other.into_text())),
    };
    // An upstream may start at nought, which must not read as "none sent yet".
    *count = number.max(f64::MIN_POSITIVE);
    let mut note = ProgressNotificationParam::new(token, number);
    (note.total, note.message) = (total, message);
    note
}

fn describe(name: &str, operation: &Operation, schemas: Schemas) -> Tool {
    let Listed { description, input_schema } = portable::listed(operation, schemas);
    let mut tool = Tool::new_with_raw(name.to_owned(), description.map(Into::into), input_schema);
    tool.title = owned(&operation.title);
    tool.meta = super::resources::meta(operation.ui.as_deref(), None);
    tool.output_schema = operation.output_schema.as_ref().and_then(Value::as_object).cloned().map(Arc::new);
    let Hints { read_only, destructive, idempotent, open_world } = operation.hints;
    tool.annotations = (tool.title.is_some() || operation.hints != Hints::default())
        .then(|| ToolAnnotations::from_raw(tool.title.clone(), read_only, destructive, idempotent, open_world));
    tool
}

fn mentions_header(schema: &Value) -> bool {
    match schema {
        Value::Object(members) => members.contains_key(HEADER_MARK) || members.values().any(mentions_header),
        Value::Array(items) => items.iter().any(mentions_header),
        _ => false,
    }
}

/// Only clients from 2026-07-28 on know the keyword, and strict validators refuse what they do not know.
fn remove_header_marks(schema: &mut JsonObject) {
    schema.shift_remove(HEADER_MARK);
    let members = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    members.filter_map(|(_, member)| member.as_object_mut()).for_each(remove_header_marks);
}
