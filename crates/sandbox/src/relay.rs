//! Passing one HTTP request on, into a jail or out of one.

use std::io;

use axum::{body::Body, extract::Request, http::StatusCode, response::Response};
use hyper::{client::conn::http1, upgrade::OnUpgrade};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional};

/// Sends `request` on a connection of its own, which dropping the reply closes. If both sides agree to switch
/// protocols, as for a WebSocket, the two connections are joined.
pub async fn exchange(
    server: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    mut request: Request,
) -> io::Result<Response> {
    let caller = request.extensions_mut().remove::<OnUpgrade>();
    let handshake = http1::Builder::new().preserve_header_case(true).handshake(TokioIo::new(server));
    let (mut sender, connection) = handshake.await.map_err(io::Error::other)?;
    tokio::spawn(connection.with_upgrades());
    let mut response = sender.send_request(request).await.map_err(io::Error::other)?;
    if let Some(caller) = caller.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS) {
        let server = hyper::upgrade::on(&mut response);
        tokio::spawn(async move {
            if let Ok((caller, server)) = tokio::try_join!(caller, server) {
                let _ = copy_bidirectional(&mut TokioIo::new(caller), &mut TokioIo::new(server)).await;
            }
        });
    }
    Ok(response.map(Body::new))
}
