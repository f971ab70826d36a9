//! Mistakes in control flow, which are all found when the file is loaded.

use serde_json::{Value, json};

use super::loading::{assert_finds, findings, folder};
use super::{desk, joined, step};
use crate::support::{Folder, Mcp};

fn look(name: &str, more: Value) -> Value {
    joined(step(name, "look"), more)
}

fn each(more: Value) -> Value {
    joined(json!({"type": "forEach", "name": "each", "items": "[1]", "do": {"call": "desk.look"}}), more)
}

fn tracks(tracks: Value) -> Value {
    json!({"type": "parallel", "name": "both", "tracks": tracks})
}

#[test]
fn a_mistake_in_a_condition_is_named_with_its_cure() {
    let (long, deep) = ("1 + ".repeat(400) + "1 > 0", "(".repeat(400) + "true" + &")".repeat(400));
    for (condition, finding, help) in [
        ("get_usr.id == 1", "unknown-input: `get_usr` is no input", "did you mean `get_user`?"),
        ("get_user.state == done", "unknown-input: `done`", "write `'done'`"),
        ("get-user.id == 1", "bad-condition: CEL reads `get-user` as a subtraction", "write `get_user`"),
        ("{{get-user.id}} == 1", "bad-condition: this is not valid CEL", "no braces"),
        ("get_user.a and get_user.b", "bad-condition", "write `&&`"),
        ("len(get_user) > 0", "bad-condition: there is no function `len`", "`size`"),
        ("outcome.get_user == 'notfound'", "bad-condition: no outcome is `notfound`", "did you mean `not-found`?"),
        ("outcome.get_usr == 'success'", "unknown-step", "did you mean `get_user`?"),
        ("last.id == 1", "unknown-step: the step `last` has not run yet", "only a later step"),
        ("KEY.startsWith('d')", "exposed-secret", "no secret"),
        ("env.KEY", "exposed-secret", "no secret"),
        ("", "bad-condition", "write a condition"),
        (&long, "bad-condition", ""),
        (&deep, "bad-condition", ""),
    ] {
        let steps = [step("get-user", "look"), look("seen", json!({"onlyIf": condition})), step("last", "look")];
        let folder = folder(json!({"steps": steps}));
        assert_finds(&folder, finding);
        folder.run(&["validate", "desk.yaml"]).exits(1).says(help);
    }
}

#[test]
fn a_step_in_the_wrong_place_leaves_its_tool_out() {
    let (a, end) = (step("a", "look"), json!({"type": "end", "name": "stop"}));
    let sequence = json!({"type": "sequence", "name": "list", "steps": [a]});
    let reads_a = look("b", json!({"with": {"q": "{{a}}"}}));
    for (steps, finding) in [
        (json!([sequence]), "invalid-value: a `sequence`"),
        (json!([each(json!({"do": end}))]), "invalid-value: `end` cannot stand"),
        (json!([tracks(json!([a, end]))]), "invalid-value: `end` cannot stand"),
        (json!([tracks(json!([a]))]), "invalid-value: `parallel` needs two"),
        (json!([tracks(json!([a, reads_a]))]), "unknown-step: the track `a` runs at the same time"),
        (json!([a, tracks(json!([a, step("b", "look")]))]), "duplicate-name: two steps are named `a`"),
        (json!([each(json!({"do": sequence})), look("b", json!({"with": {"q": "$.a"}}))]), "unknown-step"),
        (json!([each(json!({"do": [a]}))]), "wrong-type: `do` takes one step"),
        (json!([each(json!({"as": "auth"}))]), "invalid-value: `as` cannot be `auth`"),
        (json!([each(json!({"limit": 0}))]), "invalid-value: `limit` cannot be `0`"),
        (json!([each(json!({"concurrency": 0}))]), "invalid-value: `concurrency` cannot be `0`"),
        (json!([look("a", json!({"successCriteria": []}))]), "invalid-value: `successCriteria` is empty"),
        (json!([look("a", json!({"what": "desk.look"}))]), "duplicate-key"),
        (json!([{"type": "fail", "name": "no", "message": "x", "status": 200}]), "invalid-value: `status`"),
        (json!([{"type": "fail", "name": "no", "message": "{{KEY}}"}]), "exposed-secret"),
        (json!([{"type": "script", "name": "s", "source": "result = ("}]), "bad-script"),
    ] {
        let folder = folder(json!({"steps": steps}));
        assert_finds(&folder, finding);
        assert_eq!(folder.stdio(&["desk.yaml"]).tool_names(), ["fine"]);
    }
    let choice = json!({"type": "choice", "name": "pick", "if": "true", "then": end});
    assert_finds(&folder(json!({"steps": [choice]})), "no-effect: inside a `choice`, `end` ends only that path");
}

#[test]
fn no_secret_reaches_a_condition_by_way_of_with() {
    let guarded = json!([look("a", json!({"onlyIf": "word.startsWith('d')"}))]);
    assert_finds(&folder(json!({"with": {"word": "{{KEY}}"}, "steps": guarded})), "exposed-secret");

    let function = json!({"name": "f", "description": "x", "inputParameters": [{"name": "word"}], "steps": guarded});
    let more = json!({"aggregates": [{"namespace": "own", "label": "x", "functions": [function]}]});
    let tool = json!({"steps": [each(json!({"do": {"call": "own.f", "with": {"word": "{{KEY}}"}}}))]});
    assert_finds(&desk("http://127.0.0.1:9", json!([{"name": "look"}]), tool, more), "exposed-secret");
}

#[test]
fn a_chain_of_functions_has_a_greatest_length() {
    let chain = |length: usize| {
        let function = |number: usize| {
            let next = if number == length { "desk.look".to_owned() } else { format!("own.f{}", number + 1) };
            json!({"name": format!("f{number}"), "description": "x", "steps": [{"name": "next", "call": next}]})
        };
        let functions: Vec<Value> = (1..=length).map(function).collect();
        let more = json!({"aggregates": [{"namespace": "own", "label": "x", "functions": functions}]});
        desk("http://127.0.0.1:9", json!([{"name": "look"}]), json!({"ref": "own.f1"}), more)
    };
    assert_eq!(findings(&chain(8)), [""; 0]);
    let folder = chain(9);
    assert_finds(&folder, "call-cycle: `f1` starts a chain of more than 8 functions");
    let control = "  exposes:\n  - {type: control, port: 9091, management: {flows: {maxCallDepth: 9}}}\n";
    folder.write("desk.yaml", folder.read("desk.yaml").replace("  exposes:\n", control));
    assert_eq!(findings(&folder), [""; 0]);
}

const OFFICIAL: &str = r#"
ikanos: 1.0.0-beta11
capability:
  consumes:
    - type: http
      namespace: desk
      description: A help desk.
      baseUri: https://desk.test
      resources: {tickets: {path: /tickets, operations: {look: {method: GET}}}}
  exposes:
    - type: mcp
      namespace: tools
      port: 9090
      tools:
        t:
          description: Looks.
          steps:
            - {name: first, type: call, what: desk.look, successCriteria: ["outcome.first != 'failure'"]}
            - {name: stop, type: end, onlyIf: first.done}
            - name: each
              type: forEach
              items: first.ids
              limit: 2
              do: {type: choice, if: item, then: {type: call, what: desk.look}}
"#;

#[test]
fn strict_takes_the_official_steps_and_reports_ours() {
    let strict = |file: &str| Folder::with(&[("a.yaml", file)]).run(&["validate", "--strict", "a.yaml"]);
    strict(OFFICIAL).exits(0);
    strict(&OFFICIAL.replace("beta11", "beta4")).exits(1).says("`onlyIf` came in a later version");
    strict(&OFFICIAL.replace("limit:", "concurrency:")).exits(1).says("has no `concurrency`");
    for (step, key) in [
        ("type: repeat, until: more, do: {type: call, what: desk.look}", "until"),
        ("type: fail, message: No.", "message"),
        ("type: script, source: result = 1", "source"),
    ] {
        let file = format!("{OFFICIAL}            - {{name: more, {step}}}\n");
        strict(&file).exits(1).says(&format!("has no `{key}`"));
    }
}

#[test]
fn a_condition_that_yaml_swallows_opens_nothing() {
    for written in ["", "!first.done", "! first.done", "!first.done && first.ids"] {
        let block = format!("- name: stop\n              type: end\n              onlyIf: {written}");
        let file = OFFICIAL.replace("- {name: stop, type: end, onlyIf: first.done}", &block);
        Folder::with(&[("a.yaml", &file)]).run(&["validate", "a.yaml"]).exits(1);
    }
}
