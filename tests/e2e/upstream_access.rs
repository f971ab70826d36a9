//! What spans several requests to an upstream: tokens, challenges, order, proxies and the log.

mod throttle;

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{
    Folder, Mcp, Reply, Server, Upstream, assert_contains, client, free_ports, repository, text, wait_until,
};

/// A folder whose `api.yaml` has `settings` on its upstream.
fn folder(url: &str, settings: &str) -> Folder {
    let file = format!(
        r#"
naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      baseUri: {url}
      {settings}
      resources: [{{path: "/{{at}}", operations: [{{name: read}}, {{name: write, method: POST}}]}}]
  exposes:
    - type: mcp
      namespace: access
      port: 9090
      tools:
        - {{name: read, call: api.read}}
        - name: flow
          steps:
            - {{type: call, name: a, call: api.read, with: {{at: first}}}}
            - {{type: call, name: b, call: api.read, with: {{at: second}}}}
            - {{type: call, name: c, call: api.write, with: {{at: write}}}}
            - {{type: call, name: d, call: api.read, with: {{at: last}}}}
"#
    );
    Folder::with(&[("api.yaml", &file)]).env("SECRET", "planted secret")
}

fn read(mcp: &mut impl Mcp, at: &str) -> String {
    text(&mcp.call("read", json!({"at": at})))
}

fn oauth(issuer: &Upstream) -> String {
    let client = r#"clientId: us, clientSecret: "{{env.SECRET}}", scopes: [a, b]"#;
    format!("authentication: {{type: oauth2, flow: client_credentials, tokenUrl: {}/token, {client}}}", issuer.url)
}

fn issuer(life: u32) -> Upstream {
    let issued = AtomicUsize::new(0);
    Upstream::start(move |_| {
        Reply::json(json!({"access_token": format!("token-{}", issued.fetch_add(1, SeqCst)), "expires_in": life}))
    })
}

fn bearers(upstream: &Upstream) -> Vec<String> {
    upstream.requests().iter().map(|request| request.header("authorization").unwrap().replace("Bearer ", "")).collect()
}

#[test]
fn a_token_is_shared_until_it_is_refused_and_never_shown() {
    let issuer = issuer(3600);
    let upstream = Upstream::start(|request| match (request.path(), request.header("authorization").unwrap()) {
        ("/revoked", "Bearer token-0") => Reply::json(json!({})).status(401),
        ("/never", sent) => Reply::new("text/plain", format!("bad {sent}")).status(401),
        _ => Reply::json(json!([1])),
    });
    let folder = folder(&upstream.url, &oauth(&issuer));
    let mut mcp = folder.stdio(&["api.yaml"]);
    assert_eq!(text(&mcp.call("flow", json!({}))), "[1]");
    assert_eq!(read(&mut mcp, "revoked"), "[1]");
    assert_contains(&read(&mut mcp, "never"), "bad Bearer ***");
    assert_eq!(bearers(&upstream), [&["token-0"; 5][..], &["token-1"; 2], &["token-2"]].concat());
    assert_eq!(issuer.last().text(), "grant_type=client_credentials&scope=a+b");
    assert_eq!(issuer.last().header("authorization"), Some("Basic dXM6cGxhbnRlZCtzZWNyZXQ="));
}

#[test]
fn a_token_that_has_run_out_is_replaced_before_use() {
    let (issuer, upstream) = (issuer(0), Upstream::json(json!([1])));
    let folder = folder(&upstream.url, &oauth(&issuer));
    let mut mcp = folder.stdio(&["api.yaml"]);
    assert_eq!([read(&mut mcp, "x"), read(&mut mcp, "x")], ["[1]"; 2]);
    assert_eq!(bearers(&upstream), ["token-0", "token-1"]);
}

#[test]
fn a_client_that_is_refused_tries_the_body_and_then_says_why() {
    let refusal = json!({"error": "invalid_client", "error_description": "planted secret"});
    let (issuer, upstream) =
        (Upstream::start(move |_| Reply::json(refusal.clone()).status(401)), Upstream::json(json!([])));
    let run = folder(&upstream.url, &oauth(&issuer)).run(&["call", "api.yaml", "read", "at=x"]);
    assert!(!run.exits(1).says("invalid_client").stderr.contains("planted"));
    assert_contains(&issuer.last().text(), "client_id=us&client_secret=planted+secret");
    assert!(upstream.requests().is_empty());
}

#[test]
fn a_digest_challenge_is_answered_and_remembered() {
    let upstream = Upstream::start(|request| match request.header("authorization") {
        Some(_) => Reply::json(json!([1])),
        None => Reply::json(json!({})).status(401).header("www-authenticate", r#"Digest realm="r", nonce="n""#),
    });
    let folder = folder(&upstream.url, r#"authentication: {type: digest, username: u, password: "{{env.SECRET}}"}"#);
    let mut mcp = folder.stdio(&["api.yaml"]);
    assert_eq!([read(&mut mcp, "x"), read(&mut mcp, "x")], ["[1]"; 2]);
    assert_eq!(upstream.requests().len(), 3);
    // md5(md5("u:r:planted secret") + ":n:" + md5("GET:/x")), from Python's hashlib.
    assert_contains(upstream.last().header("authorization").unwrap(), r#"response="f4a6990bb99708e2e2f7b2dbb74f7e20""#);
}

#[test]
fn independent_reads_run_together_and_a_write_keeps_its_place() {
    let both_arrived = Barrier::new(2);
    let upstream = Upstream::start(move |request| {
        if matches!(request.path(), "/first" | "/second") {
            both_arrived.wait();
        }
        Reply::json(json!([request.path()]))
    });
    assert_eq!(folder(&upstream.url, "").run(&["call", "api.yaml", "flow"]).exits(0).json(), json!(["/last"]));
    let paths: Vec<_> = upstream.requests().into_iter().map(|request| request.target).collect();
    assert_eq!(paths[2..], ["/write", "/last"]);
}

#[test]
fn a_failure_after_a_redirect_says_that_the_request_arrived() {
    let nowhere = format!("http://127.0.0.1:{}/", free_ports(1)[0]);
    let upstream = Upstream::start(move |_| Reply::json(json!({})).status(303).header("location", &nowhere));
    let folder = folder(&upstream.url, "retry: false");
    folder.run(&["call", "api.yaml", "read", "at=x"]).exits(1).says("the request arrived and got 303 See Other");
}

#[test]
fn a_refusal_names_its_step_and_passes_on_the_wait() {
    let upstream = Upstream::start(|request| match request.path() {
        "/write" => Reply::json(json!("busy")).status(429).header("retry-after", "120"),
        _ => Reply::json(json!([1])),
    });
    let folder = folder(&upstream.url, "");
    let server = folder.serve(&["api.yaml", "--expose=rest=8080"], &[9090, 8080]);
    let message = text(&server.mcp(9090).call("flow", json!({})));
    assert_eq!(
        message,
        r#"step `c`: the upstream answered 429 Too Many Requests (retry after 120 s): "busy" (at api.yaml:20)"#
    );
    let reply = client().post(server.url(8080, "/tools/flow")).json(&json!({})).send().unwrap();
    assert_eq!((reply.status().as_u16(), reply.headers()["retry-after"].to_str().unwrap()), (429, "120"));
}

#[test]
fn proxy_variables_are_used_except_for_loopback() {
    let proxy = Upstream::start(|request| match request.path() {
        "http://api.invalid/inward" => {
            Reply::json(json!({})).status(302).header("location", request.header("x-to").unwrap())
        }
        _ => Reply::json(json!(["proxy"])),
    });
    let direct = Upstream::json(json!(["direct"]));
    let call = |url: &str, at: &str| {
        let folder = folder(url, &format!("headers: {{X-To: {}}}", direct.url));
        let folder = folder.env("HTTP_PROXY", &proxy.url).env("http_proxy", &proxy.url);
        folder.env("NO_PROXY", "").env("no_proxy", "").run(&["call", "api.yaml", "read", at])
    };
    assert_eq!(call("http://api.invalid", "at=x").json(), json!(["proxy"]));
    call("http://api.invalid", "at=inward").exits(1).says("a local address");
    assert!(direct.requests().is_empty());
    assert_eq!(call(&direct.url, "at=x").json(), json!(["direct"]));
}

#[test]
fn each_call_logs_one_line_without_its_arguments_or_result() {
    let upstream = Upstream::json(json!(["private-result"]));
    let folder = folder(&upstream.url, "");
    let server = folder.serve(&["api.yaml", "--log-format=json"], &[9090]);
    let mut mcp = server.mcp(9090);
    read(&mut mcp, "private-argument");
    mcp.headers.push(("x-request-id".to_owned(), "theirs-1".to_owned()));
    mcp.call("read", json!({"at": ["private-argument"]}));
    server.wait_for_log("theirs-1");
    let log = server.stderr();
    let lines = log.lines().filter(|line| line.contains("request_id"));
    let calls: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(calls.iter().map(|call| &call["outcome"]).collect::<Vec<_>>(), ["ok", "bad_arguments"]);
    assert!(calls[0]["operation"] == "read" && calls[0]["duration_ms"].is_number(), "{log}");
    assert!(!log.contains("private-"), "{log}");
}

#[test]
fn a_private_ca_is_trusted_only_when_it_is_named() {
    let keys = Folder::with(&[]);
    let mut command = Command::new("python3");
    command.arg(repository("tests/clients/tls_upstream.py")).current_dir(keys.root()).stdout(Stdio::piped());
    let mut upstream = Server::spawn(command);
    let url = BufReader::new(upstream.child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let folder = folder(&url, "retry: false");
    folder.run(&["call", "api.yaml", "read", "at=x"]).exits(1).says("--ca-file");
    let trust = format!("--ca-file={}", keys.path("ca.pem").display());
    assert_eq!(folder.run(&["call", &trust, "api.yaml", "read", "at=x"]).json(), json!(["over TLS"]));
}
