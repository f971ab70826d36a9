//! The way out of a jail. Every server here is the test's own, on loopback.

use reqwest::Method;
use serde_json::{Value, json};

use crate::sandbox_service::{Sandbox, Service};
use crate::support::{Folder, Mcp, Upstream, assert_contains, text};

fn port(server: &Upstream) -> &str {
    server.url.rsplit(':').next().unwrap()
}

fn outside(server: &Upstream) -> String {
    format!("host.sandbox.internal:{}", port(server))
}

/// What each of the three ways to connect gets: a plain request to the proxy, a tunnel, and no proxy at all.
fn fetched(sandbox: &Sandbox, authority: &str) -> [String; 3] {
    ["--noproxy ''", "--noproxy '' --proxytunnel", "--noproxy '*'"]
        .map(|way| sandbox.shell(&format!("curl -s {way} 'http://{authority}/a?b=c' || echo failed")))
}

#[test]
fn only_what_is_allowed_is_reached() {
    let (allowed, other) = (Upstream::json(json!("allowed")), Upstream::json(json!("other")));
    let service = Service::ready(&["--sandbox-allow", &outside(&allowed), "--sandbox-allow", "*.internal"]);
    let sandbox = service.create();
    assert_eq!(fetched(&sandbox, &outside(&allowed)), [r#""allowed""#; 3]);
    assert_eq!(allowed.requests().len(), 3);

    // The request goes to the host that was judged, under that name.
    sandbox.shell(&format!("curl -s -H 'Host: elsewhere.test' -U me:secret http://{}/x", outside(&allowed)));
    let sent = allowed.last();
    assert_eq!((sent.path(), sent.header("host")), ("/x", Some(outside(&allowed).as_str())));
    assert_eq!(sent.header("proxy-authorization"), None);

    for host in ["host.sandbox.internal", "localhost", "127.0.0.1", "[::1]", "0.0.0.0", "2130706433", "a.localhost"] {
        let [plain, tunnel, direct] = fetched(&sandbox, &format!("{host}:{}", port(&other)));
        assert_contains(&plain, &format!("--sandbox-allow {}", outside(&other)));
        assert_eq!([tunnel, direct], ["failed\n"; 2], "{host}");
    }
    assert!(other.requests().is_empty());
    // Once, however often it was tried.
    assert_eq!(service.process.stderr().matches(&format!("may not connect to {}", outside(&other))).count(), 1);
}

#[test]
fn a_star_does_not_open_the_host() {
    let server = Upstream::json(json!("private"));
    let service = Service::ready(&["--sandbox-allow", "*"]);
    let sandbox = service.create();
    for host in ["host.sandbox.internal", "localhost", "127.0.0.1", "[::ffff:127.0.0.1]"] {
        assert_contains(&fetched(&sandbox, &format!("{host}:{}", port(&server)))[0], "may not connect");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_sandboxs_own_rules_only_narrow() {
    let (allowed, other) = (Upstream::json(json!(1)), Upstream::json(json!(2)));
    let service = Service::ready(&["--sandbox-allow", &outside(&allowed)]);
    let is_reached = |sandbox: &Sandbox| fetched(sandbox, &outside(&allowed)).map(|reply| reply == "1");
    let listed = json!({"allowOut": ["host.sandbox.internal", "0.0.0.0/0"], "denyOut": ["0.0.0.0/0"]});
    for (settings, reaches) in [
        (json!({"allow_internet_access": true}), true),
        (json!({"allow_internet_access": false}), false),
        (json!({"network": {"denyOut": ["127.0.0.0/8", "::1"]}}), false),
        (json!({"network": {"allowOut": ["example.test"]}}), false),
        (json!({"network": listed}), true),
    ] {
        let sandbox = service.create_with(settings.clone());
        assert_eq!(is_reached(&sandbox), [reaches; 3], "{settings}");
        assert_contains(&fetched(&sandbox, &outside(&other))[0], "may not connect");
    }
    assert!(other.requests().is_empty());

    let sandbox = service.create();
    let rules = format!("/sandboxes/{}/network", sandbox.member("sandboxID"));
    let update = |body: Value| service.api(Method::PUT, &rules).json(&body).send().unwrap();
    assert_eq!(update(json!({"allow_internet_access": false})).status(), 204);
    assert_eq!(is_reached(&sandbox), [false; 3]);
    let refusal = update(json!({"rules": {"example.test": [{"transform": {"headers": {"a": "b"}}}]}}));
    assert_eq!(refusal.status(), 400);
    assert_contains(&refusal.text().unwrap(), "cannot keep the network rule `rules`");
    assert_eq!(is_reached(&sandbox), [false; 3]);
    update(json!({}));
    assert_eq!(is_reached(&sandbox), [true; 3]);
}

/// No host is allowed, so none of these names is even looked up.
#[test]
fn with_no_network_each_tool_fails_and_names_the_flag() {
    crate::sandbox_service::install_kernels();
    let mut mcp = Folder::with(&[]).stdio(&["builtin:code-interpreter-execute", "builtin:sandbox-workspace"]);
    let made = mcp.call("e2b-run-code", json!({"code": "1"}));
    let id = &made["structuredContent"]["sandboxID"];
    for (command, flag) in [
        ("npm install --registry https://npm.test lodash", "--sandbox-allow npm.test"),
        ("git clone https://git.test/a.git", "--sandbox-allow git.test"),
        ("curl -sS https://api.test:8443/", "--sandbox-allow api.test:8443"),
        ("pip install --index-url https://pip.test/simple tqdm", "--sandbox-allow pip.test"),
    ] {
        let result = mcp.call("e2b-run-command", json!({"sandboxID": id, "command": command}));
        assert_eq!(result["isError"], true, "{result}");
        assert_contains(&text(&result), flag);
    }
    for (language, code, flag) in [
        ("js", "require('zod')", "--sandbox-allow registry.npmjs.org"),
        ("ts", "import { z } from 'zod'; z", "sandbox setup --npm"),
        ("js", "await fetch('https://api.test/')", "--sandbox-allow api.test"),
        ("python", "import requests; requests.get('https://api.test/')", "--sandbox-allow api.test"),
        ("python", "import socket; socket.create_connection(('db.test', 5432))", "--sandbox-allow NAME:PORT"),
    ] {
        let result = mcp.call("e2b-run-code", json!({"sandboxID": id, "language": language, "code": code}));
        assert_eq!(result["isError"], true, "{result}");
        assert_contains(&text(&result), flag);
    }
}

#[test]
fn a_rule_that_could_never_hold_stops_the_start() {
    let refused = Folder::with(&[]).run(&["sandbox", "serve", "--sandbox-allow", "localhost:5432"]);
    refused.exits(2).says("host.sandbox.internal:5432");
}
