//! The transport that reaches real servers.

use std::error::Error;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use reqwest::{Certificate, Client, redirect};
use tokio::sync::OnceCell;
use url::Url;

use crate::{HttpReply, HttpRequest, Transport, TransportError};

/// Its clients are made on first use, since reading the system's certificates takes longer than all of start-up.
#[derive(Default)]
pub struct Network {
    extra_roots: Vec<Certificate>,
    loopback_plain: OnceCell<Client>,
    loopback_tls: OnceCell<Client>,
    remote: OnceCell<Client>,
}

impl Network {
    /// Trusts the certificates of a PEM bundle, beside the system's.
    pub fn trust(&mut self, pem: &[u8]) -> Result<(), String> {
        let roots = Certificate::from_pem_bundle(pem).map_err(|error| cause(&error))?;
        if roots.is_empty() {
            return Err("it holds no PEM certificate".to_owned());
        }
        self.extra_roots.extend(roots);
        Ok(())
    }

    /// A client that follows no redirect, and honours the proxy variables unless `url` is loopback.
    pub async fn client_for(&self, url: &Url) -> Result<&Client, String> {
        let (cell, is_remote, needs_roots) = match (naftiko_plan::is_this_machine(url), url.scheme()) {
            (true, "http") => (&self.loopback_plain, false, false),
            (true, _) => (&self.loopback_tls, false, true),
            (false, _) => (&self.remote, true, true),
        };
        if let Some(client) = cell.get() {
            return Ok(client);
        }
        let make = || async {
            let roots = self.extra_roots.clone();
            let made = tokio::task::spawn_blocking(move || make_client(is_remote, needs_roots, roots)).await;
            made.map_err(|error| error.to_string())?.map_err(|error| cause(&error))
        };
        Box::pin(cell.get_or_try_init(make)).await
    }
}

fn make_client(is_remote: bool, needs_roots: bool, roots: Vec<Certificate>) -> reqwest::Result<Client> {
    let builder = || {
        let builder = Client::builder()
            .redirect(redirect::Policy::none())
            .retry(reqwest::retry::never())
            .pool_idle_timeout(Duration::from_secs(50));
        if is_remote { builder } else { builder.no_proxy() }
    };
    // A container without system certificates can still reach plain HTTP and a private CA.
    if needs_roots && let Ok(client) = builder().tls_certs_merge(roots.clone()).build() {
        return Ok(client);
    }
    builder().tls_certs_only(roots).build()
}

#[async_trait]
impl Transport for Network {
    async fn send(&self, request: HttpRequest, max_reply_bytes: usize) -> Result<HttpReply, TransportError> {
        let client = self.client_for(&request.url).await.map_err(TransportError::NoConnection)?;
        let mut outgoing = reqwest::Request::new(request.method, request.url);
        *outgoing.headers_mut() = request.headers;
        *outgoing.body_mut() = (!request.body.is_empty()).then(|| request.body.into());
        let mut response = client.execute(outgoing).await.map_err(|error| match cause(&error) {
            cause if error.is_builder() => TransportError::Declined(format!("the request cannot be sent: {cause}")),
            cause if !error.is_connect() => TransportError::NoReply(cause),
            cause if cause.contains("UnknownIssuer") => {
                TransportError::NoConnection(format!("{cause}; name a private CA with `--ca-file`"))
            }
            cause => TransportError::NoConnection(cause),
        })?;
        let body = read_body(&mut response, max_reply_bytes).await?;
        Ok(HttpReply { status: response.status(), headers: std::mem::take(response.headers_mut()), body })
    }
}

async fn read_body(response: &mut reqwest::Response, limit: usize) -> Result<Bytes, TransportError> {
    if response.content_length().is_some_and(|length| length > limit as u64) {
        return Err(TransportError::TooLarge);
    }
    // Most replies come as one chunk, which is passed on without a copy.
    let (mut only, mut joined) = (Bytes::new(), Vec::new());
    while let Some(chunk) = response.chunk().await.map_err(|error| TransportError::BrokenReply(cause(&error)))? {
        if only.len() + joined.len() + chunk.len() > limit {
            return Err(TransportError::TooLarge);
        }
        if only.is_empty() && joined.is_empty() {
            only = chunk;
        } else {
            joined.extend_from_slice(&std::mem::take(&mut only));
            joined.extend_from_slice(&chunk);
        }
    }
    Ok(if joined.is_empty() { only } else { joined.into() })
}

/// The innermost error. The outer ones add nothing but the URL, which may hold a key.
fn cause(error: &reqwest::Error) -> String {
    let innermost = std::iter::successors(error.source(), |&inner| inner.source()).last();
    innermost.map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}
