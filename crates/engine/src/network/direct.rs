//! The client for requests that go through no proxy.
//!
//! reqwest prints and parses each URL twice more, and copies each request for redirects that we follow ourselves. That
//! was a fifth of a plain call. So these requests go straight to the client that it is built on, with its settings.

use std::error::Error;
use std::time::Duration;

use bytes::Bytes;
use futures_util::TryFutureExt;
use http::{Request, Response};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::{self, Client};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use reqwest::Body;
use rustls::ClientConfig;
use tower_http::decompression::Decompression;
use tower_service::Service;

use super::{IDLE_TIME, PING_INTERVAL};

const PROBE_INTERVAL: Duration = Duration::from_secs(15);
const MOST_REPEATS: usize = 2;

pub(super) struct Direct {
    client: Client<HttpsConnector<HttpConnector>, Body>,
    http2: Option<bool>,
}

impl Direct {
    pub fn new(tls: ClientConfig, http2: Option<bool>) -> Self {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(PROBE_INTERVAL));
        tcp.set_keepalive_interval(Some(PROBE_INTERVAL));
        tcp.set_keepalive_retries(Some(3));
        #[cfg(target_os = "linux")]
        tcp.set_tcp_user_timeout(Some(PROBE_INTERVAL * 2));
        let client = Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIME)
            .http2_keep_alive_interval(PING_INTERVAL)
            .http2_only(http2 == Some(true))
            .build(HttpsConnector::from((tcp, tls)));
        Direct { client, http2 }
    }

    pub async fn send(&self, mut request: Request<Bytes>) -> Result<Response<Body>, legacy::Error> {
        let may_be_http2 = self.http2.unwrap_or(request.uri().scheme_str() == Some("https"));
        for _ in 0..if may_be_http2 { MOST_REPEATS } else { 0 } {
            let copy = Box::new(request.clone());
            match self.send_once(request).await {
                Err(error) if was_not_read(&error) => request = *copy,
                result => return result,
            }
        }
        self.send_once(request).await
    }

    fn send_once(
        &self,
        request: Request<Bytes>,
    ) -> impl Future<Output = Result<Response<Body>, legacy::Error>> + use<> {
        // This client is always ready.
        Decompression::new(&self.client).call(request.map(Body::from)).map_ok(|response| response.map(Body::wrap))
    }
}

/// An HTTP/2 server that is closing or full says which requests it has not begun on, so even a write can be repeated.
fn was_not_read(error: &legacy::Error) -> bool {
    let mut causes = std::iter::successors(error.source(), |&inner| inner.source());
    causes.find_map(|cause| cause.downcast_ref::<h2::Error>()).is_some_and(|told| {
        let harmless = if told.is_go_away() { h2::Reason::NO_ERROR } else { h2::Reason::REFUSED_STREAM };
        told.is_remote() && told.reason() == Some(harmless)
    })
}
