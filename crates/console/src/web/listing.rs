//! Describes what is served, to the page.

use naftiko_engine::Arguments;
use naftiko_plan::schema::words::shorten;
use naftiko_plan::{LeftOut, Operation, Skill};
use serde_json::{Value, json};

use super::served::Item;
use super::{Files, Refusal, Served, needs};

const SUMMARY_CHARS: usize = 200;

/// A row for everything, which the page searches by itself.
pub(super) fn catalogue(served: &Served, refusal: Option<&Refusal>) -> Value {
    let row = |(key, item): (&String, &Item)| {
        let summary = shorten(description(item).to_owned(), SUMMARY_CHARS);
        let mut row = json!({"key": key, "kind": item.kind(), "name": item.name(), "summary": summary});
        if let Some(operation) = item.operation() {
            let words = [&operation.namespace].into_iter().chain(&operation.title).chain(&operation.tags);
            row["words"] = words.map(|word| &**word).collect::<Vec<_>>().join(" ").into();
            row["writes"] = operation.writes.into();
            row["runsCells"] = (has_input(operation, "code") && has_input(operation, "sandboxID")).into();
        }
        row
    };
    let left_out = |LeftOut { name, file, cause }: &LeftOut| json!({"name": name, "file": **file, "code": cause.name(), "why": cause.summary()});
    let refusal = refusal.map(|Refusal { message, files }| {
        let message = message.as_deref().map(|message| served.files.secrets.redactor().mask(message));
        json!({"message": message, "diagnostics": files.as_ref().map(Files::diagnostics)})
    });
    json!({
        "items": served.items.iter().map(row).collect::<Value>(),
        "leftOut": served.engine.catalogue().left_out.iter().map(left_out).collect::<Value>(),
        "diagnostics": served.files.diagnostics(),
        "refusal": refusal,
    })
}

pub(super) fn item(served: &Served, item: &Item) -> Value {
    let mut shown = json!({"kind": item.kind(), "name": item.name(), "description": description(item)});
    if let Item::Skill(skill) = item {
        shown["skill"] = skill_of(skill);
    }
    if let Some(operation) = item.operation() {
        let catalogue = served.engine.catalogue();
        let headers: Vec<String> = needs::headers(catalogue, operation).iter().map(ToString::to_string).collect();
        let callees = catalogue.callees(operation).map(|(_, callee)| &*callee.name);
        shown["operation"] = json!({
            "file": *operation.about.file,
            "isCallable": item.callable().is_some(),
            "writes": operation.writes,
            "asks": operation.asks,
            "runsCode": operation.runs_code,
            "callees": callees.collect::<Vec<_>>(),
            "needs": {"claims": needs::reads_claims(catalogue, operation), "headers": headers},
            "schema": operation.input_schema(),
            "source": served.files.block_at(operation.span),
        });
    }
    shown
}

/// A shell command that makes the call: `curl` where a listener takes it, and otherwise `naftiko-rs call`.
pub(super) fn command(served: &Served, item: &Item, arguments: &Arguments) -> Option<String> {
    match item {
        Item::Tool { name, operation, port } => Some(served.endpoints.tool_command(*port, name, operation, arguments)),
        Item::Route { route, port } => served.endpoints.route_command((*port)?, route, arguments),
        Item::Resource { .. } | Item::Skill(_) => None,
    }
}

fn description(item: &Item) -> &str {
    match item {
        Item::Skill(skill) => &skill.description,
        _ => item.operation().and_then(|operation| operation.description.as_deref()).unwrap_or_default(),
    }
}

fn has_input(operation: &Operation, name: &str) -> bool {
    operation.runs_code && operation.inputs.iter().any(|input| *input.name == *name)
}

fn skill_of(skill: &Skill) -> Value {
    let tools = skill.tools.iter().map(|tool| json!({"name": *tool.name, "description": *tool.description}));
    let files = skill.files.iter().map(|(path, text)| json!({"path": **path, "text": **text}));
    json!({
        "instructions": skill.instructions.as_deref(),
        "location": skill.location.as_ref().map(|folder| folder.display().to_string()),
        "tools": tools.collect::<Value>(),
        "files": files.collect::<Value>(),
    })
}
