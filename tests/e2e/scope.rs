//! Where values may go, and what a failure says. `tests/cases/names` has the rules that one call can show.

mod control_flow;
mod control_mistakes;
mod failures;
mod loading;
mod secrets;

use serde_json::{Value, json};

use crate::support::Folder;

const KEY: &str = "desk-key-7731";

/// A folder with `desk.yaml`. Its tool is `t`, beside one that always works, and `more` is added to `capability`.
fn desk(base_uri: &str, operations: Value, tool: Value, more: Value) -> Folder {
    let resources = operations.as_array().unwrap().iter().map(
        |operation| json!({"path": format!("/{}", operation["name"].as_str().unwrap()), "operations": [operation]}),
    );
    let upstream = json!({
        "type": "http",
        "namespace": "desk",
        "description": "A help desk.",
        "baseUri": base_uri,
        "resources": resources.collect::<Value>(),
    });
    let fine = json!({"name": "fine", "outputParameters": [{"name": "word", "type": "string", "value": "fine"}]});
    let tools = json!([joined(json!({"name": "t"}), tool), fine]);
    let adapter = json!({"type": "mcp", "namespace": "github", "port": 9090, "tools": tools});
    let file = json!({
        "naftiko": "1.0.0-alpha2",
        "binds": [{"namespace": "env", "keys": {"KEY": "KEY"}}],
        "capability": joined(json!({"consumes": [upstream], "exposes": [adapter]}), more),
    });
    Folder::with(&[("desk.yaml", &serde_yaml::to_string(&plain_numbers(file)).unwrap())]).env("KEY", KEY)
}

fn joined(mut one: Value, other: Value) -> Value {
    one.as_object_mut().unwrap().extend(other.as_object().unwrap().clone());
    one
}

/// serde_json keeps a number's digits in a form that serde_yaml would print as a mapping.
fn plain_numbers(value: Value) -> serde_yaml::Value {
    serde_yaml::from_str(&value.to_string()).unwrap()
}

fn step(name: &str, operation: &str) -> Value {
    json!({"type": "call", "name": name, "call": format!("desk.{operation}")})
}

/// The number of the first line of `desk.yaml` that holds `text`.
fn line_of(folder: &Folder, text: &str) -> usize {
    folder.read("desk.yaml").lines().position(|line| line.contains(text)).unwrap() + 1
}
