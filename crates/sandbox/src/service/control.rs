//! The control plane's routes, old and `/v2`.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{FromRequestParts, Path, Request, State},
    http::{Method, StatusCode, Uri, request::Parts},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{delete, get, post, put},
};
use bytes::Bytes;
use naftiko_e2b_wire::{
    INTERPRETER_TEMPLATE,
    control::{NewSandbox, Timeout},
    header::API_KEY,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{
    describe::{Details, credentials},
    fleet::Fleet,
    listing, metrics,
    record::{Identity, Record},
    sandbox::Sandbox,
    snapshots,
};
use crate::{
    agent,
    network::Narrowing,
    reply::{Refusal, header, parse_json},
    token,
};

/// Names that the SDKs ask for by default. All give the same jail.
const TEMPLATES: [&str; 3] = [INTERPRETER_TEMPLATE, "base", "desktop"];

/// Lives, in seconds.
pub const OLD_DEFAULT_LIFE: u64 = 15;
const DEFAULT_LIFE: u64 = 300;
const MAX_LIFE: u64 = 24 * 60 * 60;

pub type Shared = State<Arc<Fleet>>;

pub fn routes(fleet: Arc<Fleet>) -> Router {
    Router::new()
        .route("/sandboxes", post(|fleet, body| create(fleet, body, OLD_DEFAULT_LIFE)).get(listing::running))
        .route("/v2/sandboxes", post(|fleet, body| create(fleet, body, DEFAULT_LIFE)).get(listing::page))
        .route("/sandboxes/metrics", get(metrics::latest))
        .route("/sandboxes/{id}", get(info).delete(kill))
        .route("/sandboxes/{id}/connect", post(connect))
        .route("/v2/sandboxes/{id}/connect", post(connect))
        .route("/sandboxes/{id}/resume", post(resume))
        .route("/sandboxes/{id}/pause", post(pause))
        .route("/sandboxes/{id}/timeout", post(set_timeout))
        .route("/sandboxes/{id}/refreshes", post(refresh))
        .route("/sandboxes/{id}/metrics", get(metrics::series))
        .route("/sandboxes/{id}/network", put(set_network))
        .route("/sandboxes/{id}/fork", post(snapshots::fork))
        .route("/sandboxes/{id}/snapshots", post(snapshots::take))
        .route("/snapshots", get(snapshots::list))
        .route("/templates/{id}", delete(snapshots::delete))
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
pub struct Named(pub Arc<Sandbox>);

impl FromRequestParts<Arc<Fleet>> for Named {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, fleet: &Arc<Fleet>) -> Result<Self, Refusal> {
        let Path(id) = Path::<String>::from_request_parts(parts, fleet).await.map_err(Refusal::bad_request)?;
        let missing =
            || Refusal::new(StatusCode::NOT_FOUND, format!("sandbox {id} was not found: it may have expired"));
        fleet.get(&id).map(Self).ok_or_else(missing)
    }
}

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    parse_json(body).map_err(|error| Refusal::bad_request(format!("bad request body: {error}")))
}

pub fn life(seconds: u64) -> Result<Duration, Refusal> {
    if seconds > MAX_LIFE {
        return Err(Refusal::bad_request(format!("timeout cannot be more than {MAX_LIFE} seconds")));
    }
    Ok(Duration::from_secs(seconds))
}

async fn create(State(fleet): Shared, body: Bytes, default_life: u64) -> Result<impl IntoResponse, Refusal> {
    #[derive(Deserialize)]
    struct Rules {
        network: Option<Map<String, Value>>,
    }
    let request: NewSandbox = parse(&body)?;
    let rules = parse::<Rules>(&body)?.network.unwrap_or_default();
    let network = Narrowing::parse(rules, request.allow_internet_access).map_err(Refusal::bad_request)?;
    agent::check_variables(&request.env_vars).map_err(Refusal::bad_request)?;
    let life = life(request.timeout.unwrap_or(default_life))?;
    let mut identity = Identity::new(request, life)?;
    let mut files = None;
    if !TEMPLATES.contains(&identity.template.as_str()) {
        let snapshot = fleet.snapshots.find(&identity.template).ok_or_else(|| {
            let (asked, known) = (&identity.template, TEMPLATES.join(", "));
            let message = format!("template '{asked}' not found: the local sandbox has only {known} and its snapshots");
            Refusal::new(StatusCode::NOT_FOUND, message)
        })?;
        identity.variables = snapshot.facts.variables.clone().into_iter().chain(identity.variables).collect();
        files = snapshot.files.clone();
    }
    let sandbox = fleet.create(Record::new(identity, network), files).await?;
    Ok((StatusCode::CREATED, Json(credentials(&sandbox, &fleet))))
}

async fn info(State(fleet): Shared, Named(sandbox): Named) -> Json<Details> {
    Json(Details::of(&sandbox, &fleet).with_secrets(&sandbox, &fleet))
}

async fn set_network(Named(sandbox): Named, body: Bytes) -> Result<StatusCode, Refusal> {
    sandbox.narrow_network(Narrowing::parse(parse(&body)?, None).map_err(Refusal::bad_request)?);
    Ok(StatusCode::NO_CONTENT)
}

async fn kill(State(fleet): Shared, Named(sandbox): Named) -> StatusCode {
    fleet.kill(&sandbox).await;
    StatusCode::NO_CONTENT
}

async fn connect(State(fleet): Shared, Named(sandbox): Named, body: Bytes) -> Result<impl IntoResponse, Refusal> {
    let resumed = sandbox.keep_running(life(parse::<Timeout>(&body)?.timeout.unwrap_or(DEFAULT_LIFE))?).await?;
    Ok((if resumed { StatusCode::CREATED } else { StatusCode::OK }, Json(credentials(&sandbox, &fleet))))
}

async fn resume(State(fleet): Shared, Named(sandbox): Named, body: Bytes) -> Result<impl IntoResponse, Refusal> {
    if !sandbox.keep_running(life(parse::<Timeout>(&body)?.timeout.unwrap_or(OLD_DEFAULT_LIFE))?).await? {
        return Err(conflict(&sandbox, "is already running"));
    }
    Ok((StatusCode::CREATED, Json(credentials(&sandbox, &fleet))))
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
    Refusal::new(StatusCode::CONFLICT, format!("sandbox {} {state}", sandbox.identity.id))
}
