//! The toolbox's own tools, as operations of a catalogue.

use std::sync::Arc;

use indexmap::IndexMap;
use naftiko_plan::{
    Action, Binding, Catalogue, ConnectorCall, Flow, Hints, Input, McpView, Operation, Surface, Target, Upstream,
    ValueType,
};
use serde_json::{Value, json};

use crate::Mode;
use crate::shelf::{Shelf, Surroundings};

pub(crate) const RESOURCE: &str = "toolbox";
pub(crate) const SEARCH: &str = "search-tools";
pub(crate) const DESCRIBE: &str = "describe-tool";
pub(crate) const CALL: &str = "call-tool";
pub(crate) const RUN: &str = "run-code";
pub(crate) const DEFAULT_LIMIT: usize = 10;
pub(crate) const MAX_LIMIT: usize = 50;

const RUN_DESCRIPTION: &str = "Runs code in a sandbox where every tool is a function, and returns the value of its \
    last expression and what it printed. Use it to loop over, join or filter tool results. \
    Python: tools.call(\"list-ships\", {\"status\": \"active\"}), tools.get_ship(imo=\"1\"), or side by side \
    tools.call_many([(name, arguments), ...]). JavaScript: await tools.call(name, arguments), \
    await tools.get_ship({imo: \"1\"}), or Promise.all. A failed tool raises ToolError, with status and body. \
    The sandbox has no internet.";

/// Puts the toolbox in place of the tools of every MCP endpoint. Requests to `sandbox_origin` are closed to code.
pub fn install(catalogue: &mut Catalogue, mode: Mode, sandbox_origin: Option<String>) {
    let surroundings = Arc::new(Surroundings { redactor: catalogue.redactor.clone(), sandbox_origin });
    for listener in &mut catalogue.listeners {
        let Surface::Mcp(surface) = &mut listener.surface else { continue };
        // The index of all tools is built now, so that no search waits for it. A namespace's is small.
        replace_tools(&mut surface.all, mode, &surroundings).index();
        for view in surface.by_namespace.values_mut() {
            replace_tools(view, mode, &surroundings);
        }
    }
}

/// What an operation of ours works on.
pub(crate) fn contents(target: &ConnectorCall) -> Option<&(Arc<Shelf>, Mode)> {
    target.upstream.memo.get()
}

fn replace_tools(view: &mut McpView, mode: Mode, surroundings: &Arc<Surroundings>) -> Arc<Shelf> {
    let shelf = Arc::new(Shelf::new(std::mem::take(&mut view.tools), surroundings.clone()));
    let upstream = Arc::new(Upstream { namespace: RESOURCE.into(), ..Upstream::default() });
    upstream.memo.get_or_init(|| (shelf.clone(), mode));
    let looks = Hints { read_only: Some(true), open_world: Some(false), ..Hints::default() };
    let only_reads = shelf.operations().all(|operation| operation.hints.read_only == Some(true));
    let acts = Hints { read_only: Some(only_reads), ..Hints::default() };
    let holds_code = shelf.operations().any(|operation| operation.runs_code());

    let mut tools = IndexMap::new();
    let mut add = |name: &'static str, description: &str, hints: Hints, inputs: Vec<Input>| {
        let call = ConnectorCall {
            resource: RESOURCE,
            operation: name,
            arguments: inputs.iter().map(|input| (input.name.clone(), Binding::Copy(input.key.clone()))).collect(),
            upstream: upstream.clone(),
            read_only: hints.read_only == Some(true),
            // The rules for listeners that run code must see through `call-tool`.
            runs_code: name == RUN || (name == CALL && holds_code),
            ..ConnectorCall::default()
        };
        let operation = Operation {
            name: name.into(),
            namespace: view.namespace.clone(),
            description: Some(description.into()),
            hints,
            inputs,
            flow: Arc::new(Flow { action: Action::Call(Target::Connector(Arc::new(call))), ..Flow::default() }),
            about: shelf.operations().next().map(|first| first.about.clone()).unwrap_or_default(),
            ..Operation::default()
        };
        tools.insert(name.into(), Arc::new(operation));
    };

    let count = shelf.operations().len();
    let search = format!("Finds tools for a task among the {count} that this server has, best first. Start here.");
    let limit = optional("limit", ValueType::Integer, "How many tools to return, 50 at most.");
    let limit = with_keywords(limit, json!({ "minimum": 1, "default": DEFAULT_LIMIT }));
    add(SEARCH, &search, looks, vec![required("query", "The task in a few words, such as `create an issue`."), limit]);

    let name = || required("name", "A name that search-tools returned.");
    add(DESCRIBE, "Shows a tool's whole description and the arguments that it takes.", looks, vec![name()]);

    let arguments = optional("arguments", ValueType::Object, "The tool's arguments, as describe-tool shows them.");
    let select = optional("select", ValueType::String, "A JSONPath that keeps part of the result: `$.items[*].name`.");
    add(CALL, "Calls a tool by name and returns its result.", acts, vec![name(), arguments, select]);

    if mode == Mode::Code {
        let language = optional("language", ValueType::String, "python (the default), javascript or typescript.");
        let sandbox = optional("sandboxID", ValueType::String, "From an earlier result, to keep its variables.");
        add(RUN, RUN_DESCRIPTION, acts, vec![required("code", "The code to run."), language, sandbox]);
    }
    view.tools = tools;
    shelf
}

fn optional(name: &str, kind: ValueType, description: &str) -> Input {
    let description = Some(description.into());
    Input { name: name.into(), key: name.into(), kind: Some(kind), description, ..Input::default() }
}

fn required(name: &str, description: &str) -> Input {
    Input { required: true, ..optional(name, ValueType::String, description) }
}

fn with_keywords(input: Input, keywords: Value) -> Input {
    Input { keywords: keywords.as_object().cloned().map(Arc::new), ..input }
}
