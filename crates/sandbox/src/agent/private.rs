//! The agent's routes that only the service may call.

use std::{
    io::{self, BufReader, BufWriter},
    sync::Arc,
};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    routing::post,
};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use naftiko_e2b_wire::StringMap;
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;
use tokio_util::io::{ReaderStream, StreamReader, SyncIoBridge};

use super::{Agent, MAX_REQUEST, archive, usage};
use crate::lock;

pub const PRIVATE_PORT: u16 = 0;
pub const READY: &str = "/ready";
/// Takes a [`Beginning`], after which the jail is a sandbox.
pub const BEGIN: &str = "/begin";
pub const PAUSE: &str = "/pause";
pub const RESUME: &str = "/resume";
pub const MEASURE: &str = "/measure";
/// Takes the reason why the proxy has refused a connection.
pub const REFUSED: &str = "/refused";
pub const FINGERPRINT: &str = "/fingerprint";
/// Streams the archive. If the stream breaks, [`SAVE_FAILURE`] says why.
pub const SAVE: &str = "/save";
pub const SAVE_FAILURE: &str = "/save-failure";
pub const RESTORE: &str = "/restore";

const CHUNK: usize = 256 << 10;

#[derive(Serialize, Deserialize)]
pub struct Beginning {
    pub variables: StringMap,
    /// Whether the sandbox has had another jail before this one.
    pub is_restart: bool,
}

type Shared = State<Arc<Agent>>;
type Failure = (StatusCode, String);

pub(super) fn routes() -> Router<Arc<Agent>> {
    Router::new()
        .route(READY, post(async || ()))
        .route(BEGIN, post(begin))
        .route(PAUSE, post(async |State(agent): Shared| agent.children.pause()))
        .route(RESUME, post(async |State(agent): Shared| agent.children.resume()))
        .route(MEASURE, post(async |State(agent): Shared| Json(usage::measure(agent.setup.limits).await)))
        .route(REFUSED, post(async |State(agent): Shared, Json(why)| drop(agent.refusal.send_replace(why))))
        .route(FINGERPRINT, post(fingerprint))
        .route(SAVE, post(save))
        .route(SAVE_FAILURE, post(async |State(agent): Shared| std::mem::take(&mut *lock(&agent.save_failure))))
        .route(RESTORE, post(restore))
        .layer(DefaultBodyLimit::max(MAX_REQUEST))
}

async fn begin(State(agent): Shared, Json(beginning): Json<Beginning>) {
    let _ = agent.variables.set(beginning.variables);
    if beginning.is_restart {
        agent.contexts.note_restart();
    }
}

/// Files are many, and the agent's one thread has callers to answer.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    spawn_blocking(work).await?
}

fn failure(error: io::Error) -> Failure {
    (StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
}

async fn fingerprint(State(agent): Shared) -> Result<String, Failure> {
    let contexts = agent.contexts.saved();
    Ok(aside(move || archive::fingerprint(&contexts)).await.map_err(failure)?.to_string())
}

async fn save(State(agent): Shared) -> Body {
    let (reader, writer) = tokio::io::duplex(CHUNK);
    let (contexts, writer) = (agent.contexts.saved(), BufWriter::with_capacity(CHUNK, SyncIoBridge::new(writer)));
    let saving = tokio::spawn(aside(move || archive::save(&contexts, writer)));
    let verdict = async move {
        let outcome = saving.await?;
        outcome.map(|()| Bytes::new()).inspect_err(|error| *lock(&agent.save_failure) = error.to_string())
    };
    Body::from_stream(ReaderStream::with_capacity(reader, CHUNK).chain(stream::once(verdict)))
}

async fn restore(State(agent): Shared, body: Body) -> Result<(), Failure> {
    let reader = SyncIoBridge::new(StreamReader::new(body.into_data_stream().map_err(io::Error::other)));
    let unpack = move || {
        let mut reader = BufReader::with_capacity(CHUNK, reader);
        let contexts = archive::restore(&mut reader);
        // A caller that is still sending would miss the reply.
        io::copy(&mut reader, &mut io::sink()).and(contexts)
    };
    let contexts = aside(unpack).await.map_err(failure)?;
    agent.contexts.restore(&contexts).map_err(|error| failure(error.into()))
}
