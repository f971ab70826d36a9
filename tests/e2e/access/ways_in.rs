//! Every way in, against every kind of rule.

use super::*;

#[derive(Clone, Copy, Debug)]
enum Way {
    Tool(&'static str, &'static str),
    /// A method, with the key and the value of its one parameter.
    Request(&'static str, &'static str, &'static str),
    /// As `Request`, for something open that attaches what is not.
    Attaching(&'static str, &'static str),
    /// `call-tool` of `--tools`.
    Through(&'static str),
    /// `call-tool` of `toolSearch`, after an open tool.
    Batch,
    Code(&'static str),
    Http(&'static str, u16, &'static str),
}

const DIRECT: &[Way] = &[
    Way::Tool(MODERN, "open-vault"),
    Way::Tool("2025-11-25", "open-vault"),
    Way::Tool("2025-06-18", "open-vault"),
    Way::Tool("2025-03-26", "open-vault"),
    Way::Tool("2024-11-05", "open-vault"),
    Way::Tool(MODERN, "vault-later"),
    Way::Tool(MODERN, "vault-asks"),
    Way::Request("resources/read", "uri", "vault://ledger"),
    Way::Request("resources/read", "uri", "vault://shelves/vault-a"),
    Way::Request("resources/read", "uri", "vault://files/plan.txt"),
    Way::Request("resources/read", "uri", "skill://vault-notes/SKILL.md"),
    Way::Request("prompts/get", "name", "vault-brief"),
    Way::Attaching("tools/call", "lobby-tour"),
    Way::Attaching("prompts/get", "lobby-brief"),
    Way::Batch,
    Way::Http("DELETE", REST, "/doors"),
    Way::Http("GET", REST, "/vault/"),
    Way::Http("PUT", REST, "/vault-pass/inner"),
    Way::Http("POST", DERIVED, "/tools/open-vault"),
    Way::Http("GET", SKILLS, "/skills/vault-notes/contents/SKILL.md"),
];
const THROUGH_TOOLBOX: &[Way] = &[
    Way::Through("open-vault"),
    Way::Through("vault-later"),
    Way::Through("vault-asks"),
    Way::Code("tools.call('open-vault', {})"),
    Way::Code("tools.open_vault()"),
];
const DERIVED: u16 = 8082;
const RUNS_CODE: bool = cfg!(all(feature = "local-sandbox", target_os = "linux"));

impl Way {
    /// All that the caller gets back.
    fn take(self, visitor: &mut Visitor) -> String {
        visitor.revision = if let Way::Tool(revision, _) = self { revision } else { MODERN };
        let reply = match self {
            Way::Tool(_, name) => visitor.finish(name, json!({})),
            Way::Request(method, key, value) => visitor.exchange(method, json!({key: value})),
            Way::Attaching(method, name) => visitor.exchange(method, json!({"name": name})),
            Way::Through(name) => visitor.finish("call-tool", json!({"name": name})),
            Way::Batch => {
                visitor.finish("call-tool", json!({"calls": [{"name": "open-lobby"}, {"name": "open-vault"}]}))
            }
            Way::Code(code) => visitor.finish("run-code", json!({"code": code})),
            Way::Http(method, port, path) => {
                let request = visitor.client.request(method.parse().unwrap(), visitor.server.url(port, path));
                visitor.send(request).json().unwrap_or(json!("a file, reached"))
            }
        };
        reply.to_string()
    }

    /// What a refusal says.
    fn refusal(self) -> &'static str {
        match self {
            Way::Attaching(..) => r#""result""#,
            Way::Http(_, SKILLS, _) => "there is no skill",
            Way::Request(.., uri) if uri.starts_with("skill:") => "there is no resource",
            _ => "this caller may not use",
        }
    }
}

/// Each kind of rule has one caller who misses only that.
fn people() -> Vec<Person<'static>> {
    let claims = |changes: Value| {
        let mut claims = json!({
            "team": "docks", "groups": ["staff", "keys"], "realm": {"roles": ["warden"]},
            "https://office.test/level": 3, "verified": true,
        });
        claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        claims
    };
    let both: &[&str] = &["open", "vault"];
    vec![
        ("keeper", both, claims(json!({}))),
        ("one-scope", &["open", "vaults"], claims(json!({}))),
        ("no-scope", &[], claims(json!({}))),
        ("other-value", both, claims(json!({"team": "docks and more"}))),
        ("no-claim", both, claims(json!({"team": null}))),
        ("not-in-list", both, claims(json!({"groups": ["staff"]}))),
        ("other-nested", both, claims(json!({"realm": {"roles": ["guest"], "other": "warden"}}))),
        ("other-number", both, claims(json!({"https://office.test/level": 30}))),
        ("other-flag", both, claims(json!({"verified": false}))),
        ("other-name", both, claims(json!({}))),
    ]
}

fn rule() -> Value {
    let names: Vec<_> = people().into_iter().map(|(name, ..)| name).filter(|name| *name != "other-name").collect();
    json!({"scopes": ["open", "vault"], "claims": {
        "team": ["yard", "docks"], "groups": "keys", "realm.roles": ["warden"],
        "https://office.test/level": [3], "verified": true, "sub": names,
    }})
}

/// Moves the rules from the file to an overlay that sets them by a glob.
fn overlaid(folder: Folder) -> Folder {
    let rule = format!("authorization: {}", rule());
    let file = folder.read("office.yaml").replace(&format!(", {rule}"), "").replace(&rule, "");
    assert!(!file.contains("authorization:"));
    folder.write("office.yaml", file);
    folder.write("rules.yaml", format!("- {{match: '*', exposes: {{operations: {{'*vault*': {{{rule}}}}}}}}}"));
    folder
}

#[test]
fn no_way_in_passes_round_any_rule() {
    let (upstream, people) = (reached(), people());
    let (_issuer, oauth) = oauth_guard(&people);
    let toolbox: &[&str] = if RUNS_CODE { &["--tools=code", "--sandbox=local"] } else { &["--tools=search"] };
    let setups = [
        (office(&upstream, &named_guard(&people), &rule()), &[][..]),
        (overlaid(office(&upstream, &oauth, &rule())), &["--overlay=rules.yaml"]),
    ];
    for (setup, (folder, overlay)) in setups.iter().enumerate() {
        for (ways, flags) in [(DIRECT, &[][..]), (THROUGH_TOOLBOX, toolbox)] {
            let flags = [&["office.yaml", "--task-store=memory", "--expose=rest=8082"], *overlay, flags].concat();
            let server = folder.serve(&flags, &[MCP, REST, SKILLS, DERIVED]);
            let mut visitors: Vec<_> = people.iter().map(|(name, ..)| Visitor::new(&server, name)).collect();
            for way in ways {
                // Each run starts a kernel, so code is tried by one who may, one short of a scope and one of a claim.
                let is_code = matches!(way, Way::Code(_));
                let tries =
                    |name| !is_code || (RUNS_CODE && ["keeper", ["no-scope", "no-claim"][setup]].contains(&name));
                for visitor in visitors.iter_mut().filter(|visitor| tries(visitor.name)) {
                    let before = upstream.requests().len();
                    let got = way.take(visitor);
                    let sent: Vec<_> = upstream.requests().drain(before..).map(|request| request.target).collect();
                    let what = format!("{} by {way:?} with {flags:?} sent {sent:?} and got {got}", visitor.name);
                    // The open tool that attaches is itself called.
                    let own = usize::from(matches!(way, Way::Attaching("tools/call", _)));
                    if visitor.name == "keeper" {
                        assert!(got.contains("reached") && !got.contains("may not use"), "{what}");
                        assert!(!matches!(way, Way::Attaching(..)) || sent.len() == own + 1, "{what}");
                    } else {
                        assert!(got.contains(way.refusal()) && sent == ["/lobby"][..own], "{what}");
                        assert!(own == 1 || !got.contains("reached"), "{what}");
                    }
                }
            }
        }
    }
}

#[test]
fn the_nearest_rule_replaces_the_rest() {
    let people = [("staff", &["staff"][..], json!({})), ("keeper", &["vault"], json!({})), ("guest", &[], json!({}))];
    let folder = office(&reached(), &named_guard(&people), &json!({"scopes": ["vault"]}));
    let overlay = "- {match: '*', exposes: {authorization: {scopes: [staff]}, description: For staff, \
                   operations: {lobby-brief: {authorization: {scopes: []}}}}}";
    folder.write("rules.yaml", overlay);
    let server = serve(&folder, &["--overlay=rules.yaml"]);
    for (name, tools, prompts) in [("staff", [true, false], 1), ("keeper", [false, true], 2), ("guest", [false; 2], 1)]
    {
        let mut visitor = Visitor::new(&server, name);
        let listed = visitor.tool_names();
        assert_eq!(["open-lobby", "open-vault"].map(|tool| listed.iter().any(|it| it == tool)), tools, "{name}");
        assert_eq!(["/doors", "/vault"].map(|path| visitor.get(REST, path).status() != 403), tools, "{name}");
        assert_eq!(visitor.request("prompts/list", json!({}))["prompts"].as_array().unwrap().len(), prompts, "{name}");
        let greeted =
            HttpMcp::connect(&server.url(MCP, "/mcp"), &[("authorization", &format!("Bearer key-of-{name}"))]);
        for info in [greeted.info, visitor.request("server/discover", json!({}))] {
            assert_eq!(info["instructions"] == "For staff", name == "staff", "{info}");
        }
    }

    let server = serve(&folder, &["--overlay=rules.yaml", "--tools=code"]);
    let mut guest = Visitor::new(&server, "guest");
    assert_eq!(guest.tool_names(), [""; 0]);
    assert_contains(&text(&guest.call("run-code", json!({"code": "1"}))), "may run no code");
}

#[test]
fn files_that_share_a_port_keep_their_own_rules() {
    let guard = named_guard(&[("guest", &[], json!({})), ("keeper", &["vault"], json!({}))]);
    let file = |namespace: &str, path: &str, rule: &str| {
        let tool = "{name: greet, outputParameters: [{name: word, value: hello}]}";
        let adapter = format!("type: mcp, namespace: {namespace}, port: 9090, {path} authentication: {guard}, {rule}");
        format!("naftiko: 1.0.0-alpha2\ncapability: {{exposes: [{{{adapter} tools: [{tool}]}}]}}")
    };
    let rule = "authorization: {scopes: [vault]},";
    let files = [file("a", "", ""), file("b", "", rule), file("c", "path: /side,", rule)];
    let folder = Folder::with(&[("a.yaml", &files[0]), ("b.yaml", &files[1]), ("c.yaml", &files[2])]);
    let server = folder.serve(&["."], &[MCP]);
    for (name, path, tools) in [
        ("guest", "/mcp", &["a_greet"][..]),
        ("keeper", "/mcp", &["a_greet", "b_greet"]),
        ("guest", "/mcp/b", &[]),
        ("guest", "/side", &[]),
        ("keeper", "/side", &["greet"]),
    ] {
        let mut mcp = HttpMcp::connect(&server.url(MCP, path), &[("authorization", &format!("Bearer key-of-{name}"))]);
        assert_eq!(mcp.tool_names(), tools, "{name} at {path}");
    }
}
