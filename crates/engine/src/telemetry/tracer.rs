//! Sets up OpenTelemetry's SDK, and stops it.

use std::sync::Arc;
use std::time::Duration;

use opentelemetry::trace::{SpanBuilder, Tracer as _, TracerProvider};
use opentelemetry::{Context, InstrumentationScope, KeyValue};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::resource::{EnvResourceDetector, ResourceDetector, TelemetryResourceDetector};
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider, Span};
use percent_encoding::percent_decode_str;

use super::Settings;
use super::environment::variable;
use super::exporter::Exporter;
use super::sampling::{CallerOrShare, sdk_chooses_sampler};
use super::subject::Subject;
use crate::Transport;

const FLUSH_TIMEOUT: Duration = Duration::from_secs(3);

pub(super) struct Tracer {
    provider: SdkTracerProvider,
    tracer: SdkTracer,
}

impl Tracer {
    pub fn new(settings: &Settings, transport: Arc<dyn Transport>) -> Self {
        let mut builder = SdkTracerProvider::builder();
        if !sdk_chooses_sampler() {
            builder = builder.with_sampler(CallerOrShare(settings.sampling));
        }
        if let Some(collector) = &settings.collector {
            match Exporter::new(collector, transport) {
                Ok(exporter) => {
                    builder = builder.with_batch_exporter(exporter).with_resource(resource(&collector.label))
                }
                // The error is left out, since it quotes the endpoint, which may hold a key.
                Err(_) => tracing::warn!("traces are not exported: the OTLP exporter refused its settings"),
            }
        }
        let provider = builder.build();
        let scope = InstrumentationScope::builder("naftiko-rs").with_version(env!("CARGO_PKG_VERSION")).build();
        Self { tracer: provider.tracer_with_scope(scope), provider }
    }

    pub fn start(&self, subject: &Subject, parent: &Context) -> Span {
        self.tracer.build_with_context(SpanBuilder::from_name(subject.name()).with_kind(subject.kind()), parent)
    }

    pub async fn flush(&self) {
        let provider = self.provider.clone();
        let _ = tokio::time::timeout(FLUSH_TIMEOUT, tokio::task::spawn_blocking(move || provider.force_flush())).await;
    }
}

/// A provider that is dropped waits for its collector. After a reload that would hold up a call, so a thread waits.
impl Drop for Tracer {
    fn drop(&mut self) {
        let provider = self.provider.clone();
        let _ = std::thread::Builder::new().spawn(move || provider.shutdown());
    }
}

/// Later sources win. The SDK's default resource decodes no value, and lets `service.name` beat `OTEL_SERVICE_NAME`.
fn resource(label: &str) -> Resource {
    let written = EnvResourceDetector::new().detect();
    let decoded = written.iter().map(|(key, value)| {
        KeyValue::new(key.clone(), percent_decode_str(&value.as_str()).decode_utf8_lossy().into_owned())
    });
    Resource::builder_empty()
        .with_service_name(label.to_owned())
        .with_detector(Box::new(TelemetryResourceDetector))
        .with_attributes(decoded)
        .with_attributes(variable("OTEL_SERVICE_NAME").map(|name| KeyValue::new("service.name", name)))
        .build()
}
