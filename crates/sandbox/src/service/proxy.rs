//! Traffic for a sandbox: find it, check the token, and pass the request to a port inside.

use std::{num::NonZero, sync::Arc};

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, Method, StatusCode},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures_util::StreamExt;
use naftiko_e2b_wire::{
    ENVD_PORT, INTERPRETER_PORT,
    connect::{self, RpcError, STREAM_CONTENT_TYPE},
    control,
    header::{ACCESS_TOKEN, API_KEY, SANDBOX_ID, SANDBOX_PORT, TRAFFIC_TOKEN},
};
use serde::Deserialize;

use super::{fleet::Fleet, preview, sandbox::Sandbox, signature::SignedUrl};
use crate::{
    agent,
    host::Bundle,
    language,
    reply::{Refusal, header, parse_json},
    token,
};

/// Takes the requests that are for a sandbox, and leaves the rest to the control plane.
pub async fn divert(State(fleet): State<Arc<Fleet>>, request: Request, control_plane: Next) -> Response {
    // First, so that whatever a previewed page sends to its own origin goes to its own server.
    if let Some(address) = preview::Address::of(&request) {
        return address.answer(&fleet, request).await;
    }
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
    let has_access = token::matches(header(headers, ACCESS_TOKEN), &sandbox.identity.access_token);
    if port == ENVD_PORT && !has_access {
        return Err(Refusal::new(StatusCode::UNAUTHORIZED, "X-Access-Token is missing or wrong"));
    }
    if !has_access && !token::matches(header(headers, TRAFFIC_TOKEN), &sandbox.identity.traffic_token) {
        return Err(Refusal::new(StatusCode::FORBIDDEN, "E2B-Traffic-Access-Token is missing or wrong"));
    }
    Ok((sandbox, port))
}

async fn forward(fleet: &Fleet, sandbox: &Arc<Sandbox>, port: u16, mut request: Request) -> Result<Response, Refusal> {
    if port == INTERPRETER_PORT && request.method() == Method::POST {
        request = install_kernel_for(fleet, request).await?;
    } else if port == ENVD_PORT && request.uri().path() == "/process.Process/Start" {
        request = install_python_for(fleet, request).await?;
    }
    // Sandboxed code may be what listens on the port.
    for secret in [API_KEY, ACCESS_TOKEN, TRAFFIC_TOKEN] {
        request.headers_mut().remove(secret);
    }
    let reply = deliver(sandbox, port, request).await?;
    let is_stream = port == ENVD_PORT && header(reply.headers(), "content-type") == Some(STREAM_CONTENT_TYPE);
    Ok(if is_stream { reply.map(|body| told_of_death(body, sandbox.clone())) } else { reply })
}

/// Passes a request to a port inside, waking the sandbox if traffic may.
pub async fn deliver(sandbox: &Arc<Sandbox>, port: u16, request: Request) -> Result<Response, Refusal> {
    let identity = &sandbox.identity;
    if sandbox.state() == control::State::Paused {
        if !identity.auto_resume {
            return Err(unreachable(&identity.id, None));
        }
        sandbox.keep_running(identity.first_life).await?;
    }
    let usage = sandbox.in_use();
    let reply = sandbox.jail().await?.send(port, request).await;
    let reply = reply.map_err(|_| unreachable(&identity.id, (!sandbox.is_gone()).then_some(port)))?;
    Ok(reply.map(|body| usage.until_end_of(body)))
}

/// Ends a stream that the sandbox's death has broken with an error that says so. E2B's SDKs work that out by
/// themselves only from a reset of HTTP/2.
fn told_of_death(body: Body, sandbox: Arc<Sandbox>) -> Body {
    let frames = body.into_data_stream().scan(false, move |has_ended, chunk| {
        let last = |error| {
            let message = "The sandbox was killed or reached its end of life while the request was in flight".into();
            let end = connect::encode_end(Some(RpcError { code: "unavailable".into(), message }));
            end.ok().filter(|_| sandbox.is_gone()).ok_or(error)
        };
        std::future::ready((!std::mem::replace(has_ended, chunk.is_err())).then(|| chunk.or_else(last)))
    });
    Body::from_stream(frames)
}

/// A command is an agent's first call as often as code is, and `pip` comes with Python's kernel.
async fn install_python_for(fleet: &Fleet, request: Request) -> Result<Request, Refusal> {
    let host = fleet.jails.host().await?;
    if host.has(Bundle::Python) {
        return Ok(request);
    }
    let (head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, agent::MAX_REQUEST).await.map_err(Refusal::bad_request)?;
    let text = String::from_utf8_lossy(&body);
    if text.split(|letter: char| !letter.is_ascii_alphabetic()).any(|word| word == "pip" || word == "python") {
        host.prepare(language::PYTHON).await?;
    }
    Ok(Request::from_parts(head, body.into()))
}

/// The jail cannot write to the shared kernels, so a kernel's first use is noticed, and its install done, out here.
async fn install_kernel_for(fleet: &Fleet, request: Request) -> Result<Request, Refusal> {
    #[derive(Deserialize)]
    struct Wanted {
        language: Option<String>,
        context_id: Option<String>,
    }
    let host = fleet.jails.host().await?;
    if host.has(Bundle::Python) && host.has(Bundle::Deno) {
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
pub fn unreachable(id: &str, port: Option<u16>) -> Refusal {
    let message =
        if port.is_some() { "The sandbox is running but port is not open" } else { "The sandbox was not found" };
    let Refusal(error) = Refusal::new(StatusCode::BAD_GATEWAY, message);
    Refusal(control::ApiError { sandbox_id: Some(id.to_owned()), port, ..error })
}
