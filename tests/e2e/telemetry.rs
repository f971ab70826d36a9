//! OpenTelemetry's variables, against a collector on loopback.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use crate::control::{CALLER, TRACE, ask, column, decode, get, pets, serve, store};
use crate::support::*;

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const SOON: (&str, &str) = ("OTEL_BSP_SCHEDULE_DELAY", "20");

type Pairs<'a> = &'a [(&'a str, &'a str)];

/// A server whose `OTEL_EXPORTER_OTLP_ENDPOINT` names the collector. `COLLECTOR` in a setting stands for its URL.
struct Observed {
    upstream: Upstream,
    collector: Upstream,
    folder: Folder,
    server: Server,
}

impl Observed {
    fn new(settings: &str, variables: Pairs) -> Self {
        Self::with_collector(Upstream::json(json!({})), settings, variables)
    }

    fn with_collector(collector: Upstream, settings: &str, variables: Pairs) -> Self {
        let upstream = store();
        let fill = |text: &str| text.replace("COLLECTOR", &collector.url);
        let folder = pets(&upstream, Some(&fill(settings))).env(ENDPOINT, &collector.url);
        let folder = folder.env("OTEL_BSP_SCHEDULE_DELAY", "600000");
        let folder = variables.iter().fold(folder, |folder, (name, value)| folder.env(name, &fill(value)));
        Self { server: serve(&folder), upstream, collector, folder }
    }

    /// Makes a call of two spans, and returns the request that the upstream got.
    fn call(&self, headers: Pairs) -> Request {
        assert_eq!(get(self.server.url(8080, "/pets/1"), headers).0, 200);
        self.upstream.last()
    }

    /// Stops the server, and returns every request that the collector got.
    fn exports(&mut self) -> Vec<Request> {
        assert_eq!(self.server.stop(), Some(0));
        self.collector.requests()
    }

    fn recent_traces(&self) -> Value {
        ask(&self.server, &["traces"]).json()["bufferUsed"].clone()
    }
}

fn exports_of_one_call(settings: &str, variables: Pairs) -> Vec<Request> {
    let mut observed = Observed::new(settings, variables);
    observed.call(&[]);
    observed.exports()
}

fn traceparent(flags: &str) -> String {
    format!("00-{TRACE}-{CALLER}-{flags}")
}

#[test]
fn the_endpoint_is_the_files_then_the_one_for_traces_then_the_general_one() {
    let whole = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT";
    let declared = "observability: {exporters: {otlp: {endpoint: 'COLLECTOR/file'}}}";
    for (settings, variable, target) in [
        ("", (ENDPOINT, "COLLECTOR/base/"), "/base/v1/traces"),
        ("", (ENDPOINT, "COLLECTOR/v1/traces?key=1"), "/v1/traces?key=1"),
        ("", (whole, "COLLECTOR/whole"), "/whole"),
        ("", (whole, ""), "/v1/traces"),
        (declared, (whole, "COLLECTOR/whole"), "/file/v1/traces"),
    ] {
        let targets: Vec<_> = exports_of_one_call(settings, &[variable]).into_iter().map(|sent| sent.target).collect();
        assert_eq!(targets, [target], "{variable:?}");
    }
}

#[test]
fn headers_for_traces_replace_the_general_ones() {
    for (for_traces, expected) in [("x-own=a%2Cb, x-key=c=", [Some("c="), Some("a,b")]), ("", [Some("general"), None])]
    {
        let general = ("OTEL_EXPORTER_OTLP_HEADERS", "x-key=general");
        let exports = exports_of_one_call("", &[general, ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", for_traces)]);
        assert_eq!([exports[0].header("x-key"), exports[0].header("x-own")], expected);
    }
}

#[test]
fn an_endpoint_or_headers_that_cannot_be_read_stop_the_start_and_are_not_quoted() {
    let upstream = store();
    for (name, message) in [
        ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "the OTLP endpoint is not an HTTP URL"),
        ("OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_HEADERS cannot be read"),
        ("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS cannot be read"),
    ] {
        let folder = pets(&upstream, Some("")).env(ENDPOINT, &upstream.url).env(name, "private-key");
        let run = folder.run(&["serve", "pets.yaml", "--port=9090=0", "--port=8080=0", "--port=9199=0"]);
        assert!(!run.exits(1).says(message).stderr.contains("private-key"));
    }
}

#[test]
fn traces_leave_as_json_when_asked() {
    let mut observed = Observed::new("", &[("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")]);
    observed.call(&[("traceparent", &traceparent("01"))]);
    let export = &observed.exports()[0];
    assert_eq!(export.header("content-type"), Some("application/json"));
    let scope = &export.json()["resourceSpans"][0]["scopeSpans"][0];
    assert_eq!(scope["scope"]["name"], "naftiko-rs");
    assert_eq!(column(&scope["spans"], "name"), json!(["http.client.GET", "rest.request"]));
    assert_eq!(column(&scope["spans"], "traceId"), json!([TRACE, TRACE]));
    assert_eq!(column(&scope["spans"], "kind"), json!([3, 2]));
}

#[test]
fn an_unsupported_choice_is_named_and_ignored() {
    let choices = [
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"),
        ("OTEL_TRACES_EXPORTER", "zipkin"),
        ("OTEL_TRACES_SAMPLER", "jaeger_remote"),
        ("OTEL_PROPAGATORS", "xray"),
        ("OTEL_SDK_DISABLED", "yes"),
    ];
    let mut observed = Observed::new("", &choices);
    assert_contains(observed.call(&[("traceparent", &traceparent("01"))]).header("traceparent").unwrap(), TRACE);
    assert_eq!(observed.exports()[0].header("content-type"), Some("application/x-protobuf"));
    let log = observed.server.stderr();
    for (name, value) in choices {
        assert_eq!(log.matches(&format!("`{value}` in {name} is not supported")).count(), 1, "{log}");
    }
    assert_contains(&log, "use one of: http/protobuf, http/json");
}

#[test]
fn the_service_is_described_by_the_variables() {
    let attributes = ("OTEL_RESOURCE_ATTRIBUTES", "service.name=listed,team=pet%20shop");
    for (name, expected) in [("named", "named"), ("", "listed")] {
        let exports = exports_of_one_call("", &[attributes, ("OTEL_SERVICE_NAME", name)]);
        let resource = &decode("spans", &exports[0].body)[0]["resource"];
        assert_eq!([&resource["service.name"], &resource["team"]], [expected, "pet shop"]);
    }
}

#[test]
fn the_sampler_variable_wins_over_the_file() {
    // Each call is made with no caller's trace, then with a sampled one, then with one that is not.
    for (declared, sampler, share, expected) in [
        (0, "always_on", "", ["01", "01", "01"]),
        (1, "always_off", "", ["00", "00", "00"]),
        (1, "traceidratio", "0", ["00", "00", "00"]),
        (1, "parentbased_traceidratio", "0", ["00", "01", "00"]),
        (0, "parentbased_traceidratio", "1", ["01", "01", "00"]),
        (0, "", "", ["00", "01", "00"]),
    ] {
        let settings = format!("observability: {{traces: {{sampling: {declared}}}}}");
        let observed =
            Observed::new(&settings, &[("OTEL_TRACES_SAMPLER", sampler), ("OTEL_TRACES_SAMPLER_ARG", share)]);
        let flags = |headers: Pairs| observed.call(headers).header("traceparent").unwrap()[53..].to_owned();
        let under = |theirs| flags(&[("traceparent", &traceparent(theirs))]);
        assert_eq!([flags(&[]), under("01"), under("00")], expected, "{sampler} {share}");
        assert_eq!(observed.recent_traces(), expected.iter().filter(|flags| **flags == "01").count());
    }
}

#[test]
fn the_propagators_variable_chooses_the_headers() {
    let (parent, b3) = (traceparent("01"), format!("{TRACE}-{CALLER}-1"));
    for (list, expected) in [
        ("", vec!["traceparent"]),
        ("tracecontext, Baggage", vec!["traceparent", "baggage"]),
        ("b3multi", vec!["x-b3-traceid"]),
        ("b3,tracecontext", vec!["traceparent", "b3"]),
        ("none", vec![]),
    ] {
        let observed = Observed::new("", &[("OTEL_PROPAGATORS", list)]);
        let sent = observed.call(&[("traceparent", &parent), ("b3", &b3), ("baggage", "shop=north")]);
        let names = ["traceparent", "tracestate", "baggage", "b3", "x-b3-traceid"];
        assert_eq!(
            names.into_iter().filter(|name| sent.header(name).is_some()).collect::<Vec<_>>(),
            expected,
            "{list}"
        );
        for name in expected {
            assert_contains(sent.header(name).unwrap(), if name == "baggage" { "shop=north" } else { TRACE });
        }
    }
}

#[test]
fn with_no_exporter_traces_stay_in_the_process() {
    let mut observed = Observed::new("", &[("OTEL_TRACES_EXPORTER", "none")]);
    observed.call(&[]);
    assert_eq!(observed.recent_traces(), 1);
    assert_eq!(observed.exports().len(), 0);
}

#[test]
fn a_disabled_sdk_passes_a_trace_on_and_leaves_the_metrics() {
    let mut observed = Observed::new("", &[("OTEL_SDK_DISABLED", "TRUE")]);
    let parent = traceparent("01");
    assert_eq!(observed.call(&[("traceparent", &parent)]).header("traceparent"), Some(parent.as_str()));
    assert_eq!(observed.call(&[]).header("traceparent"), None);
    assert_eq!(observed.recent_traces(), 0);
    ask(&observed.server, &["metrics", "--filter", "^naftiko_http_client_total"]).says("} 2");
    assert_eq!(observed.exports().len(), 0);
}

#[test]
fn a_long_call_has_at_most_512_spans_and_all_of_it_is_counted() {
    let (upstream, collector) = (store(), Upstream::json(json!({})));
    let folder = pets(&upstream, Some("")).env(ENDPOINT, &collector.url);
    let step = |number| format!("{{name: fetch{number}, type: call, call: store.get}}");
    let steps = (0..300).map(step).collect::<Vec<_>>().join(", ");
    folder.write("pets.yaml", folder.read("pets.yaml").replace("{name: fetch, type: call, call: store.get}", &steps));
    let mut server = serve(&folder);
    server.mcp(9090).call("get-pet", json!({"id": "1"}));
    assert_eq!(ask(&server, &["traces"]).json()["traces"][0]["spanCount"], 512);
    ask(&server, &["metrics", "--filter", "^naftiko_http_client_total"]).says("} 300");
    assert!(upstream.requests().iter().all(|sent| sent.header("traceparent").is_some()));
    assert_eq!(server.stop(), Some(0));
    assert_eq!(collector.requests().iter().map(|export| decode("spans", &export.body).len()).sum::<usize>(), 512);
}

#[test]
fn a_full_batch_leaves_before_its_delay() {
    let observed = Observed::new("", &[("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1")]);
    observed.call(&[]);
    wait_until("each span has left by itself", || observed.collector.requests().len() == 2);
    let names = |export: &Request| column(&decode("spans", &export.body).into(), "name");
    let batches: Value = observed.collector.requests().iter().map(names).collect();
    assert_eq!(batches, json!([["http.client.GET"], ["rest.request"]]));
}

#[test]
fn a_silent_collector_is_given_up_on() {
    for name in ["OTEL_EXPORTER_OTLP_TIMEOUT", "OTEL_BSP_EXPORT_TIMEOUT"] {
        let (_held, released) = mpsc::channel::<()>();
        let released = Mutex::new(released);
        let collector = Upstream::start(move |_| Reply::json(json!(released.lock().unwrap().recv().is_ok())));
        let unlimited = [("OTEL_EXPORTER_OTLP_TIMEOUT", "0"), ("OTEL_BSP_EXPORT_TIMEOUT", "0")];
        let observed = Observed::with_collector(collector, "", &[&unlimited[..], &[SOON, (name, "50")]].concat());
        observed.call(&[]);
        observed.server.wait_for_log("the OTLP collector cannot be reached");
    }
}

#[test]
fn a_batch_is_tried_twice_and_an_outage_is_named_once() {
    let collector = Upstream::start(|_| Reply::json(json!({})).status(503));
    let observed = Observed::with_collector(collector, "", &[("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "1")]);
    observed.call(&[]);
    observed.call(&[]);
    wait_until("a third batch has left", || observed.collector.requests().len() >= 5);
    let sent = observed.collector.requests();
    assert_eq!([0, 1, 2, 3].map(|index| sent[index].body == sent[index + 1].body), [true, false, true, false]);
    assert_eq!(observed.server.stderr().matches("the OTLP collector answered 503").count(), 1);
}

#[test]
fn a_reload_that_changes_the_settings_sends_the_spans_that_wait() {
    let observed = Observed::new("observability: {traces: {sampling: 1}}", &[]);
    observed.call(&[]);
    observed.folder.write("pets.yaml", observed.folder.read("pets.yaml").replace("sampling: 1", "sampling: 0"));
    observed.server.signal("HUP");
    wait_until("the spans have left", || !observed.collector.requests().is_empty());
    let spans = Value::from(decode("spans", &observed.collector.last().body));
    assert_eq!(column(&spans, "name"), json!(["rest.request", "http.client.GET"]));
}

#[test]
fn the_collector_is_reached_through_the_proxy() {
    let proxy = [("HTTP_PROXY", "COLLECTOR"), ("http_proxy", "COLLECTOR"), ("NO_PROXY", ""), ("no_proxy", "")];
    let exports = exports_of_one_call("", &[&proxy[..], &[(ENDPOINT, "http://collector.invalid")]].concat());
    assert_eq!(exports[0].target, "http://collector.invalid/v1/traces");
}

#[test]
fn a_collectors_private_ca_is_trusted_only_when_it_is_named() {
    let keys = Folder::with(&[]);
    let mut command = Command::new("python3");
    command.arg(repository("tests/clients/tls_upstream.py")).current_dir(keys.root()).stdout(Stdio::piped());
    let mut collector = Server::spawn(command);
    let url = BufReader::new(collector.child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let upstream = store();
    let folder = pets(&upstream, Some("")).env(ENDPOINT, &url).env(SOON.0, SOON.1);
    let trust = format!("--ca-file={}", keys.path("ca.pem").display());
    // That server takes no POST, so its 405 shows that the handshake went through.
    for (args, outcome) in [(vec!["pets.yaml"], "cannot be reached"), (vec!["pets.yaml", &trust], "answered 405")] {
        let server = folder.serve(&args, &[9090, 8080, 9199]);
        get(server.url(8080, "/pets/1"), &[]);
        server.wait_for_log(&format!("the OTLP collector {outcome}"));
    }
}
