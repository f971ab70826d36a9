//! What an upstream is told of us and of the caller: claims, headers, tokens, signatures and certificates.

mod claims;
mod connections;
mod exchange;
mod headers;
mod refresh;
mod signatures;

use serde_json::{Value, json};

use crate::oauth::{Issuer, RESOURCE};
use crate::support::*;

/// A capability whose upstream `api` has these keys, and whose tool and route `read` and `write` call it.
fn capability(url: &str, keys: Value, guard: Value) -> Value {
    let mut upstream = json!({
        "type": "http", "namespace": "api", "description": "An API", "baseUri": url,
        "resources": [{"name": "things", "path": "/things", "operations": [
            {"name": "read", "method": "GET"},
            {"name": "write", "method": "POST"},
        ]}],
    });
    upstream.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    let tool = |name: &str| json!({"name": name, "description": "A tool", "call": format!("api.{name}")});
    let mut exposes = json!([
        {"type": "mcp", "namespace": "tools", "port": 9090, "tools": [tool("read"), tool("write")]},
        {"type": "rest", "namespace": "routes", "port": 8080, "resources": [
            {"path": "/read", "description": "A route", "operations": [{"method": "GET", "call": "api.read"}]},
            {"path": "/pass/{path}", "description": "A proxy", "forward": {"targetNamespace": "api"}},
        ]},
    ]);
    if !guard.is_null() {
        exposes.as_array_mut().unwrap().iter_mut().for_each(|adapter| adapter["authentication"] = guard.clone());
    }
    json!({"naftiko": "1.0.0-alpha2", "capability": {"consumes": [upstream], "exposes": exposes}})
}

fn folder(capability: &Value) -> Folder {
    Folder::with(&[("api.yaml", &format!("{capability:#}"))])
}

fn oauth_guard(issuer: &Issuer) -> Value {
    json!({"type": "oauth2", "authorizationServerUri": issuer.url, "resource": RESOURCE, "scopes": ["read"]})
}

/// The status and the text of a GET on the REST adapter.
fn get(server: &Server, path: &str, headers: &[(&str, &str)]) -> (u16, String) {
    let request = client().get(server.url(8080, path));
    let reply = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).send().unwrap();
    (reply.status().as_u16(), reply.text().unwrap())
}

fn bearer(token: &str) -> String {
    format!("Bearer {token}")
}

/// The keys of an upstream that gets its tokens as the issuer's client `relay`.
fn relay(issuer: &str, more: Value) -> Value {
    let mut auth = json!({
        "type": "oauth2", "tokenUrl": format!("{issuer}/token"), "clientId": "relay", "clientSecret": "{{env.RELAY}}",
    });
    auth.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"authentication": auth})
}

fn relay_folder(capability: &Value) -> Folder {
    folder(capability).env("RELAY", "relay-secret")
}
