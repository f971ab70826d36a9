//! Incoming OAuth 2.1, against npm's `oidc-provider`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use reqwest::blocking::Response;
use serde_json::{Value, json};

use crate::support::*;

pub const RESOURCE: &str = "https://tools.example/mcp";
const GUARDED: &str = r#"
naftiko: 1.0.0-alpha2
binds: [{namespace: env, keys: {GATE_SECRET: GATE_SECRET}}]
capability:
  exposes:
    - type: mcp
      namespace: tools
      port: 9090
      authentication: &oauth
        type: oauth2
        authorizationServerUri: ISSUER
        resource: https://tools.example/mcp
        scopes: [read]
        MORE
      tools: [{name: greet, description: Greets, outputParameters: [{name: word, type: string, value: hello}]}]
    - type: rest
      namespace: api
      port: 8080
      authentication: *oauth
      resources:
        - path: /greeting
          operations: [{method: GET, outputParameters: [{name: word, type: string, value: hello}]}]
"#;
const INTROSPECTION: &str =
    "tokenValidation: introspection\n        clientId: gate\n        clientSecret: '{{GATE_SECRET}}'";

pub struct Issuer {
    pub url: String,
    _process: Server,
}

impl Issuer {
    pub fn start() -> Issuer {
        let mut node = Command::new("node");
        node.arg(repository("tests/clients/authorization_server.cjs")).stdin(Stdio::piped()).stdout(Stdio::piped());
        node.env("NODE_PATH", repository("target/test-tools/node_modules"));
        let mut process = Server::spawn(node);
        let mut url = String::new();
        // The pipe stays with the process, which goes on printing notices.
        BufReader::new(process.child.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        assert!(url.starts_with("http"), "run `make test-tools`: {}", process.stderr());
        Issuer { url: url.trim().to_owned(), _process: process }
    }

    pub fn post(&self, path: &str, body: String) -> String {
        let request = client().post(format!("{}{path}", self.url)).basic_auth("agent", Some("agent-secret"));
        let reply = request.header("content-type", "application/x-www-form-urlencoded").body(body).send().unwrap();
        reply.error_for_status().unwrap().text().unwrap()
    }

    fn token(&self, resource: &str, scope: &str) -> String {
        let reply = self.post("/token", format!("grant_type=client_credentials&resource={resource}&scope={scope}"));
        serde_json::from_str::<Value>(&reply).unwrap()["access_token"].as_str().unwrap().to_owned()
    }

    /// A good token but for `changes`, where null takes a claim away.
    pub fn sign(&self, changes: Value) -> String {
        let good = json!({"iss": self.url, "aud": RESOURCE, "scope": "read", "exp": 4_000_000_000_u64});
        let mut claims = good.as_object().unwrap().clone();
        claims.extend(changes.as_object().unwrap().clone());
        claims.retain(|_, value| !value.is_null());
        self.post("/sign", Value::from(claims).to_string())
    }
}

fn serve(issuer: &str, more: &str, gate_secret: &str) -> Server {
    let file = GUARDED.replace("ISSUER", issuer).replace("MORE", more);
    Folder::with(&[("a.yaml", &file)]).env("GATE_SECRET", gate_secret).serve(&["a.yaml"], &[9090, 8080])
}

fn greet(server: &Server, token: &str) -> Response {
    client().get(server.url(8080, "/greeting")).bearer_auth(token).send().unwrap()
}

/// Both adapters must refuse the token, and name `cause`.
#[track_caller]
fn assert_refused(server: &Server, token: &str, status: u16, cause: &str) {
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    let over_mcp = client().post(server.url(9090, "/mcp")).bearer_auth(token).json(&ping).send().unwrap();
    for reply in [greet(server, token), over_mcp] {
        assert_eq!(reply.status(), status, "{cause}");
        assert_contains(reply.headers()["www-authenticate"].to_str().unwrap(), cause);
    }
}

#[test]
fn signed_tokens_are_checked_against_the_issuers_keys() {
    let (issuer, stranger) = (Issuer::start(), Issuer::start());
    let server = serve(&format!("{}/", issuer.url), "", "");
    let good = issuer.token(RESOURCE, "read+write");
    let mut mcp = HttpMcp::connect(&server.url(9090, "/mcp"), &[("authorization", &format!("Bearer {good}"))]);
    assert_eq!(text(&mcp.call("greet", json!({}))), r#"{"word":"hello"}"#);
    let listed = issuer.sign(json!({"aud": ["other", RESOURCE], "scope": null, "scp": ["read"]}));
    for token in [&good, &issuer.token(&format!("{RESOURCE}?ec"), "read"), &listed] {
        assert_eq!(greet(&server, token).status(), 200);
    }

    let parts: Vec<&str> = good.split('.').collect();
    let under = |header: Value, signature| {
        format!("{}.{}.{signature}", BASE64_URL_SAFE_NO_PAD.encode(header.to_string()), parts[1])
    };
    let other_claims = format!("{}.{}.{}", parts[0], listed.split('.').nth(1).unwrap(), parts[2]);
    for (token, cause) in [
        (issuer.token("https://other.example/mcp", "read"), "another audience"),
        (issuer.sign(json!({"aud": null})), "another audience"),
        (stranger.token(RESOURCE, "read"), "not signed by the issuer"),
        (issuer.sign(json!({"iss": stranger.url})), "another issuer"),
        (issuer.sign(json!({"iss": null})), "another issuer"),
        (issuer.sign(json!({"exp": null})), "no expiry"),
        (issuer.sign(json!({"nbf": 3_999_999_999_u64})), "not valid yet"),
        (issuer.sign(json!({"cnf": {"jkt": "x"}})), "bound to a key"),
        (under(json!({"alg": "none"}), ""), "not a JWT"),
        (under(json!({"alg": "HS256"}), parts[2]), "not a JWT"),
        (other_claims, "not signed by the issuer"),
        ("words".to_owned(), r#"error="invalid_token""#),
    ] {
        assert_refused(&server, &token, 401, cause);
    }
    assert_refused(&server, &issuer.token(RESOURCE, "write"), 403, r#"error="insufficient_scope""#);
    assert_refused(&server, &issuer.sign(json!({"scope": "reader"})), 403, r#"scope="read""#);

    let brief = issuer.token(&format!("{RESOURCE}?brief"), "read");
    wait_until("the token expires", || greet(&server, &brief).status() != 200);
    assert_refused(&server, &brief, 401, "expired");

    issuer.post("/rotate", String::new());
    let under_new_key = issuer.token(RESOURCE, "read");
    wait_until("the new key is fetched", || greet(&server, &under_new_key).status() == 200);
    assert_eq!(greet(&server, &good).status(), 401);
    drop(issuer);
    assert_eq!(greet(&server, &under_new_key).status(), 200, "known keys serve while the issuer is away");
}

#[test]
fn an_id_token_is_refused_and_a_clock_may_run_a_little_ahead() {
    let issuer = Issuer::start();
    let file = GUARDED.replace("ISSUER", &issuer.url).replace("MORE", "").replace("scopes: [read]", "");
    let server = Folder::with(&[("a.yaml", &file)]).serve(&["a.yaml"], &[9090, 8080]);
    for mark in [
        json!({"nonce": "n"}),
        json!({"at_hash": "h"}),
        json!({"auth_time": 1}),
        json!({"token_use": "id"}),
        json!({"typ": "ID"}),
    ] {
        let mut claims = mark;
        claims["scope"] = Value::Null;
        assert_refused(&server, &issuer.sign(claims), 401, "an ID token");
    }
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    for claims in [json!({"nonce": "n", "auth_time": 1}), json!({"scope": null}), json!({"nbf": now + 45})] {
        assert_eq!(greet(&server, &issuer.sign(claims.clone())).status(), 200, "{claims}");
    }
    assert_refused(&server, &issuer.sign(json!({"nbf": now + 600})), 401, "not valid yet");
}

#[test]
fn entra_ids_short_scopes_match_the_long_ones() {
    let issuer = Issuer::start();
    let file = GUARDED.replace("ISSUER", &issuer.url).replace("MORE", "").replace("[read]", "['api://app/read']");
    let server = Folder::with(&[("a.yaml", &file)]).serve(&["a.yaml"], &[9090, 8080]);
    for (scp, status) in [
        (json!("write read"), 200),
        (json!(["api://app/read"]), 200),
        (json!("reader app"), 403),
        (json!(["read"]), 403),
    ] {
        assert_eq!(greet(&server, &issuer.sign(json!({"scope": null, "scp": scp}))).status(), status, "{scp}");
    }
    assert_refused(&server, &issuer.sign(json!({})), 403, r#"scope="api://app/read""#);
}

#[test]
fn opaque_tokens_are_introspected_on_every_request() {
    let issuer = Issuer::start();
    let server = serve(&issuer.url, INTROSPECTION, "gate secret:+%");
    let opaque = format!("{RESOURCE}?opaque");
    let token = issuer.token(&opaque, "read");
    assert_eq!(greet(&server, &token).status(), 200);
    assert_refused(&server, &issuer.token("https://other.example/?opaque", "read"), 401, "another audience");
    assert_refused(&server, &issuer.token(&opaque, "write"), 403, "insufficient_scope");

    let misconfigured = serve(&issuer.url, INTROSPECTION, "an old secret");
    assert_eq!(greet(&misconfigured, &token).status(), 503);
    misconfigured.wait_for_log("401");

    issuer.post("/token/revocation", format!("token={token}"));
    assert_refused(&server, &token, 401, "not active");
}

#[test]
fn a_caller_without_a_token_learns_where_to_get_one() {
    let impostor = Upstream::json(json!({"issuer": "https://other.example", "jwks_uri": "http://127.0.0.1:1"}));
    let server = serve(&impostor.url, "", "");
    let reply = client().post(server.url(9090, "/mcp")).send().unwrap();
    assert_eq!(reply.status(), 401);
    let path = "/.well-known/oauth-protected-resource/mcp";
    let challenge = format!(r#"Bearer scope="read", resource_metadata="https://tools.example{path}""#);
    assert_eq!(reply.headers()["www-authenticate"], challenge);
    let metadata = json!({
        "resource": RESOURCE,
        "authorization_servers": [impostor.url],
        "scopes_supported": ["read"],
        "bearer_methods_supported": ["header"],
    });
    assert_eq!(client().get(server.url(9090, path)).send().unwrap().json::<Value>().unwrap(), metadata);

    let token = format!("{}.e30.AA", BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"RS256"}"#));
    assert_eq!(greet(&server, &token).status(), 503);
    server.wait_for_log("names the issuer");
}

#[test]
fn a_condition_reads_the_tokens_claims() {
    let issuer = Issuer::start();
    let steps = "steps: [{name: pick, type: choice, if: \"auth.claims.role == 'admin'\", \
                 then: {type: script, source: result = 1}, else: {type: fail, status: 403, message: No.}}]";
    let mock = "method: GET, outputParameters: [{name: word, type: string, value: hello}]";
    let file = GUARDED.replace("ISSUER", &issuer.url).replace("MORE", "").replace(mock, steps);
    let server = Folder::with(&[("a.yaml", &file)]).serve(&["a.yaml"], &[9090, 8080]);
    for (role, status) in [(json!("admin"), 200), (json!("guest"), 403), (Value::Null, 403)] {
        assert_eq!(greet(&server, &issuer.sign(json!({"role": role}))).status(), status, "{role}");
    }
}
