//! Who may call what: named callers, rules and callers' rate limits.

mod callers;
mod crowd;
mod mistakes;
mod rate_limits;
mod scopes;
mod shown;
mod ways_in;

use reqwest::blocking::{RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::*;

const MCP: u16 = 9090;
const REST: u16 = 8080;
const SKILLS: u16 = 8081;
const MODERN: &str = "2026-07-28";

/// A caller's name, scopes and further claims. Its token is its name, after `key-of-`.
type Person<'p> = (&'p str, &'p [&'p str], Value);

fn named_guard(people: &[Person]) -> Value {
    let caller = |(name, scopes, claims): &Person| json!({"name": name, "token": format!("key-of-{name}"), "scopes": scopes, "claims": claims});
    json!({"type": "bearer", "callers": people.iter().map(caller).collect::<Value>()})
}

/// An authorization server that knows these people, and a guard that asks it.
fn oauth_guard(people: &[Person]) -> (Upstream, Value) {
    let token = |(name, scopes, claims): &Person| {
        let mut claims = claims.clone();
        (claims["active"], claims["aud"]) = (json!(true), json!("https://tools.test"));
        (claims["sub"], claims["scope"]) = (json!(name), json!(scopes.join(" ")));
        (format!("token=key-of-{name}&"), claims)
    };
    let tokens: Vec<_> = people.iter().map(token).collect();
    let issuer = Upstream::start(move |request| {
        let url = format!("http://{}", request.header("host").unwrap());
        let known = tokens.iter().find(|(start, _)| request.text().starts_with(start));
        let metadata = json!({"issuer": url, "introspection_endpoint": format!("{url}/introspect")});
        Reply::json(known.map_or(metadata, |(_, claims)| claims.clone()))
    });
    let guard = json!({
        "type": "oauth2", "authorizationServerUri": issuer.url, "resource": "https://tools.test", "tokenValidation": "introspection",
    });
    (issuer, guard)
}

/// `office.yaml`, with `guard` on each adapter. Whatever in it is called `vault` is for those who meet `rule`.
fn office(upstream: &Upstream, guard: &Value, rule: &Value) -> Folder {
    let file = include_str!("office.yaml").replace("UPSTREAM", &upstream.url).replace("GUARD", &guard.to_string());
    let file = file.replace("RULE", &rule.to_string());
    Folder::with(&[("office.yaml", &file), ("vault/plan.txt", "reached"), ("lobby/map.txt", "reached")])
}

fn reached() -> Upstream {
    Upstream::json(json!({"word": "reached"}))
}

fn serve(folder: &Folder, flags: &[&str]) -> Server {
    folder.serve(&[&["office.yaml", "--task-store=memory"], flags].concat(), &[MCP, REST, SKILLS])
}

/// One caller of a server. Over MCP it speaks `revision`, with no session.
struct Visitor<'v> {
    server: &'v Server,
    name: &'v str,
    revision: &'v str,
    client: reqwest::blocking::Client,
}

impl<'v> Visitor<'v> {
    fn new(server: &'v Server, name: &'v str) -> Self {
        Visitor { server, name, revision: MODERN, client: client() }
    }

    fn send(&self, request: RequestBuilder) -> Response {
        request.bearer_auth(format!("key-of-{}", self.name)).send().unwrap()
    }

    fn get(&self, port: u16, path: &str) -> Response {
        self.send(self.client.get(self.server.url(port, path)))
    }

    fn post(&self, method: &str, mut params: Value) -> Response {
        let mut request = self.client.post(self.server.url(MCP, "/mcp")).header("mcp-protocol-version", self.revision);
        if self.revision == MODERN {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": MODERN,
                "io.modelcontextprotocol/clientInfo": {"name": "e2e", "version": "1"},
                "io.modelcontextprotocol/clientCapabilities":
                    {"elicitation": {}, "extensions": {"io.modelcontextprotocol/tasks": {}}},
            });
            let name = ["name", "uri", "taskId"].iter().find_map(|key| params[key].as_str());
            request =
                name.into_iter().fold(request.header("mcp-method", method), |it, name| it.header("mcp-name", name));
        }
        self.send(request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})))
    }

    /// How a call ended. If it became a task, that is waited for.
    fn finish(&mut self, tool: &str, arguments: Value) -> Value {
        let mut reply = self.exchange("tools/call", json!({"name": tool, "arguments": arguments}));
        if let Some(id) = reply["result"].get("taskId").cloned() {
            wait_until("the task ends", || {
                reply = self.exchange("tasks/get", json!({"taskId": id}));
                reply["result"]["status"] != "working"
            });
        }
        reply
    }
}

impl Mcp for Visitor<'_> {
    fn exchange(&mut self, method: &str, params: Value) -> Value {
        self.post(method, params).json().unwrap()
    }
}
