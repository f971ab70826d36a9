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
        ("codex", json!(true)),
        ("zed", Value::Null),
    ] {
        let printed = folder.run(&["export", "client", client, "my shop's.yaml", "--only", "get-*"]).exits(0).stdout;
        assert!(!printed.contains("never-printed") && !printed.contains("from-file"), "{printed}");
        let entry = server_entry(client, &printed);
        let passed = entry["env_vars"].as_array().map(|names| json!(names.contains(&json!("API_TOKEN"))));
        assert_eq!(passed.as_ref().unwrap_or(&entry["env"]), &reference, "{client}");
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

/// The arguments in the configuration that `export client` prints for `given`.
fn exported(folder: &Folder, client: &str, given: &[&str]) -> Vec<String> {
    let printed = folder.run(&[&["export", "client", client, "--name=my-shop-s"], given].concat()).exits(0).stdout;
    serde_json::from_value(server_entry(client, &printed)["args"].clone()).unwrap()
}

fn start_elsewhere(arguments: &[String]) -> StdioMcp {
    let mut server = command(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
    server.current_dir("/").env("API_TOKEN", "from-client");
    StdioMcp::start(server)
}

#[test]
fn any_flag_of_serve_reaches_the_clients_server() {
    let upstream = Upstream::json(json!({"text": "long ".repeat(1000)}));
    let folder = with_token(&upstream);
    folder.write("shared/note.txt", "A folder for --files.");
    let flags = ["my shop's.yaml", "--tools", "search", "--result-size", "1KiB", "--files", "shared", "--read-only"];
    let arguments = exported(&folder, "vscode", &[&flags[..], &["--stdio", "--log-format", "json"]].concat());
    assert!(arguments.contains(&"--log-format=json".to_owned()), "{arguments:?}");
    let mut mcp = start_elsewhere(&arguments);
    let compact = mcp.call("call-tool", json!({"name": "get-item", "arguments": {"id": "1"}}));
    assert_contains(&text(&compact), "This result was cut");

    let full = exported(&folder, "vscode", &["my shop's.yaml", "--results", "full", "--result-size", "1KiB"]);
    let whole = start_elsewhere(&full).call("get-item", json!({"id": "1"}));
    assert_eq!(whole["structuredContent"]["text"].as_str().unwrap().len(), 5000);

    let export = ["export", "client", "zed", "my shop's.yaml"];
    folder.run(&[&export[..], &["--expose", "rest=8080"]].concat()).exits(2).says("--stdio");
    folder.run(&[&export[..], &["--run-time", "soon"]].concat()).exits(2).says("such as 90s");
}

#[test]
fn cursor_gets_tool_names_that_fit_beside_the_servers() {
    let folder = with_token(&Upstream::json(json!({})));
    let long = format!("get-item-{}", "x".repeat(50));
    folder.write("long.yaml", folder.read("my shop's.yaml").replace("get-item", &long));
    let names = start_elsewhere(&exported(&folder, "cursor", &["long.yaml"])).tool_names();
    assert_eq!(names.iter().map(|name| "my-shop-s".len() + name.len()).max(), Some(59));
}

#[cfg(all(target_os = "linux", feature = "local-sandbox"))]
#[test]
fn the_code_interpreter_starts_without_a_key() {
    let folder = Folder::with(&[]);
    let interpreter = ["builtin:code-interpreter-execute"];
    let names = start_elsewhere(&exported(&folder, "claude-desktop", &interpreter)).tool_names();
    assert!(names.contains(&"e2b-run-code".to_owned()), "{names:?}");

    let names_a_file = |given: &[&str]| exported(&folder, "claude-desktop", given).contains(&"--env-file".to_owned());
    assert!(names_a_file(&[interpreter[0], "--sandbox", "e2b"]));
    folder.write(".env", "E2B_API_KEY=e2b_from-file");
    assert!(names_a_file(&interpreter));
}

#[test]
fn codex_passes_on_the_proxy_and_what_code_mode_reads() {
    let folder = with_token(&Upstream::json(json!({})));
    let passed = |flags: &[&str]| {
        let printed = folder.run(&[&["export", "client", "codex", "my shop's.yaml"], flags].concat()).exits(0).stdout;
        let names = server_entry("codex", &printed)["env_vars"].as_array().unwrap().clone();
        ["HTTPS_PROXY", "no_proxy", "API_TOKEN", "E2B_API_KEY", "E2B_DOMAIN"].map(|name| names.contains(&json!(name)))
    };
    assert_eq!(passed(&[]), [true, true, true, false, false]);
    assert_eq!(passed(&["--tools", "code"]), [true; 5]);
    folder.write("my.env", "API_TOKEN=from-file");
    assert_eq!(passed(&["--env-file", "my.env"]), [true, true, false, false, false]);
}

#[test]
fn claude_codes_keys_are_at_the_top_of_a_skill_that_is_for_it() {
    let file = "
naftiko: 1.0.0-alpha2
capability:
  exposes:
    - type: skill
      port: 9091
      namespace: chores
      skills:
        - name: deploy
          description: Deploys.
          disable-model-invocation: true
          argument-hint: '[stage]: --- one'
          metadata: {team: ops}
";
    let folder = Folder::with(&[("chores.yaml", file)]);
    let export = |output: &str, flags: &[&str]| {
        let run = folder.run(&[&["export", "skill", "chores.yaml", "-o", output], flags].concat()).exits(0);
        let manifest = folder.read(&format!("{output}/deploy/SKILL.md"));
        let front: Value = serde_yaml::from_str(manifest.split("---").nth(1).unwrap()).unwrap();
        (front, run.stderr.contains("--client claude-code"))
    };
    let lifted = json!({
        "name": "deploy", "description": "Deploys.", "metadata": {"team": "ops"},
        "argument-hint": "[stage]: — one", "disable-model-invocation": true,
    });
    assert_eq!(export(".claude/skills", &[]), (lifted.clone(), false));
    assert_eq!(export("plugin", &["--client", "claude-code"]), (lifted, false));
    for (output, flags, warns) in [("skills", &[][..], true), (".claude/strict", &["--client", "any"], false)] {
        let (front, warned) = export(output, flags);
        assert_eq!((&front["metadata"]["disable-model-invocation"], warned), (&json!("true"), warns));
        assert_eq!(front["disable-model-invocation"], Value::Null);
    }
}
