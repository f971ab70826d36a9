//! The binary runs nested control flow as the model does.

use serde_json::{Map, Value, json};

use crate::capability::{tool_name, yaml};
use crate::check::Coverage;
use crate::control::model::{Model, echo};
use crate::control::{Step, flows};
use crate::support::{Folder, Reply, Request, Upstream, client, text};

fn answer(request: &Request) -> Value {
    let body = request.json();
    echo(body["number"].as_u64().unwrap() as usize, &body["value"])
}

fn document(tools: &[Value], base_uri: &str) -> Value {
    let inputs = json!([{"name": "number", "in": "body"}, {"name": "value", "in": "body"}]);
    let operation = json!({"name": "echo", "method": "POST", "inputParameters": inputs});
    let resources = json!([{"path": "/{status}", "operations": [operation]}]);
    json!({"naftiko": "1.0.0-alpha2", "capability": {
        "consumes": [{"type": "http", "namespace": "api", "description": "x", "baseUri": base_uri, "resources": resources}],
        "exposes": [{"type": "mcp", "namespace": "desk", "port": 9090, "tools": tools}],
    }})
}

/// Calls a tool as a client of 2026-07-28 does, again with each answer. So the flow is resumed from its sealed state.
fn call_and_answer(client: &reqwest::blocking::Client, url: &str, tool: &str) -> Value {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {"elicitation": {}},
    });
    let mut params = json!({"name": tool, "arguments": {}, "_meta": meta});
    loop {
        let request = client.post(url).header("mcp-protocol-version", "2026-07-28").header("mcp-method", "tools/call");
        let request = request.header("mcp-name", tool).header("accept", "application/json, text/event-stream");
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let mut reply: Value = request.json(&message).send().unwrap().json().unwrap();
        assert!(reply["result"].is_object(), "{tool}: {reply}");
        let Some(questions) = reply["result"]["inputRequests"].as_object() else { return reply["result"].take() };
        let answer = |question: &Value| json!({"action": question["params"]["message"], "content": {"word": "yes"}});
        let answers: Map<_, _> = questions.iter().map(|(key, question)| (key.clone(), answer(question))).collect();
        params["inputResponses"] = answers.into();
        params["requestState"] = reply["result"]["requestState"].take();
    }
}

#[test]
fn the_binary_and_the_model_agree_on_control_flow() {
    let flows = flows(500);
    let upstream = Upstream::start(|request| Reply::json(answer(request)).status(request.path()[1..].parse().unwrap()));
    let tool = |(position, steps): (usize, &Vec<Step>)| {
        let steps: Value = steps.iter().map(Step::written).collect();
        json!({"name": tool_name(position), "description": "x", "inputParameters": [], "steps": steps})
    };
    let tools: Vec<Value> = flows.iter().enumerate().map(tool).collect();
    let folder = Folder::with(&[("flows.yaml", &yaml(&document(&tools, &upstream.url)))]);
    let (server, client) = (folder.serve(&["flows.yaml", "--log-level=error"], &[9090]), client());
    let (mut coverage, mut faults, mut seen) = (Coverage::default(), Vec::new(), 0);
    for (position, (steps, tool)) in flows.iter().zip(&tools).enumerate() {
        let mut model = Model::default();
        let expected = model.flow(steps);
        let result = call_and_answer(&client, &server.url(9090, "/mcp"), &tool_name(position));
        let happened = match result["content"][0]["text"].as_str().unwrap() {
            _ if result["isError"] == true => Err(text(&result).split('`').nth(1).unwrap().to_owned()),
            json => Ok(serde_json::from_str::<Value>(json).unwrap()),
        };
        let mut sent: Vec<Value> = upstream.requests()[seen..].iter().map(answer).collect();
        seen += sent.len();
        [&mut sent, &mut model.requests].into_iter().for_each(|requests| requests.sort_by_cached_key(Value::to_string));
        if happened != expected || (sent != model.requests && !model.has_raced) {
            let (tool, requests) = (yaml(tool), Value::from(model.requests));
            faults
                .push(format!("{tool}expected {expected:?} after {requests}\nhappened {result} after {}", json!(sent)));
        }
        coverage.count("a result", expected.is_ok());
        coverage.count("a failure in an item", expected.is_err_and(|path| path.contains('[')));
        model.situations.into_iter().for_each(|situation| coverage.count(situation, true));
    }
    let smallest = faults.iter().min_by_key(|fault| fault.len()).cloned().unwrap_or_default();
    assert!(faults.is_empty(), "{} flows differ, such as:\n{smallest}", faults.len());
    println!("{coverage:#?}");
    coverage.assert_each_at_least(15);
}
