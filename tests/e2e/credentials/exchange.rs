//! RFC 8693: each caller's token becomes one for the upstream.

use std::collections::HashSet;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::*;

fn exchanging(issuer: &Issuer, url: &str) -> Value {
    let keys = relay(&issuer.url, json!({"flow": "token_exchange", "audience": "depot", "scopes": ["parcels"]}));
    capability(url, keys, oauth_guard(issuer))
}

/// Answers with the claims of the token that it is shown. It refuses a POST, and quotes the token.
fn depot() -> Upstream {
    Upstream::start(|request| {
        let token = request.header("authorization").unwrap();
        match &*request.method {
            "GET" => {
                Reply::new("application/json", BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1).unwrap()).unwrap())
            }
            _ => Reply::json(json!({"refused": token})).status(401),
        }
    })
}

#[test]
fn under_load_each_caller_acts_with_one_token_of_its_own() {
    let (issuer, upstream) = (Issuer::start(), depot());
    let server = relay_folder(&exchanging(&issuer, &upstream.url)).serve(&["api.yaml"], &[9090, 8080]);
    // The first two are one person, with tokens that allow different things.
    let callers: Vec<(String, String)> = (0..8)
        .map(|number| format!("caller-{}", std::cmp::max(number, 1)))
        .zip(0..)
        .map(|(name, number)| (bearer(&issuer.sign(json!({"sub": name, "jti": format!("{number}")}))), name))
        .collect();
    let server = &server;
    let call = |(token, name): &(String, String), way: usize| {
        let (headers, client) = ([("authorization", &**token)], client());
        let mut mcp = HttpMcp::connect(&server.url(9090, "/mcp"), &headers);
        let ids = (0..15).map(|_| {
            let route = |path| client.get(server.url(8080, path)).header("authorization", token).send().unwrap();
            let claims: Value = match way {
                0 => route("/read").json().unwrap(),
                1 => route("/pass/things").json().unwrap(),
                _ => serde_json::from_str(&text(&mcp.call("read", json!({})))).unwrap(),
            };
            assert_eq!([&claims["sub"], &claims["aud"], &claims["scope"]], [&**name, "depot", "parcels"]);
            (token.clone(), claims["jti"].to_string())
        });
        ids.collect::<Vec<_>>()
    };
    let pairs: HashSet<(String, String)> = std::thread::scope(|scope| {
        let work = callers.iter().flat_map(|caller| (0..3).map(move |way| (caller, way)));
        let threads: Vec<_> = work.map(|(caller, way)| scope.spawn(move || call(caller, way))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let issued: HashSet<&String> = pairs.iter().map(|(_, id)| id).collect();
    assert_eq!((pairs.len(), issued.len(), upstream.requests().len()), (8, 8, 8 * 3 * 15));
}

#[test]
fn a_refusal_is_one_callers_alone_and_shows_no_token() {
    let (issuer, upstream) = (Issuer::start(), depot());
    let server = relay_folder(&exchanging(&issuer, &upstream.url)).serve(&["api.yaml"], &[9090, 8080]);
    let (good, barred) = (issuer.sign(json!({"sub": "ada"})), issuer.sign(json!({"sub": "bob", "barred": true})));
    assert_eq!(get(&server, "/read", &[("authorization", &bearer(&good))]).0, 200);
    let (status, refusal) = get(&server, "/read", &[("authorization", &bearer(&barred))]);
    assert_eq!((status, upstream.requests().len()), (403, 1));
    assert_contains(&refusal, "will not exchange this caller's token");

    let mut mcp = HttpMcp::connect(&server.url(9090, "/mcp"), &[("authorization", &bearer(&good))]);
    assert_contains(&text(&mcp.call("write", json!({}))), r#"{"refused":"Bearer ***"}"#);
    let sent: Vec<String> = upstream.requests().iter().map(|it| it.header("authorization").unwrap().into()).collect();
    assert!(sent.len() == 3 && sent[0] == sent[1] && sent[1] != sent[2], "a 401 brings one new token");
    assert!(!sent.contains(&bearer(&good)));
    assert!(!(refusal + &server.stderr()).contains("eyJ"));
}

#[test]
fn call_tool_and_a_resource_act_as_the_caller_too() {
    let (issuer, upstream) = (Issuer::start(), depot());
    let mut file = exchanging(&issuer, &upstream.url);
    file["capability"]["exposes"][0]["resources"] =
        json!([{"name": "mine", "uri": "depot://mine", "call": "api.read"}]);
    let server = relay_folder(&file).serve(&["api.yaml", "--tools", "search"], &[9090, 8080]);
    for name in ["ada", "bob"] {
        let token = bearer(&issuer.sign(json!({"sub": name})));
        let mut mcp = HttpMcp::connect(&server.url(9090, "/mcp"), &[("authorization", &token)]);
        let own = format!(r#""sub":"{name}""#);
        assert_contains(&text(&mcp.call("call-tool", json!({"name": "read"}))), &own);
        let read = mcp.request("resources/read", json!({"uri": "depot://mine"}));
        assert_contains(read["contents"][0]["text"].as_str().unwrap(), &own);
    }
}

#[test]
fn call_takes_the_token_and_a_dry_run_or_a_test_needs_none() {
    let (issuer, upstream) = (Issuer::start(), depot());
    let folder = relay_folder(&exchanging(&issuer, &upstream.url));
    let header = format!("--header=Authorization: Bearer {}", issuer.sign(json!({"sub": "ada"})));
    folder.run(&["call", "api.yaml", "read"]).exits(1).says("--header 'Authorization: Bearer");
    assert_eq!(folder.run(&["call", "api.yaml", "read", &header, "--record"]).exits(0).json()["sub"], "ada");
    assert!(!folder.read("api.test.yaml").contains("eyJ"));
    drop(issuer);
    folder.run(&["test", "api.yaml"]).exits(0);
    folder.run(&["call", "api.yaml", "read", "--dry-run"]).exits(0).says("authorization: Bearer ***");
    assert_eq!(upstream.requests().len(), 1);
}

#[test]
fn behind_another_guard_nothing_is_exchanged() {
    let upstream = Upstream::json(json!({"access_token": "shared"}));
    let keys = relay(&upstream.url, json!({"flow": "token_exchange"}));
    let folder = relay_folder(&capability(&upstream.url, keys, json!({"type": "bearer", "token": "{{env.RELAY}}"})));
    folder.run(&["validate", "api.yaml"]).exits(0).says("unknown-caller");
    let server = folder.serve(&["api.yaml"], &[9090, 8080]);
    assert_eq!(get(&server, "/read", &[("authorization", "Bearer relay-secret")]).0, 403);
    assert_eq!(upstream.requests().len(), 0);
}

#[test]
fn a_graphql_upstream_gets_the_callers_token_and_claims_too() {
    let (issuer, upstream) = (Issuer::start(), Upstream::json(json!({"data": {"me": "ada"}})));
    let mut file = exchanging(&issuer, &upstream.url);
    file["capability"]["consumes"][0] = json!({
        "type": "graphql", "namespace": "api", "endpoint": upstream.url,
        "authentication": file["capability"]["consumes"][0]["authentication"],
        "headers": {"X-User": "{{auth.claims.sub}}"},
        "operations": [{"name": "read", "document": "{ me }"}, {"name": "write", "document": "mutation { me }"}],
    });
    file["capability"]["exposes"][1]["resources"].as_array_mut().unwrap().pop();
    let server = relay_folder(&file).serve(&["api.yaml"], &[9090, 8080]);
    let token = bearer(&issuer.sign(json!({"sub": "ada"})));
    assert_eq!(get(&server, "/read", &[("authorization", &token)]).0, 200);
    let sent = upstream.last();
    assert_eq!(sent.header("x-user"), Some("ada"));
    assert!(sent.header("authorization").is_some_and(|it| it.starts_with("Bearer eyJ") && it != token));
}

#[test]
fn an_mcp_upstream_behind_oauth_sees_each_caller() {
    let issuer = Issuer::start();
    let mut guard = oauth_guard(&issuer);
    (guard["audience"], guard["scopes"]) = (json!("depot"), json!(["parcels"]));
    let tool = json!({"name": "read", "outputParameters": [{"name": "sub", "value": "{{auth.claims.sub}}"}]});
    let adapter = json!({"type": "mcp", "port": 9090, "authentication": guard, "tools": [tool]});
    let inner = folder(&json!({"naftiko": "1.0.0-alpha2", "capability": {"exposes": [adapter]}}));
    let inner = inner.serve(&["api.yaml"], &[9090]);
    let mut file = exchanging(&issuer, "");
    file["capability"]["consumes"][0] = json!({
        "type": "mcp", "namespace": "api", "endpoint": inner.url(9090, "/mcp"),
        "authentication": file["capability"]["consumes"][0]["authentication"],
        "tools": [{"name": "read"}],
    });
    file["capability"]["exposes"][0]["tools"].as_array_mut().unwrap().pop();
    file["capability"]["exposes"][1]["resources"].as_array_mut().unwrap().pop();
    let server = relay_folder(&file).serve(&["api.yaml"], &[9090, 8080]);
    let call = |name: &str| {
        let token = bearer(&issuer.sign(json!({"sub": name})));
        for _ in 0..5 {
            assert_eq!(get(&server, "/read", &[("authorization", &token)]), (200, json!({"sub": name}).to_string()));
        }
    };
    std::thread::scope(|scope| ["ada", "bob", "cy"].into_iter().for_each(|name| _ = scope.spawn(move || call(name))));
}
