//! What is known when a file is loaded: `validate` says it, and `serve` acts on it.

use serde_json::{Value, json};

use super::{desk, joined, step};
use crate::support::{Folder, Mcp, Reply, Upstream};

const NOWHERE: &str = "http://127.0.0.1:9";

fn look() -> Value {
    json!([{"name": "look", "inputParameters": [{"name": "q", "in": "query"}]}])
}

pub(super) fn folder(tool: Value) -> Folder {
    desk(NOWHERE, look(), tool, json!({}))
}

/// Each diagnostic as `code: message`.
pub(super) fn findings(folder: &Folder) -> Vec<String> {
    let report = folder.run(&["validate", "desk.yaml", "--format", "json"]).json();
    let line = |found: &Value| format!("{}: {}", found["code"].as_str().unwrap(), found["message"].as_str().unwrap());
    report["diagnostics"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
pub(super) fn assert_finds(folder: &Folder, start: &str) {
    let found = findings(folder);
    assert!(matches!(found.as_slice(), [only] if only.starts_with(start)), "{found:#?}");
}

#[test]
fn a_condition_or_permission_that_we_would_not_keep_leaves_the_tool_out() {
    let words = ["when", "if", "unless", "runIf", "scopes", "roles"].map(|key| (key, json!("x")));
    for (key, value) in words.into_iter().chain([("enabled", json!(false)), ("skip", json!(true))]) {
        let on_step = json!({"steps": [joined(step("seen", "look"), json!({key: value}))]});
        for tool in [on_step, json!({"call": "desk.look", key: value})] {
            let folder = folder(tool);
            assert_finds(&folder, &format!("unknown-condition: unknown key `{key}`"));
            assert_eq!(folder.stdio(&["desk.yaml"]).tool_names(), ["fine"]);
        }
    }
    assert_eq!(findings(&folder(json!({"call": "desk.look", "x-roles": ["admin"]}))), [""; 0]);
    assert_finds(&folder(json!({"call": "desk.look", "enabled": true})), "unknown-key");
}

#[test]
fn a_schema_that_would_fail_every_call_leaves_the_tool_out() {
    let broken = json!([{"name": "look", "inputParameters": [{"name": "q", "in": "query", "pattern": "(a"}]}]);
    let folder = desk(NOWHERE, broken, json!({"call": "desk.look"}), json!({}));
    assert_finds(&folder, "bad-schema: the schema of `q`");
    assert_eq!(folder.stdio(&["desk.yaml"]).tool_names(), ["fine"]);
}

#[test]
fn guards_on_one_port_clash_unless_they_are_the_same_secret() {
    for (one, other, clashes) in
        [("{{env.A}}", "{{env.B}}", true), ("{{KEY}}", "{{env.KEY}}", false), ("abcd", "efgh", true)]
    {
        let adapter = |namespace: &str, token: &str| {
            let tool = json!({"name": namespace, "call": "desk.look"});
            let guard = json!({"type": "bearer", "token": token});
            json!({"type": "mcp", "namespace": namespace, "port": 9090, "authentication": guard, "tools": [tool]})
        };
        let folder = desk(NOWHERE, look(), json!({}), json!({"exposes": [adapter("a", one), adapter("b", other)]}));
        assert_eq!(findings(&folder).iter().any(|found| found.starts_with("port-clash")), clashes, "{one} {other}");
    }
}

#[test]
fn what_reads_as_one_thing_and_means_another_is_named() {
    let output = |name: &str, path: &str| json!({"name": name, "type": "string", "mapping": path});
    let filter = json!([{"targetName": "rows", "value": "$.seen[?(@.team == '{{team}}')]"}]);
    for (tool, finding) in [
        (
            json!({"call": "desk.look", "with": {"q": "github.com"}}),
            "unknown-parameter: `github.com` means the input `com`",
        ),
        (
            json!({"call": "desk.look", "outputParameters": [output("a", "$.a"), output("b", "$.b")]}),
            "no-effect: `a` and `b` make no object",
        ),
        (
            json!({"steps": [step("seen", "look")], "outputParameters": [output("a", "$.seen.a")]}),
            "no-effect: `$.seen.a` does not read the step `seen`",
        ),
        (
            json!({"steps": [step("seen", "look")], "mappings": filter}),
            "bad-jsonpath: a JSONPath cannot hold a template",
        ),
        (
            json!({"steps": [joined(step("seen", "look"), json!({"with": {"q": "$.box.id"}}))]}),
            "unknown-step: `box` is no earlier step, and no declared input",
        ),
        (
            json!({"with": {"q": "$.seen.id"}, "steps": [step("seen", "look")]}),
            "no-effect: this cannot read the step `seen`",
        ),
        (
            json!({"steps": [joined(step("one", "look"), json!({"with": {"q": "$.two.id"}})), step("two", "look")]}),
            "unknown-step: the step `two` has not run yet",
        ),
        (
            json!({"steps": [step("seen", "look"), joined(step("two", "look"), json!({"with": {"q": "{{sene.id}}"}}))]}),
            "unknown-parameter: no earlier step is named `sene`",
        ),
        (json!({"with": {"Q": "x"}, "steps": [step("seen", "look")]}), "no-effect: no step reads `Q`"),
    ] {
        assert_finds(&folder(tool), finding);
    }
    let declared = json!({"call": "desk.look", "with": {"q": "github.com"}, "inputParameters": [{"name": "com"}]});
    for tool in [declared, json!({"call": "desk.look", "with": {"q": "github.q"}})] {
        assert_eq!(findings(&folder(tool)), [""; 0]);
    }
}

#[test]
fn a_fixed_value_that_is_read_too_early_is_named() {
    let parameters =
        json!([{"name": "a", "in": "query", "value": "{{b}}"}, {"name": "b", "in": "query", "value": "5"}]);
    let operations = json!([{"name": "look", "inputParameters": parameters}]);
    assert_finds(
        &desk(NOWHERE, operations, json!({"call": "desk.look"}), json!({})),
        "no-effect: `b` is fixed further",
    );
}

#[test]
fn tools_of_one_name_stay_two_if_one_refuses_what_the_other_would_do() {
    let file = |is_required: bool, more: Value| {
        let operations =
            json!([{"name": "look", "inputParameters": [{"name": "q", "in": "body", "required": is_required}]}]);
        let tool = json!({"call": "desk.look", "inputParameters": [{"name": "q", "required": false}]});
        desk(NOWHERE, operations, joined(tool, more), json!({})).read("desk.yaml")
    };
    for (other, count) in
        [(file(false, json!({})), 2), (file(true, json!({})), 3), (file(false, json!({"deadline": "1s"})), 3)]
    {
        let folder = Folder::with(&[("a.yaml", &file(false, json!({}))), ("b.yaml", &other)]);
        assert_eq!(folder.stdio(&["a.yaml", "b.yaml"]).tool_names().len(), count, "{other}");
    }
}

#[test]
fn a_host_that_only_reads_like_a_stand_in_is_used() {
    let tool = || json!({"call": "desk.look"});
    let guessed = desk("https://account-server.corp.test", look(), tool(), json!({}));
    guessed.run(&["call", "desk.yaml", "t", "--dry-run"]).exits(0).says("GET https://account-server.corp.test/look");
    assert_eq!(guessed.stdio(&["desk.yaml"]).tool_names(), ["fine", "t"]);
    assert_eq!(
        desk("https://your-subdomain.corp.test", look(), tool(), json!({})).stdio(&["desk.yaml"]).tool_names(),
        ["fine"]
    );
}

#[test]
fn a_broken_env_file_of_a_bind_is_named_by_its_line_alone() {
    let folder = folder(json!({"call": "desk.look", "with": {"q": "{{KEY}}"}}));
    folder.write("desk.yaml", folder.read("desk.yaml").replace("namespace: env", "location: file:///./keys.env"));
    folder.write("keys.env", "OTHER=1\nKEY=\"never-closed-4417\n");
    let run = folder.run(&["call", "desk.yaml", "t"]).exits(1).says("line 2 of file:///./keys.env");
    assert!(!run.stderr.contains("never-closed-4417"), "{}", run.stderr);
}

#[test]
fn a_redirect_is_judged_by_the_same_allowed_hosts_as_a_base_uri() {
    let target = Upstream::json(json!("arrived"));
    let location = target.url.clone();
    let first = Upstream::start(move |_| Reply::json(json!({})).status(302).header("location", &location));
    let folder = desk(&first.url, look(), json!({"call": "desk.look"}), json!({}));
    let [first, target] =
        [&first, &target].map(|upstream| format!("--allow-host={}", upstream.url.trim_start_matches("http://")));
    assert_eq!(folder.run(&["call", "desk.yaml", "t", &first, &target]).exits(0).json(), "arrived");
    folder.run(&["call", "desk.yaml", "t", &first]).exits(1).says("`--allow-host` does not allow");
}
