//! The toolbox's own tools, which the compiler lists in place of the files' own.

use std::sync::Arc;

use naftiko_plan::{BuiltInTool, Hints, Input, McpView, ValueType};
use serde_json::{Value, json};

use crate::Mode;

pub const PROTOCOL: &str = "toolbox";
pub(crate) const SEARCH: &str = "search-tools";
pub(crate) const DESCRIBE: &str = "describe-tool";
pub(crate) const CALL: &str = "call-tool";
pub(crate) const RUN: &str = "run-code";
pub(crate) const DEFAULT_LIMIT: usize = 10;
pub(crate) const MAX_LIMIT: usize = 50;

const RUN_DESCRIPTION: &str = "Runs code in a sandbox where every tool is a function, and returns the value of its \
    last expression and what it printed. Use it to loop over, join or filter tool results. \
    Python: tools.call(\"list-ships\", {\"status\": \"active\"}), tools.get_ship(imo=\"1\"), or side by side \
    tools.call_many([(name, arguments), ...], return_exceptions=False). JavaScript: await tools.call(name, arguments), \
    await tools.get_ship({imo: \"1\"}), or Promise.all; calls that are not awaited are cancelled. A failed tool raises ToolError, with status and body. \
    The sandbox has no internet.";

/// The tools that stand for those of `view`.
pub fn tools(view: &McpView, mode: Mode) -> Vec<BuiltInTool> {
    let looks = Hints { read_only: Some(true), open_world: Some(false), ..Hints::default() };
    let only_reads = view.tools.values().all(|operation| operation.hints.read_only == Some(true));
    let acts = Hints { read_only: Some(only_reads), ..Hints::default() };
    let mut tools = Vec::new();
    let mut add = |name: &'static str, description: &str, hints: Hints, inputs: Vec<Input>| {
        tools.push(BuiltInTool { name, description: description.to_owned(), hints, inputs, runs_code: name == RUN });
    };

    let among = match view.tools.values().any(|tool| tool.authorization.is_some()) {
        true => "those that you may use".to_owned(),
        false => format!("the {} that this server has", view.tools.len()),
    };
    let search = format!("Finds tools for a task among {among}, best first. Start here.");
    let limit = optional("limit", ValueType::Integer, "How many tools to return, 50 at most.");
    let limit = with_keywords(limit, json!({ "minimum": 1, "default": DEFAULT_LIMIT }));
    add(SEARCH, &search, looks, vec![required("query", "The task in a few words, such as `create an issue`."), limit]);

    let name = || required("name", "A name that search-tools returned.");
    let member = optional("member", ValueType::String, "Shows just this part of the arguments, in depth: `body.spec`.");
    add(DESCRIBE, "Shows a tool's whole description and the arguments that it takes.", looks, vec![name(), member]);

    let arguments = optional("arguments", ValueType::Object, "The tool's arguments, as describe-tool shows them.");
    let select = optional("select", ValueType::String, "A JSONPath that keeps part of the result: `$.items[*].name`.");
    add(CALL, "Calls a tool by name and returns its result.", acts, vec![name(), arguments, select]);

    if mode == Mode::Code {
        let language = optional("language", ValueType::String, "python (the default), javascript or typescript.");
        let sandbox = optional("sandboxID", ValueType::String, "From an earlier result, to keep its variables.");
        let timeout = optional("timeout", ValueType::Integer, "The run's time limit, in seconds.");
        let timeout = with_keywords(timeout, json!({ "minimum": 1 }));
        add(RUN, RUN_DESCRIPTION, acts, vec![required("code", "The code to run."), language, sandbox, timeout]);
    }
    tools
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
