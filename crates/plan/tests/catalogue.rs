//! The catalogue is plain data, and the resolver leaves no name in it.
#![cfg(test)]

mod support;

use naftiko_plan::{Catalogue, Credential, Expr, InputId, StepId, is_loopback, is_this_machine};
use support::compile;

const FILE: &str = r#"
naftiko: 1.0.0-alpha2
capability:
  consumes:
    - type: http
      namespace: api
      baseUri: https://api.test
      authentication: {type: bearer, token: "{{env.TOKEN}}"}
      resources:
        - path: /a/{id}
          operations:
            - {name: read, inputParameters: [{name: limit, in: query, default: 5}]}
            - {name: write, method: PUT}
    - type: sdk
      namespace: ships
      resources: [{name: ships, operations: [{name: read}, {name: write}]}]
  exposes:
    - type: mcp
      namespace: tools
      port: 9090
      resources: [{name: one, uri: "a://{id}", call: api.read}]
      tools:
        - name: t
"#;

fn catalogue(tool: &str) -> Catalogue {
    let text = FILE.to_owned() + &tool.lines().map(|line| format!("          {line}\n")).collect::<String>();
    let (catalogue, _, found) = compile(&[("a.yaml", &text)], "value");
    assert!(found.0.is_empty(), "{:#?}", found.0);
    catalogue
}

fn arguments(catalogue: &Catalogue) -> Vec<Vec<Expr>> {
    let (_, tool) = catalogue.tools().next().unwrap();
    tool.flow.invokes().map(|invoke| invoke.arguments.iter().map(|argument| argument.value.clone()).collect()).collect()
}

#[test]
fn it_is_the_same_whatever_the_secrets_are_and_never_holds_one() {
    let text = FILE.to_owned() + "          call: api.read";
    let [(one, secrets, _), (other, ..)] =
        ["first-secret", "second-secret"].map(|secret| compile(&[("a.yaml", &text)], secret));
    assert_eq!(one, other);
    assert!(!format!("{one} {one:?}").contains("first-secret"));
    let Some(Credential::Key { value, .. }) = &one.upstreams().next().unwrap().credential else { panic!("{one}") };
    assert_eq!((format!("{value:?}").as_str(), secrets.get(value).reveal()), ("Bearer($TOKEN)", "Bearer first-secret"));
    assert_ne!(one, catalogue("call: api.write"));
}

#[test]
fn what_passes_by_name_and_each_default_are_spelt_out() {
    let by_name = arguments(&catalogue("call: api.read\ninputParameters: [{name: id}]"));
    assert_eq!(by_name, [[Expr::constant(5), Expr::Input(InputId(0))]]);
    assert_eq!(by_name, arguments(&catalogue("call: api.read\ninputParameters: [{name: key}]\nwith: {id: tools.key}")));
    assert_eq!(
        by_name,
        arguments(&catalogue(
            "inputParameters: [{name: key}]\nwith: {id: '{{key}}'}\nsteps: [{name: s, call: api.read}]"
        ))
    );
}

#[test]
fn steps_wait_for_what_they_read_and_for_every_write() {
    let steps = "steps:
- {name: a, call: api.read}
- {name: b, call: api.read, with: {id: $.a.id}}
- {name: c, call: api.read}
- {name: d, call: api.write}
- {name: e, call: api.read}";
    let catalogue = catalogue(steps);
    let flow = &catalogue.tools().next().unwrap().1.flow;
    assert_eq!(flow.groups, [vec![StepId(0), StepId(2)], vec![StepId(1)], vec![StepId(3)], vec![StepId(4)]]);
    // A reply before a write is parsed whether or not anything reads it.
    assert_eq!(flow.steps.iter().map(|step| step.is_read).collect::<Vec<_>>(), [true, true, true, false, false]);
}

#[test]
fn a_connector_gives_the_signatures_of_each_upstream() {
    for (operation, writes) in [("read", false), ("write", true)] {
        let catalogue = catalogue(&format!("call: ships.{operation}"));
        let (_, tool) = catalogue.tools().next().unwrap();
        assert_eq!(tool.input_schema()["properties"]["id"]["type"], "integer");
        assert_eq!((tool.writes, &tool.output_schema), (writes, &Some(serde_json::json!({"type": "object"}))));
    }
}

#[test]
fn the_one_walk_finds_resources_too() {
    let catalogue = catalogue("call: ships.read");
    assert_eq!(catalogue.operations().map(|operation| &*operation.name).collect::<Vec<_>>(), ["t", "one"]);
    assert_eq!(catalogue.upstreams().map(|upstream| upstream.protocol).collect::<Vec<_>>(), ["sdk", "http"]);
}

#[test]
fn tools_of_one_name_count_once_only_if_they_do_the_same() {
    let names = |other: &str| {
        let [one, other] = ["call: api.read", other].map(|tool| format!("{FILE}          {tool}"));
        let (catalogue, ..) =
            compile(&[("a.yaml", &one), ("b.yaml", &other.replace("namespace: tools", "namespace: more"))], "value");
        catalogue.tools().map(|(name, _)| name.to_string()).collect::<Vec<_>>()
    };
    assert_eq!(names("call: api.read"), ["t"]);
    assert_eq!(names("call: api.write"), ["tools_t", "more_t"]);
}

#[test]
fn loopback_is_judged_alike_in_every_spelling() {
    for host in ["localhost", "LOCALHOST.", "app.localhost", "127.0.0.2", "[::1]", "[::ffff:127.0.0.1]"] {
        assert!(is_loopback(host) && is_this_machine(&format!("http://{host}").parse().unwrap()), "{host}");
    }
    assert!(!is_loopback("localhost.test") && !is_loopback("0.0.0.0") && !is_loopback("10.0.0.1"));
    assert!(is_this_machine(&"http://0.0.0.0".parse().unwrap()));
}
