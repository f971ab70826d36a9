//! The control adapter and its commands. Prometheus's parser reads the metrics, and OpenTelemetry's the traces.

use std::process::Command;
use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use crate::support::*;

pub const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
pub const CALLER: &str = "b7ad6b7169203331";
const PETS: &str = r#"
naftiko: 1.0.0-alpha2
info: {label: 'Pets "A\B"'}
capability:
  consumes:
    - type: http
      namespace: store
      baseUri: UPSTREAM
      resources: [{name: pet, path: "/pets/{{id}}", operations: [{name: get, method: GET}]}]
  exposes:
    - type: mcp
      namespace: pets
      port: 9090
      tools:
        - name: get-pet
          description: One pet
          inputParameters: [{name: id, type: string}]
          steps: [{name: fetch, type: call, call: store.get}]
        - name: double
          description: Twice 21
          steps: [{name: sum, type: script, language: javascript, location: "file:///./scripts", file: double.js}]
          mappings: [{targetName: n, value: $.sum.n}]
    - type: rest
      namespace: api
      port: 8080
      resources:
        - path: /pets/{id}
          operations: [{method: GET, call: store.get, inputParameters: [{name: id, in: path}]}]
"#;

pub fn store() -> Upstream {
    Upstream::start(|request| Reply::json(json!({})).status(if request.path() == "/pets/none" { 404 } else { 200 }))
}

/// With a control adapter on 9199 that has these settings, if any.
pub fn pets(upstream: &Upstream, control: Option<&str>) -> Folder {
    let control = control.map(|settings| format!("    - {{type: control, port: 9199, {settings}}}\n"));
    let file = PETS.replace("UPSTREAM", &upstream.url) + &control.unwrap_or_default();
    Folder::with(&[("pets.yaml", &file), ("scripts/double.js", "result = {n: 21 * 2}")])
}

pub fn serve(folder: &Folder) -> Server {
    folder.serve(&["pets.yaml"], &[9090, 8080, 9199])
}

pub fn get(url: String, headers: &[(&str, &str)]) -> (u16, String) {
    let reply = headers.iter().fold(client().get(url), |request, (name, value)| request.header(*name, *value));
    let reply = reply.send().unwrap();
    (reply.status().as_u16(), reply.text().unwrap())
}

pub fn ask(server: &Server, args: &[&str]) -> Run {
    run(&[args, &["--port", &server.port(9199).to_string()]].concat())
}

pub fn decode(what: &str, bytes: &[u8]) -> Vec<Value> {
    let folder = Folder::with(&[]);
    folder.write("data", bytes);
    let mut python = Command::new(repository("target/test-tools/venv/bin/python"));
    python.arg(repository("tests/clients/decode_telemetry.py")).arg(what).arg(folder.path("data"));
    serde_json::from_value(Run::of(python).exits(0).json()).unwrap()
}

pub fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn metrics_count_calls_under_the_official_names() {
    let upstream = store();
    let server = serve(&pets(&upstream, Some("")));
    let mut mcp = server.mcp(9090);
    for id in ["1", "2", "none"] {
        mcp.call("get-pet", json!({"id": id}));
        get(server.url(8080, &format!("/pets/{id}")), &[]);
    }
    mcp.exchange("tools/call", json!({"name": "invented"}));
    get(server.url(8080, "/invented"), &[]);

    let text = ask(&server, &["metrics"]).exits(0).stdout;
    assert!(!text.contains("invented"), "callers must not be able to add series: {text}");
    let samples = decode("metrics", text.as_bytes());
    let call = |adapter, operation, key: &str, value| json!({"naftiko_adapter_type": adapter, "naftiko_operation_id": operation, key: value});
    let sent = json!({"http_request_method": "GET", "server_address": "127.0.0.1", "http_response_status_code": "200"});
    for (name, kind, labels, value) in [
        ("request_total", "counter", call("mcp", "get-pet", "status", "OK"), 2.0),
        ("request_total", "counter", call("mcp", "get-pet", "status", "ERROR"), 1.0),
        ("request_total", "counter", call("rest", "/pets/{id} GET", "status", "404"), 1.0),
        ("request_errors_total", "counter", call("mcp", "get-pet", "error_type", "upstream_error"), 1.0),
        ("request_duration_seconds_count", "histogram", call("rest", "/pets/{id} GET", "status", "200"), 2.0),
        ("step_duration_seconds_count", "histogram", json!({"step_type": "call", "naftiko_namespace": "pets"}), 3.0),
        ("http_client_total", "counter", sent.clone(), 4.0),
        ("http_client_duration_seconds_count", "histogram", sent, 4.0),
        ("capability_active", "gauge", json!({"naftiko_capability": r#"Pets "A\B""#}), 1.0),
    ] {
        let found =
            samples.iter().find(|found| found["name"] == format!("naftiko_{name}") && found["labels"] == labels);
        let found = found.map(|found| (found["type"].as_str().unwrap(), found["value"].as_f64().unwrap()));
        assert_eq!(found, Some((kind, value)), "{name} {labels}\n{text}");
    }
    assert_eq!(ask(&server, &["metrics", "--filter", "^naftiko_cap.* 1$"]).stdout.lines().count(), 1);
}

#[test]
fn an_ikanos_file_gets_ikanos_metrics() {
    let file = "ikanos: 1.0.0-beta4\ncapability: {exposes: [{type: control, port: 9199}]}";
    let server = Folder::with(&[("a.yaml", file)]).serve(&["a.yaml"], &[9199]);
    ask(&server, &["metrics"]).exits(0).says("ikanos_capability_active{ikanos_capability=");
}

#[test]
fn a_control_port_alone_does_not_make_a_broken_file_ready() {
    let folder = Folder::with(&[("a.yaml", "naftiko: [")]);
    folder.run(&["serve", "a.yaml", "--control-port=0"]).exits(1).says("no tool, route or skill");
}

#[test]
fn a_callers_trace_reaches_the_upstream_and_the_collector() {
    let (upstream, collector) = (store(), Upstream::json(json!({})));
    let settings = format!("observability: {{exporters: {{otlp: {{endpoint: '{}'}}}}}}", collector.url);
    // The long delay leaves all four spans for the one batch that is sent at the stop.
    let folder = pets(&upstream, Some(&settings)).env("OTEL_BSP_SCHEDULE_DELAY", "600000");
    let mut server = serve(&folder.env("OTEL_EXPORTER_OTLP_HEADERS", "x-key=a%20b"));
    let parent = format!("00-{TRACE}-{CALLER}-01");
    let mut mcp = HttpMcp::connect(&server.url(9090, "/mcp"), &[("traceparent", &parent), ("tracestate", "a=1")]);
    mcp.call("get-pet", json!({"id": "none"}));
    let shown = ask(&server, &["traces", TRACE]).exits(0).json();
    assert_eq!(server.stop(), Some(0));

    let export = collector.last();
    let head = (export.path(), export.header("content-type"), export.header("x-key"));
    assert_eq!(head, ("/v1/traces", Some("application/x-protobuf"), Some("a b")));
    let spans = Value::from(decode("spans", &export.body));
    assert_eq!(column(&spans, "name"), json!(["mcp.request", "mcp.tool", "step.call", "http.client.GET"]));
    assert_eq!(column(&spans, "parent"), json!([CALLER, spans[0]["id"], spans[1]["id"], spans[2]["id"]]));
    assert_eq!(column(&spans, "trace"), json!(vec![TRACE; 4]));
    assert_eq!(column(&spans, "status"), json!(vec!["STATUS_CODE_ERROR"; 4]));
    assert_eq!([&spans[0]["kind"], &spans[3]["kind"]], ["SPAN_KIND_SERVER", "SPAN_KIND_CLIENT"]);
    assert_eq!(spans[0]["attributes"]["naftiko.operation.id"], "get-pet");
    assert_eq!(spans[0]["resource"]["service.name"], r#"Pets "A\B""#);
    assert_eq!(spans[3]["attributes"]["http.response.status_code"], 404);
    assert_eq!(column(&shown["spans"], "spanId"), column(&spans, "id"));
    let sent = upstream.last();
    assert_eq!(sent.header("traceparent").unwrap(), format!("00-{TRACE}-{}-01", spans[3]["id"].as_str().unwrap()));
    assert_eq!(sent.header("tracestate"), Some("a=1"));
}

#[test]
fn b3_is_read_in_both_forms_and_a_callers_sampling_wins() {
    let upstream = store();
    let server = serve(&pets(&upstream, Some("observability: {traces: {propagation: b3, sampling: 0}}")));
    let passed_on = |headers: &[(&str, &str)]| {
        get(server.url(8080, "/pets/1"), headers);
        let sent = upstream.last().header("b3").unwrap().to_owned();
        (sent.starts_with(TRACE), sent.ends_with("-1"))
    };
    assert_eq!(passed_on(&[("b3", &format!("{TRACE}-{CALLER}-1"))]), (true, true));
    assert_eq!(passed_on(&[("x-b3-traceid", TRACE), ("x-b3-spanid", CALLER), ("x-b3-sampled", "1")]), (true, true));
    assert_eq!(passed_on(&[("b3", &format!("{TRACE}-{CALLER}-0"))]), (true, false));
    assert_eq!(passed_on(&[("b3", &format!("{TRACE}-0000000000000000"))]), (false, false));
    assert_eq!(passed_on(&[]), (false, false));
    assert_eq!(ask(&server, &["traces"]).json()["bufferUsed"], 2);
    assert_eq!(passed_on(&[("b3", &format!("{TRACE}-{CALLER}-d"))]), (true, true));
    assert_eq!(passed_on(&[("x-b3-traceid", TRACE), ("x-b3-spanid", CALLER), ("x-b3-sampled", "true")]), (true, true));
    assert_eq!(passed_on(&[("b3", &format!("{TRACE}-{CALLER}"))]), (true, false));
    assert_eq!(passed_on(&[("b3", "1")]), (false, true));
}

#[test]
fn a_b3_caller_may_leave_the_decision_to_us_or_send_only_a_decision() {
    let upstream = store();
    let server = serve(&pets(&upstream, Some("observability: {traces: {propagation: b3}}")));
    get(server.url(8080, "/pets/1"), &[("b3", &format!("{TRACE}-{CALLER}"))]);
    let spans = ask(&server, &["traces", TRACE]).exits(0).json()["spans"].clone();
    assert_eq!(column(&spans, "parentSpanId"), json!([CALLER, spans[0]["spanId"]]));
    assert_eq!(upstream.last().header("b3").unwrap(), format!("{TRACE}-{}-1", spans[1]["spanId"].as_str().unwrap()));
    for refusal in [("b3", "0"), ("x-b3-sampled", "0")] {
        get(server.url(8080, "/pets/1"), &[refusal]);
        assert_eq!(upstream.last().header("b3").unwrap().rsplit('-').next(), Some("0"));
    }
    assert_eq!(ask(&server, &["traces"]).json()["bufferUsed"], 1);
}

#[test]
fn recent_traces_are_bounded_and_filtered_whatever_the_collector_does() {
    let (upstream, collector) = (store(), Upstream::start(|_| Reply::json(json!({})).status(400)));
    let folder = pets(&upstream, Some("observability: {traces: {local: {buffer-size: 2}}}"));
    let server = serve(&folder.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url).env("OTEL_BSP_SCHEDULE_DELAY", "20"));
    get(server.url(8080, "/pets/1"), &[("traceparent", &format!("00-{TRACE}-{CALLER}-01"))]);
    server.wait_for_log("the OTLP collector answered 400");
    get(server.url(8080, "/pets/none"), &[("traceparent", &format!("ff-{TRACE}-{CALLER}-01"))]);
    server.mcp(9090).call("get-pet", json!({"id": "1"}));
    let listed = |flags: &[&str]| column(&ask(&server, &[&["traces"], flags].concat()).json()["traces"], "operation");
    assert_eq!(listed(&[]), json!(["get-pet", "/pets/{id} GET"]));
    assert_eq!(listed(&["--status", "error"]), json!(["/pets/{id} GET"]));
    assert_eq!(listed(&["--operation", "t-p"]), json!(["get-pet"]));
    ask(&server, &["traces", TRACE]).exits(1).says("no recent trace");
}

#[test]
fn routes_follow_the_settings_and_the_guard() {
    let upstream = store();
    let settings =
        "management: {info: true}, observability: {enabled: false}, authentication: {type: bearer, token: key}";
    let folder = pets(&upstream, Some(settings));
    let server = serve(&folder);
    ask(&server, &["status"]).exits(1).says("--header");
    let guarded = |command| ask(&server, &[command, "--header", "Authorization: Bearer key"]);
    let status = guarded("status").exits(0).json();
    assert_eq!(status["capability"], json!({"label": r#"Pets "A\B""#, "specVersion": "1.0.0-alpha2"}));
    assert_eq!(status["otel"]["status"], "inactive");
    assert_eq!(column(&status["adapters"], "type"), json!(["rest", "mcp", "control"]));
    assert!(status["uptime"].as_str().unwrap().starts_with("PT"));
    for command in ["metrics", "traces", "scripting"] {
        guarded(command).exits(1).says("no such route");
    }
    get(server.url(8080, "/pets/1"), &[("traceparent", &format!("00-{TRACE}-{CALLER}-01"))]);
    assert_eq!(upstream.last().header("traceparent"), None);

    let port = format!("port: {}", server.port(9199));
    folder.write("pets.yaml", folder.read("pets.yaml").replace("port: 9199", &port));
    assert_eq!(folder.run(&["health", "--header=Authorization: Bearer key"]).exits(0).json()["status"], "UP");
}

#[test]
fn scripts_are_governed_while_serving() {
    let upstream = store();
    let folder = pets(&upstream, Some("management: {scripting: {timeout: 50000}}"));
    let server = serve(&folder);
    let double = || text(&server.mcp(9090).call("double", json!({})));
    ask(&server, &["scripting", "--set=enabled=false", "--set=timeout=soon"]).exits(1).says("`timeout` must be");
    ask(&server, &["scripting", "--set=enable=false"]).exits(1).says("`enable` is not");
    assert_eq!(double(), r#"{"n":42}"#);
    let settings = ask(&server, &["scripting", "--set=enabled=false"]).exits(0).json();
    assert_eq!([&settings["timeout"], &settings["stats"]["totalExecutions"]], [50000, 1]);
    assert_contains(&double(), "turned off");
    ask(&server, &["scripting", "--set=enabled=true", "--set=allowedLanguages=python"]).exits(0);
    assert_contains(&double(), "allowedLanguages");
}

#[test]
fn readiness_drops_on_sigterm_while_a_call_finishes() {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let upstream = Upstream::start(move |_| Reply::json(json!(released.lock().unwrap().recv().is_ok())));
    let mut server = pets(&upstream, None).serve(&["pets.yaml", "--control-port=9199"], &[9090, 8080, 9199]);
    assert_eq!(ask(&server, &["health"]).exits(0).json()["status"], "UP");
    ask(&server, &["status"]).exits(1).says("no such route");
    let url = server.url(8080, "/pets/1");
    let call = std::thread::spawn(move || get(url, &[]));
    wait_until("the call is in flight", || !upstream.requests().is_empty());

    server.signal("TERM");
    wait_until("readiness drops", || get(server.url(9199, "/health/ready"), &[]).0 == 503);
    assert_eq!(ask(&server, &["health"]).exits(1).json()["status"], "DEGRADED");
    assert_eq!(get(server.url(9199, "/health/live"), &[]), (200, r#"{"status":"UP"}"#.to_owned()));
    release.send(()).unwrap();
    assert_eq!(call.join().unwrap(), (200, "true".to_owned()));
    assert_eq!(server.wait(), Some(0));
}
