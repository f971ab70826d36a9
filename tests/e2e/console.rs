//! The web console: who is let in, and what it keeps. A browser drives the page, from `tests/console/`.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Mcp, Server, Upstream, assert_contains, client, command, repository};

fn serve(upstream: &Upstream, flags: &[&str]) -> (Server, String) {
    let file = std::fs::read_to_string(repository("tests/console/harbour.yaml")).unwrap();
    let folder = Folder::with(&[("harbour.yaml", &file.replace("http://localhost:7000", &upstream.url))]);
    let server = folder
        .env("PORT_KEY", "k3y-of-the-port")
        .serve(&[&["harbour.yaml", "--console=0"], flags].concat(), &[9090, 8080, 8081]);
    let address = address_of(&server);
    (server, address)
}

fn address_of(server: &Server) -> String {
    server.wait_for_log("The console is at");
    server.stderr().lines().find_map(|line| line.strip_prefix("The console is at ")).unwrap().to_owned()
}

fn get(url: String) -> Value {
    client().get(url).send().unwrap().json().unwrap()
}

fn drive(jobs: &[&str]) {
    let mut node = Command::new("node");
    node.arg(repository("tests/console/run.mjs")).args(jobs).env("NAFTIKO_RS", command(&[]).get_program());
    let output = node.output().expect("node is missing: run `make test`");
    let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).join("\n");
    assert!(output.status.success(), "{said}");
}

#[test]
fn a_browser_browses_calls_watches_and_follows_edits() {
    drive(&["browsing", "calling", "markup", "watching", "editing"]);
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
#[test]
fn a_browser_runs_cells() {
    crate::sandbox_service::install_kernels();
    drive(&["cells"]);
}

#[test]
fn only_its_own_page_with_the_token_is_let_in() {
    let upstream = Upstream::json(json!({}));
    let (_server, address) = serve(&upstream, &["--log-level=error"]);
    let (origin, token) = address.trim_end_matches('/').rsplit_once('/').unwrap();
    assert!(origin.starts_with("http://127.0.0.1:") && token.len() == 32, "{address}");
    assert_ne!(serve(&upstream, &[]).1.rsplit('/').nth(1), Some(token));

    let page = client().get(&address).send().unwrap();
    assert_contains(
        page.headers()["content-security-policy"].to_str().unwrap(),
        "default-src 'none'; script-src 'self'",
    );
    assert_eq!(client().get(address.trim_end_matches('/')).send().unwrap().headers()["location"], format!("/{token}/"));
    for path in ["/", "/api/catalogue", &format!("/{}/api/catalogue", &token[1..]), &format!("/{token}0/")] {
        assert_eq!(client().get(format!("{origin}{path}")).send().unwrap().status(), 403, "{path}");
    }
    let order = json!({"key": "tool/list-ships", "arguments": {}, "isDry": false});
    let call = |name, value: &str| {
        client().post(format!("{address}api/calls")).json(&order).header(name, value).send().unwrap()
    };
    for (name, value) in [("host", "rebound.example"), ("origin", "http://127.0.0.1:1"), ("origin", "null")] {
        assert_eq!(call(name, value).status(), 403, "{name}: {value}");
    }
    assert!(upstream.requests().is_empty());
    assert_contains(&call("origin", origin).text().unwrap(), r#""state":"ok""#);
}

#[test]
fn it_keeps_the_latest_calls_and_only_the_start_of_a_large_one() {
    let upstream = Upstream::start(|request| {
        crate::support::Reply::json(json!("x".repeat(if request.path() == "/ships/large" { 3 << 20 } else { 1 })))
    });
    let (server, address) = serve(&upstream, &[]);
    let http = client();
    for id in (0..204).map(|id| id.to_string()).chain(["large".to_owned()]) {
        http.get(server.url(8080, &format!("/ships/{id}"))).send().unwrap().bytes().unwrap();
    }
    let calls = get(format!("{address}api/news"))["calls"].take();
    assert_eq!((calls.as_array().unwrap().len(), &calls[0]["number"]), (200, &json!(205)));
    assert_contains(get(format!("{address}api/calls/5"))["refused"].as_str().unwrap(), "Only the latest");
    assert_eq!(get(format!("{address}api/calls/6"))["makesCase"], true);
    let large = get(format!("{address}api/calls/205"));
    assert!(large.to_string().len() < 100_000 && large["makesCase"] == false && large["result"].is_null());
}

#[test]
fn it_watches_a_client_on_stdio_and_a_call_within_a_call() {
    let upstream = Upstream::json(json!({"id": 1}));
    let file = std::fs::read_to_string(repository("tests/console/harbour.yaml")).unwrap();
    let folder = Folder::with(&[("harbour.yaml", &file)]).env("PORT_KEY", "k3y-of-the-port");
    let mut mcp = folder.stdio(&["harbour.yaml", "--console=0", "--tools=search", "--base-uri", &upstream.url]);
    mcp.call("call-tool", json!({"name": "get-ship", "arguments": {"id": "1"}}));
    let address = address_of(&mcp.server);
    assert_eq!(get(format!("{address}api/news"))["calls"].as_array().unwrap().len(), 1);
    let call = get(format!("{address}api/calls/1"));
    let kinds: Vec<_> = call["parts"].as_array().unwrap().iter().map(|part| part["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["call", "upstream", "call", "request"]);
    assert_eq!(get(format!("{address}api/item?key=tool/get-ship"))["operation"]["isCallable"], true);
}

#[test]
fn a_port_that_is_taken_is_named_with_the_cure() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    let folder = Folder::with(&[]);
    folder
        .run(&["serve", "--stdio", "builtin:code-interpreter-execute", "--console", &port])
        .exits(1)
        .says("`--console 0`");
}
