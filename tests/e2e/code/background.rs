//! Commands that outlast their call, and stopping all that a command started. In the local sandbox.

use serde_json::{Value, json};

use super::{COMMAND, Tools, WORKSPACE};
use crate::support::{Folder, Mcp, StdioMcp, assert_contains, text, wait_until};

const READ: &str = "e2b-read-command";
const STOP: &str = "e2b-stop-command";
/// Children that a signal to the process group misses: an orphan in its own session, and one with no environment.
const ESCAPERS: &str = "(setsid sleep 601 &); setsid env -i /bin/sleep 602 &";

fn start(mcp: &mut StdioMcp, command: &str, more: Value) -> Value {
    let mut arguments = json!({"command": command, "background": true});
    arguments.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    mcp.ok(COMMAND, arguments)
}

/// The arguments that carry on from `result`.
fn after(result: &Value, wait: u32) -> Value {
    json!({"sandboxID": result["sandboxID"], "commandID": result["commandID"], "cursor": result["cursor"], "wait": wait})
}

fn named(result: &Value) -> Value {
    json!({"sandboxID": result["sandboxID"], "commandID": result["commandID"]})
}

fn sleepers(mcp: &mut StdioMcp, sandbox: &Value) -> usize {
    let count = r"grep -lszx '60[0-9]' /proc/[0-9]*/cmdline | wc -l";
    let result = mcp.ok(COMMAND, json!({"command": count, "sandboxID": sandbox["sandboxID"]}));
    result["stdout"].as_str().unwrap().trim().parse().unwrap()
}

#[test]
fn output_comes_in_parts_and_then_the_exit_code() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE]);
    // The first part ends in the middle of `é`.
    let command =
        r#"printf "$WORD $PWD \303"; until [ -e go ]; do sleep 0.05; done; printf '\251'; echo no >&2; exit 3"#;
    let mut first = start(&mut mcp, command, json!({"cwd": "/tmp", "envs": {"WORD": "it's"}}));
    wait_until("it prints", || {
        first = mcp.ok(READ, named(&first));
        first["stdout"] == "it's /tmp "
    });
    assert_eq!([&first["running"], &first["exitCode"]], [&json!(true), &Value::Null]);
    assert_eq!(mcp.ok(READ, after(&first, 0))["stdout"], "");
    mcp.ok(COMMAND, json!({"command": "touch /tmp/go", "sandboxID": first["sandboxID"]}));
    let last = mcp.fails(READ, after(&first, 50), r#""exitCode":3,"stdout":"é","stderr":"no\n""#);
    assert_eq!(last["running"], false);
    mcp.fails(READ, named(&first), "it's /tmp é");
    assert_eq!(mcp.ok(STOP, named(&first))["exitCode"], 3);
}

#[test]
fn stopping_is_polite_first_and_misses_no_child() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE]);
    let bystander = start(&mut mcp, "sleep 600", json!({}));
    let command = format!("trap 'echo tidied; exit' TERM; {ESCAPERS} (trap '' TERM; sleep 603) & wait");
    let server = start(&mut mcp, &command, json!({"sandboxID": bystander["sandboxID"]}));
    wait_until("all have started", || sleepers(&mut mcp, &server) == 4);
    let stopped = mcp.ok(STOP, named(&server));
    assert_eq!([&stopped["running"], &stopped["stdout"]], [&json!(false), &json!("tidied\n")]);
    assert_eq!(stopped["error"], "The command was stopped.");
    wait_until("only the bystander is left", || sleepers(&mut mcp, &server) == 1);
    assert_eq!(mcp.ok(READ, named(&bystander))["running"], true);
}

#[test]
fn a_late_command_is_killed_with_all_its_children() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE]);
    let command = format!("{ESCAPERS} echo begun; sleep 603");
    let late = mcp.fails(COMMAND, json!({"command": command, "timeout": 4}), r#""stdout":"begun\n""#);
    wait_until("its children have ended", || sleepers(&mut mcp, &late) == 0);

    let arguments = json!({"command": command, "timeout": 4, "background": true, "sandboxID": late["sandboxID"]});
    let late = serde_json::from_str(&text(&mcp.call(COMMAND, arguments))).unwrap();
    mcp.fails(READ, after(&late, 50), "killed at its `timeout`");
    wait_until("its children have ended", || sleepers(&mut mcp, &late) == 0);
}

#[test]
fn a_cancelled_command_is_killed_with_all_its_children() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE]);
    // Whatever the caller's PATH, the command starts.
    let sandbox = start(&mut mcp, "true", json!({"envs": {"PATH": "/opt/bin"}}));
    let arguments = json!({"command": format!("{ESCAPERS} sleep 603"), "sandboxID": sandbox["sandboxID"]});
    let params = json!({"name": COMMAND, "arguments": arguments});
    mcp.send(&json!({"jsonrpc": "2.0", "id": "long", "method": "tools/call", "params": params}));
    wait_until("all have started", || sleepers(&mut mcp, &sandbox) == 3);
    mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "long"}}));
    wait_until("all have ended", || sleepers(&mut mcp, &sandbox) == 0);
}

#[test]
fn what_python_prints_can_be_read_at_once() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE]);
    let job = start(&mut mcp, "python3 -c 'import time; print(7); time.sleep(600)'", json!({}));
    wait_until("it is read", || mcp.ok(READ, named(&job))["stdout"] == "7\n");
}

#[test]
fn a_flood_is_cut_and_stays_in_the_sandbox() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE, "--result-size=2KiB"]);
    let flood = start(&mut mcp, "seq 1000000", json!({}));
    let mut arguments = named(&flood);
    arguments["wait"] = 50.into();
    let result = mcp.ok(READ, arguments);
    assert!(
        result.to_string().len() <= 2048 && result["stdout"].as_str().unwrap().ends_with("\n1000000\n"),
        "{result}"
    );
    assert_eq!([&result["truncated"], &result["cursor"]], [&json!(true), &json!("6888896:0")]);
    let count = json!({"command": "wc -l < stdout", "cwd": result["outputFolder"], "sandboxID": result["sandboxID"]});
    assert_eq!(mcp.ok(COMMAND, count)["stdout"], "1000000\n");
}

#[test]
fn mistakes_are_named() {
    let mut mcp = Folder::with(&[]).stdio(&[WORKSPACE]);
    let id = start(&mut mcp, "true", json!({}))["sandboxID"].take();
    let command = |id_of_command: &str| json!({"sandboxID": id, "commandID": id_of_command});
    for tool in [READ, STOP] {
        mcp.fails(tool, command("0123456789ab"), "names no command");
        mcp.fails(tool, command("../../etc"), "`commandID` must be");
    }
    mcp.fails(READ, json!({"sandboxID": id, "commandID": "0123456789ab", "cursor": "a[$(id)]:0"}), "`cursor` must be");
    mcp.fails(READ, json!({"sandboxID": id, "commandID": "0123456789ab", "wait": 9999}), "`wait` is in seconds");
    let astray = mcp.call(COMMAND, json!({"sandboxID": id, "command": "ls", "cwd": "absent", "background": true}));
    assert_contains(&text(&astray), "does not exist");
}
