//! What applies to any HTTP upstream, and what no real server does on request, against a server of a few lines.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{folder_with, path_of, with};
use crate::support::{HttpMcp, Mcp, Reply, Request, Server, Upstream, assert_contains, text};

/// A server of 2025-06-18 that has `tools` and lists one on each page. A call gives its argument `give` as the result.
pub fn answer(request: &Request, tools: &Value) -> Reply {
    if request.method != "POST" {
        return Reply::new("text/plain", "").status(405);
    }
    let message = request.json();
    let (id, params) = (&message["id"], &message["params"]);
    let result = match message["method"].as_str().unwrap() {
        "initialize" => {
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "few", "version": "1"}})
        }
        "tools/list" => {
            let at: usize = params["cursor"].as_str().map_or(0, |at| at.parse().unwrap());
            json!({"tools": [tools[at]], "nextCursor": tools.get(at + 1).map(|_| (at + 1).to_string())})
        }
        "tools/call" => match &params["arguments"]["give"] {
            Value::Null => json!({"content": [{"type": "text", "text": params["arguments"].to_string()}]}),
            error if error["code"].is_number() => {
                return Reply::json(json!({"jsonrpc": "2.0", "id": id, "error": error}));
            }
            given => given.clone(),
        },
        _ if id.is_null() => return Reply::new("text/plain", "").status(202),
        _ => return Reply::new("text/plain", "unknown").status(400),
    };
    let session = format!("of-{}", request.header("x-user").unwrap_or("all"));
    Reply::json(json!({"jsonrpc": "2.0", "id": id, "result": result})).header("mcp-session-id", &session)
}

fn tools() -> Value {
    json!([{"name": "run", "inputSchema": {"type": "object"}}])
}

fn keys(url: &str, more: Value) -> Value {
    with(
        json!({"endpoint": format!("{url}/mcp"), "tools": {"run": {"inputParameters": {"give": {"type": "object"}}}}}),
        more,
    )
}

fn calls(upstream: &Upstream) -> Vec<Request> {
    upstream.requests().into_iter().filter(|request| request.text().contains("tools/call")).collect()
}

#[test]
fn every_request_carries_the_credential_and_a_refused_token_is_renewed() {
    let issued = AtomicUsize::new(0);
    let issuer = Upstream::start(move |_| {
        Reply::json(json!({"access_token": format!("t{}", issued.fetch_add(1, Ordering::Relaxed))}))
    });
    let upstream = Upstream::start(|request| match request.header("authorization") {
        Some("Bearer t0") if request.text().contains("tools/call") => Reply::new("text/plain", "expired").status(401),
        _ => answer(request, &tools()),
    });
    let oauth = json!({"type": "oauth2", "tokenUrl": issuer.url, "clientId": "id", "clientSecret": "{{env.SECRET}}"});
    let more = json!({"authentication": oauth, "headers": {"X-Team": "blue"}});
    let folder = folder_with(&[("few", keys(&upstream.url, more))]).env("SECRET", "hush-hush");
    folder.run(&["call", "tools.yaml", "few-run"]).exits(0);
    let seen = |request: &Request| {
        assert_eq!(request.header("x-team"), Some("blue"));
        let what = if request.body.is_empty() { request.method.clone() } else { request.json()["method"].to_string() };
        format!("{} {}", what.trim_matches('"'), request.header("authorization").unwrap())
    };
    assert_eq!(
        upstream.requests().iter().map(seen).collect::<Vec<_>>(),
        [
            "server/discover Bearer t0",
            "initialize Bearer t0",
            "notifications/initialized Bearer t0",
            "tools/list Bearer t0",
            "tools/call Bearer t0",
            "tools/call Bearer t1",
            "DELETE Bearer t1",
        ]
    );
}

#[test]
fn callers_with_their_own_keys_share_no_session_and_our_guard_keeps_its_token() {
    let upstream = Upstream::start(|request| answer(request, &tools()));
    let folder = folder_with(&[("few", keys(&upstream.url, json!({"forwardHeaders": [{"name": "X-User"}]})))]);
    let server = folder.serve(&["tools.yaml"], &[9090]);
    for user in ["a", "b", "a"] {
        let headers = [("x-user", user), ("authorization", "Bearer mine")];
        HttpMcp::connect(&server.url(9090, "/mcp"), &headers).call("few-run", json!({}));
    }
    let sessions: Vec<_> = calls(&upstream).iter().map(|it| it.header("mcp-session-id").unwrap().to_owned()).collect();
    assert_eq!(sessions, ["of-a", "of-b", "of-a"]);
    assert!(upstream.requests().iter().all(|request| request.header("authorization").is_none()));
    assert!(upstream.requests().iter().all(|request| request.header("x-user").is_some()));
    assert!(!server.stderr().contains("could not be verified"), "{}", server.stderr());
}

#[test]
fn hosts_proxies_and_certificates_apply() {
    let proxy = Upstream::start(|request| answer(request, &tools()));
    let folder = folder_with(&[("few", keys("http://tools.invalid", json!({})))]);
    let folder = ["http_proxy", "HTTP_PROXY"].iter().fold(folder, |folder, name| folder.env(name, &proxy.url));
    folder
        .run(&["call", "tools.yaml", "few-run", "--allow-host=other.invalid"])
        .exits(1)
        .says("`tools.invalid` is not allowed");
    assert!(proxy.requests().is_empty());
    folder.run(&["call", "tools.yaml", "few-run", "--allow-host=tools.invalid"]).exits(0);
    assert_eq!(calls(&proxy)[0].header("host"), Some("tools.invalid"));

    let mut python = Command::new("python3");
    python.arg(path_of("tests/clients/tls_upstream.py")).current_dir(folder.root()).stdout(Stdio::piped());
    let (mut secure, mut url) = (Server::spawn(python), String::new());
    BufReader::new(secure.child.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
    let moved = format!("--base-uri={}", url.trim());
    folder.run(&["call", "tools.yaml", "few-run", &moved]).exits(1).says("name a private CA");
    folder.run(&["call", "tools.yaml", "few-run", &moved, "--ca-file=ca.pem"]).exits(1).says("answered 405");
}

#[test]
fn a_write_is_never_repeated_and_a_read_is() {
    let upstream = Upstream::start(|request| match request.text().contains("tools/call") {
        true => Reply::new("text/plain", "busy").status(503),
        false => answer(request, &tools()),
    });
    let reads = json!({"tools": {"run": {"hints": {"readOnly": true}}}});
    let folder = folder_with(&[("writes", keys(&upstream.url, json!({}))), ("reads", keys(&upstream.url, reads))]);
    folder
        .run(&["call", "tools.yaml", "writes-run"])
        .exits(1)
        .says("the upstream answered 503 Service Unavailable: busy");
    assert_eq!(calls(&upstream).len(), 1);
    folder.run(&["call", "tools.yaml", "reads-run"]).exits(1);
    assert_eq!(calls(&upstream).len(), 4);
}

#[test]
fn a_result_is_held_to_its_servers_schema() {
    let schema = json!({"type": "object", "properties": {"count": {"type": "integer"}}});
    let listed = json!([{"name": "run", "inputSchema": {"type": "object"}, "outputSchema": schema}]);
    let upstream = Upstream::start(move |request| answer(request, &listed));
    let checking = |how: &str| {
        let mut keys = keys(&upstream.url, json!({}));
        keys["tools"]["run"]["validateOutput"] = how.into();
        keys
    };
    let folder = folder_with(&["fail", "warn", "off"].map(|how| (how, checking(how))));
    let mut mcp = folder.stdio(&["tools.yaml"]);
    let misfit = json!({"give": {"content": [], "structuredContent": {"count": "many"}}});
    let [failed, warned, passed] = ["fail-run", "warn-run", "off-run"].map(|tool| mcp.call(tool, misfit.clone()));
    assert_eq!([&failed["isError"], &warned["isError"], &passed["isError"]], [true, false, false]);
    [&failed, &warned].iter().for_each(|result| assert_contains(&text(result), "breaks its server's own schema"));
    assert_eq!(text(&passed), r#"{"count":"many"}"#);
    let missing = mcp.call("fail-run", json!({"give": {"code": -32002, "message": "no such page"}}));
    assert_contains(&text(&missing), "`fail.run` failed: no such page (error -32002)");
}

#[test]
fn what_is_no_mcp_server_is_called_that() {
    let page = Upstream::start(|_| Reply::new("text/html", "<h1>Sign in</h1>"));
    let folder = folder_with(&[("few", keys(&page.url, json!({})))]);
    folder
        .run(&["call", "tools.yaml", "few-run"])
        .exits(1)
        .says("(200 OK, text/html) is no MCP message; check `endpoint`");
}
