//! Small MCP clients of the 2025-11-25 revision, which show the wire as it is.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::{PATIENCE, Server, client};

const REVISION: &str = "2025-11-25";

pub trait Mcp {
    /// Sends a request, and returns the whole reply, with its `result` or `error`.
    fn exchange(&mut self, method: &str, params: Value) -> Value;

    /// The `result` of a request that must succeed.
    #[track_caller]
    fn request(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.exchange(method, params);
        assert!(reply.get("result").is_some(), "{method}: {reply}");
        reply["result"].take()
    }

    fn tools(&mut self) -> Vec<Value> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.request("tools/list", params);
            tools.extend_from_slice(page["tools"].as_array().unwrap());
            let Some(cursor) = page["nextCursor"].as_str() else { return tools };
            params = json!({"cursor": cursor});
        }
    }

    /// Sorted.
    fn tool_names(&mut self) -> Vec<String> {
        let mut names: Vec<_> = self.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }
}

/// The text blocks of a tool's result, joined.
pub fn text(result: &Value) -> String {
    result["content"].as_array().unwrap().iter().filter_map(|block| block["text"].as_str()).collect()
}

fn greeting() -> Value {
    json!({"protocolVersion": REVISION, "capabilities": {}, "clientInfo": {"name": "e2e", "version": "1"}})
}

fn is_reply_to(id: u64, message: &Value) -> bool {
    message["id"] == id && message.get("method").is_none()
}

pub struct StdioMcp {
    pub server: Server,
    /// The result of `initialize`.
    pub info: Value,
    /// What arrived while a reply was awaited.
    pub notifications: Vec<Value>,
    lines: Receiver<String>,
    last_id: u64,
}

impl StdioMcp {
    pub fn start(mut command: Command) -> StdioMcp {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = Server::spawn(command);
        let stdout = BufReader::new(server.child.stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        let mut mcp = StdioMcp { server, info: Value::Null, notifications: Vec::new(), lines, last_id: 0 };
        mcp.info = mcp.request("initialize", greeting());
        mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }

    pub fn send(&mut self, message: &Value) {
        self.server.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    /// The next message. Anything on stdout that is not JSON fails the test.
    #[track_caller]
    pub fn receive(&mut self) -> Value {
        let line = self.lines.recv_timeout(PATIENCE * 5).expect("the server sent nothing more");
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON-RPC on stdout: {line}"))
    }

    /// Ends stdin, as a client that quits does, and returns the exit status.
    pub fn close(&mut self) -> Option<i32> {
        self.server.child.stdin = None;
        self.server.wait()
    }
}

impl Mcp for StdioMcp {
    fn exchange(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        loop {
            match self.receive() {
                reply if is_reply_to(self.last_id, &reply) => return reply,
                other => self.notifications.push(other),
            }
        }
    }
}

pub struct HttpMcp {
    /// The result of `initialize`.
    pub info: Value,
    /// What arrived on the streams of replies.
    pub notifications: Vec<Value>,
    /// Sent with every request, the session's id among them.
    pub headers: Vec<(String, String)>,
    client: reqwest::blocking::Client,
    url: String,
    last_id: u64,
}

impl HttpMcp {
    pub fn connect(url: &str, headers: &[(&str, &str)]) -> HttpMcp {
        let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let (client, url) = (client(), url.to_owned());
        let mut mcp = HttpMcp { info: Value::Null, notifications: Vec::new(), headers, client, url, last_id: 0 };
        mcp.info = mcp.request("initialize", greeting());
        mcp.headers.push(("mcp-protocol-version".to_owned(), REVISION.to_owned()));
        mcp.post(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).error_for_status().unwrap();
        mcp
    }

    pub fn post(&self, message: &Value) -> reqwest::blocking::Response {
        let request = self.client.post(&self.url).header("accept", "application/json, text/event-stream").json(message);
        self.headers.iter().fold(request, |request, (name, value)| request.header(name, value)).send().unwrap()
    }
}

impl Mcp for HttpMcp {
    fn exchange(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let response = self.post(&json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}));
        if let Some(session) = response.headers().get("mcp-session-id").filter(|_| method == "initialize") {
            self.headers.push(("mcp-session-id".to_owned(), session.to_str().unwrap().to_owned()));
        }
        let (status, body) = (response.status(), response.text().unwrap());
        // A JSON reply is one line, and an event stream has a message on each `data:` line.
        let messages = body.lines().filter_map(|line| serde_json::from_str(line.trim_start_matches("data:")).ok());
        let (mut replies, others): (Vec<_>, Vec<_>) = messages.partition(|message| is_reply_to(self.last_id, message));
        self.notifications.extend(others);
        replies.pop().unwrap_or_else(|| panic!("no reply to {method}: {status} {body}"))
    }
}
