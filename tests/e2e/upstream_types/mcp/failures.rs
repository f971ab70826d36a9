//! Servers that die, hang or are away.

use serde_json::{Value, json};

use super::{ALLOW, capability, endpoint, entries, folder_with, kill, ledger_command, start_ledger, with};
use crate::support::{Folder, Mcp, StdioMcp, assert_contains, free_ports, text, wait_until};

/// Starts a write that never answers, and waits until it has been made.
fn hang(mcp: &mut StdioMcp, folder: &Folder, namespace: &str) {
    let params = json!({"name": format!("{namespace}-enter"), "arguments": {"entry": namespace, "hang": true}});
    mcp.send(&json!({"jsonrpc": "2.0", "id": namespace, "method": "tools/call", "params": params}));
    wait_until("the write is made", || entries(folder).iter().any(|entry| entry == namespace));
}

fn old(keys: Value) -> Value {
    with(keys, json!({"protocolVersion": "2025-11-25"}))
}

#[test]
fn a_command_that_is_killed_fails_its_call_and_is_started_again() {
    let folder = folder_with(&[("piped", ledger_command())]);
    let mut mcp = folder.stdio(&["tools.yaml", ALLOW]);
    let pid = mcp.call("piped-about", json!({}))["structuredContent"]["pid"].take();
    hang(&mut mcp, &folder, "piped");
    kill(&pid);
    let said = text(&mcp.receive()["result"]);
    assert_contains(&said, "`piped.enter` got no result, since its server ended (signal: 9");
    assert_contains(&said, "it may have run, and was not sent again");
    assert_eq!(text(&mcp.call("piped-enter", json!({"entry": "next"}))), "entered next");
    assert_eq!(entries(&folder), ["piped", "next"]);
}

#[test]
fn a_server_that_is_killed_fails_its_calls_and_is_reached_again() {
    for (kind, path) in [("http", "/mcp"), ("json", "/mcp"), ("sse", "/sse")] {
        let port = free_ports(1)[0];
        let folder = folder_with(&[("new", endpoint(port, path)), ("old", old(endpoint(port, path)))]);
        // It is away at the start, which stops nothing.
        let mut mcp = folder.stdio(&["tools.yaml"]);
        mcp.server.wait_for_log("`new` could not be verified");
        assert_contains(&text(&mcp.call("new-about", json!({}))), "could not connect to http://127.0.0.1");
        let upstream = start_ledger(&folder, kind, port);
        ["new", "old"].iter().for_each(|namespace| hang(&mut mcp, &folder, namespace));
        drop(upstream);
        for _ in 0..2 {
            let result = mcp.receive()["result"].take();
            assert_eq!(result["isError"], true, "{kind}: {result}");
            assert_contains(&text(&result), "it may have run, and was not sent again");
        }
        let _upstream = start_ledger(&folder, kind, port);
        for tool in ["new-enter", "old-enter"] {
            assert_eq!(text(&mcp.call(tool, json!({"entry": tool}))), format!("entered {tool}"), "{kind}");
        }
        assert_eq!(entries(&folder), ["new", "old", "new-enter", "old-enter"], "{kind}");
    }
}

#[test]
fn a_cancellation_and_a_timeout_reach_the_server() {
    let (folder, port) = (Folder::with(&[]), free_ports(1)[0]);
    let _upstream = start_ledger(&folder, "http", port);
    let mut hasty = with(endpoint(port, "/mcp"), json!({"tools": super::ledger_tools()}));
    hasty["tools"]["enter"]["timeout"] = "2s".into();
    let upstreams = [
        ("new", endpoint(port, "/mcp")),
        ("old", old(endpoint(port, "/mcp"))),
        ("piped", ledger_command()),
        ("hasty", hasty),
    ];
    folder.write("tools.yaml", capability(&upstreams));
    let mut mcp = folder.stdio(&["tools.yaml", ALLOW]);
    let is_cancelled = |namespace: &str| entries(&folder).contains(&format!("{namespace} was cancelled"));
    for namespace in ["new", "old", "piped"] {
        hang(&mut mcp, &folder, namespace);
        mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": namespace}}));
        wait_until(namespace, || is_cancelled(namespace));
    }
    mcp.call("hasty-about", json!({}));
    let late = mcp.call("hasty-enter", json!({"entry": "hasty", "hang": true}));
    assert_contains(&text(&late), "within its `timeout` of 2s");
    wait_until("the timeout cancels", || is_cancelled("hasty"));
}

#[test]
fn a_command_that_keeps_failing_is_tried_ever_less_often() {
    let script = r#"echo started >> starts.txt; echo "no licence for $KEY" >&2; exit 3"#;
    let broken =
        json!({"command": "sh", "args": ["-c", script], "env": {"KEY": "{{env.LICENCE}}"}, "discovery": "off"});
    let absent = json!({"command": "no-such-program-here"});
    let folder = folder_with(&[("broken", broken), ("absent", absent)]).env("LICENCE", "hush-hush-key");
    let mut mcp = folder.stdio(&["tools.yaml", ALLOW]);
    assert_contains(&text(&mcp.call("absent-about", json!({}))), "there is no program `no-such-program-here`");
    assert_contains(&text(&mcp.call("broken-about", json!({}))), "did not start: it ended (exit status: 3)");
    mcp.server.wait_for_log("no licence for ***");
    wait_until("it is left alone", || {
        text(&mcp.call("broken-about", json!({}))).contains("it keeps failing, so try again in")
    });
    assert!(folder.read("starts.txt").lines().count() <= 16);
}

/// It prints a banner on stdout, and ends on any method that it does not know, as early SDKs did.
const BRITTLE: &str = r#"
import json, sys
print("Starting up!", flush=True)
results = {
    "initialize": {"protocolVersion": "2024-11-05", "capabilities": {}, "serverInfo": {"name": "b", "version": "1"} },
    "tools/call": {"content": [{"type": "text", "text": "one"}, {"type": "text", "text": "two"}]},
}
for message in map(json.loads, sys.stdin):
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": results[message["method"]]}), flush=True)
"#;

#[test]
fn a_server_that_ends_on_the_new_greeting_gets_the_old_one() {
    let keys = json!({"command": "python3", "args": ["brittle.py"], "discovery": "off", "tools": {"run": {}}});
    let folder = folder_with(&[("brittle", keys)]);
    folder.write("brittle.py", BRITTLE);
    assert_eq!(folder.run(&["call", "tools.yaml", "brittle-run", ALLOW]).exits(0).stdout, "one\ntwo");
}
