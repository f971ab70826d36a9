//! A rule that is wrong, or cannot apply, opens nothing.

use super::*;

fn keeper() -> Value {
    named_guard(&[("keeper", &["keys"], json!({}))])
}

#[track_caller]
fn assert_no_vault(folder: &Folder, cause: &str) {
    folder.run(&["validate", "office.yaml"]).exits(1).says(cause);
    let mut listed = folder.run(&["list", "office.yaml", "--json"]).exits(0).json();
    listed["leftOut"].take();
    assert!(listed.to_string().contains("open-lobby") && !listed.to_string().contains("vault"), "{cause}: {listed}");
}

#[test]
fn a_rule_with_a_mistake_leaves_out_what_it_guards() {
    let upstream = reached();
    for (rule, cause) in [
        (json!(null), "`authorization` is empty"),
        (json!({}), "`authorization` is empty"),
        (json!({"claims": {}}), "`authorization` is empty"),
        (json!("keys"), "write a mapping"),
        (json!({"scopes": "keys"}), "takes a list"),
        (json!({"scopes": null, "claims": {"team": "docks"}}), "`scopes` is empty"),
        (json!({"scopes": ["keys"], "claim": {"team": "docks"}}), "did you mean `claims`"),
        (json!({"scopes": ["keys write"]}), "has a space"),
        (json!({"scopes": ["{{env.SCOPE}}"]}), "cannot be a template"),
        (json!({"claims": {"team": []}}), "needs a value"),
        (json!({"claims": {"team": null}}), "needs a value"),
        (json!({"claims": {"realm": {"roles": ["warden"]}}}), "realm_access.roles"),
    ] {
        assert_no_vault(&office(&upstream, &keeper(), &rule), cause);
    }
    let misspelt = office(&upstream, &keeper(), &json!({"scopes": ["keys"]}));
    misspelt.write("office.yaml", misspelt.read("office.yaml").replace("authorization:", "authorisation:"));
    assert_no_vault(&misspelt, "did you mean `authorization`");
}

#[test]
fn over_http_a_rule_needs_a_guard_that_tells_callers_apart() {
    let (upstream, rule) = (reached(), json!({"scopes": ["keys"]}));
    for guard in [json!({"type": "none"}), json!({"type": "bearer", "token": "one-for-all"})] {
        assert_no_vault(&office(&upstream, &guard, &rule), "unchecked-rule");
    }
    let folder = office(&upstream, &keeper(), &rule);
    folder.write("office.yaml", folder.read("office.yaml").replace("port: 9090", "transport: stdio"));
    let mut command = folder.command(&["serve", "office.yaml", "--expose=rest=8082", "--port=8080=0", "--port=8081=0"]);
    let port = free_ports(1)[0];
    command.arg(format!("--port=8082={port}"));
    let mcp = StdioMcp::start(command);
    mcp.server.wait_for_log("gives it no route");
    let status =
        |tool| client().post(format!("http://127.0.0.1:{port}/tools/{tool}")).send().unwrap().status().as_u16();
    assert_eq!(["open-lobby", "open-vault"].map(status), [200, 404]);
}

#[test]
fn a_function_cannot_carry_a_rule() {
    let folder = office(&reached(), &keeper(), &json!({"scopes": ["keys"]}));
    let file = folder.read("office.yaml").replace("{name: later,", "{name: later, authorization: {scopes: [keys]},");
    folder.write("office.yaml", file);
    let listed = folder.run(&["list", "office.yaml"]).says("a function cannot have `authorization`").stdout;
    assert!(!listed.contains("lobby-later"), "{listed}");
}

#[test]
fn a_condition_that_a_missing_claim_slips_past_is_pointed_out() {
    let guard = named_guard(&[("admin", &[], json!({"role": "admin"})), ("nobody", &[], json!({}))]);
    for (condition, is_weak) in
        [("auth.claims.role != 'admin'", true), ("!has(auth.claims.role) || auth.claims.role != 'admin'", false)]
    {
        let stop = json!({"name": "stop", "type": "fail", "status": 403, "message": "No.", "onlyIf": condition});
        let steps = json!([stop, {"name": "go", "type": "script", "source": "result = 1"}]);
        let resource = json!({"path": "/x", "description": "X", "operations": [{"method": "GET", "steps": steps}]});
        let adapter = json!({"type": "rest", "port": REST, "authentication": guard, "resources": [resource]});
        let file = json!({"naftiko": "1.0.0-alpha2", "capability": {"exposes": [adapter]}});
        let server = Folder::with(&[("a.yaml", &file.to_string())]).serve(&["a.yaml"], &[REST]);
        let statuses = ["admin", "nobody"].map(|name| Visitor::new(&server, name).get(REST, "/x").status().as_u16());
        assert_eq!(statuses, [200, if is_weak { 200 } else { 403 }], "{condition}");
        assert_eq!(server.stderr().contains("weak-rule"), is_weak, "{}", server.stderr());
    }
}

const DESK: &str = "
naftiko: 1.0.0-alpha2
info: {label: Desk, description: Acts as its caller.}
capability:
  consumes:
    - type: http
      namespace: forge
      description: A forge.
      baseUri: http://127.0.0.1:9
      headers: {Sudo: '{{auth.claims.sub}}'}
      resources: [{path: /user, operations: [{name: me, method: GET}]}]
  exposes:
    - type: mcp
      namespace: desk
      port: 9090
      authentication: {type: bearer, callers: [{name: ada, token: '{{env.ADA}}', scopes: [use]}]}
      tools: [{name: me, description: Says who calls., call: forge.me, authorization: {claims: {sub: ada}}}]
    - {type: control, port: 9191}
";

#[test]
fn a_slip_for_a_claim_or_a_caller_is_found() {
    let validate =
        |old: &str, new: &str| Folder::with(&[("desk.yaml", &DESK.replace(old, new))]).run(&["validate", "desk.yaml"]);
    for slip in ["auth.sub", "auth.claim.sub", "claims.sub", "Auth.claims.sub"] {
        validate("auth.claims.sub", slip).exits(1).says("write `{{auth.claims.sub}}`");
    }
    validate("sub: ada", "sub: adda").exits(0).says("no caller has the name `adda`").says("did you mean `ada`?");
}

#[test]
fn an_overlays_rule_for_every_adapter_spares_the_control_adapter() {
    let overlay = "[{match: '*', exposes: {authorization: {scopes: [use]}, rateLimit: 5/m}}]";
    Folder::with(&[("desk.yaml", DESK), ("o.yaml", overlay)])
        .run(&["validate", "desk.yaml", "--overlay=o.yaml"])
        .exits(0);
}
