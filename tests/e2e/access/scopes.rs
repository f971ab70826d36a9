//! Rules beside an OAuth guard's own scopes, and the challenges that tell a client what to ask for.

use super::*;

fn challenge(reply: Response) -> String {
    assert_eq!(reply.status(), 403);
    let header = reply.headers()["www-authenticate"].to_str().unwrap();
    assert_contains(header, r#"error="insufficient_scope""#);
    header.split_once(r#" scope=""#).map_or("", |(_, rest)| rest.split('"').next().unwrap()).to_owned()
}

fn serve_with(upstream: &Upstream, guard_scopes: Value, rule: Value) -> (Upstream, Server) {
    let person = |name, scopes| (name, scopes, json!({"team": "docks"}));
    let people = [person("reader", &["read"][..]), person("writer", &["write"]), person("both", &["read", "write"])];
    let (issuer, mut guard) = oauth_guard(&people);
    guard["scopes"] = guard_scopes;
    (issuer, serve(&office(upstream, &guard, &rule), &[]))
}

fn statuses(server: &Server, path: &str) -> [u16; 3] {
    ["reader", "writer", "both"].map(|name| Visitor::new(server, name).get(REST, path).status().as_u16())
}

#[test]
fn a_rule_that_names_none_of_the_guards_scopes_comes_on_top_of_them() {
    let upstream = reached();
    let (_issuer, server) = serve_with(&upstream, json!(["read"]), json!({"scopes": ["write"]}));
    assert_eq!([statuses(&server, "/doors"), statuses(&server, "/vault")], [[200, 403, 200], [403, 403, 200]]);
    assert_eq!(challenge(Visitor::new(&server, "reader").get(REST, "/vault")), "read write");
}

#[test]
fn a_rule_that_names_some_of_the_guards_scopes_picks_from_them() {
    let upstream = reached();
    let (_issuer, server) = serve_with(&upstream, json!(["read", "write"]), json!({"scopes": ["write"]}));
    assert_eq!([statuses(&server, "/doors"), statuses(&server, "/vault")], [[403, 403, 200], [403, 200, 200]]);
    let mut reader = Visitor::new(&server, "reader");
    assert_eq!(challenge(reader.get(REST, "/vault")), "write");
    for (method, params) in [
        ("tools/call", json!({"name": "open-vault"})),
        ("resources/read", json!({"uri": "vault://files/plan.txt"})),
        ("prompts/get", json!({"name": "vault-brief"})),
    ] {
        assert_eq!(challenge(reader.post(method, params)), "read write", "{method}");
    }
    assert_eq!(reader.tool_names(), [""; 0]);
    assert_eq!(reader.request("skills/list", json!({}))["skills"], json!([]));
}

#[test]
fn no_scope_is_offered_where_only_a_claim_is_amiss() {
    let (_issuer, server) = serve_with(&reached(), json!(["read"]), json!({"claims": {"team": "yard"}}));
    let both = Visitor::new(&server, "both");
    assert_eq!(challenge(both.get(REST, "/vault")), "");
    let refusal = both.post("tools/call", json!({"name": "open-vault"})).text().unwrap();
    assert!(refusal.contains("its claim `team`") && !refusal.contains("yard"), "{refusal}");
}
