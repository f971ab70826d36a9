//! What a caller may not use, it is not told of.

use super::*;

fn folder(upstream: &Upstream) -> Folder {
    let guard = named_guard(&[("guest", &[], json!({})), ("keeper", &["keys"], json!({}))]);
    office(upstream, &guard, &json!({"scopes": ["keys"]}))
}

/// Each answer must mention the vault to the keeper, and to nobody else, in whichever order they ask.
#[track_caller]
fn assert_only_the_keeper_hears(server: &Server, what: &str, ask: impl Fn(&mut Visitor) -> String) {
    for name in ["keeper", "guest", "keeper"] {
        let answer = ask(&mut Visitor::new(server, name));
        assert_eq!(answer.contains("vault"), name == "keeper", "{what} gave {name}: {answer}");
    }
}

#[test]
fn lists_documents_and_skills_leave_it_out() {
    let upstream = reached();
    let server = serve(&folder(&upstream), &[]);
    let shelf = json!({"type": "ref/resource", "uri": "vault://shelves/{shelf}"});
    for (method, params) in [
        ("tools/list", json!({})),
        ("resources/list", json!({})),
        ("resources/templates/list", json!({})),
        ("prompts/list", json!({})),
        ("skills/list", json!({})),
        ("resources/read", json!({"uri": "skill://doors/SKILL.md"})),
        ("completion/complete", json!({"ref": shelf, "argument": {"name": "shelf", "value": ""}})),
        ("prompts/get", json!({"name": "lobby-brief"})),
        ("tools/call", json!({"name": "lobby-tour"})),
        ("tools/call", json!({"name": "search-tools", "arguments": {"query": "door"}})),
        ("tools/call", json!({"name": "search-tools", "arguments": {"query": ""}})),
    ] {
        assert_only_the_keeper_hears(&server, method, |it| it.request(method, params.clone()).to_string());
    }
    for (port, path) in [
        (REST, "/openapi.json"),
        (SKILLS, "/skills"),
        (SKILLS, "/skills/doors"),
        (SKILLS, "/skills/doors/contents/SKILL.md"),
    ] {
        assert_only_the_keeper_hears(&server, path, |it| it.get(port, path).text().unwrap());
    }

    let (guest, keeper) = (Visitor::new(&server, "guest"), Visitor::new(&server, "keeper"));
    for path in ["/skills/vault-only", "/skills/vault-notes/download", "/skills/vault-notes/contents"] {
        assert_eq!([&guest, &keeper].map(|it| it.get(SKILLS, path).status().as_u16()), [404, 200], "{path}");
    }
    let wrong_method = |it: &Visitor| it.send(it.client.put(server.url(REST, "/doors"))).text().unwrap();
    assert_eq!([&guest, &keeper].map(|it| wrong_method(it).contains("DELETE")), [false, true]);
    let absent = guest.post("resources/read", json!({"uri": "vault://files/absent.txt"})).text().unwrap();
    assert_contains(&absent, "may not use");
    let mut deferred =
        HttpMcp::connect(&server.url(MCP, "/mcp?toolSearch=deferred"), &[("authorization", "Bearer key-of-guest")]);
    let card =
        client().get(server.url(MCP, "/server-card")).send().unwrap().error_for_status().unwrap().text().unwrap();
    for shown in [json!(deferred.tools()).to_string(), card] {
        assert!(!shown.contains("vault") && !shown.contains("keeper"), "{shown}");
    }
    let document: Value = keeper.get(REST, "/openapi.json").json().unwrap();
    assert_eq!(document["paths"]["/vault"]["get"]["security"], json!([{"bearer": ["keys"]}]));
}

#[test]
fn the_toolbox_neither_finds_nor_describes_nor_suggests_it() {
    let runs_code = cfg!(all(feature = "local-sandbox", target_os = "linux"));
    let flags: &[&str] = if runs_code { &["--tools=code", "--sandbox=local"] } else { &["--tools=search"] };
    let server = serve(&folder(&reached()), flags);
    let mut calls = vec![
        ("search-tools", json!({"query": "open a door"})),
        ("describe-tool", json!({"name": "open-door"})),
        ("call-tool", json!({"name": "open-door"})),
    ];
    calls.extend(runs_code.then(|| ("run-code", json!({"code": "dir(tools)"}))));
    for (tool, arguments) in calls {
        assert_only_the_keeper_hears(&server, tool, |it| it.finish(tool, arguments.clone()).to_string());
    }
    let described = Visitor::new(&server, "guest").call("describe-tool", json!({"name": "open-vault"}));
    assert_contains(&text(&described), "there is no tool named");
}

#[test]
fn no_shared_cache_may_keep_it() {
    let upstream = reached();
    let server = serve(&folder(&upstream), &[]);
    let mut keeper = Visitor::new(&server, "keeper");
    for (method, params, scope) in [
        ("tools/list", json!({}), "private"),
        ("resources/list", json!({}), "private"),
        ("resources/read", json!({"uri": "vault://ledger"}), "private"),
        ("resources/read", json!({"uri": "skill://doors/SKILL.md"}), "private"),
        ("resources/read", json!({"uri": "lobby://news"}), "public"),
    ] {
        assert_eq!(keeper.request(method, params.clone())["cacheScope"], scope, "{method} {params}");
    }
    for (path, control) in
        [("/vault", "private, max-age=60"), ("/openapi.json", "private"), ("/doors", "public, max-age=60")]
    {
        assert_eq!(keeper.get(REST, path).headers()["cache-control"], control, "{path}");
    }
}

#[test]
fn the_operator_sees_and_calls_everything() {
    let upstream = reached();
    let folder = folder(&upstream);
    folder.run(&["list", "office.yaml"]).exits(0).says("open-vault() [scope keys]");
    for name in ["open-vault", "read-vault"] {
        let called = folder.run(&["call", "office.yaml", name]).exits(0).says("reached");
        assert!(!called.stderr.contains("no-callers"), "{}", called.stderr);
    }
    folder.run(&["call", "office.yaml", "open-vault", "--claim=scope=other"]).exits(1).says("lacks the scope `keys`");
    folder.run(&["call", "office.yaml", "open-vault", "--claim=scope=other keys"]).exits(0);
    let mut mcp = folder.stdio(&["office.yaml"]);
    assert!(mcp.tool_names().contains(&"open-vault".to_owned()));
    assert_contains(&text(&mcp.call("open-vault", json!({}))), "reached");
    mcp.server.wait_for_log("cannot apply on stdio");
}
