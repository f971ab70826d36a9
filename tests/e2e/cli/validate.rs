use std::process::Stdio;

use serde_json::json;

use super::{GREETER, PETS};
use crate::support::{Folder, Server, assert_contains, run};

/// Two errors and a warning, none of which follows from another.
fn flawed(name: &str) -> Folder {
    let text = PETS
        .replace("UPSTREAM", "https://api.pets.dev")
        .replace("description: Finds a pet, call: pets.get-pet", "description: Trouvé, call: pets.get-pte")
        .replace("method: DELETE", "method: ERASE")
        .replace("port: 8080", "port: 8080\n      colour: red");
    Folder::with(&[(name, &text)])
}

#[test]
fn one_run_reports_every_mistake_in_order() {
    let folder = flawed("pets.yaml");
    let report = folder.run(&["validate", "pets.yaml", "--format", "json"]).exits(1).json();
    let found = report["diagnostics"].as_array().unwrap().iter();
    let places: Vec<_> = found.map(|one| json!([one["code"], one["line"], one["column"]])).collect();
    assert_eq!(
        json!(places),
        json!([["invalid-value", 22, 23], ["unknown-operation", 28, 54], ["unknown-key", 33, 7]])
    );
    let keys: Vec<_> = report["diagnostics"][0].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["file", "line", "column", "severity", "code", "message", "help"]);

    let human = folder.run(&["v", "pets.yaml"]).exits(1).says("error[unknown-operation]").says("--> pets.yaml:28:54");
    human.says("Trouvé, call: pets.get-pte}").says("did you mean").says("Checked 1 file: 2 errors, 1 warning");
}

#[test]
fn formats_for_ci_escape_what_they_must() {
    let folder = flawed("a, b%.yaml");
    let annotations = folder.run(&["validate", ".", "--format", "github"]).exits(1).stdout;
    assert_contains(&annotations, "::error file=a%2C b%25.yaml,line=28,col=54,title=unknown-operation::");
    assert_eq!(annotations.lines().count(), 4);

    let sarif = folder.run(&["validate", ".", "--format", "sarif"]).exits(1).json();
    let result = &sarif["runs"][0]["results"][1];
    assert_eq!((&result["ruleId"], &result["level"]), (&json!("unknown-operation"), &json!("error")));
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%2C%20b%25.yaml");
    assert_eq!((&place["region"]["startLine"], &place["region"]["startColumn"]), (&json!(28), &json!(54)));
    assert_eq!(sarif["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap().len(), 3);
}

#[test]
fn warnings_pass_unless_denied_and_can_be_allowed() {
    let folder = Folder::with(&[("a.yaml", &format!("{GREETER}colour: red\n"))]);
    folder.run(&["validate", "a.yaml"]).exits(0).says("warning[unknown-key]");
    folder.run(&["validate", "a.yaml", "--deny", "warnings"]).exits(1);
    folder.run(&["validate", "a.yaml", "--deny", "warnings", "--allow", "unknown-key"]).exits(0).says("0 warnings");
    folder.run(&["validate", "a.yaml", "--allow", "unknwon-key"]).exits(2).says("did you mean `unknown-key`?");
}

#[test]
fn a_mistake_in_a_file_that_two_import_is_reported_once() {
    let importer = "naftiko: 1.0.0-alpha2\nconsumes: [{import: pets, location: pets.yaml}]";
    let library = include_str!("../../diagnostics/parts/pets.yaml").replace("GET", "FETCH");
    let folder = Folder::with(&[("a.yaml", importer), ("b.yaml", importer), ("pets.yaml", &library)]);
    assert_eq!(folder.run(&["validate", "."]).exits(1).stdout.matches("[invalid-value]").count(), 1);
}

#[test]
fn a_written_secret_is_not_repeated() {
    let run = run(&["validate", "tests/diagnostics/written-secret.yaml"]).says("written-secret.yaml:10:");
    assert!(!run.stdout.contains("3f9a1c7e"), "{}", run.stdout);

    let text =
        PETS.replace("UPSTREAM", "https://api.pets.dev").replace("\"{{env.PETS_TOKEN}}\"", "3f9a1c7e, colour: red");
    let run = Folder::with(&[("a.yaml", &text)]).run(&["validate", "a.yaml"]).says("unknown-key");
    assert!(!run.stdout.contains("3f9a1c7e"), "{}", run.stdout);
}

#[test]
fn the_marks_of_copying_and_pasting_are_named() {
    let cases = [
        (format!("```yaml\n{GREETER}```\n"), "Markdown code block"),
        (GREETER.replace("naftiko: ", "naftiko:\u{a0}"), "no-break space"),
        (GREETER.replace("type: mcp", "type:\u{a0}mcp"), "no-break space"),
        (String::new(), "the file is empty"),
    ];
    for (text, cause) in cases {
        Folder::with(&[("a.yaml", &text)]).run(&["validate", "a.yaml"]).exits(1).says(cause);
    }
}

#[test]
fn adapters_with_nothing_in_them_expose_nothing() {
    let text = "naftiko: 1.0.0-alpha2\ncapability: {exposes: [{type: mcp, namespace: a, port: 9090, tools: []}]}";
    let folder = Folder::with(&[("a.yaml", text)]);
    folder.run(&["validate", "a.yaml"]).exits(0).says("warning[nothing-exposed]");
    folder.run(&["serve", "a.yaml"]).exits(1).says("nothing-exposed");
}

#[test]
fn oversized_files_are_refused() {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "));
    let bomb = format!("naftiko: 1.0.0-alpha2\na0: &a0 [x, x]\n{}", (1..12).map(level).collect::<String>());
    let folder = Folder::with(&[("bomb.yaml", &bomb), ("big.yaml", &"#".repeat((16 << 20) + 1))]);
    assert_eq!(folder.run(&["validate", "."]).exits(1).stdout.matches("error[too-large]").count(), 2);
}

#[test]
fn a_closed_pipe_is_no_crash_and_keeps_the_verdict() {
    let folder = flawed("pets.yaml");
    for (args, status) in
        [(&["validate", "."][..], 1), (&["schema"], 0), (&["completions", "bash"], 0), (&["--help"], 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(args);
        command.stdout(Stdio::from(writer));
        let mut process = Server::spawn(command);
        assert_eq!((process.wait(), process.stderr()), (Some(status), String::new()));
    }
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    for command in ["serve", "call", "list", "validate", "schema", "completions"] {
        run(&[command, "--help"]).exits(0).says(&format!("  naftiko-rs {command} "));
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        run(&["completions", shell]).exits(0).says("base-uri");
    }
}

#[test]
fn strict_holds_names_addresses_and_resources_to_the_official_forms() {
    let official = include_str!("../../diagnostics/not-official.yaml").replace("      timeout: 5s # <- here\n", "");
    let strictly = |text: &str| Folder::with(&[("a.yaml", text)]).run(&["validate", "--strict", "a.yaml"]);
    strictly(&official).exits(0);
    let bare_resource = "    - {type: rest, namespace: api, port: 8080, resources: [{path: /pets}]}\n";
    let route = |keys: &str| {
        let operations = format!("/pets, operations: {{list: {{method: GET, call: pets.list-pets, {keys}}}}}");
        official.replace("alpha2", "beta4") + &bare_resource.replace("/pets", &operations)
    };
    let cases = [
        (official.replace("list-pets\n          description", "list_pets\n          description"), "and hyphens"),
        (official.replace("port: 9090", "port: 9090\n      address: my_host"), "a host name"),
        (format!("{official}{bare_resource}"), "`operations` or `forward`"),
        (official.replace("GET", "GET\n              inputParameters: [{name: n, in: query, value: 5}]"), "to be text"),
        (route("responseBinary: {mediaType: png}"), "a media type"),
        (route("responses: {'200': {content: {image/png: {binary: 'true'}}}}"), "a plain `true`"),
    ];
    for (text, cause) in cases {
        strictly(&text).exits(1).says(cause);
    }
}

#[test]
fn strict_refuses_an_empty_list_where_the_schema_of_that_version_does() {
    let strictly = |version: &str, sections: &str| {
        let text = format!("{version}\ncapability: {{{sections}}}");
        Folder::with(&[("a.yaml", &text)]).run(&["validate", "--strict", "a.yaml"])
    };
    let (alpha, beta) = ("naftiko: 1.0.0-alpha2", "ikanos: 1.0.0-beta4");
    let consumes = |keys: &str| format!("consumes: [{{type: http, namespace: up, baseUri: 'https://up.dev', {keys}}}]");
    let rest = |resources: &str| {
        let upstream = consumes("description: Up");
        format!("{upstream}, exposes: [{{type: rest, namespace: api, port: 8080, resources: {resources}}}]")
    };
    let mcp = |keys: &str| format!("exposes: [{{type: mcp, namespace: tools, port: 9090, {keys}}}]");
    let forward = "path: /p, forward: {targetNamespace: up}";
    let prompt = "description: P, template: [{role: user, content: Hi}]";
    let list = "description: T, call: up.list, outputParameters: [{type: array, mapping: $, items: []}]";
    let route = "{p: {path: /p, operations: {get: {method: GET, responses: {'200': {content: {}}}}}}}";
    for (version, sections, key) in [
        (alpha, consumes("resources: [{name: p, path: /p, operations: []}]"), "operations"),
        (beta, consumes("resources: {p: {path: /p, operations: {}}}"), "operations"),
        (beta, rest(&format!("{{p: {{{forward}, operations: {{}}}}}}")), "operations"),
        (beta, rest(route), "content"),
        (alpha, mcp(&format!("tools: [{{name: t, {list}}}]")), "items"),
        (alpha, mcp(&format!("prompts: [{{name: p, label: P, {prompt}, arguments: []}}]")), "arguments"),
    ] {
        strictly(version, &sections).exits(1).says(&format!("forbids an empty `{key}`"));
    }
    strictly(alpha, &rest(&format!("[{{{forward}, operations: []}}]"))).exits(0);
    let tools = "tools: {t: {description: T, outputParameters: {a: {type: string, value: b}}}}";
    strictly(beta, &mcp(&format!("{tools}, prompts: {{p: {{display: P, {prompt}, arguments: {{}}}}}}"))).exits(0);
}

#[test]
fn a_filter_that_cannot_work_says_why() {
    let long_list = format!("$[?(@.{} in [{}1])]", "a".repeat(300), "1,".repeat(300));
    let cases = [
        ("$[?(@.a =~ /(?=b)c/)]", "look-around"),
        ("$[?(@.a =~ 'b')]", "takes a pattern"),
        ("$[?(@.a =~ /b)]", "is never closed"),
        ("$[?(@.a in ['b' 'c'])]", "expected `,`"),
        ("$[?(@.a in $.b)]", "cannot look for a path"),
        ("$[?(@.a anyof 'b')]", "takes a list"),
        ("$.a.concat('b')", "a script step"),
        (&long_list, "too long"),
    ];
    for (path, cause) in cases {
        let text = include_str!("../../diagnostics/bad-jsonpath.yaml").replace("$.pets[?", path);
        Folder::with(&[("a.yaml", &text)]).run(&["validate", "a.yaml"]).exits(1).says("bad-jsonpath").says(cause);
    }
}

#[test]
fn what_would_do_nothing_is_named() {
    let folder = Folder::with(&[("idle.yaml", include_str!("idle.yaml"))]);
    let report = folder.run(&["validate", "idle.yaml", "--format", "json"]).json();
    let found = report["diagnostics"].as_array().unwrap();
    let marks = include_str!("idle.yaml").lines().filter_map(|line| Some(line.split_once("# <- ")?.1));
    assert_eq!(found.len(), marks.clone().count(), "{report:#}");
    for (diagnostic, part) in found.iter().zip(marks) {
        assert_contains(diagnostic["message"].as_str().unwrap(), part);
    }
}

#[test]
fn a_slip_in_an_overlay_is_shown_by_call() {
    let (folder, _upstream) = super::pets();
    folder.write("move.yaml", "[{match: pets, consumes: {baseUrl: 'http://127.0.0.1:9'}}]");
    let call = ["call", "pets.yaml", "get-pet", "id=1", "--dry-run", "--overlay", "move.yaml"];
    folder.run(&call).exits(0).says("did you mean `baseUri`?");
}
