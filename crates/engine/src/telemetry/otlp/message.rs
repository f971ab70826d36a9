//! The few fields of OTLP's `ExportTraceServiceRequest` that we fill. Declaring them here spares the OpenTelemetry SDK.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use prost::Message;

use crate::telemetry::span::{FinishedSpan, FinishedTrace, Subject};

#[derive(Message)]
struct Request {
    #[prost(message, required, tag = "1")]
    resource_spans: ResourceSpans,
}

#[derive(Message)]
struct ResourceSpans {
    #[prost(message, required, tag = "1")]
    resource: Resource,
    #[prost(message, required, tag = "2")]
    scope_spans: ScopeSpans,
}

#[derive(Message)]
struct Resource {
    #[prost(message, repeated, tag = "1")]
    attributes: Vec<Attribute>,
}

#[derive(Message)]
struct ScopeSpans {
    #[prost(message, required, tag = "1")]
    scope: Scope,
    #[prost(message, repeated, tag = "2")]
    spans: Vec<Span>,
}

#[derive(Message)]
struct Scope {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    version: String,
}

#[derive(Message)]
struct Span {
    #[prost(bytes = "vec", tag = "1")]
    trace_id: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    span_id: Vec<u8>,
    #[prost(bytes = "vec", tag = "4")]
    parent_span_id: Vec<u8>,
    #[prost(string, tag = "5")]
    name: String,
    #[prost(int32, tag = "6")]
    kind: i32,
    #[prost(fixed64, tag = "7")]
    start_time_unix_nano: u64,
    #[prost(fixed64, tag = "8")]
    end_time_unix_nano: u64,
    #[prost(message, repeated, tag = "9")]
    attributes: Vec<Attribute>,
    #[prost(message, required, tag = "15")]
    status: Status,
}

#[derive(Message)]
struct Status {
    /// 0 is unset and 2 an error.
    #[prost(int32, tag = "3")]
    code: i32,
}

#[derive(Message)]
struct Attribute {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, required, tag = "2")]
    value: AnyValue,
}

#[derive(Message)]
struct AnyValue {
    #[prost(string, optional, tag = "1")]
    text: Option<String>,
    #[prost(int64, optional, tag = "3")]
    number: Option<i64>,
}

pub fn encode(traces: &[Arc<FinishedTrace>], service_name: &str, prefix: &str) -> Vec<u8> {
    let spans = traces.iter().flat_map(|trace| trace.spans().map(|each| span(trace.id, each, prefix))).collect();
    let scope = Scope { name: "naftiko-rs".to_owned(), version: env!("CARGO_PKG_VERSION").to_owned() };
    let resource = Resource { attributes: vec![text("service.name", service_name)] };
    Request { resource_spans: ResourceSpans { resource, scope_spans: ScopeSpans { scope, spans } } }.encode_to_vec()
}

fn span(trace: u128, span: &FinishedSpan, prefix: &str) -> Span {
    let own = |key, value: &str| text(&format!("{prefix}.{key}"), value);
    let mut attributes = match &span.subject {
        Subject::Request { adapter, operation } => vec![own("adapter.type", adapter), own("operation.id", operation)],
        Subject::Part { operation, .. } => vec![own("operation.id", operation)],
        Subject::Step { name, namespace, .. } => vec![own("step.name", name), own("namespace", namespace)],
        Subject::Upstream { method, host } => vec![text("http.request.method", method), text("server.address", host)],
    };
    attributes.extend(span.ending.error.map(|error| text("error.type", error)));
    attributes.extend(span.ending.status.map(|status| Attribute {
        key: "http.response.status_code".to_owned(),
        value: AnyValue { text: None, number: Some(status.into()) },
    }));
    Span {
        trace_id: trace.to_be_bytes().into(),
        span_id: span.id.to_be_bytes().into(),
        parent_span_id: span.parent.map(|parent| parent.to_be_bytes().into()).unwrap_or_default(),
        name: span.subject.name(),
        kind: span.subject.kind().1,
        start_time_unix_nano: nanoseconds(span.started),
        end_time_unix_nano: nanoseconds(span.started + span.took),
        attributes,
        status: Status { code: if span.ending.error.is_some() { 2 } else { 0 } },
    }
}

fn text(key: &str, value: &str) -> Attribute {
    Attribute { key: key.to_owned(), value: AnyValue { text: Some(value.to_owned()), number: None } }
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| u64::try_from(since.as_nanos()).unwrap_or(u64::MAX))
}
