//! The binary runs nested control flow as the model does.

use serde_json::{Value, json};

use crate::capability::{tool_name, yaml};
use crate::check::Coverage;
use crate::control::model::{Model, echo};
use crate::control::{Step, flows};
use crate::support::{Folder, Mcp, Reply, Request, Upstream, text};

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
    let mut mcp = folder.stdio(&["flows.yaml", "--log-level=error"]);
    let (mut coverage, mut faults, mut seen) = (Coverage::default(), Vec::new(), 0);
    for (position, (steps, tool)) in flows.iter().zip(&tools).enumerate() {
        let mut model = Model::default();
        let expected = model.flow(steps);
        let result = mcp.call(&tool_name(position), json!({}));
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
