use std::io::Write;

use serde_json::json;

use super::{GREETER, pets, pets_without_token};
use crate::support::{Folder, Mcp, Server};

fn tool_names(folder: &Folder, args: &[&str]) -> Vec<String> {
    let listing = folder.run(&[&["list", "--json"], args].concat()).exits(0).json();
    listing["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_folder_is_searched_and_other_files_do_not_spoil_it() {
    let (folder, _upstream) = pets();
    folder.write("deep/er/greeter.YML", GREETER);
    folder.write("pets.test.yaml", "cases: []");
    folder.write("package.json", r#"{"name": "x", "keywords": ["naftiko"]}"#);
    folder.write("chart/deployment.yaml", "{{- if .Values.on }}\nkind: Deployment\n{{- end }}");
    folder.write("fixes.yaml", "- match: pets\n  consumes: {timeout: 5s}");
    folder.write("empty.yaml", "");
    folder.write(".git/stale.yaml", "naftiko: [");
    folder.write("node_modules/x/broken.yaml", "naftiko: [");
    assert_eq!(tool_names(&folder, &[".", "pets.yaml", "--deny", "warnings"]), ["greet", "get-pet", "delete-pet"]);
    folder.run(&["validate", "."]).exits(0).says("Checked 2 files (passed over 4 files of another kind): 0 errors");
    folder.run(&["validate", "pets.test.yaml", "pets.yaml"]).exits(0).says("Checked 1 file:");
    folder.run(&["validate", "fixes.yaml"]).exits(1).says("not-a-capability");
    folder.run(&["validate", "chart"]).exits(1).says("found no capability file in chart");
}

#[test]
fn a_broken_capability_in_a_folder_is_named_and_the_rest_is_used() {
    let folder = Folder::with(&[("a.yaml", GREETER), ("b.yaml", "naftiko: 1.0.0-alpha2\ncapability: [")]);
    folder.run(&["list", "."]).exits(0).says("greet()").says("[yaml-syntax]").says("b.yaml:2:");
    folder.run(&["list", ".", "--deny", "warnings"]).exits(1).says("--deny warnings");
    folder.run(&["validate", "."]).exits(1);
}

#[test]
fn an_imported_library_counts_only_where_it_is_imported() {
    let importer = "naftiko: 1.0.0-alpha2
capability:
  consumes:
    - {import: pets, location: shared/pets.yaml}
  exposes:
    - {type: mcp, namespace: tools, port: 9090, tools: [{name: all, description: All, call: pets.list-pets}]}";
    let folder =
        Folder::with(&[("a.yaml", importer), ("shared/pets.yaml", include_str!("../../diagnostics/parts/pets.yaml"))]);
    assert_eq!(tool_names(&folder, &[".", "--deny", "warnings"]), ["all"]);

    folder.write("app/b.yaml", importer.replace("shared/", "../shared/"));
    folder.run(&["validate", "app"]).exits(0);
    folder.run(&["validate", "app", "--allow-host", "*"]).exits(1).says("not in the file's own folder");
    folder.run(&["validate", "a.yaml", "--allow-host", "*"]).exits(0);
}

#[test]
fn paths_that_name_nothing_are_explained() {
    let folder = Folder::with(&[]);
    folder.run(&["list", "absent.yaml"]).exits(1).says("cannot read absent.yaml");
    folder.run(&["list", "builtin:code-interpreter-exec"]).exits(1).says("did you mean `code-interpreter-execute`?");
    folder.run(&["list", "builtin:code-interpreter-execute"]).exits(0).says("e2b-run-code(");
    folder.run(&["list"]).exits(2);
}

#[test]
fn filters_pick_operations() {
    let (folder, _upstream) = pets();
    assert_eq!(tool_names(&folder, &["pets.yaml", "--only", "del*"]), ["delete-pet"]);
    assert_eq!(tool_names(&folder, &["pets.yaml", "--exclude", "del*"]), ["get-pet"]);
    assert_eq!(tool_names(&folder, &["pets.yaml", "--read-only"]), ["get-pet"]);
    folder.run(&["list", "pets.yaml", "--only", "cat*"]).exits(1).says("--only");
    folder.run(&["list", "pets.yaml", "--only", "[a"]).exits(2);
}

#[test]
fn a_wrong_overlay_stops_everything() {
    let (folder, upstream) = pets();
    folder.write("guard.yaml", "- match: pets\n  expose: {authentication: {type: bearer, token: x}}");
    for flags in [["--overlay", "guard.yaml"], ["--overlay", "absent.yaml"], ["--base-uri", "pest=http://127.0.0.1:1"]]
    {
        folder
            .run(&[&["call", "pets.yaml", "get-pet", "id=1"], &flags[..]].concat())
            .exits(1)
            .says("nothing was loaded");
    }
    assert!(upstream.requests().is_empty());
}

#[test]
fn no_part_of_an_overlay_matches_nothing_in_silence() {
    let (folder, upstream) = pets();
    folder.write("library.yaml", include_str!("../../diagnostics/parts/pets.yaml"));
    for (file, overlay, cause) in [
        ("pets.yaml", "match: pets, consumes: {operations: {get-pte: {timeout: 5s}}}", "did you mean `get-pet`?"),
        ("pets.yaml", "match: pets, consumes: {operations: {'get-[': {timeout: 5s}}}", "unclosed character class"),
        ("pets.yaml", "match: pets, consumes: {operations: {}}", "selects no operation"),
        ("pets.yaml", "match: pets, consumes: {operations: [get-pet]}", "selects no operation"),
        ("pets.yaml", "match: pet-tools, exposes: {operations: {get-pet: {description: D}}}", "REST adapters"),
        ("pets.yaml", "match: pet-api, consumes: {timeout: 5s}, exposes: {port: 8081}", "matches no upstream"),
        ("library.yaml", "match: pets, consumes: {timeout: 5s}, exposes: {port: 8081}", "matches no adapter"),
        ("pets.yaml", "match: pest, consumes: {operations: {get-pet: {timeout: 5s}}}", "`pest` matches nothing"),
    ] {
        folder.write("fix.yaml", format!("- {{{overlay}}}"));
        let run = folder.run(&["validate", file, "--overlay", "fix.yaml"]).exits(1).says(cause);
        assert_eq!(run.stdout.matches("error[unmatched-overlay]").count(), 1, "{}", run.stdout);
    }
    folder.write("fix.yaml", "- {match: pets, consumes: {operations: {get-pet: 5s}}}");
    folder.run(&["validate", "pets.yaml", "--overlay", "fix.yaml"]).exits(1).says("takes a mapping of fields");

    // One file with such an operation is enough.
    folder.write("fix.yaml", "- {match: pets, consumes: {operations: {'get-*': {headers: {X-Fixed: 'yes'}}}}}");
    folder.run(&["validate", "pets.yaml", "library.yaml", "--overlay", "fix.yaml"]).exits(0);
    for (tool, header) in [("get-pet", Some("yes")), ("delete-pet", None)] {
        folder.run(&["call", "pets.yaml", tool, "id=1", "--overlay", "fix.yaml"]).exits(0);
        assert_eq!(upstream.last().header("x-fixed"), header);
    }
}

#[test]
fn list_shows_which_secret_goes_where() {
    let (folder, upstream) = pets_without_token();
    let secrets = |folder: &Folder| folder.run(&["list", "pets.yaml", "--json"]).exits(0).json()["secrets"].take();
    assert_eq!(secrets(&folder), json!([{"name": "PETS_TOKEN", "file": null, "set": false, "hosts": [upstream.url]}]));
    let folder = folder.env("PETS_TOKEN", "hush-hush");
    assert_eq!(secrets(&folder)[0]["set"], true);
    let run =
        folder.run(&["list", "pets.yaml"]).says("get-pet(id, note?)").says("GET /pets/{id}").says("PETS_TOKEN (set)");
    assert!(!run.stdout.contains("hush"));
}

#[test]
fn capabilities_as_people_save_them_list_alike() {
    let (folder, _upstream) = pets();
    let clean = folder.read("pets.yaml");
    let list = || folder.run(&["list", "pets.yaml", "--json", "--deny", "warnings"]).exits(0).stdout;
    let expected = list();
    let as_json = serde_yaml::from_str::<serde_json::Value>(&clean).unwrap();
    let anchored = clean
        .replace("- {name: get-pet, description: Finds a pet,", "- &tool {name: get-pet, description: Finds a pet,")
        .replace("- {name: delete-pet,", "- {<<: *tool, name: delete-pet,");
    let saved: [Vec<u8>; 9] = [
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        utf16(&clean.replace('\n', "\r\n")),
        format!("{as_json:#}").replace("  ", "\t").into(),
        format!("# Pets\n---\n{}...\n", clean.replace("port: 9090", "port: '9090' # MCP")).into(),
        format!("{clean}---\n").into(),
        clean.replace("GET", "get").replace("\n      authentication", "/\n      authentication").into(),
        format!("{clean}info: {{label: NO, description: Pets, created: 2026-01-31, version: 1.10}}").into(),
        anchored.into(),
    ];
    for content in saved {
        folder.write("pets.yaml", &content);
        assert_eq!(list(), expected, "{}", String::from_utf8_lossy(&content));
    }
}

#[test]
fn env_files_as_people_write_them() {
    let (folder, upstream) = pets_without_token();
    let cases: [(Vec<u8>, &str); 10] = [
        ("PETS_TOKEN=a=b==".into(), "a=b=="),
        ("\u{feff}# keys\r\n\r\nexport PETS_TOKEN = abc  \r\n".into(), "abc"),
        (utf16("PETS_TOKEN=abc\r\n"), "abc"),
        ("PETS_TOKEN=abc # the live one".into(), "abc"),
        ("PETS_TOKEN=a#b$HOME".into(), "a#b$HOME"),
        ("PETS_TOKEN='a # \"b\" \\n' # note".into(), "a # \"b\" \\n"),
        (r#"PETS_TOKEN="it's \"b\" C:\x""#.into(), r#"it's "b" C:\x"#),
        ("PEM=\"one\nPETS_TOKEN=no\"\nEMPTY=\nPETS_TOKEN=yes".into(), "yes"),
        ("PETS_TOKEN=old\nPETS_TOKEN=new".into(), "new"),
        ("\tPETS_TOKEN=abc\n#PETS_TOKEN=old".into(), "abc"),
    ];
    for (content, token) in cases {
        folder.write(".env", content);
        folder.run(&["call", "pets.yaml", "get-pet", "id=1", "--env-file", ".env"]).exits(0);
        assert_eq!(upstream.last().header("authorization"), Some(&*format!("Bearer {token}")));
    }
}

#[test]
fn a_pipe_serves_as_a_file_however_often_it_is_loaded() {
    let (folder, upstream) = pets_without_token();
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(b"PETS_TOKEN=piped").unwrap();
    drop(writer);
    let serve = || {
        let mut command = folder.command(&["serve", "pets.yaml", "--env-file", "/dev/stdin"]);
        command.stdin(reader.try_clone().unwrap());
        command
    };
    let server = Server::start(serve, &[9090, 8080]);
    server.signal("HUP");
    server.wait_for_log("Reloaded");
    server.mcp(9090).call("get-pet", json!({"id": 1}));
    assert_eq!(upstream.last().header("authorization"), Some("Bearer piped"));
}

#[test]
fn a_bad_env_file_is_refused_without_showing_its_values() {
    let (folder, _upstream) = pets_without_token();
    let cases = [
        ("A=1\nhush-hush", ".env:2: this is not NAME=VALUE"),
        ("\n\nPETS_TOKEN=\"hush", ".env:3: PETS_TOKEN opens a quote"),
        ("PETS_TOKEN='hush'hush", "after its closing quote"),
        ("PETS_TOKEN=“hush”", "curly quotes"),
    ];
    for (content, cause) in cases {
        folder.write(".env", content);
        assert!(!folder.run(&["list", "pets.yaml", "--env-file", ".env"]).exits(1).says(cause).stderr.contains("hush"));
    }
    folder.run(&["list", "pets.yaml", "--env-file", "absent"]).exits(1).says("cannot read absent");
}

#[test]
fn the_real_environment_wins_unless_it_is_blank() {
    for (real, sent, note) in
        [("real", "real", ""), ("", "filed", "is empty"), ("${PETS_TOKEN}", "filed", "nothing expanded")]
    {
        let (folder, upstream) = pets_without_token();
        folder.write(".env", "PETS_TOKEN=filed");
        let folder = folder.env("PETS_TOKEN", real);
        folder.run(&["call", "pets.yaml", "get-pet", "id=1", "--env-file", ".env"]).exits(0).says(note);
        assert_eq!(upstream.last().header("authorization"), Some(&*format!("Bearer {sent}")));
    }
}

#[test]
fn operations_that_share_a_name_each_get_their_own_caller() {
    let text = "naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: pets
      baseUri: http://127.0.0.1:9
      resources:
        - {name: old, path: /v1, operations: [{name: find, inputParameters: [{name: a, in: query}, {name: b, in: query}]}]}
        - {name: new, path: /v2, operations: [{name: find, inputParameters: [{name: a, in: query}]}]}
  exposes:
    - type: mcp
      namespace: tools
      port: 9090
      tools:
        - {name: old, description: Finds, call: pets.find, with: {a: tools.a, b: tools.b}}
        - {name: new, description: Finds, call: pets.find, with: {a: tools.a}}";
    let folder = Folder::with(&[("a.yaml", text)]);
    folder.run(&["call", "a.yaml", "old", "a=1", "--dry-run"]).exits(0).says("/v1?a=1");
    folder.run(&["call", "a.yaml", "new", "a=1", "--dry-run"]).exits(0).says("/v2?a=1");
}
