//! Accepts connections, and ends them gently.

mod origin;
mod stall;
mod upload;

use crate::body::WORTH_WEIGHING;
use crate::lifecycle::Lifecycle;
use crate::mounts::Mounts;
use crate::problem::Problem;
use crate::refusals::Sender;
use arc_swap::ArcSwap;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::{HeaderValue, Request};
use hyper::body::{Body as _, Incoming};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use origin::OriginPolicy;
pub(crate) use origin::without_port;
use stall::StallGuard;
use std::convert::Infallible;
use std::net::IpAddr;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
pub(crate) use upload::keep_until_answered;

/// How long an idle connection stays open once its listener closes, for a request that is already on its way.
const LINGER: Duration = Duration::from_millis(250);

/// How long a connection over the limit may take to hear that it is.
const REFUSAL_PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Acceptor {
    pub mounts: ArcSwap<Mounts>,
    pub closing: CancellationToken,
    origins: OriginPolicy,
    slots: Arc<Semaphore>,
    lifecycle: Arc<Lifecycle>,
    /// False on a control port, which must answer probes during a drain and so cannot be waited for.
    awaited: bool,
}

impl Acceptor {
    pub fn start(
        socket: TcpListener,
        address: IpAddr,
        mounts: Mounts,
        awaited: bool,
        lifecycle: &Arc<Lifecycle>,
    ) -> Arc<Self> {
        let settings = &lifecycle.settings;
        let acceptor = Arc::new(Self {
            mounts: ArcSwap::from_pointee(mounts),
            closing: if awaited { &lifecycle.draining } else { &lifecycle.expired }.child_token(),
            origins: OriginPolicy::new(address, settings.public_url.as_ref()),
            slots: Arc::new(Semaphore::new(settings.limits.connections.min(Semaphore::MAX_PERMITS))),
            lifecycle: lifecycle.clone(),
            awaited,
        });
        acceptor.spawn(acceptor.clone().accept(socket));
        acceptor
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        if self.awaited {
            self.lifecycle.work.spawn(task);
        } else {
            tokio::spawn(task);
        }
    }

    async fn accept(self: Arc<Self>, socket: TcpListener) {
        while let Some(accepted) = self.closing.run_until_cancelled(socket.accept()).await {
            match accepted {
                Ok((stream, _)) => self.admit(stream),
                Err(error) => {
                    // Most likely no file descriptor is free, and trying again at once would spin.
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
        // Closing the socket would reset the connections that wait in its backlog.
        let Ok(socket) = socket.into_std() else { return };
        while let Ok((stream, _)) = socket.accept() {
            if let Ok(stream) = stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)) {
                self.admit(stream);
            }
        }
    }

    fn admit(self: &Arc<Self>, stream: TcpStream) {
        let Ok(slot) = self.slots.clone().try_acquire_owned() else { return self.turn_away(stream) };
        // Without it, each small write of a stream waits about 40 ms for an acknowledgement.
        stream.set_nodelay(true).ok();
        let acceptor = self.clone();
        self.spawn(async move {
            acceptor.converse(stream).await;
            drop(slot);
        });
    }

    fn turn_away(&self, mut stream: TcpStream) {
        let limit = self.lifecycle.settings.limits.connections;
        let problem = Problem::busy(format!("{limit} connections are open; --max-connections raises that"));
        let body = problem.to_json().to_string();
        let (mounts, sender) = (self.mounts.load_full(), Sender { peer: peer_of(&stream), ..Sender::default() });
        let reply = format!(
            "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/problem+json\r\nretry-after: 1\r\n\
             connection: close\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        // Closing with the request unread would reset the connection, and the refusal could be lost.
        tokio::spawn(tokio::time::timeout(REFUSAL_PATIENCE, async move {
            mounts.turn_away(sender, problem).await;
            // Some clients drop a reply that comes before their request.
            stream.read_u8().await?;
            stream.write_all(reply.as_bytes()).await?;
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
        }));
    }

    async fn converse(&self, mut stream: TcpStream) {
        let refused_upload = AtomicBool::new(false);
        self.exchange(&mut stream, &refused_upload).await;
        if refused_upload.into_inner() {
            let discard = upload::discard_rest(&mut stream, self.lifecycle.settings.limits.idle_timeout);
            self.closing.run_until_cancelled(Box::pin(discard)).await;
        }
    }

    /// `refused_upload` is kept true to the last request.
    async fn exchange(&self, stream: &mut TcpStream, refused_upload: &AtomicBool) {
        let patience = self.lifecycle.settings.limits.idle_timeout;
        let peer = peer_of(stream);
        let service =
            hyper::service::service_fn(|request: Request<Incoming>| -> BoxFuture<'_, Result<_, Infallible>> {
                refused_upload.store(false, Relaxed);
                if request.body().size_hint().upper().is_some_and(|most| most < WORTH_WEIGHING as u64) {
                    return Box::pin(self.answer(request, peer).map(Ok));
                }
                let note = move |response: &Response| refused_upload.store(response.status().as_u16() >= 400, Relaxed);
                Box::pin(upload::answer(self.answer(request, peer)).inspect(note).map(Ok))
            });
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(patience)
                .serve_connection(TokioIo::new(StallGuard::new(stream, patience)), service)
        );
        // A connection's errors are its peer's doing, and end only that connection.
        if self.closing.child_token().run_until_cancelled(connection.as_mut()).await.is_none()
            && tokio::time::timeout(LINGER, connection.as_mut()).await.is_err()
        {
            connection.as_mut().graceful_shutdown();
            connection.await.ok();
        }
    }

    async fn answer(&self, request: Request<Incoming>, peer: Option<IpAddr>) -> Response {
        let mounts = self.mounts.load_full();
        let site = match self
            .origins
            .check(request.headers(), |name| mounts.has_name(name))
            .and_then(|()| mounts.pick(&request))
        {
            Ok(site) => site,
            Err(problem) => {
                let sender = Sender::of(request.headers(), request.extensions(), peer);
                return Box::pin(mounts.turn_away(sender, problem)).await;
            }
        };
        let answered = AssertUnwindSafe(site.answer(request.map(Body::new), peer)).catch_unwind().await;
        let mut response = answered.unwrap_or_else(|_| {
            Problem::internal("a bug in naftiko-rs ended this request; see its log").into_response()
        });
        if self.closing.is_cancelled() {
            response.headers_mut().insert(http::header::CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }
}

/// An IPv4 peer of an IPv6 socket is given as IPv4, as people write its network.
fn peer_of(stream: &TcpStream) -> Option<IpAddr> {
    Some(stream.peer_addr().ok()?.ip().to_canonical())
}
