//! Callers whom a file names.

use serde_json::json;

use crate::support::*;

const FILE: &str = r#"
naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: rest
      namespace: api
      port: 8080
      authentication:
        type: apikey
        key: X-Key
        callers: &callers
          - {name: first, token: "{{env.FIRST}}", scopes: [write, read], claims: {team: docks}}
          - {name: second, token: "{{env.SECOND}}"}
      resources:
        - path: /me
          operations:
            - method: GET
              steps:
                - name: pick
                  type: choice
                  if: "auth.claims == {'sub': 'first', 'scope': 'read write', 'team': 'docks'}"
                  then: {type: fail, status: 409, message: It is the first.}
                  else: {type: fail, status: 410, message: It is another.}
    - type: mcp
      namespace: tools
      port: 9090
      authentication: {type: bearer, callers: *callers}
      tools: [{name: greet, description: Greets, outputParameters: [{name: word, type: string, value: hello}]}]
"#;

fn folder(file: &str) -> Folder {
    Folder::with(&[("a.yaml", file)]).env("FIRST", "first-token").env("SECOND", "second-token")
}

#[test]
fn a_key_says_who_calls() {
    let server = folder(FILE).serve(&["a.yaml"], &[8080, 9090]);
    for (key, status) in [("first-token", 409), ("second-token", 410), ("first", 401), ("", 401)] {
        assert_eq!(
            client().get(server.url(8080, "/me")).header("x-key", key).send().unwrap().status(),
            status,
            "{key}"
        );
    }
}

#[test]
fn a_session_is_its_openers_alone() {
    let server = folder(FILE).serve(&["a.yaml"], &[8080, 9090]);
    let mut mcp = HttpMcp::connect(&server.url(9090, "/mcp"), &[("authorization", "Bearer first-token")]);
    assert_contains(&text(&mcp.call("greet", json!({}))), "hello");
    let ping = json!({"jsonrpc": "2.0", "id": 9, "method": "ping"});
    for (token, status) in [("second-token", 404), ("first-token", 200)] {
        mcp.headers[0].1 = format!("Bearer {token}");
        assert_eq!(mcp.post(&ping).status(), status, "{token}");
    }
}

#[test]
fn callers_who_cannot_be_told_apart_keep_the_adapter_closed() {
    folder(FILE).run(&["validate", "a.yaml"]).exits(0);
    for (old, new, cause) in [
        ("name: second", "name: first", "two callers are named `first`"),
        ("env.SECOND", "env.FIRST", "have the same token"),
        (r#", token: "{{env.SECOND}}""#, "", "needs one `token`"),
        (r#""{{env.SECOND}}""#, r#""""#, "resolves to no secret"),
        ("name: second", "name: ' '", "cannot be empty"),
        ("{team: docks}", "{sub: second}", "comes from the caller's `name`"),
        ("{team: docks}", "{team: '{{env.TEAM}}'}", "cannot be a template"),
        ("[write, read]", "[write read]", "has a space"),
        ("key: X-Key", "key: X-Key\n        value: '{{env.SHARED}}'", "both `value` and `callers`"),
    ] {
        folder(&FILE.replace(old, new)).run(&["validate", "a.yaml"]).exits(1).says("bad-guard").says(cause);
    }
    let same = folder(FILE).env("SECOND", "first-token").run(&["serve", "a.yaml", "--port=8080=0", "--port=9090=0"]);
    assert!(!same.exits(1).says("have the same token").stderr.contains("first-token"));
}
