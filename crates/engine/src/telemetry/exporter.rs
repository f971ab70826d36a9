//! OpenTelemetry's OTLP exporter, joined to our transport and our log.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering::Relaxed};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, Response};
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{
    ExporterBuildError, OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT, Protocol, RetryPolicy, WithExportConfig, WithHttpConfig,
};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use tokio::runtime::Handle;
use url::Url;

use super::Collector;
use super::environment::{choices, exporter_variable_name, time_limit};
use crate::{HttpRequest, Transport};

const RETRY_DELAY: Duration = Duration::from_secs(1);
const DEFAULT_BATCH_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 64 << 10;
const NO_REPLY: u16 = 0;

/// Adds one warning for each outage. The SDK's own log would have several for each batch.
#[derive(Debug)]
pub(super) struct Exporter {
    otlp: opentelemetry_otlp::SpanExporter,
    client: Arc<Client>,
    failing: AtomicBool,
}

impl Exporter {
    /// It must be called inside a tokio runtime, which then carries the requests.
    pub fn new(collector: &Collector, transport: Arc<dyn Transport>) -> Result<Self, ExporterBuildError> {
        let timeout = timeout();
        let client = Arc::new(Client {
            transport,
            runtime: Handle::current(),
            url: collector.url.clone(),
            timeout,
            last_status: AtomicU16::new(NO_REPLY),
        });
        let otlp = opentelemetry_otlp::SpanExporter::builder()
            .with_http()
            .with_shared_http_client(client.clone())
            .with_endpoint(collector.url.as_str())
            .with_headers(collector.headers.clone())
            .with_protocol(protocol())
            .with_timeout(timeout)
            .with_retry_policy(RetryPolicy::recommended().with_max_retries(1).with_initial_delay(RETRY_DELAY))
            .build()?;
        Ok(Self { otlp, client, failing: AtomicBool::new(false) })
    }
}

impl SpanExporter for Exporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let sent = self.otlp.export(batch).await;
        let was_failing = self.failing.swap(sent.is_err(), Relaxed);
        if sent.is_err() && !was_failing {
            let cause = match self.client.last_status.load(Relaxed) {
                NO_REPLY => "cannot be reached".to_owned(),
                status => format!("answered {status}"),
            };
            tracing::warn!("traces are being dropped: the OTLP collector {cause}; check its endpoint");
        }
        sent
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.otlp.set_resource(resource);
    }
}

/// Left to itself, the exporter would prefer JSON, and would not say that it has no gRPC.
fn protocol() -> Protocol {
    match choices(&exporter_variable_name("PROTOCOL"), &["http/protobuf", "http/json"])[..] {
        ["http/json"] => Protocol::HttpJson,
        _ => Protocol::HttpBinary,
    }
}

/// The SDK applies neither limit to a request that goes through a client of ours.
fn timeout() -> Duration {
    let of_exporter = time_limit(&exporter_variable_name("TIMEOUT")).unwrap_or(OTEL_EXPORTER_OTLP_TIMEOUT_DEFAULT);
    of_exporter.min(time_limit("OTEL_BSP_EXPORT_TIMEOUT").unwrap_or(DEFAULT_BATCH_TIMEOUT))
}

/// Sends through the engine's transport, so that the proxy variables and `--ca-file` hold for the collector too.
struct Client {
    transport: Arc<dyn Transport>,
    runtime: Handle,
    url: Url,
    timeout: Duration,
    last_status: AtomicU16,
}

#[async_trait]
impl HttpClient for Client {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let (head, body) = request.into_parts();
        let (method, url, headers) = (head.method, self.url.clone(), head.headers);
        let request =
            HttpRequest { operation: "otlp".into(), method, url, headers, body, purpose: crate::RequestPurpose::First };
        let (transport, timeout) = (self.transport.clone(), self.timeout);
        // The SDK exports on a thread of its own, where tokio's sockets and timers do not work.
        let sending = async move { tokio::time::timeout(timeout, transport.send(request, MAX_REPLY_BYTES)).await };
        self.last_status.store(NO_REPLY, Relaxed);
        let reply = self.runtime.spawn(sending).await???;
        self.last_status.store(reply.status.as_u16(), Relaxed);
        let mut response = Response::new(reply.body);
        *response.status_mut() = reply.status;
        *response.headers_mut() = reply.headers;
        Ok(response)
    }
}

/// The URL is left out, since it may hold a key.
impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}
