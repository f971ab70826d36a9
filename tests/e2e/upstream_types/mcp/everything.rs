//! npm's server-everything, imported and then served.

use serde_json::{Value, json};

use super::{ALLOW, everything_script, start_everything};
use crate::support::{Folder, Mcp, StdioMcp, assert_contains, client, free_ports, text};

fn import(source: &[&str]) -> Folder {
    let folder = Folder::with(&[]);
    let start = ["import", "mcp", "-o", "all.yaml", "--may-elicit", "trigger-elicitation-request"];
    let run = folder.run(&[&start, source].concat()).exits(0);
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    folder
}

/// What it gives by itself, it must give through us.
fn passes_everything_on(folder: &Folder) {
    let mut node = std::process::Command::new("node");
    node.args([&everything_script(), "stdio"]);
    let (mut direct, mut ours) = (StdioMcp::start(node), folder.stdio(&["all.yaml", ALLOW, "--schemas=written"]));
    let served = ours.tools();
    for mut tool in direct.tools() {
        let same = served.iter().find(|it| it["name"] == tool["name"]).unwrap_or_else(|| panic!("{tool} is missing"));
        tool["annotations"]["title"] = tool["title"].clone();
        for part in ["/title", "/description", "/annotations", "/inputSchema/properties", "/outputSchema"] {
            assert_eq!(same.pointer(part), tool.pointer(part), "{part} of {}", tool["name"]);
        }
    }
    for (tool, arguments) in [
        ("echo", json!({"message": "say \"{{this}}\"\n¿sí?"})),
        ("get-tiny-image", json!({})),
        ("get-structured-content", json!({"location": "Chicago"})),
        ("get-annotated-message", json!({"messageType": "success", "includeImage": true})),
        ("get-resource-links", json!({"count": 2})),
    ] {
        let (got, wanted) = (ours.call(tool, arguments.clone()), direct.call(tool, arguments));
        assert_eq!((&got["content"], &got["structuredContent"]), (&wanted["content"], &wanted["structuredContent"]));
    }
    let arguments = json!({"duration": 0.03, "steps": 3});
    let params =
        json!({"name": "trigger-long-running-operation", "arguments": arguments, "_meta": {"progressToken": "p"}});
    assert_contains(&text(&ours.request("tools/call", params)), "completed");
    let counts = |note: &Value| (note["params"]["progress"].as_f64(), note["params"]["total"].as_f64());
    let wanted = [1.0, 2.0, 3.0].map(|done| (Some(done), Some(3.0)));
    assert_eq!(ours.notifications.iter().map(counts).collect::<Vec<_>>(), wanted);
    assert!(!ours.server.stderr().contains("WARN"), "{}", ours.server.stderr());

    let answer = "--answer=trigger-elicitation-request.name=Mariner";
    folder.run(&["call", "all.yaml", "trigger-elicitation-request", answer, ALLOW]).exits(0).says("Name: Mariner");
}

#[test]
fn over_stdio() {
    let folder = import(&["--", "node", &everything_script(), "stdio"]);
    folder.run(&["validate", "--deny", "warnings", "all.yaml"]).exits(0);
    assert_contains(&folder.read("all.yaml"), "namespace: everything\n");
    passes_everything_on(&folder);
}

#[test]
fn over_http_and_after_a_restart() {
    let port = free_ports(1)[0];
    let upstream = start_everything("streamableHttp", port);
    let folder = import(&[&format!("http://127.0.0.1:{port}/mcp")]);
    passes_everything_on(&folder);

    let mut ours = folder.stdio(&["all.yaml"]);
    let params = json!({"name": "trigger-long-running-operation", "arguments": {"duration": 600, "steps": 6000}, "_meta": {"progressToken": 1}});
    ours.send(&json!({"jsonrpc": "2.0", "id": "long", "method": "tools/call", "params": params}));
    assert_eq!(ours.receive()["method"], "notifications/progress");
    drop(upstream);
    let reply = std::iter::repeat_with(|| ours.receive()).find(|message| message["id"] == "long").unwrap();
    assert_contains(&text(&reply["result"]), "got no result, since the connection to its server broke");
    // It answers 400 to a session that it does not know, where the standard has 404.
    let _upstream = start_everything("streamableHttp", port);
    assert_eq!(text(&ours.call("echo", json!({"message": "back"}))), "Echo: back");
}

#[test]
fn over_the_http_of_2024() {
    let port = free_ports(1)[0];
    let _upstream = start_everything("sse", port);
    passes_everything_on(&import(&[&format!("http://127.0.0.1:{port}/sse")]));
}

#[test]
fn as_rest_as_a_skill_and_through_search() {
    let folder = import(&["--", "node", &everything_script(), "stdio"]);
    let server = folder.serve(&["all.yaml", ALLOW, "--expose=rest=8080", "--expose=skill=8081"], &[9090, 8080, 8081]);
    let post = |tool: &str, body: Value| {
        client().post(server.url(8080, &format!("/tools/{tool}"))).json(&body).send().unwrap()
    };
    assert_eq!(post("get-structured-content", json!({"location": "Chicago"})).json::<Value>().unwrap()["humidity"], 82);
    assert_eq!(post("get-tiny-image", json!({})).json::<Value>().unwrap()["content"][1]["mimeType"], "image/png");
    assert_contains(&client().get(server.url(8081, "/skills")).send().unwrap().text().unwrap(), "get-sum");

    let mut search = folder.stdio(&["all.yaml", ALLOW, "--tools=search"]);
    assert_contains(&text(&search.call("search-tools", json!({"query": "sum of two numbers"}))), "get-sum");
    let image = search.call("call-tool", json!({"name": "get-tiny-image", "arguments": {}}));
    assert_eq!(image["content"][1]["type"], "image");
}
