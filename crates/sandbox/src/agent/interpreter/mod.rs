//! E2B's code interpreter: `/execute` and `/contexts`, on real Jupyter kernels.

mod cell;
mod channels;
mod context;
mod dialect;
mod kernel;
mod launch;
mod output;

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{delete, get, post},
};
use bytes::Bytes;
use naftiko_e2b_wire::interpreter::{self as wire, Event, ExecuteRequest, NewContext};
use serde::de::DeserializeOwned;
use serde_json::json;

pub use self::context::Contexts;
use self::{context::Context, output::Sink};
use super::{Agent, check_variables, packages};
use crate::{
    host::Bundle,
    jail::HOME,
    language,
    reply::{parse_json, with_keepalive},
    token,
};

const KEEPALIVE: Duration = Duration::from_secs(5);
const INSTALL_POLL: Duration = Duration::from_millis(500);

type Shared = State<Arc<Agent>>;

/// The interpreter's failures are plain text.
type Failure = (StatusCode, String);

pub fn routes() -> Router<Arc<Agent>> {
    Router::new()
        .route("/health", get(async || Json("OK")))
        .route("/execute", post(execute))
        .route("/contexts", post(create_context).get(async |State(agent): Shared| Json(agent.contexts.list())))
        .route("/contexts/{id}", delete(remove_context))
        .route("/contexts/{id}/restart", post(restart_context))
}

/// Starts Python as soon as it is installed, so that the first run finds it ready.
pub async fn warm_up(agent: Arc<Agent>) {
    let Some(kernels) = &agent.setup.kernels else { return };
    while !Bundle::Python.is_installed(kernels) {
        tokio::time::sleep(INSTALL_POLL).await;
    }
    // Without them, the shared commands still run.
    let _ = packages::adopt_shared_commands(kernels);
    // The first run meets any failure again, and reports it.
    let _ = agent.contexts.default_for(language::PYTHON).start(&agent).await;
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Failure> {
    parse_json(body)
        .map_err(|error| (StatusCode::UNPROCESSABLE_ENTITY, json!({ "detail": error.to_string() }).to_string()))
}

fn not_found(id: &str) -> Failure {
    (StatusCode::NOT_FOUND, format!("Context {id} not found"))
}

fn cannot_create(cause: impl std::fmt::Display) -> Failure {
    (StatusCode::INTERNAL_SERVER_ERROR, format!("Failed to create context: {cause}"))
}

/// The one name of a language that this sandbox can run.
fn known_language(agent: &Agent, name: Option<&str>) -> Result<String, Failure> {
    let name = language::canonical(name.unwrap_or_default());
    if Bundle::of(&name).is_some() {
        return Ok(name);
    }
    let installed = &agent.setup.other_kernels;
    let spec = installed.iter().find(|spec| spec.runs(&name));
    spec.map(|spec| spec.language.clone()).ok_or_else(|| cannot_create(language::missing_kernel(&name, installed)))
}

async fn execute(State(agent): Shared, body: Bytes) -> Result<Response, Failure> {
    let request: ExecuteRequest = parse(&body)?;
    let context = match (&request.context_id, &request.language) {
        (Some(_), Some(_)) => {
            return Err((StatusCode::BAD_REQUEST, "Only one of context_id or language can be provided".into()));
        }
        (Some(id), None) => agent.contexts.get(id).ok_or_else(|| not_found(id))?,
        (None, name) => agent.contexts.default_for(&known_language(&agent, name.as_deref())?),
    };
    let variables = request.env_vars.unwrap_or_default();
    check_variables(&variables)
        .and_then(|()| dialect::check_settable(&context.identity.language, &variables))
        .map_err(|fault| (StatusCode::BAD_REQUEST, fault))?;

    let (sink, lines) = Sink::new();
    // A task of its own, so that it can still stop the code after the caller has hung up.
    tokio::spawn(async move {
        context.run(&agent, &request.code, variables, &sink).await;
        sink.send(&Event::EndOfExecution);
    });
    Ok(with_keepalive(lines, KEEPALIVE, output::line(&Event::Keepalive)).into_response())
}

async fn create_context(State(agent): Shared, body: Bytes) -> Result<Json<wire::Context>, Failure> {
    let request: NewContext = parse(&body)?;
    let language = known_language(&agent, request.language.as_deref())?;
    let id = token::random::<16>().map_err(cannot_create)?;
    let context = Context::new(wire::Context { id, language, cwd: request.cwd.unwrap_or_else(|| HOME.into()) });
    context.start(&agent).await.map_err(cannot_create)?;
    agent.contexts.add(context.clone());
    Ok(Json(context.identity.clone()))
}

async fn restart_context(State(agent): Shared, Path(id): Path<String>) -> Result<Json<()>, Failure> {
    let context = agent.contexts.renew(&id).ok_or_else(|| not_found(&id))?;
    context.start(&agent).await.map(Json).map_err(cannot_create)
}

async fn remove_context(State(agent): Shared, Path(id): Path<String>) -> Result<Json<()>, Failure> {
    agent.contexts.remove(&id).map(Json).ok_or_else(|| not_found(&id))
}
