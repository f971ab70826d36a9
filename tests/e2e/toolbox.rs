//! `serve --tools search` and `serve --tools code`.

#[cfg(all(target_os = "linux", feature = "local-sandbox"))]
mod code;
mod ranking;

use serde_json::{Value, json};

use crate::support::{Folder, Mcp, Reply, Request, Upstream, assert_contains, text};

const FLEET: &str = r#"
naftiko: "1.0.0-alpha2"
binds:
  - { namespace: env, keys: { FLEET_TOKEN: FLEET_TOKEN } }
capability:
  consumes:
    - type: http
      namespace: registry
      description: A ship registry.
      baseUri: UPSTREAM
      authentication: { type: bearer, token: "{{FLEET_TOKEN}}" }
      resources:
        - name: ships
          path: /ships
          operations:
            - { name: list, method: GET, inputParameters: [{ name: per-page, in: query, type: integer }] }
            - { name: register, method: POST }
        - name: ship
          path: /ships/{{imo}}
          operations:
            - { name: get, method: GET, inputParameters: [{ name: imo, in: path }] }
            - { name: scrap, method: DELETE, inputParameters: [{ name: imo, in: path }] }
        - { name: echo, path: /debug/echoHeaders, operations: [{ name: echo, method: GET }] }
  exposes:
    - type: mcp
      port: 9090
      namespace: fleet
      tools:
        - name: list-ships
          description: List the ships.
          call: registry.list
          inputParameters: [{ name: per-page, type: integer, description: How many., required: false }]
        - name: get-ship
          description: Get a ship.
          call: registry.get
          inputParameters: &imo [{ name: imo, type: string, description: Its number. }]
        - { name: get-ship-2, description: Get a ship., call: registry.get, inputParameters: *imo }
        - { name: scrap-ship, description: Delete a ship., call: registry.scrap, inputParameters: *imo }
        - { name: register-ship, description: Create a ship., call: registry.register }
        - { name: probe, description: Success., call: registry.echo }
"#;
const TOKEN: &str = "fleet-secret-80417";

fn ship(imo: u64) -> Value {
    json!({"imo": imo.to_string(), "name": format!("Ship {imo}"), "flag": "NO", "tonnage": 10 * imo})
}

fn registry(request: &Request) -> Reply {
    match request.path() {
        "/ships" => {
            let count = request.target.split_once("per-page=").map_or(2, |(_, count)| count.parse().unwrap());
            Reply::json(json!({"ships": (1..=count).map(ship).collect::<Vec<_>>(), "total": count}))
        }
        "/debug/echoHeaders" => Reply::json(json!({"authorization": request.header("authorization")})),
        path => match path.trim_start_matches("/ships/").parse() {
            Ok(imo) => Reply::json(ship(imo)),
            Err(_) => Reply::json(json!({"reason": "unknown ship", "as": request.header("authorization")})).status(404),
        },
    }
}

fn fleet(upstream: &Upstream) -> Folder {
    Folder::with(&[("fleet.yaml", &FLEET.replace("UPSTREAM", &upstream.url))]).env("FLEET_TOKEN", TOKEN)
}

fn search(mcp: &mut impl Mcp, query: &str) -> Vec<String> {
    let found = mcp.call("search-tools", json!({"query": query}));
    let tools = found["structuredContent"]["tools"].as_array().unwrap();
    tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

fn first_block(result: &Value) -> Value {
    serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap()
}

#[track_caller]
fn assert_fails(result: &Value, cause: &str) {
    assert_eq!(result["isError"], true, "{result}");
    assert_contains(&text(result), cause);
}

#[test]
fn a_tool_is_found_described_and_called() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);
    let server = folder.serve(&["fleet.yaml", "--tools", "search", "--max-calls", "1"], &[9090]);
    let mut mcp = server.mcp(9090);
    assert_eq!(mcp.tool_names(), ["call-tool", "describe-tool", "search-tools"]);

    let found = mcp.call("search-tools", json!({"query": "add a new ship", "limit": 1}));
    assert_eq!(first_block(&found), json!({"tools": [{"name": "register-ship", "description": "Create a ship."}]}));
    assert_eq!(search(&mut mcp, "removing ships")[0], "scrap-ship");
    assert_eq!(search(&mut mcp, "header"), ["probe"]);
    assert_eq!(search(&mut mcp, "the of a"), [""; 0]);
    assert!(!search(&mut mcp, "get a ship").contains(&"get-ship-2".to_owned()));
    assert_eq!(search(&mut mcp, "get-ship-2")[0], "get-ship-2");

    let described = first_block(&mcp.call("describe-tool", json!({"name": "get-ship"})));
    assert_eq!(described["request"], "GET /ships/{imo}");
    assert_eq!(described["inputSchema"]["required"], json!(["imo"]));

    assert_eq!(first_block(&mcp.call("call-tool", json!({"name": "get-ship", "arguments": {"imo": "7"}}))), ship(7));
    assert_eq!(upstream.last().header("authorization").unwrap(), format!("Bearer {TOKEN}"));
    assert_fails(&mcp.call("call-tool", json!({"name": "get-ship"})), "imo");
    assert_fails(&mcp.call("call-tool", json!({"name": "get-ship", "arguments": {"imo": "x"}})), "404");
    assert_fails(&mcp.call("call-tool", json!({"name": "fetch-ship"})), "`get-ship`");
    assert_fails(&mcp.call("call-tool", json!({"name": "call-tool"})), "no tool named");
}

#[test]
fn select_narrows_a_result_and_a_large_one_is_cut() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);
    let mut mcp = folder.stdio(&["fleet.yaml", "--tools", "search"]);
    let mut list = |count: u64, select: &str| {
        mcp.call("call-tool", json!({"name": "list-ships", "arguments": {"per-page": count}, "select": select}))
    };
    assert_fails(&list(2, "ships["), "not a JSONPath");
    assert!(upstream.requests().is_empty());
    assert_eq!(text(&list(2, "$.ships[*].name")), r#"["Ship 1","Ship 2"]"#);
    assert_eq!(text(&list(5000, "$.ships[4999].tonnage")), "50000");
    assert_contains(&text(&list(2, "$.boats")), "{ships: [2 × {imo, name, flag, tonnage}], total}");

    let cut = list(5000, "");
    assert_contains(&text(&cut), "This result was cut");
    assert_contains(&text(&cut), "pass `select`");
    let kept = first_block(&cut);
    assert!((39_000..=40_000).contains(&kept.to_string().len()));
    assert_eq!((&kept["total"], &kept["ships"][99]), (&json!(5000), &ship(100)));
}

#[test]
fn filters_hide_tools_from_the_toolbox() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);
    let mut mcp = folder.stdio(&["fleet.yaml", "--tools", "search", "--read-only", "--exclude", "list-*"]);
    assert_eq!(search(&mut mcp, "ship"), ["get-ship"]);
    for name in ["scrap-ship", "list-ships"] {
        assert_fails(&mcp.call("describe-tool", json!({"name": name})), "no tool named");
        assert_fails(&mcp.call("call-tool", json!({"name": name, "arguments": {"imo": "1"}})), "no tool named");
    }
    assert!(upstream.requests().is_empty());
}

#[test]
fn more_than_a_hundred_tools_bring_a_suggestion() {
    let upstream = Upstream::start(registry);
    let folder = fleet(&upstream);
    let log = |more: usize| {
        let tool = |n| format!("        - {{ name: list-{n}, description: List., call: registry.list }}\n");
        folder.write("many.yaml", folder.read("fleet.yaml") + &(0..more).map(tool).collect::<String>());
        let mut mcp = folder.stdio(&["many.yaml"]);
        assert_eq!(mcp.tools().len(), 6 + more);
        mcp.server.stderr()
    };
    assert!(!log(94).contains("--tools search"));
    assert_contains(&log(95), "--tools search");
}
