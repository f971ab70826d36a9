//! The transport that reaches real servers.

mod direct;
mod tls;

use std::error::Error;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::TryStreamExt;
use http::header::{ACCEPT, CONTENT_TYPE, HOST};
use http::{HeaderValue, Request, Response, Uri};
use http_body_util::BodyExt;
use hyper_util::client::proxy::matcher::Matcher;
use naftiko_spec::MediaType;
use naftiko_template::Secret;
use reqwest::{Body, Client, redirect};
use rustls::ClientConfig;
use tokio::sync::OnceCell;
use url::Url;

use self::direct::Direct;
use self::tls::Tls;
use crate::memory::Buffer;
use crate::{EventBytes, HttpReply, HttpRequest, Transport, TransportError};

const IDLE_TIME: Duration = Duration::from_secs(50);
/// All calls share an HTTP/2 connection, so pings find one that has died without a word.
const PING_INTERVAL: Duration = Duration::from_secs(60);

static PROXIES: LazyLock<Matcher> = LazyLock::new(Matcher::from_system);

/// Its clients are made on first use, since reading the system's certificates takes longer than all of start-up.
#[derive(Default)]
pub struct Network {
    tls: Tls,
    /// Without it, TLS agrees on the version, and plain HTTP is 1.1.
    http2: Option<bool>,
    /// By whether they speak TLS, and then by whether they are kept to HTTP/1.1.
    direct: [[OnceCell<Direct>; 2]; 2],
    /// By [`Reach`], and then likewise.
    clients: [[OnceCell<Client>; 2]; 3],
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
        let reach = match (naftiko_plan::is_this_machine(url), url.scheme()) {
            (true, "http") => Reach::LoopbackPlain,
            (true, _) => Reach::LoopbackTls,
            (false, _) => Reach::Remote,
        };
        self.client(reach, self.http2).await
    }

    async fn client(&self, reach: Reach, http2: Option<bool>) -> Result<&Client, String> {
        let cell = &self.clients[reach as usize][usize::from(http2 == Some(false))];
        self.made_once(cell, reach != Reach::LoopbackPlain, http2, move |tls| make_client(reach, http2, tls)).await
    }

    async fn made_once<'c, C: Send + 'static>(
        &self,
        cell: &'c OnceCell<C>,
        needs_roots: bool,
        http2: Option<bool>,
        make: impl FnOnce(ClientConfig) -> Result<C, String> + Send + 'static,
    ) -> Result<&'c C, String> {
        if let Some(client) = cell.get() {
            return Ok(client);
        }
        let tls = self.tls.clone();
        let make = move || {
            let mut config = tls.config(needs_roots).map_err(|error| error.to_string())?;
            config.alpn_protocols = match http2 {
                Some(true) => vec!["h2".into()],
                Some(false) => vec!["http/1.1".into()],
                None => vec!["h2".into(), "http/1.1".into()],
            };
            make(config)
        };
        let make = || async { tokio::task::spawn_blocking(make).await.map_err(|it| it.to_string())? };
        Box::pin(cell.get_or_try_init(make)).await
    }

    async fn execute(&self, request: HttpRequest) -> Result<Response<Body>, TransportError> {
        let HttpRequest { method, url, mut headers, body, .. } = request;
        // In HTTP/2 the URL names the host, and a `Host` that differs from it is an error.
        let http2 = self.http2.or(headers.contains_key(HOST).then_some(false));
        let (is_local, has_tls) = (naftiko_plan::is_this_machine(&url), url.scheme() != "http");
        let uri = Uri::try_from(String::from(url)).map_err(|error| unsendable(&error))?;
        headers.entry(ACCEPT).or_insert(HeaderValue::from_static("*/*"));
        let mut request = Request::new(body);
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) = (method, uri, headers);
        if !is_local && PROXIES.intercept(request.uri()).is_some() {
            return Box::pin(self.execute_by_proxy(request, http2)).await;
        }
        let cell = &self.direct[usize::from(has_tls)][usize::from(http2 == Some(false))];
        let client = self.made_once(cell, has_tls, http2, move |tls| Ok(Direct::new(tls, http2))).await;
        let sent = client.map_err(TransportError::NoConnection)?.send(request).await;
        sent.map_err(|error| failure(&error, error.is_connect()))
    }

    async fn execute_by_proxy(
        &self,
        request: Request<Bytes>,
        http2: Option<bool>,
    ) -> Result<Response<Body>, TransportError> {
        let client = self.client(Reach::Remote, http2).await.map_err(TransportError::NoConnection)?;
        match client.execute(request.try_into().map_err(|error| unsendable(&error))?).await {
            Ok(response) => Ok(response.into()),
            Err(error) if error.is_builder() => Err(unsendable(&error)),
            Err(error) => Err(failure(&error, error.is_connect())),
        }
    }
}

fn make_client(reach: Reach, http2: Option<bool>, tls: ClientConfig) -> Result<Client, String> {
    let mut builder = Client::builder()
        .redirect(redirect::Policy::none())
        .pool_idle_timeout(IDLE_TIME)
        .http2_keep_alive_interval(PING_INTERVAL);
    builder = match http2 {
        Some(true) => builder.http2_prior_knowledge(),
        Some(false) => builder.http1_only(),
        None => builder,
    };
    if reach != Reach::Remote {
        builder = builder.no_proxy();
    }
    builder.tls_backend_preconfigured(tls).build().map_err(|error| cause(&error))
}

fn unsendable(error: &(dyn Error + 'static)) -> TransportError {
    TransportError::Declined(format!("the request cannot be sent: {}", cause(error)))
}

fn failure(error: &(dyn Error + 'static), is_connecting: bool) -> TransportError {
    match cause(error) {
        cause if cause.contains("CertificateRequired") => {
            TransportError::NoConnection(format!("{cause}; give the upstream a `clientCertificate`"))
        }
        cause if !is_connecting => TransportError::NoReply(cause),
        cause if cause.contains("UnknownIssuer") || cause.contains("CaUsedAsEndEntity") => {
            TransportError::NoConnection(format!(
                "{cause}; name a private CA, or a server's own certificate, with `--ca-file`"
            ))
        }
        cause => TransportError::NoConnection(cause),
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
        let response = self.execute(request).await?;
        let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| MediaType::parse(kind.to_str().ok()?));
        if !response.status().is_success() || kind.is_none_or(|kind| kind.essence_str() != "text/event-stream") {
            return Ok((read_reply(response, max_reply_bytes).await?, None));
        }
        let (head, body) = response.into_parts();
        let events = body.into_data_stream().map_err(|error| TransportError::BrokenReply(cause(&error)));
        Ok((HttpReply { status: head.status, headers: head.headers, body: Bytes::new() }, Some(Box::pin(events))))
    }
}

async fn read_reply(response: Response<Body>, limit: usize) -> Result<HttpReply, TransportError> {
    let (head, mut source) = response.into_parts();
    let announced = http_body::Body::size_hint(&source).exact().unwrap_or(0);
    if announced > limit as u64 {
        return Err(TransportError::TooLarge);
    }
    let mut body = Buffer::new(announced as usize);
    body.charge_ahead().await.map_err(TransportError::NoRoom)?;
    while let Some(frame) = source.frame().await {
        let Ok(chunk) = frame.map_err(|error| TransportError::BrokenReply(cause(&error)))?.into_data() else {
            continue;
        };
        if body.size() + chunk.len() > limit {
            return Err(TransportError::TooLarge);
        }
        body.push(chunk).await.map_err(TransportError::NoRoom)?;
    }
    Ok(HttpReply { status: head.status, headers: head.headers, body: body.finish() })
}

/// The innermost error. The outer ones add nothing but the URL, which may hold a key.
fn cause(error: &(dyn Error + 'static)) -> String {
    let innermost = std::iter::successors(error.source(), |&inner| inner.source()).last();
    match innermost {
        None if error.is::<reqwest::Error>() => "the request failed".to_owned(),
        innermost => innermost.unwrap_or(error).to_string(),
    }
}
