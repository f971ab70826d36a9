//! A bind reaches an upstream request, and nothing else.

use serde_json::{Value, json};

use super::{KEY, desk, joined, step};
use crate::support::{Reply, Upstream, assert_contains};

fn operations() -> Value {
    let echo = json!([{"name": "asked", "type": "string", "value": "{{q}}"}]);
    json!([
        {"name": "look", "inputParameters": [{"name": "q", "in": "query"}]},
        {"name": "echo", "inputParameters": [{"name": "q", "in": "query"}], "outputParameters": echo},
    ])
}

fn script() -> Value {
    json!({"type": "script", "name": "saw", "language": "javascript", "location": "file:///./", "file": "saw.js"})
}

fn functions() -> Value {
    let function = |name: &str, body: Value| joined(json!({"name": name, "description": "A function."}), body);
    let shown = json!([{"type": "object", "properties": {"asked": {"type": "string", "value": "{{q}}"}}}]);
    let functions = [
        function("plain", json!({"call": "desk.look"})),
        function("shows", json!({"call": "desk.look", "outputParameters": shown})),
        function("scripted", json!({"steps": [step("seen", "look"), script()]})),
    ];
    json!({"aggregates": [{"namespace": "shared", "label": "Shared", "functions": functions}]})
}

#[test]
fn a_tool_that_could_show_a_bind_is_left_out() {
    let lookup = json!({"type": "lookup", "name": "hit", "index": "seen", "match": "id", "lookupValue": "{{q}}"});
    let bodies = [
        json!({"ref": "shared.shows"}),
        json!({"ref": "shared.scripted"}),
        json!({"steps": [step("seen", "echo")]}),
        json!({"steps": [step("seen", "look"), lookup]}),
        json!({"steps": [step("seen", "look"), joined(script(), json!({"with": {"x": "a {{q}}"}}))]}),
        json!({"steps": [step("seen", "look")], "mappings": [{"targetName": "q", "value": "$.q"}]}),
        json!({"call": "desk.look", "outputParameters": [{"type": "string", "value": "{{q | upper}}"}]}),
    ];
    for body in bodies {
        let tool = joined(body, json!({"with": {"q": "{{KEY}}"}}));
        let folder = desk("http://127.0.0.1:9", operations(), tool.clone(), functions());
        folder.write("saw.js", "result = context;");
        let listed = folder.run(&["list", "--json", "desk.yaml"]).json();
        assert_eq!(listed["leftOut"], json!([{"name": "t", "file": "desk.yaml", "code": "exposed-secret"}]), "{tool}");
    }
}

#[test]
fn a_bind_passes_through_a_function_to_its_request_and_past_a_script() {
    let upstream = Upstream::json(json!({"id": 1}));
    let with = json!({"with": {"q": "{{KEY}}", "team": "core"}});
    for (body, result) in [
        (json!({"ref": "shared.plain"}), json!({"id": 1})),
        (json!({"call": "desk.echo"}), json!({"id": 1})),
        (json!({"steps": [step("seen", "look"), script()]}), json!({"team": "core", "seen": {"id": 1}})),
    ] {
        let folder = desk(&upstream.url, operations(), joined(body, with.clone()), functions());
        folder.write("saw.js", "result = context;");
        assert_eq!(folder.run(&["call", "desk.yaml", "t"]).exits(0).json(), result);
        assert_contains(&upstream.last().target, &format!("?q={KEY}"));
        assert_eq!(folder.run(&["list", "--json", "desk.yaml"]).json()["secrets"][0]["hosts"], json!([upstream.url]));
    }
}

#[test]
fn a_script_in_a_function_sees_its_callers_names() {
    let upstream = Upstream::json(json!({"id": 1}));
    let tool =
        json!({"ref": "shared.scripted", "inputParameters": [{"name": "extra", "type": "string"}], "with": {"q": "x"}});
    let folder = desk(&upstream.url, operations(), tool, functions());
    folder.write("saw.js", "result = context;");
    let context = folder.run(&["call", "desk.yaml", "t", "extra=1"]).exits(0).json();
    assert_eq!(context, json!({"extra": "1", "q": "x", "seen": {"id": 1}}));
}

#[test]
fn the_path_and_query_of_a_bound_address_are_sent_and_never_shown() {
    let upstream = Upstream::start(|request| Reply::json(json!(request.target)).status(400));
    let folder = |rest: &str| {
        let folder = desk("{{env.HOOK}}", operations(), json!({"call": "desk.look"}), json!({}));
        folder.env("HOOK", &format!("{}{rest}", upstream.url))
    };
    let hook = folder(&format!("/hooks/T1?key={KEY}"));
    let shown = hook.run(&["call", "desk.yaml", "t", "q=a", "--dry-run"]).exits(0).stdout;
    assert_eq!(shown.lines().next().unwrap(), format!("GET {}/***/look?***&q=a", upstream.url));
    assert!(!hook.run(&["call", "desk.yaml", "t", "q=a"]).exits(1).stderr.contains(KEY));
    assert_eq!(upstream.last().target, format!("/hooks/T1/look?key={KEY}&q=a"));

    folder("/api/v2/").run(&["call", "desk.yaml", "t", "--dry-run"]).exits(0).says("/api/v2/look");
}

#[test]
fn a_case_that_masks_a_value_still_passes() {
    let fixed =
        json!([{"name": "look", "inputParameters": [{"name": "includeSecret", "in": "query", "value": "false"}]}]);
    let folder = desk("http://127.0.0.1:9", fixed, json!({"call": "desk.look"}), json!({}));
    folder.run(&["call", "desk.yaml", "t", "--dry-run"]).exits(0).says("/look?includeSecret=false");
    for (path, code) in [("/look?includeSecret=***", 0), ("/other?includeSecret=***", 1)] {
        let case =
            json!({"name": "masked", "tool": "t", "upstream": [{"request": {"path": path}, "reply": {"json": 1}}]});
        folder.write("desk.test.yaml", json!({"cases": [case]}).to_string());
        folder.run(&["test", "desk.yaml"]).exits(code);
    }
}

#[cfg(all(feature = "local-sandbox", target_os = "linux"))]
#[test]
fn local_code_is_not_served_to_strangers_as_a_resource() {
    use crate::support::Mcp;

    let key = json!({"type": "apikey", "placement": "header", "key": "X-API-Key", "value": "{{env.E2B_API_KEY}}"});
    let resources = json!([{"name": "code-interpreter", "operations": [{"name": "run-code"}]}]);
    let consumes =
        json!({"consumes": [{"type": "sdk", "namespace": "e2b", "authentication": key, "resources": resources}]});
    let folder = desk("", json!([]), json!({"outputParameters": [{"name": "a", "value": "b"}]}), consumes);
    let resource = "port: 9090\n    resources: [{name: run, uri: 'run://{code}', call: e2b.run-code}]";
    folder.write("desk.yaml", folder.read("desk.yaml").replace("port: 9090", resource));
    let templates = |flags: &[&str]| {
        let server = folder.serve(&[&["desk.yaml"], flags].concat(), &[9090]);
        server.mcp(9090).exchange("resources/templates/list", json!({})).to_string()
    };
    assert_contains(&templates(&[]), "run://");
    assert!(!templates(&["--public-url", "https://tools.test", "--allow-unauthenticated"]).contains("run://"));
}
