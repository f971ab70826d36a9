//! Calls that ask their caller, and tasks, through one library whose upstream shows what was written.

mod command;
mod earlier_clients;
mod loading;
mod rest;
mod sealed;
mod tasks;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::{Folder, Mcp, Reply, Server, Upstream, client};

const MCP: u16 = 9090;
const REST: u16 = 8080;
const KEY: &str = "MDEyMzQ1Njc4OWFiY2RlZg==";
const LIBRARY: &str = include_str!("library.yaml");

struct Library {
    upstream: Upstream,
    folder: Folder,
    job_is_done: Arc<AtomicBool>,
}

impl Library {
    fn new() -> Library {
        Library::with("")
    }

    /// `more` follows the file's last adapter.
    fn with(more: &str) -> Library {
        let job_is_done = Arc::new(AtomicBool::new(false));
        let done = job_is_done.clone();
        let upstream = Upstream::start(move |request| match (request.method.as_str(), request.path()) {
            ("GET", "/job") => Reply::json(json!({"done": done.load(Ordering::SeqCst)})),
            ("GET", "/books/long") => Reply::json(json!({"title": "Dune", "text": "sand ".repeat(20_000)})),
            ("GET", _) => Reply::json(json!({"title": "Dune"})),
            ("POST", _) => Reply::new("application/json", r#"{"number": 12345678901234567890.50}"#).status(201),
            _ => Reply::json(json!({})),
        });
        let folder =
            Folder::with(&[("library.yaml", &format!("{}{more}", LIBRARY.replace("UPSTREAM", &upstream.url)))]);
        Library { upstream, folder, job_is_done }
    }

    fn env(self, name: &str, value: &str) -> Library {
        Library { folder: self.folder.env(name, value), ..self }
    }

    fn serve(&self, flags: &[&str]) -> Server {
        let has_control = self.folder.read("library.yaml").contains("port: 9099");
        let ports = if has_control { &[MCP, REST, 9099][..] } else { &[MCP, REST] };
        self.folder.serve(&[&["library.yaml"], flags].concat(), ports)
    }

    fn writes(&self) -> Vec<String> {
        let writes = self.upstream.requests().into_iter().filter(|request| request.method != "GET");
        writes.map(|request| format!("{} {}", request.method, request.path())).collect()
    }

    fn edit(&self, old: &str, new: &str) {
        let text = self.folder.read("library.yaml");
        assert!(text.contains(old), "{old}");
        self.folder.write("library.yaml", text.replace(old, new));
    }
}

const HELD: [&str; 1] = ["POST /holds/7"];
const WITHDRAWN: [&str; 2] = ["POST /holds/7", "DELETE /books/7"];

fn control(durability: &str) -> String {
    format!("    - {{type: control, port: 9099, durability: {durability}}}\n")
}

fn accept() -> Value {
    json!({"action": "accept", "content": {"reason": "worn"}})
}

/// What `withdraw` gives after [`accept`].
fn withdrawn() -> Value {
    let text = r#"{"title": "Dune", "hold": 12345678901234567890.50, "answer": {"reason": "worn", "copies": 1}}"#;
    serde_json::from_str(text).unwrap()
}

/// A client of 2026-07-28.
pub(super) struct Modern {
    url: String,
    capabilities: Value,
    pub token: Option<String>,
    /// Of the last reply.
    status: u16,
}

impl Modern {
    pub fn new(server: &Server) -> Modern {
        let capabilities = json!({"elicitation": {}, "extensions": {"io.modelcontextprotocol/tasks": {}}});
        Modern { url: server.url(MCP, "/mcp"), capabilities, token: None, status: 0 }
    }

    pub fn retry(&mut self, tool: &str, arguments: Value, asked: &Value, responses: Value) -> Value {
        let state = &asked["requestState"];
        let params = json!({"name": tool, "arguments": arguments, "requestState": state, "inputResponses": responses});
        self.exchange("tools/call", params)
    }
}

impl Mcp for Modern {
    fn exchange(&mut self, method: &str, mut params: Value) -> Value {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "e2e", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": self.capabilities,
        });
        let mut request =
            client().post(&self.url).header("mcp-protocol-version", "2026-07-28").header("mcp-method", method);
        if let Some(name) = params["name"].as_str().or(params["taskId"].as_str()) {
            request = request.header("mcp-name", name);
        }
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let response =
            request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).send().unwrap();
        self.status = response.status().as_u16();
        response.json().unwrap()
    }
}

#[track_caller]
fn assert_refused(reply: &Value, part: &str) {
    assert_eq!(reply["error"]["code"], -32602, "{reply}");
    crate::support::assert_contains(reply["error"]["message"].as_str().unwrap(), part);
}
