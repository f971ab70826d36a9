//! The Prometheus metrics.

use std::time::Duration;

use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use super::subject::{Ending, Subject};
use crate::memory;

const BUCKETS: [f64; 14] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0];

type Labels = Vec<(&'static str, String)>;
type Counters = Family<Labels, Counter>;
type Durations = Family<Labels, Histogram, fn() -> Histogram>;

/// The names of the labels that carry the engine's name.
struct LabelNames {
    adapter: &'static str,
    operation: &'static str,
    namespace: &'static str,
    capability: &'static str,
}

macro_rules! label_names {
    ($prefix:literal) => {
        LabelNames {
            adapter: concat!($prefix, "_adapter_type"),
            operation: concat!($prefix, "_operation_id"),
            namespace: concat!($prefix, "_namespace"),
            capability: concat!($prefix, "_capability"),
        }
    };
}

pub(super) struct Metrics {
    registry: Registry,
    names: LabelNames,
    requests: Counters,
    request_errors: Counters,
    refusals: Counters,
    dropped_lines: Counters,
    request_durations: Durations,
    step_durations: Durations,
    upstream_requests: Counters,
    upstream_durations: Durations,
    exchange_durations: Durations,
    active: Family<Labels, Gauge>,
    memory_held: Gauge,
}

impl Metrics {
    pub fn new(prefix: &str) -> Self {
        let mut registry = Registry::with_prefix(prefix);
        let mut counters = |name, help| {
            let family = Counters::default();
            registry.register(name, help, family.clone());
            family
        };
        let requests = counters("request", "Calls received");
        let request_errors = counters("request_errors", "Calls that failed");
        let upstream_requests = counters("http_client", "Requests sent upstream");
        let refusals = counters("refused", "Requests turned away before they became a call");
        let dropped_lines = counters("log_lines_dropped", "Lines of a log that found no room");
        let mut durations = |name, help| {
            let family = Durations::new_with_constructor(|| Histogram::new(BUCKETS));
            registry.register(name, help, family.clone());
            family
        };
        let request_durations = durations("request_duration_seconds", "Time to answer a call");
        let step_durations = durations("step_duration_seconds", "Time to run a step");
        let upstream_durations = durations("http_client_duration_seconds", "Time for an upstream to answer");
        let exchange_durations =
            durations("upstream_duration_seconds", "Time for a database, MCP server or sandbox to answer");
        let active = Family::default();
        registry.register("capability_active", "Capabilities being served", active.clone());
        let memory_held = Gauge::default();
        registry.register("memory_held_bytes", "Memory that counts against the budget", memory_held.clone());
        let budget = ConstGauge::new(i64::try_from(memory::limit()).unwrap_or(i64::MAX));
        registry.register("memory_budget_bytes", "The memory budget", budget);
        let names = if prefix == "ikanos" { label_names!("ikanos") } else { label_names!("naftiko") };
        Self {
            registry,
            names,
            requests,
            request_errors,
            refusals,
            dropped_lines,
            request_durations,
            step_durations,
            upstream_requests,
            upstream_durations,
            exchange_durations,
            active,
            memory_held,
        }
    }

    pub fn set_active<'a>(&self, labels: impl IntoIterator<Item = &'a str>) {
        self.active.clear();
        for label in labels {
            self.active.get_or_create(&vec![(self.names.capability, label.to_owned())]).inc();
        }
    }

    pub fn count_refusal(&self, by: &str, status: u16) {
        self.refusals.get_or_create(&vec![("refused_by", by.to_owned()), ("status", status.to_string())]).inc();
    }

    pub fn count_dropped_line(&self, log: &str) {
        self.dropped_lines.get_or_create(&vec![("log", log.to_owned())]).inc();
    }

    pub fn record(&self, subject: &Subject, ending: Ending, took: Duration) {
        let seconds = took.as_secs_f64();
        match subject {
            Subject::Request { adapter, operation } => {
                let with = |name, value| {
                    vec![
                        (self.names.adapter, (*adapter).to_owned()),
                        (self.names.operation, operation.clone()),
                        (name, value),
                    ]
                };
                let labels = with("status", ending.status.map_or_else(|| ending.word().to_owned(), |s| s.to_string()));
                self.requests.get_or_create(&labels).inc();
                self.request_durations.get_or_create(&labels).observe(seconds);
                if let Some(error) = ending.error {
                    self.request_errors.get_or_create(&with("error_type", error.to_owned())).inc();
                }
            }
            Subject::Step { kind, namespace, .. } => {
                let labels = vec![("step_type", (*kind).to_owned()), (self.names.namespace, namespace.clone())];
                self.step_durations.get_or_create(&labels).observe(seconds);
            }
            Subject::Upstream { method, host } => {
                let labels = vec![
                    ("http_request_method", (*method).to_owned()),
                    ("server_address", host.clone()),
                    ("http_response_status_code", ending.status.unwrap_or(0).to_string()),
                ];
                self.upstream_requests.get_or_create(&labels).inc();
                self.upstream_durations.get_or_create(&labels).observe(seconds);
            }
            Subject::Exchange { protocol, namespace, .. } => {
                let labels = vec![
                    ("upstream_type", (*protocol).to_owned()),
                    (self.names.namespace, namespace.clone()),
                    ("status", ending.word().to_owned()),
                ];
                self.exchange_durations.get_or_create(&labels).observe(seconds);
            }
            Subject::Part { .. } => {}
        }
    }

    pub fn encode(&self) -> (&'static str, String) {
        self.memory_held.set(i64::try_from(memory::held()).unwrap_or(i64::MAX));
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_text::encode(&mut text, &self.registry);
        (prometheus_text::CONTENT_TYPE, text)
    }
}
