//! Runs flows through the binary, and records what it does.

use serde_json::{Map, Value, json};

use crate::capability::{SCRIPT_FILE, document, tool_name, yaml};
use crate::flow::{Argument, Flow};
use crate::support::{Folder, Mcp, Upstream, text};
use crate::upstream::{self, Received};

pub const FILE: &str = "flows.yaml";
pub const SECRET: &str = "hunter2";

/// The keys are sorted, since the language leaves their order open. A script whose result nothing reads would hide a
/// leak, so this one throws when it sees the secret.
const SCRIPT: &str = r#"
if (JSON.stringify(context).includes("SECRET")) throw new Error("a secret is in the context");
result = Object.fromEntries(Object.keys(context).sort().map((key) => [key, context[key]]));
"#;

/// The call of a tool that is served.
pub struct Call {
    pub input_schema: Value,
    pub arguments: Map<String, Value>,
    /// The result, or the text of the error.
    pub outcome: Result<Value, String>,
    pub requests: Vec<Received>,
}

/// A folder that holds the flows' capability. The secret is also in the path and the query of the bound address.
pub fn folder(flows: &[Flow], upstream: &Upstream, secret: &str) -> Folder {
    let mut document = document(flows, &upstream.url);
    // A file with nothing to serve does not start, and every flow may be left out.
    let spare = json!({"name": "spare", "description": "x", "outputParameters": [{"name": "a", "const": "b"}]});
    document["capability"]["exposes"][0]["tools"].as_array_mut().unwrap().push(spare);
    Folder::with(&[(FILE, &yaml(&document)), (SCRIPT_FILE, &SCRIPT.replace("SECRET", SECRET))])
        .env("FLOW_SECRET", secret)
        .env("FLOW_ADDRESS", &format!("{}/in-{secret}?signature=by-{secret}", upstream.url))
}

/// Serves all the flows from one process, and calls each tool once. A tool that is left out gives `None`.
pub fn serve_and_call(flows: &[Flow], secret: &str) -> Vec<Option<Call>> {
    let upstream = upstream::start(flows);
    let mut mcp = folder(flows, &upstream, secret).stdio(&[FILE, "--log-level=error"]);
    let tools = mcp.tools();
    let call = |(position, flow): (usize, &Flow)| {
        let name = tool_name(position);
        let input_schema = tools.iter().find(|tool| tool["name"] == name)?["inputSchema"].clone();
        let arguments = arguments(flow, &input_schema);
        let result = mcp.call(&name, arguments.clone().into());
        let outcome = match text(&result) {
            error if result["isError"] == true => Err(error),
            empty if empty.is_empty() => Ok(Value::Null),
            other => Ok(serde_json::from_str(&other).unwrap_or(other.into())),
        };
        Some(Call { input_schema, arguments, outcome, requests: Vec::new() })
    };
    let calls: Vec<_> = flows.iter().enumerate().map(call).collect();
    assert_eq!(mcp.close(), Some(0));
    let requests = upstream::received(&upstream, flows);
    calls.into_iter().zip(requests).map(|(call, requests)| Some(Call { requests, ..call? })).collect()
}

/// The names of a tool's inputs, with their schemas.
pub fn listed_inputs(input_schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    input_schema["properties"].as_object().into_iter().flatten()
}

pub fn is_required(input_schema: &Value, name: &str) -> bool {
    input_schema["required"].as_array().is_some_and(|names| names.contains(&name.into()))
}

/// Arguments that fit the schema that the tool lists, so that no model is needed to make them.
fn arguments(flow: &Flow, input_schema: &Value) -> Map<String, Value> {
    let argument = |(name, schema): (&String, &Value)| {
        let needs_value = is_required(input_schema, name) && !flow.may_omit_required;
        let argument = match flow.arguments.iter().find(|(key, _)| key == name) {
            None | Some((_, Argument::Null)) if needs_value => Argument::Unknown,
            chosen => chosen?.1,
        };
        let text = if argument == Argument::Known { "ada".to_owned() } else { format!("my-{name}") };
        let value = match (schema["type"].as_str(), argument) {
            (_, Argument::Null) => json!(null),
            (Some("integer"), Argument::Empty) => json!(0),
            (Some("integer"), Argument::Known) => json!(5),
            (Some("integer"), _) => json!(u32::from(name.as_bytes()[1])),
            (Some("array"), Argument::Empty) => json!([]),
            (Some("array"), _) => json!([text, "other"]),
            (Some("object"), Argument::Empty) => json!({}),
            (Some("object"), _) => json!({"id": text, "tag": [], "page": null}),
            (_, Argument::Empty) => json!(""),
            _ => json!(text),
        };
        Some((name.clone(), value))
    };
    listed_inputs(input_schema).filter_map(argument).collect()
}
