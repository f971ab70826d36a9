//! `type: mcp`, against server-everything and a server on the official Python SDK.

mod commands;
mod everything;
mod failures;
mod http;
mod import;
mod ledger;

use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Folder, Server, repository, wait_until};

pub const ALLOW: &str = "--allow-command=*";

pub fn path_of(path: &str) -> String {
    repository(path).to_str().unwrap().to_owned()
}

pub fn everything_script() -> String {
    path_of("target/test-tools/node_modules/@modelcontextprotocol/server-everything/dist/index.js")
}

fn ledger_words() -> [String; 2] {
    [path_of("target/test-tools/venv/bin/python"), path_of("tests/clients/ledger_mcp.py")]
}

/// The keys of an upstream that starts the ledger.
fn ledger_command() -> Value {
    let [python, script] = ledger_words();
    json!({"command": python, "args": [script, "stdio"]})
}

fn endpoint(port: u16, path: &str) -> Value {
    json!({"endpoint": format!("http://127.0.0.1:{port}{path}")})
}

fn listening(mut command: Command, port: u16) -> Server {
    command.stdin(Stdio::null()).stdout(Stdio::null());
    let mut server = Server::spawn(command);
    wait_until("the upstream listens", || TcpStream::connect(("127.0.0.1", port)).is_ok() || !server.is_running());
    assert!(server.is_running(), "run `make test-tools`: {}", server.stderr());
    server
}

fn start_ledger(folder: &Folder, kind: &str, port: u16) -> Server {
    let [python, script] = ledger_words();
    let mut command = Command::new(python);
    command.args([&script, kind, &port.to_string()]).current_dir(folder.root());
    listening(command, port)
}

/// One of its tools shows its environment, so it gets none of ours.
fn start_everything(kind: &str, port: u16) -> Server {
    let mut node = Command::new("node");
    node.args(["--import", &path_of("tests/clients/everything_on_loopback.mjs"), &everything_script(), kind]);
    node.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("PORT", port.to_string());
    listening(node, port)
}

fn entries(folder: &Folder) -> Vec<String> {
    std::fs::read_to_string(folder.path("ledger.txt")).unwrap_or_default().lines().map(str::to_owned).collect()
}

fn with(mut keys: Value, more: Value) -> Value {
    keys.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    keys
}

fn ledger_tools() -> Value {
    let text = json!({"type": "string", "required": true});
    json!({
        "about": {"hints": {"readOnly": true}},
        "enter": {"inputParameters": {"entry": text, "hang": {"type": "boolean"}}},
        "measure": {"inputParameters": {"tree": {"type": "object"}, "region": text, "serial": {"type": "integer"}}},
        "refuse": {"inputParameters": {"said": text}},
        "stamp": {},
        "padding": {"inputParameters": {"size": {"type": "integer"}}},
        "strike": {"mayElicit": true, "inputParameters": {"entry": text}},
    })
}

/// A file that serves each tool of each upstream as `NAMESPACE-TOOL`. An upstream without `tools` is the ledger.
fn capability(upstreams: &[(&str, Value)]) -> String {
    let (mut consumes, mut tools) = (Vec::new(), json!({}));
    for (namespace, keys) in upstreams {
        let upstream = with(json!({"type": "mcp", "namespace": namespace, "tools": ledger_tools()}), keys.clone());
        for name in upstream["tools"].as_object().unwrap().keys() {
            tools[format!("{namespace}-{name}")] =
                json!({"description": "A tool.", "call": format!("{namespace}.{name}")});
        }
        consumes.push(upstream);
    }
    let exposes = json!([{"type": "mcp", "namespace": "tools", "port": 9090, "tools": tools}]);
    format!("{:#}", json!({"ikanos": "1.0.0-beta11", "capability": {"consumes": consumes, "exposes": exposes}}))
}

fn folder_with(upstreams: &[(&str, Value)]) -> Folder {
    Folder::with(&[("tools.yaml", &capability(upstreams))])
}

fn kill(pid: &Value) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s KILL {pid}")]).status().unwrap().success());
}

/// A process that nobody has reaped yet has ended too.
fn is_alive(pid: impl std::fmt::Display) -> bool {
    match std::fs::read_to_string(format!("/proc/{pid}/stat")) {
        Ok(stat) => !stat.contains(") Z"),
        Err(_) => Command::new("sh").args(["-c", &format!("kill -0 {pid} 2>/dev/null")]).status().unwrap().success(),
    }
}
