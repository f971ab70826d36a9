//! A secret that upstreams echo back shows up nowhere.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::support::*;

/// Its middle survives every escaping, so that one search finds every spelling but base64.
const SECRET: &str = "k/+ \"Pl4ntedS3cret&=";
const MIDDLE: &str = "Pl4ntedS3cret";
const CREDENTIALS: [(&str, &str); 7] = [
    ("bearer", "authentication: {type: bearer, token: '{{KEY}}'}"),
    ("basic", "authentication: {type: basic, username: me, password: '{{KEY}}'}"),
    ("query", "authentication: {type: apikey, key: key, value: '{{KEY}}', placement: query}"),
    ("oauth", "authentication: {type: oauth2, tokenUrl: UPSTREAM/token, clientId: me, clientSecret: '{{KEY}}'}"),
    ("header", "inputParameters: [{name: X-Key, in: header, value: '{{KEY}}'}]"),
    ("cookie", "inputParameters: [{name: key, in: cookie, value: '{{KEY}}'}]"),
    ("path", "description: The key is in the path"),
];
const FAULTS: [&str; 5] = ["401", "500", "redirect", "loop", "garbled"];

fn capability(upstream: &str, collector: &str) -> String {
    let (mut consumes, mut tools, mut routes) = (String::new(), String::new(), String::new());
    for (name, credential) in CREDENTIALS {
        let path = if name == "path" { "/{{fault}}/{{KEY}}" } else { "/{{fault}}" };
        let resources = format!("[{{name: r, path: '{path}', operations: [{{name: get, method: GET}}]}}]");
        consumes +=
            &format!("{{type: http, namespace: {name}, baseUri: UPSTREAM, {credential}, resources: {resources}}},");
        let action = format!("description: d, call: {name}.get, outputParameters: [{{type: string, mapping: $.a}}]");
        tools += &format!("{{name: {name}, inputParameters: [{{name: fault, type: string}}], {action}}},");
        let operation = format!("{{method: GET, inputParameters: [{{name: fault, in: path}}], {action}}}");
        routes += &format!("{{path: '/{name}/{{fault}}', operations: [{operation}]}},");
    }
    let observability = format!("{{exporters: {{otlp: {{endpoint: '{collector}'}}}}}}");
    let file = format!(
        "naftiko: 1.0.0-alpha2
binds: [{{namespace: env, keys: {{KEY: KEY}}}}]
capability:
  consumes: [{consumes}]
  exposes:
    - {{type: mcp, namespace: tools, port: 9090, tools: [{tools}]}}
    - {{type: rest, namespace: api, port: 8080, resources: [{routes}]}}
    - {{type: control, port: 9199, management: {{info: true}}, observability: {observability}}}"
    );
    file.replace("UPSTREAM", upstream)
}

/// Fails as the path says, and repeats all that it was sent.
fn echo(request: &Request) -> Reply {
    let headers: Vec<_> = request.headers.values().map(|value| value.to_str().unwrap()).collect();
    let all = json!({"target": request.target, "headers": headers, "body": request.text()});
    let reply = Reply::json(all.clone()).header("x-echo", &all.to_string());
    match request.path().split('/').nth(1).unwrap() {
        "redirect" => reply.status(302).header("location", &format!("gopher://127.0.0.1{}", request.target)),
        "loop" => reply.status(302).header("location", &request.target),
        "garbled" => Reply::new("application/json", format!("{all}}}")),
        "500" => reply.status(500),
        _ => reply.status(401),
    }
}

fn holds_secret(text: &str) -> bool {
    let encoded = |pair: &str| BASE64_STANDARD.encode(pair).trim_end_matches('=').to_owned();
    let form_encoded = "me:k%2F%2B+%22Pl4ntedS3cret%26%3D";
    [MIDDLE.to_owned(), encoded(&format!("me:{SECRET}")), encoded(form_encoded)].iter().any(|form| text.contains(form))
}

#[test]
fn a_planted_secret_is_in_no_log_error_trace_metric_or_export() {
    let (upstream, collector) = (Upstream::start(echo), Upstream::json(json!({})));
    let folder = Folder::with(&[("a.yaml", &capability(&upstream.url, &collector.url))]);
    let folder = folder.env("KEY", SECRET).env("NAFTIKO_LOG_LEVEL", "trace").env("RUST_LOG", "trace");
    let mut seen = Vec::new();
    let mut server = folder.serve(&["a.yaml"], &[9090, 8080, 9199]);
    let get = |url: String| {
        let reply = client().get(url).send().unwrap();
        format!("{:?} {}", reply.headers().clone(), reply.text().unwrap())
    };
    let mut mcp = server.mcp(9090);
    for (name, _) in CREDENTIALS {
        for fault in FAULTS {
            let result = mcp.call(name, json!({"fault": fault}));
            assert_eq!(result["isError"], true, "{name} {fault}: {result}");
            assert!(holds_secret(&String::from_utf8_lossy(&echo(&upstream.last()).body)), "{name} sent no secret");
            seen.extend([result.to_string(), get(server.url(8080, &format!("/{name}/{fault}")))]);
        }
    }
    seen.push(json!(mcp.tools()).to_string());
    seen.extend(["/status", "/health/ready", "/metrics", "/traces"].map(|path| get(server.url(9199, path))));
    assert_eq!(server.stop(), Some(0));
    assert!(!collector.requests().is_empty());
    seen.extend(collector.requests().iter().map(Request::text));
    seen.push(server.stderr());

    let mut keep = |args: &[&str], code| {
        let run = folder.run(args).exits(code);
        seen.extend([run.stdout, run.stderr]);
    };
    for (name, _) in CREDENTIALS {
        keep(&["call", "a.yaml", name, "fault=401", "--log-format=json"], 1);
        keep(&["call", "a.yaml", name, "fault=401", "--dry-run"], 0);
    }
    keep(&["list", "a.yaml", "--json"], 0);
    keep(&["validate", "a.yaml"], 0);
    keep(&["export", "openapi", "a.yaml", "--output=openapi.yaml"], 0);
    seen.push(folder.read("openapi.yaml"));

    // With nobody listening, the errors are those of the HTTP library, which like to quote URLs.
    let closed = format!("http://127.0.0.1:{}", free_ports(1)[0]);
    for name in ["query", "path"] {
        seen.push(folder.run(&["call", "a.yaml", name, "fault=401", "--base-uri", &closed]).exits(1).stderr);
    }
    let leaks: Vec<_> = seen.iter().filter(|text| holds_secret(text)).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
    assert!(seen.iter().any(|text| text.contains("Bearer ***")), "no echo came back at all");
}
