//! The two tools of a file's `toolSearch`, in the shapes that the official engine gives them.

use std::collections::BTreeSet;

use naftiko_engine::{Arguments, Call, CallError, Engine, Outcome, Payload};
use naftiko_plan::portable::{self, Schemas, ToolNames};
use naftiko_plan::{BuiltInTool, Hints, Input, McpView, Operation, Parameter};
use serde_json::{Value, json};

use crate::connector::{annotations, call_tool, without_nulls};
use crate::directory::{Directory, Tool};
use crate::operations::MAX_LIMIT;
use crate::result::json_value;

/// What the connector and the log call them. Clients see the names that the file gives.
pub(crate) const SEARCH: &str = "search-deferred-tools";
pub(crate) const CALL: &str = "call-deferred-tools";
const MAX_TAGS: usize = 40;

pub fn tools(view: &McpView) -> Vec<BuiltInTool> {
    let (Some(search), Some(unlisted)) = (&view.search, &view.unlisted) else { return Vec::new() };
    let deferred = || unlisted.tools.values();
    // Every caller reads this, so it says nothing of tools that some may not use.
    let open = || deferred().filter(|tool| tool.authorization.is_none());
    let tags: BTreeSet<&str> = open().flat_map(|tool| &tool.tags).map(|tag| &**tag).collect();
    let tags = tags.into_iter().take(MAX_TAGS).collect::<Vec<_>>().join(", ");
    let count = if open().count() == deferred().len() { deferred().len().to_string() } else { "those".to_owned() };
    let call_name = &search.call_name;
    let mut description = format!(
        "Finds tools for a task among {count} that are not listed, best first, each with its arguments. Run them with {call_name}."
    );
    if !tags.is_empty() {
        description += &format!(" Tags: {tags}.");
    }
    let input = |name, description: &str, mut schema: Value| {
        schema["description"] = description.into();
        Input::of(Parameter::from_schema(name, schema, matches!(name, "query" | "calls")))
    };
    let limit = json!({"type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": search.max_results});
    let find = BuiltInTool {
        name: SEARCH,
        description,
        hints: Hints { read_only: Some(true), open_world: Some(false), ..Hints::default() },
        inputs: vec![
            input("query", "The task in a few words, such as `create an issue`.", json!({"type": "string"})),
            input("tags", "Keeps tools with any of these tags.", json!({"type": "array", "items": {"type": "string"}})),
            input("readOnly", "Keeps tools that change nothing.", json!({"type": "boolean"})),
            input("limit", "How many tools to return.", limit),
        ],
        runs_code: false,
    };
    let members = json!({"name": {"type": "string"}, "arguments": {"type": "object"}});
    let one = json!({"type": "object", "properties": members, "required": ["name"], "additionalProperties": false});
    let calls = json!({"type": "array", "items": one, "minItems": 1, "maxItems": search.max_calls});
    let call = BuiltInTool {
        name: CALL,
        description: format!(
            "Runs tools that {} found, one after another. If one fails, the next still runs.",
            search.search_name
        ),
        hints: Hints {
            read_only: Some(deferred().all(|tool| tool.hints.read_only == Some(true))),
            destructive: Some(deferred().any(|tool| tool.hints.may_destroy())),
            ..Hints::default()
        },
        inputs: vec![input("calls", "Each tool's name and arguments.", calls)],
        runs_code: false,
    };
    vec![find, call]
}

pub(crate) fn search(directory: &Directory, names: &ToolNames, schemas: Schemas, arguments: &Arguments) -> Outcome {
    let argument = |name: &str| arguments.get(name).unwrap_or(&Value::Null);
    let tags = argument("tags").as_array().map_or(&[][..], Vec::as_slice);
    let fits = |tool: &Operation| {
        let is_tagged =
            |tag: &Value| tool.tags.iter().any(|own| tag.as_str().is_some_and(|tag| tag.eq_ignore_ascii_case(own)));
        (tags.is_empty() || tags.iter().any(is_tagged))
            && (argument("readOnly") != true || tool.hints.read_only == Some(true))
    };
    let ranked = match argument("query").as_str().unwrap_or_default().trim() {
        "" => directory.tools().collect(),
        query => directory.search(names.served(query), directory.tools().count()),
    };
    let define = |(name, tool): Tool<'_>| {
        let listed = portable::listed(tool, schemas);
        without_nulls(json!({
            "name": names.listed(name),
            "title": tool.title.as_deref(),
            "description": listed.description,
            "inputSchema": listed.input_schema,
            "outputSchema": tool.output_schema,
            "annotations": annotations(tool),
            "_meta": tool.ui.as_deref().map(|ui| json!({"ui": ui})),
        }))
    };
    let limit = argument("limit").as_f64().unwrap_or_default() as usize;
    let found: Vec<Value> = ranked.into_iter().filter(|(_, tool)| fits(tool)).take(limit).map(define).collect();
    let hint =
        found.is_empty().then_some("Nothing matched. Try other words or fewer filters, or one of the listed tools.");
    Outcome::json(without_nulls(json!({"tools": found, "hint": hint})))
}

pub(crate) async fn call_each(
    engine: &Engine,
    directory: &Directory,
    names: &ToolNames,
    mut arguments: Arguments,
    call: Call,
) -> Result<Outcome, CallError> {
    let (mut results, mut batch) = (Vec::new(), Outcome::default());
    let Some(Value::Array(calls)) = arguments.shift_remove("calls") else { return Ok(batch) };
    // Later calls may count on earlier ones, so a batch that cannot run whole does not begin.
    for name in calls.iter().filter_map(|given| given["name"].as_str()) {
        directory.refuse_withheld(names.served(name), engine, &call).await?;
    }
    for given in calls {
        let Value::Object(given) = given else { continue };
        let name = given.get("name").cloned().unwrap_or_default();
        let ended = match directory.tool(names.served(name.as_str().unwrap_or_default())) {
            Ok(_) => call_tool(engine, directory, names, given, call.clone()).await,
            Err(_) => Err(CallError::bad_arguments(format!(
                "{name} is not among the tools to search for; one that is listed is called directly"
            ))),
        };
        let failure = |error: CallError| json!({"name": name, "isError": true, "content": [text(&error.to_string())]});
        results.push(ended.and_then(|outcome| entry(&name, outcome, &mut batch)).unwrap_or_else(failure));
    }
    Ok(Outcome { payload: Payload::Json(json!({"results": results})), ..batch })
}

/// Media cannot stand inside JSON, so they follow the result of the whole `batch`.
fn entry(name: &Value, mut outcome: Outcome, batch: &mut Outcome) -> Result<Value, CallError> {
    let (mut content, mut structured) = (Vec::new(), None);
    match outcome.payload {
        Payload::Empty => {}
        Payload::Binary(media) => outcome.media.insert(0, media),
        Payload::Text { text: plain, .. } => content.push(text(&plain)),
        json => structured = Some(json_value(json)?),
    }
    for media in outcome.media {
        let kind = media.media_type.split('/').next().filter(|kind| matches!(*kind, "image" | "audio"));
        // The first block is the text of the results.
        let index = batch.media.len() + 1;
        content.push(json!({"type": kind.unwrap_or("resource"), "mimeType": media.media_type, "contentIndex": index}));
        batch.media.push(media);
    }
    content.extend(outcome.notice.as_deref().map(text));
    batch.attachments.append(&mut outcome.attachments);
    Ok(without_nulls(
        json!({"name": name, "isError": outcome.failed, "content": content, "structuredContent": structured}),
    ))
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}
