//! Preview addresses, at which a browser reaches a server in a sandbox with no header: `PORT-ID.SECRET.localhost`.
//!
//! That is the form in which E2B's SDKs join a port, an id and a sandbox's domain. Browsers take any name under
//! `.localhost` for this machine, and give each its own origin.

use axum::{
    extract::Request,
    http::{StatusCode, header::HOST},
    response::{IntoResponse, Response},
};
use naftiko_e2b_wire::{ENVD_PORT, INTERPRETER_PORT};

use super::{fleet::Fleet, proxy, record::Identity};
use crate::{
    agent::PRIVATE_PORT,
    network::PROXY,
    reply::{Refusal, header},
    token,
};

/// These are the sandbox's own workings. Whoever is shown a page must not be able to run code.
const CLOSED_PORTS: [u16; 4] = [PRIVATE_PORT, ENVD_PORT, INTERPRETER_PORT, PROXY.port()];

pub fn domain(identity: &Identity, service_port: u16) -> String {
    format!("{}.localhost:{service_port}", identity.preview_secret)
}

pub struct Address {
    port: u16,
    id: String,
    secret: String,
}

impl Address {
    pub fn of(request: &Request) -> Option<Self> {
        let host = header(request.headers(), HOST.as_str())?.split(':').next()?;
        let (port, rest) = host.strip_suffix(".localhost")?.split_once('-')?;
        let (id, secret) = rest.split_once('.')?;
        Some(Self { port: port.parse().ok()?, id: id.into(), secret: secret.into() })
    }

    /// Failures are plain text, since a person will be reading them in a browser.
    pub async fn answer(self, fleet: &Fleet, request: Request) -> Response {
        let sandbox = fleet.get(&self.id).filter(|it| token::matches(Some(&self.secret), &it.identity.preview_secret));
        let Some(sandbox) = sandbox else {
            return (StatusCode::NOT_FOUND, "No sandbox has this address. It may have expired.\n").into_response();
        };
        let port = self.port;
        if CLOSED_PORTS.contains(&port) {
            let why = format!("Port {port} is the sandbox's own, and has no preview. An SDK needs E2B_SANDBOX_URL.\n");
            return (StatusCode::FORBIDDEN, why).into_response();
        }
        proxy::deliver(&sandbox, port, request).await.unwrap_or_else(|Refusal(error)| {
            let why = match (error.port, error.sandbox_id) {
                (Some(_), _) => format!("Nothing answers on port {port} of the sandbox. Start its server, and reload."),
                (None, Some(_)) => "The sandbox is paused, or has ended.".into(),
                (None, None) => error.message,
            };
            (StatusCode::BAD_GATEWAY, why + "\n").into_response()
        })
    }
}
