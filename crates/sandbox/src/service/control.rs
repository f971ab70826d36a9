//! The control plane's routes, old and `/v2`.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{FromRequestParts, Path, Query, Request, State},
    http::{Method, StatusCode, Uri, request::Parts},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use bytes::Bytes;
use naftiko_e2b_wire::{
    INTERPRETER_TEMPLATE, StringMap,
    control::{NewSandbox, SandboxInfo, Timeout},
    header::API_KEY,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{fleet::Fleet, listing, sandbox::Sandbox};
use crate::{
    Error, agent,
    reply::{Refusal, header, parse_json},
    token,
};

/// Names that the SDKs ask for by default. Both give the same jail.
const TEMPLATES: [&str; 2] = [INTERPRETER_TEMPLATE, "base"];

/// Lives, in seconds.
const OLD_DEFAULT_LIFE: u64 = 15;
const DEFAULT_LIFE: u64 = 300;
const MAX_LIFE: u64 = 24 * 60 * 60;

type Shared = State<Arc<Fleet>>;

pub fn routes(fleet: Arc<Fleet>) -> Router {
    Router::new()
        .route("/sandboxes", post(|fleet, body| create(fleet, body, OLD_DEFAULT_LIFE)).get(listing::running))
        .route("/v2/sandboxes", post(|fleet, body| create(fleet, body, DEFAULT_LIFE)).get(listing::page))
        .route("/sandboxes/metrics", get(latest_metrics))
        .route("/sandboxes/{id}", get(info).delete(kill))
        .route("/sandboxes/{id}/connect", post(connect))
        .route("/v2/sandboxes/{id}/connect", post(connect))
        .route("/sandboxes/{id}/resume", post(resume))
        .route("/sandboxes/{id}/pause", post(pause))
        .route("/sandboxes/{id}/timeout", post(set_timeout))
        .route("/sandboxes/{id}/refreshes", post(refresh))
        .route("/sandboxes/{id}/metrics", get(metrics))
        .fallback(unsupported)
        .layer(middleware::from_fn_with_state(fleet.clone(), demand_key))
        .with_state(fleet)
}

async fn demand_key(State(fleet): Shared, request: Request, next: Next) -> Response {
    let bearer = || header(request.headers(), "authorization")?.strip_prefix("Bearer ");
    if token::matches(header(request.headers(), API_KEY).or_else(bearer), &fleet.key) {
        return next.run(request).await;
    }
    let message = "Invalid API key. Send the key that this local sandbox service was started with, as X-API-Key";
    Refusal::new(StatusCode::UNAUTHORIZED, message).into_response()
}

async fn unsupported(method: Method, uri: Uri) -> Refusal {
    Refusal::new(StatusCode::NOT_IMPLEMENTED, format!("the local sandbox service has no {method} {}", uri.path()))
}

/// The sandbox that the path names.
struct Named(Arc<Sandbox>);

impl FromRequestParts<Arc<Fleet>> for Named {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, fleet: &Arc<Fleet>) -> Result<Self, Refusal> {
        let Path(id) = Path::<String>::from_request_parts(parts, fleet).await.map_err(Refusal::bad_request)?;
        let missing =
            || Refusal::new(StatusCode::NOT_FOUND, format!("sandbox {id} was not found: it may have expired"));
        fleet.get(&id).map(Self).ok_or_else(missing)
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    parse_json(body).map_err(|error| Refusal::bad_request(format!("bad request body: {error}")))
}

fn life(seconds: u64) -> Result<Duration, Refusal> {
    if seconds > MAX_LIFE {
        return Err(Refusal::bad_request(format!("timeout cannot be more than {MAX_LIFE} seconds")));
    }
    Ok(Duration::from_secs(seconds))
}

async fn create(State(fleet): Shared, body: Bytes, default_life: u64) -> Result<impl IntoResponse, Refusal> {
    let request: NewSandbox = parse(&body)?;
    if !TEMPLATES.contains(&request.template_id.as_str()) {
        let (asked, known) = (&request.template_id, TEMPLATES.join(" and "));
        let message = format!("template '{asked}' not found: the local sandbox has only {known}");
        return Err(Refusal::new(StatusCode::NOT_FOUND, message));
    }
    agent::check_variables(&request.env_vars).map_err(Refusal::bad_request)?;
    let life = life(request.timeout.unwrap_or(default_life))?;
    Ok((StatusCode::CREATED, Json(fleet.create(request, life).await?.credentials())))
}

async fn info(State(fleet): Shared, Named(sandbox): Named) -> Json<SandboxInfo> {
    Json(SandboxInfo { envd_access_token: Some(sandbox.access_token.clone()), ..sandbox.info(&fleet.config.limits) })
}

async fn kill(State(fleet): Shared, Named(sandbox): Named) -> StatusCode {
    fleet.kill(&sandbox).await;
    StatusCode::NO_CONTENT
}

async fn connect(Named(sandbox): Named, body: Bytes) -> Result<impl IntoResponse, Refusal> {
    let resumed = sandbox.keep_running(life(parse::<Timeout>(&body)?.timeout.unwrap_or(DEFAULT_LIFE))?).await?;
    Ok((if resumed { StatusCode::CREATED } else { StatusCode::OK }, Json(sandbox.credentials())))
}

async fn resume(Named(sandbox): Named, body: Bytes) -> Result<impl IntoResponse, Refusal> {
    if !sandbox.keep_running(life(parse::<Timeout>(&body)?.timeout.unwrap_or(OLD_DEFAULT_LIFE))?).await? {
        return Err(conflict(&sandbox, "is already running"));
    }
    Ok((StatusCode::CREATED, Json(sandbox.credentials())))
}

async fn pause(Named(sandbox): Named, body: Bytes) -> Result<StatusCode, Refusal> {
    #[derive(Deserialize)]
    struct Pause {
        memory: Option<bool>,
    }
    let paused = sandbox.pause(parse::<Pause>(&body)?.memory.unwrap_or(true)).await?;
    paused.then_some(StatusCode::NO_CONTENT).ok_or_else(|| conflict(&sandbox, "is already paused"))
}

async fn set_timeout(Named(sandbox): Named, body: Bytes) -> Result<StatusCode, Refusal> {
    let seconds = parse::<Timeout>(&body)?.timeout.ok_or_else(|| Refusal::bad_request("`timeout` is required"))?;
    let set = sandbox.set_life(Duration::from_secs(seconds.min(MAX_LIFE)));
    set.then_some(StatusCode::NO_CONTENT).ok_or_else(|| conflict(&sandbox, "is paused: connect to it first"))
}

async fn refresh(Named(sandbox): Named, body: Bytes) -> Result<StatusCode, Refusal> {
    #[derive(Deserialize)]
    struct Refresh {
        duration: Option<u64>,
    }
    sandbox.keep_running(life(parse::<Refresh>(&body)?.duration.unwrap_or(OLD_DEFAULT_LIFE))?).await?;
    Ok(StatusCode::NO_CONTENT)
}

fn conflict(sandbox: &Sandbox, state: &str) -> Refusal {
    Refusal::new(StatusCode::CONFLICT, format!("sandbox {} {state}", sandbox.id))
}

/// No history is kept, so the series is the present sample.
async fn metrics(Named(sandbox): Named) -> Result<Json<[Value; 1]>, Refusal> {
    Ok(Json([sample(&sandbox).await?]))
}

async fn latest_metrics(State(fleet): Shared, Query(query): Query<StringMap>) -> Result<Json<Value>, Refusal> {
    let ids = query.get("sandbox_ids").ok_or_else(|| Refusal::bad_request("`sandbox_ids` is required"))?;
    let mut samples = Map::new();
    for sandbox in ids.split(',').filter_map(|id| fleet.get(id)) {
        samples.insert(sandbox.id.clone(), sample(&sandbox).await?);
    }
    Ok(Json(json!({ "sandboxes": samples })))
}

async fn sample(sandbox: &Sandbox) -> Result<Value, Error> {
    serde_json::from_slice(&sandbox.jail.ask(agent::MEASURE, &()).await?).map_err(Error::jail)
}
