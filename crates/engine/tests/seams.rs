//! What no file can make the real binary show: a connector of another kind, a panic, and the events of a call.
#![cfg(test)]

#[path = "../../plan/tests/support/mod.rs"]
mod support;

use std::sync::{Arc, Mutex};

use naftiko_engine::{
    Arguments, Call, CallError, Caller, Connector, Engine, Entrance, ErrorKind, Event, Invocation, Limits, Outcome,
    Reply, Settings, Subscriber,
};
use serde_json::{Value, json};

const FILE: &str = r#"
naftiko: 1.0.0-alpha2
capability:
  consumes: [{type: sdk, namespace: ships, resources: [{name: ships, operations: [{name: read}, {name: write}]}]}]
  exposes:
    - type: mcp
      namespace: tools
      port: 9090
      tools:
        - name: t
          steps: [{name: made, call: ships.write}, {name: seen, call: ships.read, with: {id: $.made.next}}]
          outputParameters: [{type: object, properties: {team: {mapping: $.team}, flag: {mapping: $.flag}}}]
"#;

/// It panics on the id 1, and refuses the id 2.
struct Ships;

#[async_trait::async_trait]
impl Connector for Ships {
    fn protocol(&self) -> &'static str {
        "sdk"
    }

    async fn call(&self, invocation: &Invocation<'_>) -> Result<Reply, CallError> {
        let team = invocation.call.caller.as_ref().map(|caller| &caller.claims["team"]);
        match invocation.named()?.1["id"].as_i64().unwrap() {
            1 => panic!("on purpose"),
            2 => Err(CallError::unreachable("sunk")),
            id => Ok(Outcome::json(json!({"next": id - 1, "team": team})).into()),
        }
    }
}

#[derive(Clone, Default)]
struct Heard(Arc<Mutex<Vec<String>>>);

impl Subscriber for Heard {
    fn follow(&self, begun: &Event<'_>) -> Option<Arc<dyn Subscriber>> {
        self.hear(begun);
        Some(Arc::new(self.clone()))
    }

    fn hear(&self, event: &Event<'_>) {
        self.0.lock().unwrap().push(match event {
            Event::CallBegun { operation, .. } => format!("call {}", operation.name),
            Event::CallEnded { ending, .. } => format!("call ended {:?}", ending.failure()),
            Event::StepBegun { step, .. } => format!("step {}", step.name.as_deref().unwrap()),
            Event::StepEnded(ending) => format!("step ended {:?}", ending.failure()),
            Event::Invoked { invocation, .. } => format!("invoked {}", invocation.callee.name),
            Event::MappingMissed { path, line } => format!("missed {path} at {line}"),
            _ => "other".to_owned(),
        });
    }
}

fn engine(heard: &Heard) -> Engine {
    let (catalogue, secrets, _) = support::compile(&[("a.yaml", FILE)], "value");
    let limits = Limits { max_calls_in_flight: 1, ..Limits::default() };
    let settings = Settings {
        connectors: vec![Arc::new(Ships)],
        subscribers: vec![Arc::new(heard.clone())],
        limits,
        ..Settings::default()
    };
    Engine::new(catalogue.into(), secrets.into(), settings)
}

async fn invoke(engine: &Engine, id: i64) -> Result<Outcome, CallError> {
    let caller = Caller {
        name: "ada".to_owned(),
        claims: Arguments::from_iter([("team".to_owned(), "core".into())]),
        token: None,
    };
    let call = Call::new(Entrance::Mcp, Default::default(), Some(caller.into()));
    let (_, tool) = engine.catalogue().tools().next().unwrap();
    engine.invoke(tool, Arguments::from_iter([("id".to_owned(), Value::from(id))]), &call).await
}

#[tokio::test]
async fn subscribers_hear_each_part_of_a_call_and_a_connector_sees_the_callers_claims() {
    let heard = Heard::default();
    let outcome = invoke(&engine(&heard), 9).await.unwrap();
    assert!(
        matches!(&outcome.payload, naftiko_engine::Payload::Json(result) if *result == json!({"team": "core", "flag": null}))
    );
    let expected = [
        "call t",
        "step made",
        "invoked ships.write",
        "step ended None",
        "step seen",
        "invoked ships.read",
        "step ended None",
        "missed $.flag at a.yaml:12",
        "call ended None",
    ];
    assert_eq!(*heard.0.lock().unwrap(), expected);
}

#[tokio::test]
async fn an_error_has_its_kind_step_line_and_writes_as_fields() {
    let error = invoke(&engine(&Heard::default()), 3).await.unwrap_err();
    assert_eq!(
        (error.kind, error.step.as_deref(), error.line.as_ref().unwrap().number),
        (ErrorKind::Unreachable, Some("seen"), 11)
    );
    assert_eq!(error.writes.iter().map(|write| &*write.callee).collect::<Vec<_>>(), ["ships.write"]);
}

#[tokio::test]
async fn a_panic_fails_one_call_and_frees_its_slot() {
    let engine = engine(&Heard::default());
    let error = invoke(&engine, 1).await.unwrap_err();
    assert!(error.kind == ErrorKind::Internal && error.message.contains("a bug"), "{error}");
    assert!(invoke(&engine, 9).await.is_ok());
}

/// Every adapter boxes this future for each call, so its size is a cost.
#[test]
fn the_future_of_a_call_stays_small() {
    let (engine, call) = (engine(&Heard::default()), Call::default());
    let size = size_of_val(&engine.invoke(engine.catalogue().tools().next().unwrap().1, Arguments::new(), &call));
    assert!(size < 4096, "{size} bytes");
}
