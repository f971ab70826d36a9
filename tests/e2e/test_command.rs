//! `test` and `call --record`.

use serde_json::json;

use crate::support::{Folder, Reply, Upstream, assert_contains, run};

const SHOP: &str = r#"
naftiko: 1.0.0-alpha2
binds: [{namespace: env, keys: {TOKEN: TOKEN}}]
capability:
  consumes:
    - type: http
      namespace: shop
      baseUri: UPSTREAM/v1
      authentication: {type: bearer, token: "{{env.TOKEN}}"}
      resources:
        - path: /orders/{id}
          operations:
            - name: get-order
              inputParameters: [{name: id, in: path, type: integer}, {name: expand, in: query}]
            - name: attach
              method: POST
              bodyEncoding: multipart
              inputParameters: [{name: id, in: path, type: integer}, {name: scan, in: body, type: file}]
  exposes:
    - type: mcp
      namespace: tools
      port: 9090
      tools:
        - {name: get-order, description: Fetches an order., call: shop.get-order}
        - {name: attach, description: Attaches a scan., call: shop.attach}
"#;

const CASES: &str = r#"
cases:
  - name: finds <an> order
    tool: get-order
    arguments: {id: 7, expand: lines}
    upstream:
      - request: {method: GET, path: "/v1/orders/7?expand=lines", headers: {Authorization: Bearer ***, cookie: null}}
        reply: {json: {id: 7, total: 12.50}}
    result: {total: 12.50, id: 7}
  - name: refuses a word
    tool: get-order
    arguments: {id: seven}
    error: "`id`"
"#;

fn shop(upstream: &Upstream) -> Folder {
    Folder::with(&[("shop.yaml", &SHOP.replace("UPSTREAM", &upstream.url))])
}

#[test]
fn cases_pass_with_no_network_and_no_secret() {
    let upstream = Upstream::json(json!({}));
    let folder = shop(&upstream);
    folder.write("shop.test.yaml", CASES);
    for path in [".", "shop.yaml", "shop.test.yaml"] {
        assert_contains(&folder.run(&["test", path]).exits(0).stdout, "2 passed, 0 failed");
    }
    folder.run(&["validate", "."]).exits(0);
    assert!(upstream.requests().is_empty());
}

#[test]
fn each_kind_of_mismatch_fails_and_says_what_differs() {
    let folder = shop(&Upstream::json(json!({})));
    for (from, to, shown) in [
        ("result: {total: 12.50", "result: {total: 13", "-total: 13\n"),
        ("orders/7?", "orders/8?", "+path: /v1/orders/7?expand=lines"),
        ("Bearer ***", "Basic ***", "+  authorization: Bearer ***"),
        ("Authorization: Bearer ***", "Authorization: null", "+  authorization: Bearer ***"),
        ("reply: {json", "reply: {status: 404, json", "404"),
        ("{id: seven}", "{id: 8}", "/v1/orders/8"),
        ("    error:", "    upstream: [{request: {path: /never}}]\n    error:", "never sent"),
        ("error: \"`id`\"", "error: elephant", "elephant"),
        ("    result: {total: 12.50, id: 7}", "    error: refused", "succeeded"),
        ("tool: get-order\n    arguments: {id: seven}", "tool: get-ordr", "did you mean `get-order`"),
    ] {
        assert!(CASES.contains(from), "{from}");
        folder.write("shop.test.yaml", CASES.replace(from, to));
        let failed = folder.run(&["test", ".", "--junit", "report.xml", "--force"]).exits(1);
        assert_contains(&failed.stdout, shown);
        assert_contains(&failed.stdout, "1 passed, 1 failed");
        assert_contains(&folder.read("report.xml"), r#"tests="2" failures="1""#);
        assert_contains(&folder.read("report.xml"), "finds &lt;an&gt; order");
    }
}

#[test]
fn a_run_that_checks_nothing_fails() {
    let folder = shop(&Upstream::json(json!({})));
    folder.run(&["test", "."]).exits(1).says("--record");
    folder.write("shop.test.yaml", CASES);
    folder.run(&["test", ".", "--case", "no such"]).exits(1).says("no such");
    folder.write("shop.test.yaml", CASES.replace("result:", "reslt:"));
    assert_contains(&folder.run(&["test", "."]).exits(1).stdout, "reslt");
}

#[test]
fn recorded_calls_replay_and_hold_no_secret() {
    let upstream = Upstream::start(|request| match request.path() {
        "/v1/orders/1" => {
            let seen = request.header("authorization").unwrap();
            let body = format!(r#"{{"seen": "{seen}", "big": 123456789012345678901234567890.10}}"#);
            Reply::new("application/json", body).header("set-cookie", "session=cookie-secret")
        }
        "/v1/orders/2" => Reply::new("image/png", [137, 80, 0, 255]),
        _ => Reply::new("text/plain", "no such order").status(404),
    });
    let folder = shop(&upstream).env("TOKEN", "token-secret");
    folder.write("shop.test.yaml", format!("# Mine.{CASES}"));
    folder.run(&["call", "shop.yaml", "get-order", "id=1", "--record"]).exits(0);
    folder.run(&["call", "shop.yaml", "attach", "id=2", "scan=ink", "--record"]).exits(0);
    folder.run(&["call", "shop.yaml", "get-order", "id=3", "--record"]).exits(1);

    let recorded = folder.read("shop.test.yaml");
    assert!(recorded.starts_with(&format!("# Mine.{CASES}")) && !recorded.contains("-secret"), "{recorded}");
    assert_contains(&recorded, "123456789012345678901234567890.10");
    assert_contains(&folder.run(&["test", "."]).exits(0).stdout, "5 passed, 0 failed");
    assert_eq!(upstream.requests().len(), 3);
}

#[test]
fn a_recorded_oauth_call_holds_no_token() {
    let upstream = Upstream::start(|request| match request.path() {
        "/token" => Reply::json(json!({"access_token": "issued-secret", "token_type": "Bearer"})),
        _ => Reply::json(json!({"seen": request.header("authorization")})),
    });
    let oauth = r#"{type: oauth2, tokenUrl: UPSTREAM/token, clientId: shop-client, clientSecret: "{{env.TOKEN}}"}"#;
    let file = SHOP.replace(r#"{type: bearer, token: "{{env.TOKEN}}"}"#, oauth).replace("UPSTREAM", &upstream.url);
    let folder = Folder::with(&[("shop.yaml", &file)]).env("TOKEN", "client-secret");
    for id in ["id=1", "id=2"] {
        folder.run(&["call", "shop.yaml", "get-order", id, "--record=cases/all.test.yaml"]).exits(0);
    }
    let recorded = folder.read("cases/all.test.yaml");
    assert!(!recorded.contains("-secret"), "{recorded}");
    assert_contains(&folder.run(&["test", "cases"]).exits(0).stdout, "2 passed, 0 failed");
}

#[test]
fn the_bundled_capabilities_pass_their_cases() {
    run(&["test", "capabilities"]).exits(0);
}
