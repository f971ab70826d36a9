//! `{{auth.claims.NAME}}` and `identityHeaders`.

use super::*;

fn with_claims(url: &str, guard: Value) -> Value {
    let keys = json!({
        "headers": {"Sudo": "{{auth.claims.sub}}", "X-Team": "{{ auth.claims.team | default('none') }}"},
        "resources": [{"name": "things", "operations": [
            {"name": "read", "method": "GET", "path": "/users/{{auth.claims.sub}}/things"},
            {"name": "write", "method": "POST", "path": "/things", "inputParameters": [
                {"name": "owner", "in": "query"},
                {"name": "note", "in": "body", "required": false},
                {"name": "number", "in": "body", "value": "{{auth.claims.org.id}}"},
                {"name": "groups", "in": "body", "value": "{{auth.claims.https://id.example/groups}}"},
            ]},
        ]}],
    });
    let mut file = capability(url, keys, guard);
    file["capability"]["exposes"][0]["tools"][1]["with"] = json!({"owner": "user:{{auth.claims.sub}}"});
    file
}

#[test]
fn claims_fill_a_request_and_no_argument_can() {
    let (issuer, upstream) = (Issuer::start(), Upstream::json(json!({})));
    let server = folder(&with_claims(&upstream.url, oauth_guard(&issuer))).serve(&["api.yaml"], &[9090, 8080]);
    let claims = json!({"sub": "idp|a/b", "org": {"id": 7}, "https://id.example/groups": ["dev", "ops"]});
    let token = bearer(&issuer.sign(claims));
    assert_eq!(get(&server, "/read?auth.claims.sub=root", &[("authorization", &token), ("sudo", "root")]).0, 200);
    let sent = upstream.last();
    assert_eq!(sent.target, "/users/idp%7Ca%2Fb/things");
    assert_eq!((sent.header("sudo"), sent.header("x-team")), (Some("idp|a/b"), Some("none")));

    let mut mcp = HttpMcp::connect(&server.url(9090, "/mcp"), &[("authorization", &token)]);
    let listed = mcp.request("tools/list", json!({})).to_string();
    assert!(listed.contains("note") && !listed.contains("auth") && !listed.contains("owner"), "{listed}");
    mcp.call("write", json!({"owner": "root", "auth": {"claims": {"sub": "root"}}, "auth.claims.sub": "root"}));
    assert_eq!(upstream.last().target, "/things?owner=user%3Aidp%7Ca%2Fb");
    assert_eq!(upstream.last().json(), json!({"number": 7, "groups": "dev,ops"}));

    for (claims, cause) in [
        (json!({}), "needs the claim `sub`"),
        (json!({"sub": ""}), "needs the claim `sub`"),
        (json!({"sub": "a' or 'b"}), "cannot be sent"),
        (json!({"sub": "a".repeat(257)}), "cannot be sent"),
        (json!({"sub": "ada", "team": ["a,b"]}), "claim `team` cannot be sent"),
        (json!({"sub": "ada", "team": {"name": "a"}}), "claim `team` cannot be sent"),
    ] {
        let (status, text) = get(&server, "/read", &[("authorization", &bearer(&issuer.sign(claims)))]);
        assert_eq!(status, 403, "{text}");
        assert_contains(&text, cause);
    }
    assert_eq!(get(&server, "/read", &[("authorization", &bearer(&issuer.sign(json!({"sub": ".."}))))]).0, 400);
    assert_eq!(upstream.requests().len(), 2);
}

#[test]
fn a_claim_that_a_late_step_or_a_function_lacks_stops_the_first_write() {
    let upstream = Upstream::json(json!({}));
    let mut file = capability(&upstream.url, json!({}), Value::Null);
    file["capability"]["aggregates"] = json!([{"namespace": "own", "label": "Own", "functions": [
        {"name": "who", "outputParameters": [{"name": "who", "value": "{{auth.claims.sub}}"}]},
    ]}]);
    file["capability"]["exposes"][0]["tools"] = json!([{"name": "both", "steps": [
        {"name": "first", "type": "call", "call": "api.write"},
        {"name": "second", "type": "call", "call": "own.who"},
    ], "mappings": [{"targetName": "who", "value": "$.second.who"}]}]);
    let folder = folder(&file);
    folder.run(&["call", "api.yaml", "both"]).exits(1).says("needs the claim `sub`").says("`--claim`");
    assert_eq!(upstream.requests().len(), 0);
    assert_eq!(folder.run(&["call", "api.yaml", "both", "--claim", "sub=ada"]).exits(0).json(), json!({"who": "ada"}));
}

#[test]
fn identity_headers_replace_the_callers_copies() {
    let (issuer, upstream) = (Issuer::start(), Upstream::json(json!({})));
    let mut file = capability(&upstream.url, json!({"forwardHeaders": ["X-Mail"]}), oauth_guard(&issuer));
    file["capability"]["exposes"][1]["resources"][1]["forward"] = json!({
        "targetNamespace": "api",
        "trustedHeaders": ["X-User", "X-Mail"],
        "identityHeaders": {"X-User": "sub", "x-mail": {"claim": "email", "ifMissing": "omit"}},
    });
    let server = folder(&file).serve(&["api.yaml"], &[9090, 8080]);
    let pass = |claims: Value| {
        let token = bearer(&issuer.sign(claims));
        get(&server, "/pass/a", &[("authorization", &token), ("x-user", "root"), ("x-mail", "root@a.test")]).0
    };
    for (email, sent) in [(json!("ada@a.test"), Some("ada@a.test")), (Value::Null, None)] {
        assert_eq!(pass(json!({"sub": "ada", "email": email})), 200);
        let request = upstream.last();
        assert_eq!(request.headers.get_all("x-user").iter().collect::<Vec<_>>(), ["ada"]);
        assert_eq!((request.header("x-mail"), request.header("authorization")), (sent, None));
    }
    assert_eq!((pass(json!({})), upstream.requests().len()), (403, 2));
}

#[test]
fn a_result_that_depends_on_a_claim_is_never_public() {
    let (issuer, upstream) = (Issuer::start(), Upstream::json(json!({})));
    let mut file = with_claims(&upstream.url, oauth_guard(&issuer));
    let route = file["capability"]["exposes"][1].as_object_mut().unwrap();
    route.extend([("ttlMs".to_owned(), json!(60_000)), ("cacheScope".to_owned(), json!("public"))]);
    let folder = folder(&file);
    folder.run(&["validate", "api.yaml"]).exits(0).says("depends on who calls");
    let server = folder.serve(&["api.yaml"], &[9090, 8080]);
    let reply = client().get(server.url(8080, "/read")).bearer_auth(issuer.sign(json!({"sub": "ada"}))).send().unwrap();
    assert_eq!(reply.headers()["cache-control"], "private, max-age=60");
}

#[test]
fn mistakes_with_claims_are_named() {
    for (keys, cause) in [
        (json!({"headers": {"X-All": "{{auth.claims}}"}}), "one claim at a time"),
        (json!({"headers": {"Sudo": "{{auth.claims.sub}}"}, "forwardHeaders": ["sudo"]}), "any caller could replace"),
        (json!({"authentication": {"type": "bearer", "token": "{{auth.claims.sub}}"}}), "send the claim in `headers`"),
    ] {
        folder(&capability("https://api.test", keys, Value::Null)).run(&["validate", "api.yaml"]).exits(1).says(cause);
    }
}

#[test]
fn call_dry_run_record_and_test_take_claims() {
    let upstream = Upstream::json(json!({}));
    let folder = folder(&with_claims(&upstream.url, Value::Null));
    let call = ["call", "api.yaml", "read", "--claim", "sub=ada", "--claim", r#"team:=["a","b"]"#];
    folder.run(&[&call[..], &["--dry-run"]].concat()).exits(0).says("/users/ada/things").says("x-team: a,b");
    folder.run(&[&call[..], &["--record"]].concat()).exits(0);
    folder.run(&["test", "api.yaml"]).exits(0);
    folder.write("api.test.yaml", folder.read("api.test.yaml").replace("sub: ada", "sub: bob"));
    folder.run(&["test", "api.yaml"]).exits(1).says("/users/bob/things");
}
