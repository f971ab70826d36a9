//! What a span measures and how it ended, under the official engine's names.

use opentelemetry::KeyValue;
use opentelemetry::trace::SpanKind;

pub(super) enum Subject {
    Request { adapter: &'static str, operation: String },
    Part { name: &'static str, operation: String },
    Step { kind: &'static str, name: String, namespace: String },
    Upstream { method: &'static str, host: String },
    Exchange { protocol: &'static str, namespace: String, operation: String },
}

impl Subject {
    pub fn name(&self) -> String {
        match self {
            Self::Request { adapter, .. } => format!("{adapter}.request"),
            Self::Part { name, .. } => (*name).to_owned(),
            Self::Step { kind, .. } => format!("step.{kind}"),
            Self::Upstream { method, .. } => format!("http.client.{method}"),
            Self::Exchange { protocol, .. } => format!("{protocol}.client"),
        }
    }

    pub fn kind(&self) -> SpanKind {
        match self {
            Self::Part { .. } | Self::Step { .. } => SpanKind::Internal,
            Self::Request { .. } => SpanKind::Server,
            Self::Upstream { .. } | Self::Exchange { .. } => SpanKind::Client,
        }
    }

    pub fn attributes(&self, prefix: &str) -> Vec<KeyValue> {
        let own = |key, value: &str| KeyValue::new(format!("{prefix}.{key}"), value.to_owned());
        match self {
            Self::Request { adapter, operation } => vec![own("adapter.type", adapter), own("operation.id", operation)],
            Self::Part { operation, .. } => vec![own("operation.id", operation)],
            Self::Exchange { namespace, operation, .. } => {
                vec![own("operation.id", operation), own("namespace", namespace)]
            }
            Self::Step { name, namespace, .. } => vec![own("step.name", name), own("namespace", namespace)],
            Self::Upstream { method, host } => {
                vec![KeyValue::new("http.request.method", *method), KeyValue::new("server.address", host.clone())]
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ending {
    pub status: Option<u16>,
    pub error: Option<&'static str>,
}

impl Ending {
    pub fn word(self) -> &'static str {
        if self.error.is_some() { "ERROR" } else { "OK" }
    }

    pub fn attributes(self) -> impl Iterator<Item = KeyValue> {
        let error = self.error.map(|error| KeyValue::new("error.type", error));
        error.into_iter().chain(self.status.map(|status| KeyValue::new("http.response.status_code", i64::from(status))))
    }
}
