//! The service's listeners inside a jail: an HTTP proxy, and one plain port for each direct target.

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::Request,
    http::{
        HeaderValue, Method, StatusCode,
        header::{CONNECTION, HOST, PROXY_AUTHORIZATION},
    },
    response::{IntoResponse, Response},
};
use hyper::{ext::ReasonPhrase, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
};

use super::{Gate, Target, gate::Failure};
use crate::{agent, jail::Jail, relay};

/// For one sandbox. Each takes two of the service's descriptors, and more wait their turn.
const MAX_CONNECTIONS: usize = 128;
const AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

/// One connection from inside.
struct Caller {
    gate: Arc<Gate>,
    jail: Arc<Jail>,
    _place: OwnedSemaphorePermit,
}

/// Serves the jail's listeners until it ends.
pub fn serve(gate: &Arc<Gate>, jail: &Arc<Jail>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    for (listener, target) in jail.take_listeners() {
        jail.spawn_until_end(accept(listener, target, places.clone(), gate.clone(), jail.clone()));
    }
}

async fn accept(listener: TcpListener, to: Option<Target>, places: Arc<Semaphore>, gate: Arc<Gate>, jail: Arc<Jail>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(AFTER_FAILED_ACCEPT).await;
            continue;
        };
        let Ok(place) = places.clone().acquire_owned().await else { return };
        let _ = stream.set_nodelay(true);
        let caller = Arc::new(Caller { gate: gate.clone(), jail: jail.clone(), _place: place });
        match to.clone() {
            Some(target) => jail.spawn_until_end(caller.pass_on(stream, target)),
            None => jail.spawn_until_end(caller.answer(stream)),
        }
    }
}

impl Caller {
    async fn pass_on(self: Arc<Self>, mut inside: TcpStream, target: Target) {
        if let Ok(mut outside) = self.connect(&target).await {
            let _ = copy_bidirectional(&mut inside, &mut outside).await;
        }
    }

    async fn answer(self: Arc<Self>, inside: TcpStream) {
        let service = service_fn(|request: hyper::Request<_>| {
            let reply = self.clone().forward(request.map(Body::new));
            async { Ok::<_, Infallible>(reply.await.unwrap_or_else(|(status, text)| failure(status, text))) }
        });
        let mut server = http1::Builder::new();
        let _ = server.preserve_header_case(true).serve_connection(TokioIo::new(inside), service).with_upgrades().await;
    }

    /// Each request is judged by itself, since one connection may carry requests for several hosts.
    async fn forward(self: Arc<Self>, mut request: Request) -> Result<Response, (StatusCode, String)> {
        let (uri, is_tunnel) = (request.uri().clone(), request.method() == Method::CONNECT);
        let port = if is_tunnel { uri.port_u16() } else { Some(uri.port_u16().unwrap_or(80)) };
        let target = uri.host().zip(port).filter(|_| is_tunnel || uri.scheme_str() == Some("http"));
        let usage =
            || (StatusCode::BAD_REQUEST, "This is a proxy: send CONNECT HOST:PORT, or a full http:// URL.".into());
        let target = target.and_then(|(host, port)| Target::new(host, port)).ok_or_else(usage)?;
        let mut outside = self.connect(&target).await?;
        if is_tunnel {
            self.jail.clone().spawn_until_end(async move {
                let _caller = self;
                if let Ok(inside) = hyper::upgrade::on(request).await {
                    let _ = copy_bidirectional(&mut TokioIo::new(inside), &mut outside).await;
                }
            });
            return Ok(StatusCode::OK.into_response());
        }
        *request.uri_mut() = uri.path_and_query().cloned().map(Into::into).unwrap_or_default();
        let host = if uri.port().is_some() { target.to_string() } else { target.host.clone() };
        let headers = request.headers_mut();
        // A server that hosts several sites must not be asked for one that was not judged.
        headers.insert(HOST, HeaderValue::try_from(host).map_err(|_| usage())?);
        headers.remove(PROXY_AUTHORIZATION);
        headers.remove("proxy-connection");
        relay::exchange(outside, request).await.map_err(|error| unreachable(&target, &error))
    }

    async fn connect(&self, target: &Target) -> Result<TcpStream, (StatusCode, String)> {
        match self.gate.connect(target).await {
            Ok(stream) => Ok(stream),
            Err(Failure::Unreachable(error)) => Err(unreachable(target, &error)),
            Err(Failure::Refused(reason)) => {
                // Most programs show only a proxy's status. The agent hears first, and adds this to their output.
                let _ = self.jail.ask(agent::REFUSED, &reason).await;
                Err((StatusCode::FORBIDDEN, reason))
            }
        }
    }
}

fn unreachable(target: &Target, error: &std::io::Error) -> (StatusCode, String) {
    (StatusCode::BAD_GATEWAY, format!("The local sandbox's proxy could not reach {target}: {error}"))
}

/// The text is in the status line too, which is all that Python shows of a tunnel that failed.
fn failure(status: StatusCode, text: String) -> Response {
    let mut response = (status, [(CONNECTION, "close")], format!("{text}\n")).into_response();
    if let Ok(reason) = ReasonPhrase::try_from(text) {
        response.extensions_mut().insert(reason);
    }
    response
}
