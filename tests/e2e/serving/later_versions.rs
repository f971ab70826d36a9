//! What Ikanos added after beta4: mounts, cache hints, tool search, apps, skills on MCP and the server card.

use std::sync::Mutex;
use std::sync::mpsc::channel;

use serde_json::{Value, json};

use super::{MCP, get};
use crate::support::{Folder, HttpMcp, Mcp, PATIENCE, Reply, Server, Upstream, assert_contains, client};

const FILE: &str = include_str!("marina.yaml");
const KEY: &str = "marina-secret-4410";

fn office() -> Upstream {
    Upstream::start(|request| match request.path() {
        "/tides" => Reply::json(json!({"high": 6})).header("cache-control", "private, max-age=60").header("age", "20"),
        _ => Reply::json(json!({"free": 3})).header("set-cookie", "a=b").header("x-inner", "1"),
    })
}

fn folder(text: &str) -> Folder {
    Folder::with(&[("marina.yaml", text), ("chart.html", "<p>Tides</p>")]).env("MARINA_KEY", KEY)
}

fn marina(upstream: &Upstream) -> Server {
    folder(&FILE.replace("UPSTREAM", &upstream.url)).serve(&["marina.yaml"], &[MCP])
}

fn agent(server: &Server, query: &str) -> HttpMcp {
    HttpMcp::connect(&server.url(MCP, &format!("/agents{query}")), &[("authorization", &format!("Bearer {KEY}"))])
}

/// As a client of 2026-07-28, since earlier ones are given no cache hints.
fn read(server: &Server, uri: &str) -> Value {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "resources/read", "params": {"uri": uri, "_meta": meta}});
    let request =
        client().post(server.url(MCP, "/agents")).bearer_auth(KEY).header("mcp-protocol-version", "2026-07-28");
    let reply = request.header("mcp-method", "resources/read").header("mcp-name", uri).json(&message).send().unwrap();
    reply.json::<Value>().unwrap()["result"].take()
}

#[test]
fn adapters_share_a_port_by_host_and_path_each_behind_its_own_guard() {
    let upstream = office();
    let server = marina(&upstream);
    assert_eq!(get(&server, MCP, "/api/berths").text().unwrap(), r#"{"free":3}"#);
    for (path, status) in
        [("/agents", 401), ("/agents/mcp", 401), ("/berths", 404), ("/apis/berths", 404), ("/mcp", 404)]
    {
        assert_eq!(get(&server, MCP, path).status(), status, "{path}");
    }
    let as_host = |host| client().get(server.url(MCP, "/api/berths")).header("host", host).send().unwrap();
    assert_eq!(as_host("North.Marina.test:80").text().unwrap(), r#"{"berths":"reserved"}"#);
    assert_eq!(as_host("a.b.marina.test").status(), 403);
    assert_contains(&get(&server, MCP, "/api/openapi.json").text().unwrap(), "/api/berths");
}

#[test]
fn requests_beyond_the_most_in_progress_are_turned_away() {
    let ((arrived, arrival), (release, released)) = (channel(), channel::<()>());
    let released = Mutex::new(released);
    let upstream = Upstream::start(move |_| {
        arrived.send(()).ok();
        released.lock().unwrap().recv_timeout(PATIENCE).ok();
        Reply::json(json!({}))
    });
    let server = marina(&upstream);
    let url = server.url(MCP, "/api/berths");
    let first = std::thread::spawn(move || client().get(url).send().unwrap().status());
    arrival.recv_timeout(PATIENCE).unwrap();
    let second = get(&server, MCP, "/api/berths");
    assert_eq!((second.status().as_u16(), second.headers().contains_key("retry-after")), (503, true));
    drop(release);
    assert_eq!(first.join().unwrap(), 200);
    assert_eq!(get(&server, MCP, "/api/berths").status(), 200);
}

#[test]
fn replies_carry_cache_hints_and_trusted_headers() {
    let upstream = office();
    let server = marina(&upstream);
    let header =
        |path, name: &str| get(&server, MCP, path).headers().get(name).map(|it| it.to_str().unwrap().to_owned());
    for (path, name, value) in [
        ("/api/berths", "cache-control", Some("public, max-age=2")),
        ("/api/berths", "vary", None),
        ("/api/mine", "cache-control", Some("private, max-age=2")),
        ("/api/mine", "vary", Some("*")),
        ("/api/office/berths", "cache-control", None),
        ("/api/office/berths", "set-cookie", Some("a=b")),
        ("/api/office/berths", "x-inner", None),
    ] {
        assert_eq!(header(path, name).as_deref(), value, "{path} {name}");
    }
    let book = || {
        let reply = client().post(server.url(MCP, "/api/berths")).send().unwrap();
        assert!(reply.status().is_success() && !reply.headers().contains_key("cache-control"));
        upstream.last().header("idempotency-key").unwrap().to_owned()
    };
    let (first, second) = (book(), book());
    assert!(first != second && first.len() == 36, "{first} {second}");
    let tides = read(&server, "marina://tides");
    assert_eq!((&tides["ttlMs"], &tides["cacheScope"]), (&json!(40_000), &json!("private")));
}

#[test]
fn deferred_tools_are_found_and_called_in_a_batch() {
    let upstream = office();
    let server = marina(&upstream);
    let mut mcp = agent(&server, "");
    assert_eq!(mcp.tool_names(), ["free-berths", "get-tides", "run", "search-tools"]);
    assert_eq!(agent(&server, "?toolSearch=listed&tags=booking,x").tool_names(), ["book-berth"]);
    let found =
        mcp.call("search-tools", json!({"query": "berth", "readOnly": true}))["structuredContent"]["tools"].take();
    assert_eq!((found.as_array().unwrap().len(), &found[0]["name"]), (1, &json!("list_berths")));
    assert_eq!(found[0]["annotations"], json!({"readOnlyHint": true, "openWorldHint": false}));
    assert!(found[0]["inputSchema"]["properties"]["quay"].is_object());
    let calls = json!([{"name": "free-berths"}, {"name": "list_berths", "arguments": {"quay": "n"}}]);
    let results = mcp.call("run", json!({"calls": calls}))["structuredContent"]["results"].take();
    assert_eq!((&results[0]["isError"], &results[1]["structuredContent"]), (&json!(true), &json!({"free": 3})));
    assert_eq!(mcp.call("run", json!({"calls": vec![json!({"name": "list_berths"}); 4]}))["isError"], true);
    assert_eq!(upstream.requests().len(), 1);
    assert_eq!(mcp.call("list_berths", json!({}))["isError"], false);
}

#[test]
fn apps_skills_and_the_card_are_offered() {
    let upstream = office();
    let server = marina(&upstream);
    let mut mcp = agent(&server, "");
    let tools = mcp.tools();
    let tool = |name: &str| tools.iter().find(|tool| tool["name"] == name).unwrap();
    assert_eq!(
        tool("get-tides")["_meta"]["ui"],
        json!({"resourceUri": "ui://marina/chart", "visibility": ["model", "app"]})
    );
    assert_eq!(tool("free-berths")["annotations"]["readOnlyHint"], false);
    let chart = read(&server, "ui://marina/chart");
    let ui = json!({"csp": {"connectDomains": ["https://tides.test"]}, "permissions": {"geolocation": {}}});
    assert_eq!((&chart["contents"][0]["_meta"]["ui"], &chart["ttlMs"]), (&ui, &json!(500)));
    assert_eq!(chart["contents"][0]["mimeType"], "text/html;profile=mcp-app");
    let skill = mcp.request("resources/read", json!({"uri": "skill://mooring/SKILL.md"}));
    assert_contains(skill["contents"][0]["text"].as_str().unwrap(), &server.url(MCP, "/agents/mcp"));
    let text = get(&server, MCP, "/agents/server-card").text().unwrap();
    let card: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((&card["name"], &card["version"]), (&json!("test.marina/berths"), &json!("2.1.0")));
    assert_eq!(card["remotes"][0]["url"], server.url(MCP, "/agents"));
    assert!(card["remotes"][0]["headers"][0]["value"] == "Bearer {token}" && !text.contains(KEY));
    let guarded = FILE.replace("UPSTREAM", &upstream.url).replace("card: {", "card: {authenticated: true, ");
    assert_eq!(get(&folder(&guarded).serve(&["marina.yaml"], &[MCP]), MCP, "/agents/server-card").status(), 401);
}

#[test]
fn mistakes_and_what_is_not_supported_are_named() {
    let file = FILE.replace("UPSTREAM", "https://office.test");
    let validate = |text: &str, flags: &[&str]| folder(text).run(&[&["validate", "marina.yaml"], flags].concat());
    validate(&file, &["--strict"]).exits(0);
    validate(&file.replace("beta11", "beta4"), &["--strict"]).exits(1).says("came in a later version");
    let tool = "list_berths: {description";
    let with = |keys: &str| format!("list_berths: {{{keys}, description");
    let circle = "definitions: {schemas: {a: {items: {schema: a}}}}\n      tools:\n        t: {inputParameters: {x: {schema: a}}, call: office.get-tides}";
    for (old, new, cause) in [
        (tool, with("authorization: {scopes: [a]}"), "what this rule guards is left out"),
        (tool, with("inputParameters: {quay: {type: file}}"), "file transfer"),
        (tool, with("inputParameters: {quay: {type: integer, default: x}}"), "not of its type"),
        (tool, with("inputParameterSets: [paging]"), "no set of inputs `paging`"),
        (tool, "berths: {description".to_owned(), "no upstream operation has its name"),
        ("tools:\n        list_b", format!("{circle}\n        list_b"), "a -> a"),
        (
            "tools:\n        list_b",
            format!("{}\n        list_b", circle.replace("x: {schema: a}", "x: {schema: b}")),
            "no schema `b`",
        ),
        ("path: /agents", "trust: {mode: verify}".to_owned(), "stays closed"),
        ("path: /agents", "path: /api/agents".to_owned(), "port-clash"),
        ("type: http", "type: smithy".to_owned(), "`type: smithy` are not supported"),
        ("version: 2.1.0", "version: ^2".to_owned(), "one version"),
        ("[get-tides]", "[get-tide]".to_owned(), "did you mean `get-tides`"),
        ("queryParameters: [quay]", "queryParameters: [quay, quay]".to_owned(), "declared twice"),
        ("idempotencyKey: true", "pagination: {style: cursor}".to_owned(), "only for GET"),
    ] {
        validate(&file.replace(old, &new), &[]).exits(1).says(cause);
    }
    let guarded = folder(&file.replace(tool, &with("authorization: {scopes: [a]}")));
    let listed = guarded.run(&["list", "marina.yaml", "--json"]).json();
    assert!(listed["tools"].as_array().unwrap().iter().all(|tool| tool["name"] != "list_berths"), "{listed}");
}

#[test]
fn keys_that_an_earlier_file_had_as_notes_stay_warnings() {
    let tool = "{name: t, label: T, title: Other, outputParameters: [{name: a, value: b, schema: {type: string}}]}";
    let text = format!("naftiko: 1.0.0-alpha2\ncapability: {{exposes: [{{type: mcp, port: 9090, tools: [{tool}]}}]}}");
    folder(&text)
        .run(&["validate", "marina.yaml"])
        .exits(0)
        .says("unknown key `title`")
        .says("does nothing on an output");
    assert_eq!(folder(&text).run(&["call", "marina.yaml", "t"]).exits(0).json(), json!({"a": "b"}));
}

#[test]
fn list_shows_the_skills_of_an_mcp_adapter() {
    let listed =
        folder(&FILE.replace("UPSTREAM", "https://office.test")).run(&["list", "marina.yaml", "--json"]).json();
    assert_eq!(listed["skills"][0]["name"], "mooring");
}
