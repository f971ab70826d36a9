//! The part of E2B's envd that SDKs use: files and processes.

mod entry;
mod filesystem;
mod process;
mod rpc;
mod running;
mod transfer;
mod watch;
mod wiring;

use std::{
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, Request},
    http::StatusCode,
    middleware::{self, Next},
    response::Response,
    routing::get,
};
use base64::{Engine, prelude::BASE64_STANDARD};

use self::rpc::{Code, Fault};
use super::Agent;
use crate::{
    jail::{HOME, USER},
    reply::header,
};

pub fn routes(agent: Arc<Agent>) -> Router {
    let calls = Router::new()
        .nest("/filesystem.Filesystem", filesystem::routes().merge(watch::routes()))
        .nest("/process.Process", process::routes(agent.clone()))
        .layer(middleware::from_fn(check_caller));
    Router::new()
        .route("/health", get(async || StatusCode::NO_CONTENT))
        .route("/envs", get(async move || Json(agent.variables.get().cloned().unwrap_or_default())))
        .route("/files", get(transfer::download).post(transfer::upload).layer(DefaultBodyLimit::disable()))
        .merge(calls)
        .fallback(async |request: Request| {
            Fault::new(Code::Unimplemented, format!("the local sandbox has no {}", request.uri().path()))
        })
}

async fn check_caller(request: Request, next: Next) -> Result<Response, Fault> {
    let credentials = header(request.headers(), "authorization").and_then(|value| value.strip_prefix("Basic "));
    if let Some(credentials) = credentials.and_then(|encoded| BASE64_STANDARD.decode(encoded).ok()) {
        check_user(String::from_utf8_lossy(&credentials).split(':').next().unwrap_or_default())?;
    }
    Ok(next.run(request).await)
}

/// The jail has one user, who may write wherever anyone can. Asking for root gets that user too.
fn check_user(name: &str) -> Result<(), Fault> {
    if ["", USER, "root"].contains(&name) {
        return Ok(());
    }
    Err(Fault::new(Code::Unauthenticated, format!("invalid username '{name}': the local sandbox has only '{USER}'")))
}

/// An absolute path with no dots in it. Relative paths and `~` start at the home folder.
fn resolve(path: &str) -> PathBuf {
    let path = Path::new(path);
    let mut resolved = PathBuf::from(HOME);
    for component in path.strip_prefix("~").unwrap_or(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved
}
