//! What clients are shown of names and schemas, and that calls are still held to the file.

use std::process::Command;

use super::*;
use crate::support::{Mcp, Run, repository, text};

fn tool(mcp: &mut impl Mcp, name: &str) -> Value {
    mcp.tools().into_iter().find(|tool| tool["name"] == name).unwrap_or_else(|| panic!("`{name}` is not listed"))
}

/// Asks Ajv, and a second account of the rules.
fn judge(folder: &Folder, tools: &[Value]) -> Run {
    folder.write("tools.json", json!(tools).to_string());
    let mut node = Command::new("sh");
    node.args(["-c", r#"exec node "$0" <"$1""#]).arg(repository("tests/clients/portable_rules.cjs"));
    node.arg(folder.path("tools.json")).env("NODE_PATH", repository("target/test-tools/node_modules"));
    Run::of(node)
}

/// A tool whose one argument has this schema.
fn with_schema(schema: &Value) -> Folder {
    let call =
        json!({"name": "send", "method": "POST", "inputParameters": [{"name": "v", "in": "body", "schema": schema}]});
    let resources = json!([{"path": "/", "operations": [call]}]);
    let consumes =
        json!([{"type": "http", "namespace": "up", "baseUri": "http://127.0.0.1:9", "resources": resources}]);
    let exposes = json!([{"type": "mcp", "namespace": "m", "port": 9090, "tools": [{"name": "t", "call": "up.send"}]}]);
    let file = json!({"naftiko": "1.0.0-alpha2", "capability": {"consumes": consumes, "exposes": exposes}});
    Folder::with(&[("one.json", &file.to_string())])
}

fn listed(schema: &Value) -> Value {
    let folder = with_schema(schema);
    let tools = folder.stdio(&["one.json"]).tools();
    judge(&folder, &tools).exits(0);
    tools[0]["inputSchema"]["properties"]["v"].clone()
}

#[test]
fn the_list_keeps_every_rule_and_the_written_one_does_not() {
    let folder = shipyard(&registry());
    judge(&folder, &folder.stdio(&["shipyard.yaml"]).tools()).exits(0);
    let mut written = folder.stdio(&["shipyard.yaml", "--schemas", "written"]);
    judge(&folder, &written.tools()).exits(1).says("an array without items").says("Ajv: ");
    assert_eq!(tool(&mut written, "find")["inputSchema"]["oneOf"][0], json!({"required": ["name"]}));
}

#[test]
fn describe_tool_gives_the_same_form() {
    let upstream = registry();
    let folder = shipyard(&upstream);
    let mut search = folder.stdio(&["shipyard.yaml", "--tools", "search"]);
    for listed in folder.stdio(&["shipyard.yaml"]).tools() {
        let described = search.call("describe-tool", json!({"name": listed["name"]}))["structuredContent"].take();
        for member in ["name", "description", "inputSchema"] {
            assert_eq!(described[member], listed[member]);
        }
    }
    let mut part = |member: &str| search.call("describe-tool", json!({"name": "build", "member": member}));
    assert_eq!(part("body.hull.parts[0].size")["structuredContent"]["schema"], json!({"type": "integer"}));
    assert_eq!(
        part("body.hull.parts")["structuredContent"]["schema"]["items"]["properties"]["size"]["type"],
        "integer"
    );
    assert_contains(&text(&part("body.hul")), "there is no member `hul`: did you mean `hull`?");
    for name in ["boats.list", "boats_list"] {
        assert_contains(&text(&search.call("call-tool", json!({"name": name}))), "Tern");
    }
}

#[test]
fn both_names_of_a_tool_are_shown_and_callable() {
    let upstream = registry();
    let folder = shipyard(&upstream);
    let server = folder.serve(&["shipyard.yaml"], &[MCP]);
    let mut mcp = server.mcp(MCP);
    let names = ["_3d-plan", "boats_all", "boats_all-b94dafed", "boats_list", "build", "find", "names"];
    assert_eq!(mcp.tool_names(), names);
    for name in ["boats.list", "boats_list", "boats.all", names[2]] {
        assert_contains(&text(&mcp.call(name, json!({}))), "Tern");
        let reply: Value = modern(&server, "tools/call", json!({"name": name})).send().unwrap().json().unwrap();
        assert_contains(&text(&reply["result"]), "Tern");
        folder.run(&["call", "shipyard.yaml", name]).exits(0);
    }
    folder.run(&["list", "shipyard.yaml"]).says("3d-plan(file), listed as _3d-plan");
    let first = &folder.run(&["list", "--json", "shipyard.yaml"]).json()["tools"][0];
    assert_eq!([&first["name"], &first["listedAs"]], ["boats.list", "boats_list"]);
}

#[test]
fn a_long_name_is_shortened_to_what_the_client_has_room_for() {
    let (folder, long) = (shipyard(&registry()), "shipyard-of-the-north-quay-list-every-boat-that-is-afloat");
    folder.write("shipyard.yaml", folder.read("shipyard.yaml").replace("boats.list", long));
    assert!(folder.stdio(&["shipyard.yaml"]).tool_names().contains(&long.to_owned()));
    let mut mcp = folder.stdio(&["shipyard.yaml", "--max-tool-name", "40"]);
    let short = mcp.tools()[0]["name"].as_str().unwrap().to_owned();
    assert_eq!((short.len(), &short[..31]), (40, "shipyard-o_-boat-that-is-afloat"));
    for name in [long, &short] {
        assert_contains(&text(&mcp.call(name, json!({"page": "x"}))), "`page` must be of type integer");
    }
}

#[test]
fn a_rule_that_is_not_listed_is_said_and_enforced() {
    let upstream = registry();
    let folder = shipyard(&upstream);
    let mut mcp = folder.stdio(&["shipyard.yaml"]);
    let find = tool(&mut mcp, "find");
    let rules =
        r#"If `state` is "closed", see that `afloat` is given. Give exactly one of `name`, `page` with `limit`."#;
    assert_eq!(find["description"], format!("Finds boats. {rules}"));
    let arguments = &find["inputSchema"]["properties"];
    assert_eq!(arguments["name"], json!({"description": "Must match the regular expression `^(?!-)[a-z-]+$`."}));
    assert_eq!(arguments["tags"], json!({"type": "array", "items": {}}));
    assert_eq!(arguments["limit"], json!({"type": ["integer", "null"]}));
    assert_eq!(arguments["built_"]["description"], "Stands for `built>`.");
    for (arguments, cause) in [
        (json!({}), "exactly one of `name`, `page` with `limit`"),
        (json!({"name": "-tern"}), "does not match"),
        (json!({"name": "tern", "state": "closed"}), "`afloat` (boolean) is required"),
    ] {
        assert_contains(&text(&mcp.call("find", arguments)), cause);
    }
    assert!(upstream.requests().is_empty());
}

#[test]
fn references_are_spelt_out_at_every_depth() {
    let folder = shipyard(&registry());
    let build = tool(&mut folder.stdio(&["shipyard.yaml"]), "build");
    let kind = |name: &str| json!({"type": "string", "enum": [name]});
    let again = json!({"type": "object", "description": "Has the same form as the `hull` around it."});
    let expected = json!({
        "_type": {"type": "string", "enum": ["Boat"], "description": "Stands for `@type`."},
        "label": {"type": "string", "pattern": "^[a-z0-9]+$", "description": "Format: hostname."},
        "note": {"type": ["string", "null"]},
        "masts": {"type": "integer", "description": "Must be one of 1, 2, 3."},
        "draught": {"type": "number", "description": "Must be less than 9."},
        "berth": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
        "crew": {"type": "array", "items": {"type": "integer"}, "description": "No item may repeat."},
        "at": {"type": "array", "items": {}, "description": r#"Its first items fit, in order: [{"type":"string"},{"type":"number"}]."#},
        "hull": {"type": "object", "properties": {"size": {"type": "integer"}, "parts": {"type": "array", "items": again}}},
        "cargo": {"anyOf": [
            {"type": "object", "properties": {"kind": kind("crate"), "weight": {"type": "integer"}}, "required": ["kind", "weight"]},
            {"type": "object", "properties": {"kind": kind("mail")}, "required": ["kind"]},
        ]},
    });
    assert_eq!(build["inputSchema"]["properties"]["body"]["properties"], expected);
}

#[test]
fn only_patterns_that_compile_everywhere_are_listed() {
    let common = [r"^\d{2,}(?:a|b)+?$", r"^[\w.\-\/]*$", r"[a-z-]\b"];
    let special =
        [r"a(?<!b)", r"(a)\1", r"^\p{L}+$", r"\_", r"a\-", r"(?i)a", r"\Aa", r"[[:alpha:]]", r"a]", r"[a-z-\d]"];
    let members = common.iter().chain(&special).enumerate();
    let members: Value = members.map(|(at, it)| (format!("m{at}"), json!({"type": "string", "pattern": it}))).collect();
    let schema = listed(&json!({"type": "object", "properties": members}));
    let kept = schema["properties"].as_object().unwrap().values().filter_map(|member| member["pattern"].as_str());
    assert_eq!(kept.collect::<Vec<_>>(), common);
}

#[test]
fn a_schema_that_doubles_at_each_level_stays_small() {
    let next = |level: usize| json!({"$ref": format!("#/$defs/L{}", level + 1)});
    let members = |level| (0..8).map(|member| (format!("member{member}"), next(level))).collect::<Value>();
    let objects = |level| json!({"type": "object", "properties": members(level)});
    let unions =
        |level| json!({"anyOf": [{"type": "array", "items": next(level)}, {"additionalProperties": next(level)}]});
    for make in [&objects as &dyn Fn(usize) -> Value, &unions] {
        let mut definitions: Value = (0..30).map(|level| (format!("L{level}"), make(level))).collect();
        definitions["L30"] = json!({"type": "string"});
        let schema =
            listed(&json!({"type": "object", "properties": {"top": {"$ref": "#/$defs/L0"}}, "$defs": definitions}));
        assert!(schema["properties"]["top"].is_object() && schema.to_string().len() <= 32 << 10, "{schema}");
    }
}

#[test]
fn only_clients_that_mirror_arguments_are_told_which() {
    let folder = with_schema(&json!({"type": "string", "x-mcp-header": "Region"}));
    let server = folder.serve(&["one.json"], &[MCP]);
    assert_eq!(server.mcp(MCP).tools()[0]["inputSchema"]["properties"]["v"], json!({"type": "string"}));
    let reply: Value = modern(&server, "tools/list", json!({})).send().unwrap().json().unwrap();
    assert_eq!(reply["result"]["tools"][0]["inputSchema"]["properties"]["v"]["x-mcp-header"], "Region");
}
