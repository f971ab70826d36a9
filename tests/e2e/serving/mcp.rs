use super::*;
use crate::support::{HttpMcp, Mcp, Run, repository, text};

fn tool(tools: &[Value], name: &str) -> Value {
    tools.iter().find(|tool| tool["name"] == name).unwrap().clone()
}

fn check_everything(mcp: &mut impl Mcp) {
    let described = tool(&mcp.tools(), "get-boat");
    assert_eq!(described["annotations"], json!({"title": "Get a boat", "readOnlyHint": true}));
    assert_eq!(described["inputSchema"]["required"], json!(["id"]));

    let boat = mcp.call("get-boat", json!({"id": "1"}));
    assert_eq!((text(&boat).as_str(), &boat["structuredContent"]), (r#"{"name":"Tern"}"#, &json!({"name": "Tern"})));
    let boats = mcp.call("list-boats", json!({}));
    assert_eq!(text(&boats), r#"[{"name":"Tern"},{"name":"Skua"}]"#);
    assert_eq!(boats["structuredContent"]["result"][1]["name"], "Skua");
    let picture = &mcp.call("get-boat", json!({"id": "picture"}))["content"];
    assert_eq!(*picture, json!([{"type": "image", "data": "iVBORw0KGgoA/w==", "mimeType": "image/png"}]));
    let digits = r#"{"z":12345678901234567890123,"a":0.10,"m":-9223372036854775809}"#;
    let added = mcp.call("add-boat", json!({"body": serde_json::from_str::<Value>(digits).unwrap()}));
    assert_eq!((text(&added).as_str(), added["structuredContent"].to_string().as_str()), (digits, digits));

    for (arguments, cause) in [(json!({"id": "sunk"}), "404"), (json!({}), "`id`")] {
        let failed = mcp.call("get-boat", arguments);
        assert_eq!(failed["isError"], true);
        assert_contains(&text(&failed), cause);
    }
    assert_eq!(mcp.call("find-boats", json!({"flag": "fi"}))["isError"], false);
    assert_contains(
        &text(&mcp.call("find-boats", json!({"flag": "fi", "limit": 1}))),
        "exactly one of `flag`, `limit`",
    );
    assert_eq!(mcp.exchange("tools/call", json!({"name": "scuttle"}))["error"]["code"], -32602);

    let listed = mcp.request("resources/list", json!({}));
    let uris: Vec<_> = listed["resources"].as_array().unwrap().iter().map(|resource| &resource["uri"]).collect();
    assert_eq!(uris, ["harbour://rules/charts/north%20quay.png", "harbour://rules/speed.md"]);
    let templates = mcp.request("resources/templates/list", json!({}));
    assert_eq!(templates["resourceTemplates"][0]["uriTemplate"], "harbour://boats/{id}");
    let mut read = |uri: &str| mcp.exchange("resources/read", json!({"uri": uri}));
    assert_eq!(read("harbour://rules/speed.md")["result"]["contents"][0]["text"], "Five knots.\n");
    assert_eq!(read("harbour://rules/charts/north%20quay.png")["result"]["contents"][0]["blob"], "iVBORw0KGgoA/w==");
    assert_eq!(read("harbour://boats/7")["result"]["contents"][0]["text"], r#"{"name":"Tern"}"#);
    for absent in ["rules/../private.txt", "rules/%2e%2e%2fprivate.txt", "rules/link.txt", "rules/.env", "boats/sunk"] {
        assert_eq!(read(&format!("harbour://{absent}"))["error"]["code"], -32002, "{absent}");
    }

    let prompt = mcp.request("prompts/get", json!({"name": "greet", "arguments": {"skipper": "<{{Ada}}>"}}));
    assert_eq!(prompt["messages"][0]["content"]["text"], "Welcome <{{Ada}}> ashore.");
    assert_eq!(prompt["messages"][1]["content"]["resource"]["text"], "Five knots.\n");
    assert_eq!(mcp.call("berth", json!({"quay": "north quay"}))["content"][1], picture[0]);
    assert_contains(&text(&mcp.call("berth", json!({"quay": "../../private"}))), "could not be attached");
    let asked = json!({"ref": {"type": "ref/resource", "uri": "harbour://fleets/{flag}"}, "argument": {"name": "flag", "value": "f"}});
    assert_eq!(mcp.request("completion/complete", asked)["completion"]["values"], json!(["fi", "fr"]));
    assert_contains(&mcp.exchange("prompts/get", json!({"name": "greet"}))["error"].to_string(), "`skipper`");

    let surveyed = mcp.request("tools/call", json!({"name": "survey", "_meta": {"progressToken": "p"}}));
    assert_eq!(surveyed["isError"], false);
}

fn progress(notifications: &[Value]) -> Vec<f64> {
    notifications.iter().filter_map(|note| note["params"]["progress"].as_f64()).collect()
}

#[test]
fn over_http() {
    let (server, _upstream, _folder) = harbour(&[]);
    let mut mcp = server.mcp(MCP);
    assert_eq!(
        (&mcp.info["serverInfo"]["name"], &mcp.info["instructions"]),
        (&json!("harbour"), &json!("Ask about boats."))
    );
    check_everything(&mut mcp);
    assert_eq!(progress(&mcp.notifications), [1.0, 2.0, 3.0]);
    for path in ["/", "/mcp/", "/mcp/harbour"] {
        assert_eq!(HttpMcp::connect(&server.url(MCP, path), &[]).tool_names(), mcp.tool_names());
    }
    assert_problem(client().post(server.url(MCP, "/mcp/other")).send().unwrap(), 404, "/mcp");
}

#[test]
fn over_stdio() {
    let upstream = registry();
    let folder = folder(&upstream.url);
    // The client fails on any line of stdout that is not JSON-RPC.
    let mut mcp = folder.stdio(&["harbour.yaml", "--log-level=trace"]);
    check_everything(&mut mcp);
    assert_eq!(progress(&mcp.notifications), [1.0, 2.0, 3.0]);
    assert_eq!(mcp.close(), Some(0));
}

#[test]
fn the_official_python_client_in_both_revisions_and_transports() {
    let (server, _upstream, folder) = harbour(&[]);
    let mut python = std::process::Command::new(repository("target/test-tools/venv/bin/python"));
    python.arg(repository("tests/clients/harbour_mcp.py")).current_dir(folder.root());
    python.args([&server.url(MCP, "/mcp"), env!("CARGO_BIN_EXE_naftiko-rs")]);
    Run::of(python).exits(0).says("4 connections checked");
}

#[test]
fn a_bare_post_gets_plain_json() {
    let (server, _upstream, _folder) = harbour(&[]);
    let post = |body: String| client().post(server.url(MCP, "/")).body(body).send().unwrap();
    let reply = post(message(1, "tools/call", json!({"name": "survey", "_meta": {"progressToken": 1}})).to_string());
    assert_eq!(reply.headers()["content-type"], "application/json");
    assert_eq!(text(&reply.json::<Value>().unwrap()["result"]), r#"{"name":"Tern"}"#);
    assert_eq!(post("{".to_owned()).json::<Value>().unwrap()["error"]["code"], -32700);
    assert_eq!(get(&server, MCP, "/mcp").status(), 405);
}

#[test]
fn the_2026_revision_needs_no_wrapper_and_checks_its_headers() {
    let (server, _upstream, _folder) = harbour(&[]);
    let reply = modern(&server, "tools/call", json!({"name": "boat-names"})).send().unwrap();
    assert!(!reply.headers().contains_key("mcp-session-id"));
    assert_eq!(reply.json::<Value>().unwrap()["result"]["structuredContent"], json!(["Tern", "Skua"]));
    let mismatched = modern(&server, "tools/call", json!({"name": "boat-names"})).header("mcp-name", "add-boat");
    assert_eq!(mismatched.send().unwrap().status(), 400);
}

/// A call with a progress token goes through rmcp's HTTP service, and one without takes a shorter way.
#[test]
fn a_progress_token_changes_no_reply() {
    let (server, _upstream, _folder) = harbour(&[]);
    let older = server.mcp(MCP);
    for (name, arguments) in [("get-boat", json!({"id": "1"})), ("get-boat", json!({})), ("boat-names", json!({}))] {
        let replies = [json!({}), json!({"progressToken": 1})].map(|meta| {
            let params = json!({"name": name, "arguments": arguments, "_meta": meta});
            let both = [
                older.post(&message(1, "tools/call", params.clone())),
                modern(&server, "tools/call", params).send().unwrap(),
            ];
            both.map(|reply| (reply.status(), reply.headers()["content-type"].clone(), reply.text().unwrap()))
        });
        assert_eq!(replies[0], replies[1]);
    }
}

#[test]
fn a_session_ends_on_delete_and_a_stateless_server_has_none() {
    let (server, _upstream, folder) = harbour(&[]);
    let mcp = server.mcp(MCP);
    let (name, id) = mcp.headers.iter().find(|(name, _)| name == "mcp-session-id").unwrap();
    assert_eq!(client().delete(server.url(MCP, "/mcp")).header(name, id).send().unwrap().status(), 200);
    assert_problem(mcp.post(&message(9, "ping", json!({}))), 404, "initialize");

    let replica = serve(&folder, &["--stateless"]);
    let mut stranger = HttpMcp::connect(&replica.url(MCP, "/mcp"), &[(name, id)]);
    assert_eq!(stranger.headers.iter().filter(|(header, _)| header == name).count(), 1);
    assert_eq!(stranger.call("get-boat", json!({"id": "1"}))["isError"], false);

    let greeting =
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}});
    for (mut client, hears_of_changes) in [(server.mcp(MCP), true), (stranger, false)] {
        assert_eq!(
            client.request("initialize", greeting.clone())["capabilities"]["tools"]["listChanged"],
            hears_of_changes
        );
    }
}

#[test]
fn cancelling_drops_the_upstream_request() {
    let upstream = Held::start();
    let folder = folder(&upstream.url);
    let call = message(77, "tools/call", json!({"name": "list-boats"}));
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 77}});

    let server = serve(&folder, &[]);
    let (mcp, other) = (server.mcp(MCP), server.mcp(MCP));
    std::thread::scope(|scope| {
        scope.spawn(|| mcp.post(&call));
        let held = upstream.next_call();
        let bystander = scope.spawn(|| other.post(&call).json::<Value>().unwrap());
        let kept = upstream.next_call();
        assert_eq!(mcp.post(&cancel).status(), 202);
        held.assert_dropped();
        kept.answer();
        assert_eq!(bystander.join().unwrap()["result"]["isError"], false, "another session's call was cancelled");
    });

    let mut stdio = folder.stdio(&["harbour.yaml"]);
    stdio.send(&call);
    let held = upstream.next_call();
    stdio.send(&cancel);
    held.assert_dropped();
    stdio.request("ping", json!({}));
    assert_eq!(stdio.notifications, Vec::<Value>::new(), "a cancelled call gets no reply");
}

#[test]
fn a_call_in_flight_at_the_end_of_stdin_gets_its_result_or_a_refusal() {
    for (grace, is_error) in [("10s", false), ("100ms", true)] {
        let upstream = Held::start();
        let mut mcp = folder(&upstream.url).stdio(&["harbour.yaml", "--grace-period", grace]);
        mcp.send(&message(77, "tools/call", json!({"name": "list-boats"})));
        let held = upstream.next_call();
        mcp.server.child.stdin = None;
        if !is_error {
            held.answer();
        }
        assert_eq!(mcp.receive()["result"]["isError"], is_error);
        assert_eq!(mcp.server.wait(), Some(0));
    }
}

#[test]
fn a_list_that_misses_keeps_to_its_schema_and_a_prompt_may_hold_stray_braces() {
    let upstream = Upstream::json(json!({"other": 1}));
    let file = r#"
naftiko: 1.0.0-alpha2
capability:
  consumes: [{type: http, namespace: api, baseUri: URL, resources: [{path: /x, operations: [{name: get}]}]}]
  exposes:
    - type: mcp
      namespace: edge
      port: 9090
      tools:
        - name: list
          call: api.get
          outputParameters: [{type: array, mapping: $.rows, items: {type: string, mapping: $.id}}]
      prompts: [{name: hi, arguments: [{name: who}], template: [{role: user, content: "{{#x}} for {{who}}"}]}]
"#;
    let mut mcp = Folder::with(&[("edge.yaml", &file.replace("URL", &upstream.url))]).stdio(&["edge.yaml"]);
    let listed = mcp.call("list", json!({}));
    assert_eq!((&listed["content"][0]["text"], &listed["structuredContent"]), (&json!("null"), &json!({"result": []})));
    let prompt = mcp.request("prompts/get", json!({"name": "hi", "arguments": {"who": "Ada"}}));
    assert_eq!(prompt["messages"][0]["content"]["text"], "{{#x}} for Ada");
}
