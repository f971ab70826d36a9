//! `new`, `export skill` and `export client`.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Mcp, Run, StdioMcp, Upstream, assert_contains, command, repository, text};

/// The starter file, with the token that its comments offer.
fn with_token(upstream: &Upstream) -> Folder {
    let folder = Folder::with(&[]);
    folder.run(&["new", "my shop's"]).exits(0);
    let lines = ["binds:", "  - namespace:", "    keys:", "      API_TOKEN:", "authentication:", "  type:", "  token:"];
    let file = lines.iter().fold(folder.read("my shop's.yaml"), |file, line| file.replace(&format!("# {line}"), line));
    folder.write("my shop's.yaml", file.replace("http://127.0.0.1:8000", &upstream.url));
    folder
}

#[test]
fn a_new_file_validates_and_serves_at_once() {
    let folder = Folder::with(&[]);
    folder.run(&["new", "tools/2024"]).exits(0);
    folder.run(&["validate", "tools", "--deny", "warnings"]).exits(0);
    let result = folder.serve(&["tools"], &[9090]).mcp(9090).call("greet", json!({"name": "you"}));
    assert_eq!(text(&result), r#"{"greeting":"Hello, you!"}"#);
    assert_contains(&folder.read("tools/2024.yaml"), "$schema=capability.schema.json\n");
    assert_eq!(folder.read("tools/capability.schema.json"), folder.run(&["schema"]).stdout);
}

#[test]
fn new_copies_a_bundled_capability_and_overwrites_only_by_force() {
    let folder = Folder::with(&[("mine.yaml", "precious")]);
    let copy = ["new", "mine", "--from", "builtin:code-interpreter-execute", "--force"];
    folder.run(&copy[..4]).exits(1).says("--force");
    assert_eq!(folder.read("mine.yaml"), "precious");
    folder.run(&copy).exits(0);
    assert_contains(&folder.run(&["list", "mine.yaml"]).exits(0).stdout, "e2b-run-code");
}

#[test]
fn a_file_without_skills_gets_one_whose_examples_run() {
    let upstream = Upstream::json(json!({"found": true}));
    let folder = with_token(&upstream);
    folder.write("my.env", "API_TOKEN=token-1");
    let moved = format!("--base-uri={}/moved", upstream.url);
    let export = ["export", "skill", "my shop's.yaml", "-o", "skills", "--env-file=my.env", &moved];
    folder.run(&export).exits(0);
    folder.run(&export).exits(1).says("--force");
    let manifest = folder.read("skills/my-shop-s/SKILL.md");
    let examples: Vec<&str> = manifest.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert_eq!(examples.len(), 2);
    for example in examples {
        let mut shell = Command::new("/bin/sh");
        let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_naftiko-rs")).parent().unwrap();
        shell.args(["-c", example]).current_dir("/").env_clear().env("PATH", binaries);
        Run::of(shell).exits(0);
    }
    assert!(upstream.last().target.starts_with("/moved/"));
    assert_eq!(upstream.last().header("authorization"), Some("Bearer token-1"));
}

fn server_entry(client: &str, printed: &str) -> Value {
    let whole: Value = match client {
        "continue" => serde_yaml::from_str(printed).unwrap(),
        "codex" => {
            let mut python = Command::new(repository("target/test-tools/venv/bin/python"));
            python.args(["-c", "import json, sys, tomllib; print(json.dumps(tomllib.loads(sys.argv[1])))", printed]);
            Run::of(python).json()
        }
        _ => serde_json::from_str(printed).unwrap(),
    };
    let pointer = match client {
        "continue" => "/mcpServers/0",
        "codex" => "/mcp_servers/my-shop-s",
        "vscode" => "/servers/my-shop-s",
        "zed" => "/context_servers/my-shop-s",
        _ => "/mcpServers/my-shop-s",
    };
    whole.pointer(pointer).unwrap_or_else(|| panic!("{client}: {printed}")).clone()
}

#[test]
fn every_client_configuration_starts_a_server_that_has_its_secret() {
    let upstream = Upstream::json(json!({}));
    let folder = with_token(&upstream).env("API_TOKEN", "never-printed");
    folder.write(".env", "API_TOKEN=from-file");
    let by_env = json!({"API_TOKEN": "${env:API_TOKEN}"});
    for (client, reference) in [
        ("claude-desktop", Value::Null),
        ("claude-code", json!({"API_TOKEN": "${API_TOKEN:-}"})),
        ("cursor", by_env.clone()),
        ("vscode", by_env.clone()),
        ("windsurf", by_env.clone()),
        ("cline", Value::Null),
        ("continue", Value::Null),
        ("codex", json!(["API_TOKEN"])),
        ("zed", Value::Null),
    ] {
        let printed = folder.run(&["export", "client", client, "my shop's.yaml", "--only", "get-*"]).exits(0).stdout;
        assert!(!printed.contains("never-printed") && !printed.contains("from-file"), "{printed}");
        let entry = server_entry(client, &printed);
        assert_eq!(entry[if client == "codex" { "env_vars" } else { "env" }], reference, "{client}");
        assert_eq!(entry["command"], json!(std::fs::canonicalize(env!("CARGO_BIN_EXE_naftiko-rs")).unwrap()));

        let arguments: Vec<&str> = entry["args"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        let mut server = command(&arguments);
        server.current_dir("/").envs((!reference.is_null()).then_some(("API_TOKEN", "from-client")));
        let mut mcp = StdioMcp::start(server);
        assert_eq!(mcp.tool_names(), ["get-item"]);
        mcp.call("get-item", json!({"id": client}));
        let (sent, token) =
            (upstream.last(), if reference.is_null() { "Bearer from-file" } else { "Bearer from-client" });
        assert_eq!((sent.path(), sent.header("authorization")), (&*format!("/items/{client}"), Some(token)));
    }
}
