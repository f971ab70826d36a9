//! A server on the official Python SDK: revisions, results, questions, and the commands that work on any upstream.

use std::process::Command;

use serde_json::{Value, json};

use super::{ALLOW, capability, endpoint, entries, folder_with, ledger_command, path_of, start_ledger, with};
use crate::support::{Folder, Mcp, Run, assert_contains, free_ports, text};

const REVISIONS: [&str; 5] = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"];

#[test]
fn every_revision_is_spoken_and_the_latest_by_default() {
    let (folder, port) = (Folder::with(&[]), free_ports(1)[0]);
    let _upstream = start_ledger(&folder, "http", port);
    let names = REVISIONS.map(|revision| format!("r{revision}"));
    let pinned =
        names.iter().map(|name| (&**name, with(endpoint(port, "/mcp"), json!({"protocolVersion": &name[1..]}))));
    let unpinned = [("http", endpoint(port, "/mcp")), ("stdio", ledger_command())];
    let unverified = ("blind", with(endpoint(port, "/mcp"), json!({"discovery": false})));
    folder.write("tools.yaml", capability(&pinned.chain(unpinned).chain([unverified]).collect::<Vec<_>>()));
    let mut mcp = folder.stdio(&["tools.yaml", ALLOW]);
    for name in names.iter().map(String::as_str).chain(["http", "stdio", "blind"]) {
        let about = mcp.call(&format!("{name}-about"), json!({}));
        assert_eq!(about["structuredContent"]["revision"], name.strip_prefix('r').unwrap_or("2026-07-28"), "{about}");
        // From 2026-07-28 `region` must also travel in a header, which only the server's own list says.
        let arguments = r#"{"tree": {"name": "oak"}, "region": "Zürich\n", "serial": 12345678901234567890123}"#;
        let measured = mcp.call(&format!("{name}-measure"), serde_json::from_str(arguments).unwrap());
        let wanted = r#"{"twigs":0,"region":"Zürich\n","serial":12345678901234567890123}"#;
        assert_eq!(measured["structuredContent"].to_string(), wanted, "{name}: {measured}");
    }
}

#[test]
fn questions_reach_the_caller_whatever_each_side_speaks() {
    let (folder, port) = (Folder::with(&[]), free_ports(1)[0]);
    let _upstream = start_ledger(&folder, "http", port);
    let old = json!({"protocolVersion": "2025-11-25"});
    let silent = json!({"tools": {"strike": {"inputParameters": {"entry": {}}}, "about": {"mayElicit": true}}});
    folder.write(
        "tools.yaml",
        capability(&[
            ("new", endpoint(port, "/mcp")),
            ("old", with(endpoint(port, "/mcp"), old.clone())),
            ("piped", with(ledger_command(), old.clone())),
            ("new-silent", with(endpoint(port, "/mcp"), silent.clone())),
            ("old-silent", with(with(endpoint(port, "/mcp"), old), silent)),
        ]),
    );
    let server = folder.serve(&["tools.yaml", ALLOW], &[9090]);
    let mut python = Command::new(path_of("target/test-tools/venv/bin/python"));
    python.args([&path_of("tests/clients/relayed_questions.py"), &server.url(9090, "/mcp")]);
    python.args(["new-strike", "old-strike", "piped-strike"]);
    Run::of(python).exits(0);
    for tool in ["new-silent-strike", "old-silent-strike"] {
        let refused = server.mcp(9090).call(tool, json!({"entry": "x"}));
        assert_contains(
            &text(&refused),
            r#"asked "Why strike x?"; to pass its questions on to the caller, set `mayElicit"#,
        );
    }
    let mut struck = entries(&folder);
    struck.dedup();
    assert_eq!((struck.len(), entries(&folder).len()), (6, 6), "{struck:?}");
}

const STEPS: &str = r#"
ikanos: 1.0.0-beta11
capability:
  consumes:
    - type: mcp
      namespace: ledger
      endpoint: http://ledger.invalid/mcp
      headers: {X-Key: "{{env.LEDGER_KEY}}"}
      tools:
        enter: {inputParameters: {entry: {type: string}}}
        refuse: {hints: {readOnly: true}, inputParameters: {said: {type: string}}}
        stamp: {description: A picture., hints: {readOnly: true}}
        strike: {mayElicit: true, inputParameters: {entry: {type: string}}}
        measure:
          hints: {readOnly: true}
          inputParameters: {tree: {type: object}, area: {type: string, wireName: region}}
          outputParameters: {count: {type: number, value: $.twigs}}
  exposes:
    - type: mcp
      namespace: tools
      port: 9090
      tools:
        stamp: {call: ledger.stamp}
        refuse: {description: Fails., call: ledger.refuse}
        survey:
          description: Enters the size of a tree.
          inputParameters: {tree: {type: object}}
          steps:
            size: {type: call, call: ledger.measure, with: {area: north}}
            tried: {type: call, call: ledger.refuse, with: {said: x}, successCriteria: ["outcome.tried == 'failure'"]}
            entered: {type: call, call: ledger.enter, with: {entry: "{{size.count}} twigs"}}
          mappings: [{target: said, value: $.entered.result}]
        amend:
          description: Enters, and then strikes.
          steps:
            entered: {type: call, call: ledger.enter, with: {entry: draft}}
            struck: {type: call, call: ledger.strike, with: {entry: draft}}
"#;

#[test]
fn steps_dry_runs_recordings_and_tests_work_as_for_any_upstream() {
    let (folder, port) = (Folder::with(&[("ledger.yaml", STEPS)]).env("LEDGER_KEY", "hush-hush-key"), free_ports(1)[0]);
    let tree = r#"tree:={"name": "oak", "twigs": [{"name": "a"}, {"name": "b"}]}"#;
    folder
        .run(&["call", "ledger.yaml", "survey", tree, "--dry-run"])
        .exits(0)
        .says("MCP ledger.measure")
        .says(r#""region":"north""#);

    let upstream = start_ledger(&folder, "json", port);
    let moved = format!("--base-uri=http://127.0.0.1:{port}/mcp");
    let call = |words: &[&str]| folder.run(&[&["call", "ledger.yaml", &moved], words].concat());
    assert_eq!(call(&["survey", tree, "--record"]).exits(0).json(), json!({"said": "entered 2 twigs"}));
    let refused = call(&["refuse", "said=hush-hush-key"]).exits(1).says("`ledger.refuse` failed: ");
    assert_contains(&refused.stderr, "will not: ***");
    call(&["refuse", "said=no", "--record"]).exits(1);
    assert_contains(&call(&["stamp"]).exits(0).stdout, "PNG-stamp");
    let answers = ["--answer=struck.reason=wrong", "--answer=struck-2=cancel"];
    call(&["amend", answers[0], answers[1], "--record"]).exits(0).says("draft: wrong, cancel");
    assert_eq!(entries(&folder), ["2 twigs", "draft", "struck draft"]);
    drop(upstream);
    folder.run(&["test", "ledger.yaml"]).exits(0).says("3 passed");

    let tools = folder.stdio(&["ledger.yaml", &moved, "--read-only"]).tools();
    let shown = |tool: &Value| (tool["name"].clone(), tool["annotations"]["readOnlyHint"].clone());
    assert_eq!(
        tools.iter().map(shown).collect::<Vec<_>>(),
        [(json!("stamp"), json!(true)), (json!("refuse"), json!(true))]
    );
}

#[test]
fn a_tool_that_may_ask_does_not_run_beside_others() {
    let step = "struck: {type: call, call: ledger.strike, with: {entry: draft}}";
    let crowded = STEPS.replace(
        step,
        "all: {type: forEach, items: entered.list, concurrency: 2, do: {type: call, call: ledger.strike}}",
    );
    Folder::with(&[("ledger.yaml", &crowded)])
        .run(&["validate", "ledger.yaml"])
        .exits(1)
        .says("calls something that asks");
}

#[test]
fn limits_hold_on_each_kind_of_link() {
    let (folder, ports) = (folder_with(&[]), free_ports(2));
    let _upstreams = [start_ledger(&folder, "http", ports[0]), start_ledger(&folder, "json", ports[1])];
    let limited = |keys| with(keys, json!({"rateLimit": "2/h"}));
    let events = with(endpoint(ports[0], "/mcp"), json!({"protocolVersion": "2025-11-25"}));
    let upstreams = [("events", events), ("json", endpoint(ports[1], "/mcp")), ("piped", ledger_command())];
    folder.write("tools.yaml", capability(&upstreams.map(|(name, keys)| (name, limited(keys)))));
    let mut mcp = folder.stdio(&["tools.yaml", ALLOW, "--max-reply-size=100000"]);
    for tool in ["events-padding", "json-padding", "piped-padding"] {
        assert_contains(&text(&mcp.call(tool, json!({"size": 200_000}))), "is larger than 100000 bytes");
        assert_eq!(text(&mcp.call(tool, json!({"size": 50_000}))).len(), 50_000, "{tool}");
        assert_contains(&text(&mcp.call(tool, json!({"size": 1}))), "is at its `rateLimit`");
    }
}
