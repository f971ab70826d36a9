//! Which commands run, what they are given, and that they end with us.

use serde_json::json;

use super::{ALLOW, capability, folder_with, is_alive, ledger_command, ledger_words, with};
use crate::support::{Folder, Mcp, wait_until};

fn touching(more: serde_json::Value) -> Folder {
    let keys = json!({"command": "touch", "args": ["it's [here]", "{{env.NAME}}"], "tools": {"run": {}}});
    folder_with(&[("touch", with(keys, more))]).env("NAME", "hush-hush")
}

#[test]
fn a_command_runs_only_if_all_of_it_is_allowed() {
    let folder = touching(json!({}));
    let call = |flags: &[&str]| folder.run(&[&["call", "tools.yaml", "touch-run"], flags].concat()).exits(1);
    for flags in [&[][..], &["--allow-command=touch"], &["--allow-command=touch it's*"], &["--allow-command=* other"]] {
        let refused = call(flags).says(r#"the command `touch "it's [here]" {{env.NAME}}` is not allowed"#);
        assert!(!refused.stderr.contains("hush-hush"));
    }
    for command in [&["validate"][..], &["list"], &["call", "--dry-run"]] {
        let tool: &[&str] = if command.len() > 1 { &["touch-run"] } else { &[] };
        folder.run(&[command, &["tools.yaml"], tool].concat()).exits(0);
    }
    assert!(!folder.path("hush-hush").exists());

    // The flag that the refusal suggests works when it is pasted into a shell.
    let said = call(&[]).stderr;
    let flag = said.split("add `").nth(1).unwrap().split('`').next().unwrap();
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &format!("\"$0\" call tools.yaml touch-run {flag}")]).arg(folder.command(&[]).get_program());
    shell.current_dir(folder.root()).env("NAME", "hush-hush");
    crate::support::Run::of(shell).says("did not start");
    assert!(folder.path("it's [here]").exists() && folder.path("hush-hush").exists());
}

#[test]
fn a_variable_that_steers_a_program_is_part_of_its_command() {
    let folder = touching(json!({"env": {"NODE_OPTIONS": "--require ./x", "COLOUR": "red"}}));
    let refused = folder.run(&["call", "tools.yaml", "touch-run", "--allow-command=touch *"]).exits(1);
    refused.says(r#"the command `NODE_OPTIONS="--require ./x" touch "#);
    assert!(!folder.path("hush-hush").exists());
}

#[test]
fn a_process_gets_only_what_the_file_names_and_outlasts_a_reload() {
    let [python, script] = ledger_words();
    let keys = |colour: &str| {
        let env = json!({"KEY": "{{env.LEDGER_KEY}}", "COLOUR": colour, "COUNT": 3});
        json!({"command": python, "args": [script, "a b; $HOME", 7], "env": env})
    };
    let refused = json!({"command": "touch", "args": ["refused"]});
    let folder = Folder::with(&[]).env("LEDGER_KEY", "hush-hush-key").env("OTHER_KEY", "not-for-it");
    folder.write("in/tools.yaml", capability(&[("piped", keys("red")), ("refused", refused.clone())]));
    let server = folder.serve(&["in/tools.yaml", "--allow-command=*/python *"], &[9090]);
    assert!(server.mcp(9090).tool_names().iter().all(|name| name.starts_with("piped-")));
    let about = || server.mcp(9090).call("piped-about", json!({}))["structuredContent"].take();
    let first = about();
    assert_eq!(first["words"], json!(["a b; $HOME", "7"]));
    assert_eq!((&first["env"]["KEY"], &first["env"]["COUNT"]), (&json!("hush-hush-key"), &json!("3")));
    let env = first["env"].as_object().unwrap();
    assert!(env.contains_key("PATH") && !env.contains_key("OTHER_KEY") && !env.contains_key("LEDGER_KEY"), "{env:?}");
    server.mcp(9090).call("piped-enter", json!({"entry": "beside the file"}));
    assert_eq!(folder.read("in/ledger.txt"), "beside the file\n");

    server.signal("HUP");
    server.wait_for_log("Reloaded");
    assert_eq!(about()["pid"], first["pid"]);
    folder.write("in/tools.yaml", capability(&[("piped", keys("blue")), ("refused", refused)]));
    server.signal("HUP");
    wait_until("the new command runs", || about()["env"]["COLOUR"] == "blue");
    wait_until("the old one has ended", || !is_alive(&first["pid"]));
}

/// The launcher and its helper ignore both a closed stdin and SIGTERM.
#[test]
fn nothing_that_a_command_starts_outlives_us() {
    let [python, script] = ledger_words();
    let launcher = r#"trap '' TERM; sleep 600 & echo $$ $! > pids.txt; "$0" "$1"; wait"#;
    let stubborn = with(ledger_command(), json!({"command": "sh", "args": ["-c", launcher, python, script]}));
    let folder = folder_with(&[("piped", stubborn)]);
    let any_is_alive = || folder.read("pids.txt").split_whitespace().any(is_alive);
    for signal in ["TERM", "KILL"] {
        let mut server = folder.serve(&["tools.yaml", ALLOW], &[9090]);
        let pid = server.mcp(9090).call("piped-about", json!({}))["structuredContent"]["pid"].take();
        assert!(any_is_alive() && is_alive(&pid));
        server.signal(signal);
        server.wait();
        wait_until("all have ended", || !any_is_alive() && !is_alive(&pid));
    }
}

#[test]
fn an_upstream_needs_one_way_to_its_server() {
    let validate = |keys| folder_with(&[("x", keys)]).run(&["validate", "tools.yaml"]);
    validate(json!({})).exits(1).says("needs either `endpoint` or `command`");
    validate(json!({"command": "a", "endpoint": "https://a.invalid"})).exits(1).says("needs either");
    validate(json!({"command": "a", "headers": {"A": "b"}})).says("`headers` does nothing beside `command`");
    validate(json!({"command": "a", "args": ["{{entry}}"]})).exits(1).says("entry");
    validate(json!({"command": "a", "protocolVersion": "2025-11-26"})).exits(1).says("2025-11-25");
}
