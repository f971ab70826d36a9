//! The transport that reaches real servers.

mod tls;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::TryStreamExt;
use http::header::CONTENT_TYPE;
use naftiko_spec::MediaType;
use naftiko_template::Secret;
use reqwest::{Client, redirect};
use tokio::sync::OnceCell;
use url::Url;

use self::tls::Tls;
use crate::memory::Buffer;
use crate::{EventBytes, HttpReply, HttpRequest, Transport, TransportError};

/// Its clients are made on first use, since reading the system's certificates takes longer than all of start-up.
#[derive(Default)]
pub struct Network {
    tls: Tls,
    /// Without it, TLS agrees on the version, and plain HTTP is 1.1.
    http2: Option<bool>,
    /// By [`Reach`].
    clients: [OnceCell<Client>; 3],
    http1_clients: [OnceCell<Client>; 3],
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    LoopbackPlain,
    LoopbackTls,
    Remote,
}

impl Network {
    /// Trusts the certificates of a PEM bundle, beside the system's.
    pub fn trust(&mut self, pem: &[u8]) -> Result<(), String> {
        self.tls.trust(pem)
    }

    /// A client that follows no redirect, and honours the proxy variables unless `url` is loopback.
    pub async fn client_for(&self, url: &Url) -> Result<&Client, String> {
        self.client(url, self.http2).await
    }

    async fn client(&self, url: &Url, http2: Option<bool>) -> Result<&Client, String> {
        let reach = match (naftiko_plan::is_this_machine(url), url.scheme()) {
            (true, "http") => Reach::LoopbackPlain,
            (true, _) => Reach::LoopbackTls,
            (false, _) => Reach::Remote,
        };
        let cells = if http2 == Some(false) { &self.http1_clients } else { &self.clients };
        let cell = &cells[reach as usize];
        if let Some(client) = cell.get() {
            return Ok(client);
        }
        let make = || async {
            let tls = self.tls.clone();
            tokio::task::spawn_blocking(move || make_client(reach, http2, &tls)).await.map_err(|it| it.to_string())?
        };
        Box::pin(cell.get_or_try_init(make)).await
    }
}

fn make_client(reach: Reach, http2: Option<bool>, tls: &Tls) -> Result<Client, String> {
    let mut tls = tls.config(reach != Reach::LoopbackPlain).map_err(|error| error.to_string())?;
    // All calls share an HTTP/2 connection, so pings find one that has died without a word.
    let mut builder = Client::builder()
        .redirect(redirect::Policy::none())
        .pool_idle_timeout(Duration::from_secs(50))
        .http2_keep_alive_interval(Duration::from_secs(60));
    (builder, tls.alpn_protocols) = match http2 {
        Some(true) => (builder.http2_prior_knowledge(), vec!["h2".into()]),
        Some(false) => (builder.http1_only(), vec!["http/1.1".into()]),
        None => (builder, vec!["h2".into(), "http/1.1".into()]),
    };
    // reqwest repeats only what an HTTP/2 server says that it has not read. For that it copies each request.
    if !http2.unwrap_or(reach != Reach::LoopbackPlain) {
        builder = builder.retry(reqwest::retry::never());
    }
    if reach != Reach::Remote {
        builder = builder.no_proxy();
    }
    builder.tls_backend_preconfigured(tls).build().map_err(|error| cause(&error))
}

impl Network {
    async fn execute(&self, request: HttpRequest) -> Result<reqwest::Response, TransportError> {
        // In HTTP/2 the URL names the host, and a `Host` that differs from it is an error.
        let http2 = self.http2.or(request.headers.contains_key(http::header::HOST).then_some(false));
        let client = self.client(&request.url, http2).await.map_err(TransportError::NoConnection)?;
        let mut outgoing = reqwest::Request::new(request.method, request.url);
        *outgoing.headers_mut() = request.headers;
        *outgoing.body_mut() = (!request.body.is_empty()).then(|| request.body.into());
        client.execute(outgoing).await.map_err(|error| match cause(&error) {
            cause if error.is_builder() => TransportError::Declined(format!("the request cannot be sent: {cause}")),
            cause if cause.contains("CertificateRequired") => {
                TransportError::NoConnection(format!("{cause}; give the upstream a `clientCertificate`"))
            }
            cause if !error.is_connect() => TransportError::NoReply(cause),
            cause if cause.contains("UnknownIssuer") || cause.contains("CaUsedAsEndEntity") => {
                TransportError::NoConnection(format!(
                    "{cause}; name a private CA, or a server's own certificate, with `--ca-file`"
                ))
            }
            cause => TransportError::NoConnection(cause),
        })
    }
}

#[async_trait]
impl Transport for Network {
    fn connecting_with(
        &self,
        certificate: Option<&Secret>,
        http2: Option<bool>,
    ) -> Result<Option<Arc<dyn Transport>>, String> {
        let mut tls = self.tls.clone();
        certificate.map_or(Ok(()), |pem| tls.show(pem.reveal().as_bytes()))?;
        Ok(Some(Arc::new(Network { tls, http2, ..Network::default() })))
    }

    async fn send(&self, request: HttpRequest, max_reply_bytes: usize) -> Result<HttpReply, TransportError> {
        read_reply(self.execute(request).await?, max_reply_bytes).await
    }

    async fn open(
        &self,
        request: HttpRequest,
        max_reply_bytes: usize,
    ) -> Result<(HttpReply, Option<EventBytes>), TransportError> {
        let mut response = self.execute(request).await?;
        let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| MediaType::parse(kind.to_str().ok()?));
        if !response.status().is_success() || kind.is_none_or(|kind| kind.essence_str() != "text/event-stream") {
            return Ok((read_reply(response, max_reply_bytes).await?, None));
        }
        let head = HttpReply {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            ..HttpReply::default()
        };
        let events = response.bytes_stream().map_err(|error| TransportError::BrokenReply(cause(&error)));
        Ok((head, Some(Box::pin(events))))
    }
}

async fn read_reply(mut response: reqwest::Response, max_reply_bytes: usize) -> Result<HttpReply, TransportError> {
    let body = read_body(&mut response, max_reply_bytes).await?;
    Ok(HttpReply { status: response.status(), headers: std::mem::take(response.headers_mut()), body })
}

async fn read_body(response: &mut reqwest::Response, limit: usize) -> Result<Bytes, TransportError> {
    if response.content_length().is_some_and(|length| length > limit as u64) {
        return Err(TransportError::TooLarge);
    }
    let mut body = Buffer::new(response.content_length().unwrap_or(0) as usize);
    body.charge_ahead().await.map_err(TransportError::NoRoom)?;
    while let Some(chunk) = response.chunk().await.map_err(|error| TransportError::BrokenReply(cause(&error)))? {
        if body.size() + chunk.len() > limit {
            return Err(TransportError::TooLarge);
        }
        body.push(chunk).await.map_err(TransportError::NoRoom)?;
    }
    Ok(body.finish())
}

/// The innermost error. The outer ones add nothing but the URL, which may hold a key.
fn cause(error: &reqwest::Error) -> String {
    let innermost = std::iter::successors(error.source(), |&inner| inner.source()).last();
    innermost.map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}
