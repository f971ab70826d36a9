//! Large values, long computations and the memory budget. Nothing here is timed: a fault shows as a wrong reply, or
//! as one that never comes.

mod budget;
mod heavy;
mod large;
mod mappings;
mod pipes;

use super::*;
use crate::support::{Mcp, text, wait_until};

const CONTROL: u16 = 9199;

/// Each of `operations` is `up.NAME` at `/NAME`, a GET unless it says otherwise. Each of `tools` is `POST /NAME` too.
fn depot(upstream: &str, operations: Value, tools: Value) -> Folder {
    let named = |name: &str, mut record: Value, more: &Value| {
        record["name"] = name.into();
        record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        record
    };
    let resources = operations.as_object().unwrap().iter().map(|(name, keys)| {
        json!({"name": name, "path": format!("/{name}"), "operations": [named(name, json!({"method": "GET"}), keys)]})
    });
    let tools = tools.as_object().unwrap().iter().map(|(name, keys)| named(name, json!({"description": "d"}), keys));
    let routes = tools.clone().map(|mut tool| {
        tool["method"] = "POST".into();
        json!({"path": format!("/{}", tool["name"].as_str().unwrap()), "description": "d", "operations": [tool]})
    });
    let file = json!({"naftiko": "1.0.0-alpha2", "capability": {
        "consumes": [{"type": "http", "namespace": "up", "description": "d", "baseUri": upstream,
            "resources": resources.collect::<Value>()}],
        "exposes": [
            {"type": "mcp", "namespace": "tools", "port": MCP, "tools": tools.collect::<Value>()},
            {"type": "rest", "namespace": "routes", "port": REST, "resources": routes.collect::<Value>()},
        ],
    }});
    Folder::with(&[("depot.json", &serde_json::to_string_pretty(&file).unwrap())])
}

fn open(folder: &Folder, flags: &[&str]) -> Server {
    let server = folder.serve(&[&["depot.json", "--control-port", "9199"], flags].concat(), &[MCP, REST, CONTROL]);
    assert!(!server.stderr().contains("error["), "{}", server.stderr());
    server
}

fn post(server: &Server, tool: &str) -> Response {
    client().post(server.url(REST, &format!("/{tool}"))).send().unwrap()
}

/// A call whose reply can be left waiting.
fn begin(server: &Server, tool: &str) -> TcpStream {
    send_raw(server, REST, &format!("POST /{tool} HTTP/1.1\r\nhost: localhost\r\ncontent-length: 0\r\n\r\n"))
}

fn mapped(operation: &str, path: &str) -> Value {
    json!({"call": format!("up.{operation}"), "outputParameters": [{"type": "array", "mapping": path}]})
}

fn hello() -> Value {
    json!({"outputParameters": [{"name": "word", "type": "string", "value": "hello"}]})
}

/// About 80 bytes each.
fn ships(count: usize) -> Value {
    let ship = |n| json!({"id": n, "name": format!("ship {n}"), "flag": "NO", "tons": n % 9000, "up": true, "tags": ["a", "b"]});
    (0..count).map(ship).collect()
}

fn held(server: &Server) -> usize {
    let metrics = get(server, CONTROL, "/metrics").text().unwrap();
    metrics.lines().find_map(|line| line.strip_prefix("naftiko_memory_held_bytes ")).unwrap().parse().unwrap()
}

#[track_caller]
fn assert_all_given_back(server: &Server) {
    wait_until("no memory is held", || held(server) == 0);
}
