//! Sends traces to an OpenTelemetry collector, as Protobuf over HTTP.

mod message;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Method};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use url::Url;

use super::span::FinishedTrace;
use crate::{HttpRequest, Transport};

/// A collector that is slow or away costs traces, never calls or memory.
const QUEUE_LENGTH: usize = 8192;
const BATCH_LENGTH: usize = 512;
const BATCH_DELAY: Duration = Duration::from_millis(200);
const RETRY_DELAY: Duration = Duration::from_secs(1);
const SEND_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 64 << 10;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, PartialEq)]
pub struct Collector {
    /// The whole URL, which usually ends in `/v1/traces`.
    pub url: Url,
    pub headers: HeaderMap,
    pub service_name: String,
}

enum Job {
    Send(Arc<FinishedTrace>),
    /// Answered once everything before it has been sent.
    Flush(oneshot::Sender<()>),
}

pub(super) struct Exporter(mpsc::Sender<Job>);

impl Exporter {
    pub fn start(collector: Collector, prefix: &'static str, transport: Arc<dyn Transport>) -> Self {
        let (sender, jobs) = mpsc::channel(QUEUE_LENGTH);
        tokio::spawn(export(jobs, transport, collector, prefix));
        Self(sender)
    }

    pub fn offer(&self, trace: Arc<FinishedTrace>) {
        let _ = self.0.try_send(Job::Send(trace));
    }

    pub async fn flush(&self) {
        let (done, flushed) = oneshot::channel();
        let _ =
            timeout(FLUSH_TIMEOUT, async { self.0.send(Job::Flush(done)).await.ok().and(flushed.await.ok()) }).await;
    }
}

async fn export(
    mut jobs: mpsc::Receiver<Job>,
    transport: Arc<dyn Transport>,
    collector: Collector,
    prefix: &'static str,
) {
    let mut batch = Vec::new();
    let mut failing = false;
    while jobs.recv_many(&mut batch, BATCH_LENGTH).await > 0 {
        let (mut traces, mut waiting) = (Vec::new(), Vec::new());
        for job in batch.drain(..) {
            match job {
                Job::Send(trace) => traces.push(trace),
                Job::Flush(done) => waiting.push(done),
            }
        }
        if !traces.is_empty() {
            let sent =
                send(&*transport, &collector, message::encode(&traces, &collector.service_name, prefix).into()).await;
            if let (Err(cause), false) = (&sent, failing) {
                tracing::warn!("traces are being dropped: the OTLP collector {cause}; check its endpoint");
            }
            failing = sent.is_err();
        }
        for done in waiting {
            let _ = done.send(());
        }
        if jobs.len() < BATCH_LENGTH {
            sleep(BATCH_DELAY).await;
        }
    }
}

async fn send(transport: &dyn Transport, collector: &Collector, body: Bytes) -> Result<(), String> {
    let mut headers = collector.headers.clone();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-protobuf"));
    let request =
        HttpRequest { operation: "otlp".into(), method: Method::POST, url: collector.url.clone(), headers, body };
    let attempt = || async {
        let reply = timeout(SEND_TIMEOUT, transport.send(request.clone(), MAX_REPLY_BYTES)).await.ok()?.ok()?;
        Some(reply.status.as_u16())
    };
    let mut status = attempt().await;
    if matches!(status, None | Some(429 | 502 | 503 | 504)) {
        sleep(RETRY_DELAY).await;
        status = attempt().await;
    }
    match status {
        Some(200..300) => Ok(()),
        Some(status) => Err(format!("answered {status}")),
        None => Err("cannot be reached".to_owned()),
    }
}
