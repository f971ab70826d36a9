//! Traffic for a sandbox: find it, check the token, and pass the request to a port inside.

use std::{num::NonZero, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, Method, StatusCode},
    middleware::Next,
    response::{IntoResponse, Response},
};
use naftiko_e2b_wire::{
    ENVD_PORT, INTERPRETER_PORT, control,
    header::{ACCESS_TOKEN, API_KEY, SANDBOX_ID, SANDBOX_PORT, TRAFFIC_TOKEN},
};
use serde::Deserialize;

use super::{fleet::Fleet, sandbox::Sandbox, signature::SignedUrl};
use crate::{
    agent,
    host::Bundle,
    language,
    reply::{Refusal, header, parse_json},
    token,
};

/// Takes the requests that are for a sandbox, and leaves the rest to the control plane.
pub async fn divert(State(fleet): State<Arc<Fleet>>, request: Request, control_plane: Next) -> Response {
    let target = if let Some(id) = header(request.headers(), SANDBOX_ID) {
        authorize(&fleet, id, request.headers())
    } else if let Some(url) = SignedUrl::of(&request) {
        url.sandbox(request.method(), &fleet).map(|sandbox| (sandbox, ENVD_PORT))
    } else {
        return control_plane.run(request).await;
    };
    match target {
        Ok((sandbox, port)) => forward(&fleet, &sandbox, port, request).await.into_response(),
        Err(refusal) => refusal.into_response(),
    }
}

fn authorize(fleet: &Fleet, id: &str, headers: &HeaderMap) -> Result<(Arc<Sandbox>, u16), Refusal> {
    // Port 0 is the agent's private one.
    let port = header(headers, SANDBOX_PORT).and_then(|port| port.parse::<NonZero<u16>>().ok());
    let port = port.ok_or_else(|| Refusal::bad_request("E2b-Sandbox-Port must be a port number"))?.get();
    let sandbox = fleet.get(id).ok_or_else(|| unreachable(id, None))?;
    let has_access = token::matches(header(headers, ACCESS_TOKEN), &sandbox.access_token);
    if port == ENVD_PORT && !has_access {
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, "X-Access-Token is missing or wrong"));
    }
    if !has_access && !token::matches(header(headers, TRAFFIC_TOKEN), &sandbox.traffic_token) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "E2B-Traffic-Access-Token is missing or wrong"));
    }
    Ok((sandbox, port))
}

async fn forward(fleet: &Fleet, sandbox: &Sandbox, port: u16, mut request: Request) -> Result<Response, Refusal> {
    if sandbox.state() == control::State::Paused {
        if !sandbox.auto_resume {
            return Err(unreachable(&sandbox.id, None));
        }
        sandbox.keep_running(sandbox.first_life).await?;
    }
    if port == INTERPRETER_PORT && request.method() == Method::POST {
        request = install_kernel_for(fleet, request).await?;
    }
    // Sandboxed code may be what listens on the port.
    for secret in [API_KEY, ACCESS_TOKEN, TRAFFIC_TOKEN] {
        request.headers_mut().remove(secret);
    }
    let reply = sandbox.jail.send(port, request).await;
    reply.map_err(|_| unreachable(&sandbox.id, fleet.get(&sandbox.id).map(|_| port)))
}

/// The jail has no network, so a kernel's first use is noticed, and its install done, out here.
async fn install_kernel_for(fleet: &Fleet, request: Request) -> Result<Request, Refusal> {
    #[derive(Deserialize)]
    struct Wanted {
        language: Option<String>,
        context_id: Option<String>,
    }
    let host = fleet.host().await?;
    if host.has_every_bundle() {
        return Ok(request);
    }
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, agent::MAX_REQUEST).await.map_err(Refusal::bad_request)?;
    if let Ok(wanted) = parse_json::<Wanted>(&body) {
        let context =
            wanted.context_id.as_deref().or_else(|| head.uri.path().strip_prefix("/contexts/")?.split('/').next());
        let name = match context {
            Some(id) => id.strip_prefix(language::DEFAULT_CONTEXT_PREFIX),
            None => Some(wanted.language.as_deref().unwrap_or_default()),
        };
        if let Some(name) = name.map(language::canonical).filter(|name| Bundle::of(name).is_some()) {
            host.prepare(&name).await?;
        }
    }
    Ok(Request::from_parts(head, body.into()))
}

/// With a `port`, the sandbox is alive but nothing answers there.
fn unreachable(id: &str, port: Option<u16>) -> Refusal {
    let message =
        if port.is_some() { "The sandbox is running but port is not open" } else { "The sandbox was not found" };
    let Refusal(error) = Refusal::new(StatusCode::BAD_GATEWAY, message);
    Refusal(control::ApiError { sandbox_id: Some(id.to_owned()), port, ..error })
}
